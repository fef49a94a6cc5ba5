package store

import (
	"context"
	"slices"
	"time"

	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/link/search"
	"github.com/skiff/skiff/internal/support/pace"
)

const (
	// maxPageBytes ends a page early if its links are long, so that no answer takes much memory.
	maxPageBytes = 4 << 20
	// lightBatch is how many links a step may read without a turn at heavy work. The usual page needs no more.
	lightBatch = 64
	// longestSearch ends a page with what it has, well before a client or a proxy would give up.
	longestSearch = 10 * time.Second
)

// Page is some links, in the order of their filter.
type Page struct {
	Links []link.Record
	// Next is nil on the last page.
	Next *Bookmark
	// Unfinished means that a search has stopped early. The page may then be empty, and the next may have newer links.
	Unfinished bool
}

// List gives up to limit of the filter's links. It works in short steps, and takes none after the context has ended.
func (r Reader) List(ctx context.Context, filter Filter, from Bookmark, limit int) (Page, error) {
	return r.listWithin(ctx, filter, from, limit, longestSearch)
}

// listWithin is List, and ends the page with what it has after that long.
func (r Reader) listWithin(ctx context.Context, filter Filter, from Bookmark, limit int, patience time.Duration) (Page, error) {
	if from == (Bookmark{}) {
		from = bothAt(newestEnd)
	}
	l := listing{
		reader:   r,
		words:    search.Words(filter.Text),
		from:     from,
		limit:    limit,
		deadline: time.Now().Add(patience),
		heavy:    &pace.Heavy{Party: filter.party()},
	}
	defer l.heavy.End()

	var pages []Page
	for _, part := range filter.parts() {
		l.filter = part
		listPart := l.list
		if filter.Order() == byVisits {
			listPart = l.listByVisits
		}
		page, err := listPart(ctx)
		if err != nil {
			return Page{}, err
		}
		pages = append(pages, page)
	}
	if len(pages) == 1 {
		return pages[0], nil
	}
	return MergePages(pages, filter.Order(), from, limit), nil
}

// list makes the page of one part of a filter.
func (l listing) list(ctx context.Context) (Page, error) {
	walks, err := l.plan()
	if err != nil || len(walks) == 0 {
		return Page{}, err
	}

	var findings []finding
	// Once one walk has filled the page, nothing that is older than its last link can get onto it.
	floor := oldestEnd
	for _, w := range walks {
		found, err := l.follow(ctx, w, floor)
		if err != nil {
			return Page{}, err
		}
		if l.overflows(found.links) {
			floor = w.reached
		}
		findings = append(findings, found)
	}
	return l.merge(findings), nil
}

// listing is the work on one page.
type listing struct {
	reader   Reader
	filter   Filter
	words    []search.Word
	from     Bookmark
	limit    int
	deadline time.Time
	heavy    *pace.Heavy
}

// finding is what one walk has found, the newest first.
type finding struct {
	walk  *walk
	links []link.Record
	// gaveUp means that the walk has stopped before it had found enough.
	gaveUp bool
}

// follow takes a walk until it has more links than the page holds, which shows that there is another page.
func (l listing) follow(ctx context.Context, w *walk, floor Position) (finding, error) {
	found := finding{walk: w}
	var pacer pace.Pacer
	for floor.isOlderThan(w.reached) && !l.overflows(found.links) {
		// Every walk gets one step, so that each page gets further than the last.
		if w.hasReadEnough() || (w.steps > 0 && time.Now().After(l.deadline)) {
			found.gaveUp = true
			break
		}
		matches, err := l.step(ctx, w)
		if err != nil {
			return finding{}, err
		}
		// A link comes twice if it has two spellings of the filter's tag.
		found.links = slices.CompactFunc(append(found.links, matches...), isSameLink)
		pacer.Yield()
	}
	return found, nil
}

func isSameLink(a, b link.Record) bool {
	return a.Domain == b.Domain && a.Alias == b.Alias
}

// step takes the next step of a walk, and gives the links in it that belong to the listing.
func (l listing) step(ctx context.Context, w *walk) ([]link.Record, error) {
	if err := l.awaitTurn(ctx, w); err != nil {
		return nil, err
	}
	candidates, err := w.next()
	if err != nil {
		return nil, err
	}
	var matches []link.Record
	for _, record := range candidates {
		// One long link may take milliseconds to compare.
		if err := l.awaitTurn(ctx, w); err != nil {
			return nil, err
		}
		if l.includes(record) {
			matches = append(matches, record)
		}
	}
	return matches, nil
}

// awaitTurn returns once the walk may go on, or with an error if the context has ended.
func (l listing) awaitTurn(ctx context.Context, w *walk) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if w.batch <= lightBatch {
		return nil
	}
	return l.heavy.Await(ctx)
}

// includes reports whether a link that a walk has read belongs on the page.
func (l listing) includes(record link.Record) bool {
	if l.filter.State == link.Deleted {
		// The bin's walk has left out the aliases that are taken again, but knows nothing of pending links.
		if _, isTaken := l.reader.pending.createdAt(record.Key()); isTaken {
			return false
		}
	}
	return l.from.isAhead(record, l.filter.Order()) && l.filter.matches(record) && l.filter.hasWords(record, l.words)
}

// countThatFit says how many of the first links one page holds.
func countThatFit(links []link.Record, limit int) int {
	bytes := 0
	for count, record := range links {
		if count == limit || bytes >= maxPageBytes {
			return count
		}
		bytes += sizeOnPage(record)
	}
	return len(links)
}

func sizeOnPage(record link.Record) int {
	return len(record.URL) + len(record.Title) + len(joinTags(record.Tags)) + record.Routing().Size()
}

func (l listing) overflows(links []link.Record) bool {
	return countThatFit(links, l.limit) < len(links)
}

// merge makes a page of the newest links that the walks have found.
func (l listing) merge(findings []finding) Page {
	var page Page
	for _, found := range findings {
		page.Links = append(page.Links, found.links...)
		page.Unfinished = page.Unfinished || found.gaveUp
	}
	slices.SortFunc(page.Links, l.filter.Order().highestFirst)
	// A link that got an owner between two walks may have been found by both.
	page.Links = slices.CompactFunc(page.Links, isSameLink)
	page.Links = page.Links[:countThatFit(page.Links, l.limit)]

	next := l.from
	for _, found := range findings {
		resume := found.resumeAfter(page.Links)
		if found.walk.hasOwned {
			next.Owned = older(next.Owned, resume)
		}
		if found.walk.hasOwnerless {
			next.Ownerless = older(next.Ownerless, resume)
		}
	}
	if next != bothAt(oldestEnd) {
		page.Next = &next
	}
	return page
}

// resumeAfter says where the walk goes on for the page after the one that shows these links.
func (f finding) resumeAfter(shown []link.Record) Position {
	if len(shown) == 0 {
		return f.walk.reached
	}
	order := f.walk.order
	lastShown := order.positionOf(shown[len(shown)-1])
	for _, record := range f.links {
		if order.positionOf(record).isOlderThan(lastShown) {
			return order.positionOf(record).justNewer()
		}
	}
	return f.walk.reached
}
