package store

import (
	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/link/search"
	"github.com/skiff/skiff/internal/support/lists"
)

// slowSearchLinks is how many links a search reads in full for one page, where it has no texts to go by. That takes
// about a tenth of a second.
const slowSearchLinks = 10_000

// plan chooses the walks that together pass all of the filter's links.
func (l listing) plan() ([]*walk, error) {
	if l.filter.State == link.Deleted {
		return l.planBin()
	}
	narrowest, err := l.narrowestIndex()
	if err != nil {
		return nil, err
	}
	if l.filter.Order() == byVisits {
		return l.alone(l.visitsWalk(narrowest), slowSearchLinks), nil
	}

	// Reading a short index is quicker than passing over the texts of all other links.
	if !l.filter.isSearch() || narrowest.isShort() {
		return l.alone(l.walkThrough(narrowest), unlimitedReads), nil
	}
	complete, err := l.reader.TextsAreComplete()
	if err != nil {
		return nil, err
	}
	// The texts know nothing of teams.
	if !complete || l.filter.Team != link.NoTeam {
		return l.alone(l.walkThrough(narrowest), slowSearchLinks), nil
	}
	return l.planWithTexts(narrowest)
}

// alone makes one walk the whole plan.
func (l listing) alone(w *walk, maxReads int) []*walk {
	w.hasOwned = true
	w.hasOwnerless = true
	w.reached = newer(l.from.Owned, l.from.Ownerless)
	w.maxReads = maxReads
	return []*walk{w}
}

// planWithTexts searches the texts for the links that have an owner, and reads the others in full.
func (l listing) planWithTexts(narrowest index) ([]*walk, error) {
	texts := l.textsWalk()
	needsOwnerless, err := l.mayFindOwnerless()
	if err != nil {
		return nil, err
	}
	if !needsOwnerless {
		// No link without an owner can match, so this walk finishes that half of the bookmark too.
		texts.hasOwnerless = true
		return []*walk{texts}, nil
	}

	ownerless := l.walkThrough(narrowest)
	// This is quicker than to read each link's owner, because the texts are in the order of the walk.
	ownerless.candidates = `NOT EXISTS (SELECT 1 FROM link_texts t WHERE t.created_at = w.created_at AND t.alias = w.alias)`
	ownerless.hasOwnerless = true
	ownerless.reached = l.from.Ownerless
	ownerless.maxReads = slowSearchLinks
	return []*walk{texts, ownerless}, nil
}

const anyOwnerlessQuery = `SELECT links > (SELECT ifnull(sum(links), 0) FROM users) FROM state`

func (l listing) mayFindOwnerless() (bool, error) {
	if l.filter.Owner != link.Nobody || l.filter.Sight != nil || l.filter.needsOwner() {
		return false, nil
	}
	exist, _, err := queryOne(l.reader, scanValue[bool], anyOwnerlessQuery)
	return exist, err
}

// walkThrough goes through an index, and reads each link.
func (l listing) walkThrough(through index) *walk {
	w := &walk{
		reader:    l.reader,
		order:     l.filter.Order(),
		sources:   l.sourcesOf(through),
		within:    through.within,
		rank:      `w.created_at`,
		owner:     l.filter.Owner,
		tagOrTeam: through.tagOrTeam,
		target:    l.filter.Target,
		now:       l.filter.Now,
		domain:    l.filter.Domain,
		batch:     min(l.limit+1, maxBatch),
	}
	if l.filter.isSearch() {
		w.batch = maxBatch
	}
	if through.needsSorting {
		// A condition makes the walk go in stretches, which bounds the sorting.
		w.candidates = `TRUE`
	}
	if l.filter.needsOwner() {
		w.candidates = mayNotBeLive
	}
	if l.filter.Target != "" {
		w.candidates = `l.url = ?17`
	}
	return w
}

// sourcesOf gives the pending links first. A link that is merged between the two reads is then found twice, and not missed.
func (l listing) sourcesOf(through index) []source {
	if l.filter.Order() == byDeletion {
		return []source{{index: through.table, join: `deleted_links l ON l.alias = w.alias`}}
	}
	merged := source{index: through.table, join: `links l ON l.alias = w.alias`}
	if through.ofPending == "" || l.reader.PendingLinks() == 0 {
		return []source{merged}
	}
	pending := source{index: through.ofPending, join: `pending_links l ON l.created_at = w.created_at AND l.alias = w.alias`}
	return []source{pending, merged}
}

// mayNotBeLive spares reading most live links. Only its rules can keep a link from being live before it expires.
const mayNotBeLive = `(l.expires_at <= ?15 OR l.rules IS NOT NULL)`

// textsWalk goes through the stored texts, and reads only the links that may match.
func (l listing) textsWalk() *walk {
	w := l.walkThrough(textsIndex)
	w.hasOwned = true
	w.reached = l.from.Owned
	w.candidates = `(?1 = 0 OR w.owner = ?1) AND (
		(instr(w.text, ?7) OR (?8 != ?7 AND instr(w.text, ?8)))
		AND (instr(w.text, ?9) OR (?10 != ?9 AND instr(w.text, ?10)))
		AND (instr(w.text, ?11) OR (?12 != ?11 AND instr(w.text, ?12)))
		OR w.text IS NULL)`
	if l.filter.needsOwner() {
		w.candidates = `w.live_until <= ?15 AND ` + w.candidates
	}

	// SQL checks the first three words, and Go the rest. The unused ones are empty, and so match every text.
	tagWords := lists.Convert(l.filter.Tags, search.TagWord)
	copy(w.words[:], append(tagWords, l.words...))
	return w
}

// visitsWalk passes the links that have had a visit, the most visited first.
func (l listing) visitsWalk(narrowest index) *walk {
	mostVisited := index{table: `visits w INDEXED BY most_visited`, within: `w.visits > 0`}
	rank := `w.visits`
	switch {
	case narrowest.isShort() && narrowest.table != ownerTable:
		// SQLite sorts these few for each step. In the order of all visits, they could lie millions of links apart.
		mostVisited = narrowest
		mostVisited.ofPending = "" // A link is merged before it gets its row of visits.
		mostVisited.table += ` CROSS JOIN visits counted ON counted.alias = w.alias`
		mostVisited.within += ` AND counted.visits > 0`
		rank = `counted.visits`
	case l.filter.Owner != link.Nobody:
		mostVisited = index{table: `visits w INDEXED BY most_visited_by_owner`, within: `w.owner = ?1 AND w.visits > 0`}
	}

	w := l.walkThrough(mostVisited)
	w.rank = rank
	return w
}

// planBin goes through the deleted links, but for those whose alias has been taken again.
func (l listing) planBin() ([]*walk, error) {
	hasPeople, err := l.reader.hasPeople()
	if err != nil {
		return nil, err
	}
	if !hasPeople {
		return nil, nil
	}

	w := l.walkThrough(index{table: `deleted_links w INDEXED BY deleted_links_by_deletion`, within: `TRUE`})
	w.rank = `w.deleted_at`
	w.candidates = `
		(?1 = 0 OR w.owner = ?1 OR w.owner IN (SELECT owner FROM heirs WHERE heir = ?1)
			OR instr(',' || ?16 || ',', ',' || w.team || ','))
		AND NOT EXISTS (SELECT 1 FROM links taken WHERE taken.alias = w.alias)`
	if sight := l.filter.Sight; sight != nil {
		w.owner = sight.User
		w.teams = sight.Teams
	}
	return l.alone(w, unlimitedReads), nil
}
