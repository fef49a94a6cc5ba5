package store

import (
	"slices"

	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/link/search"
)

// A walk goes in short steps, each with queries of its own, so that it never holds the WAL or a connection for long.
const (
	// stretchLength is the most rows of the index that one step passes.
	stretchLength = 4096
	// maxBatch is the most links that one step reads.
	maxBatch = 128
)

// unlimitedReads lets a walk read any number of links.
const unlimitedReads = 0

// walk goes through an index from the newest link to the oldest, and reads the links that are worth a look.
//
// Its queries call the index w, and share their parameters:
//
//	?1          the owner
//	?2          the tag, a JSON array of its spellings, or the team
//	?3          the domain
//	?4          a number of rows
//	?5, ?6      the position that the walk has reached
//	?7 to ?12   the two spellings of each of three words
//	?13, ?14    the end of the stretch
//	?15         the time
//	?16         the teams that a Sight has
//	?17         the target
type walk struct {
	reader Reader
	order  Order
	// sources name the index, and within is the condition that picks a range of its key. Rank is the column that it is then
	// in the order of.
	sources []source
	within  string
	rank    string
	// candidates is a condition that the rows of the links to read must meet. It is empty if all are to be read.
	candidates string

	owner link.UserID
	// tagOrTeam is a string or a link.TeamID.
	tagOrTeam any
	now       link.Time
	teams     link.TeamSet
	target    string
	// domain is nil if the walk is for all domains.
	domain *link.DomainID
	words  [3]search.Word

	// hasOwned and hasOwnerless say which links the walk passes.
	hasOwned     bool
	hasOwnerless bool
	// batch is how many links a step reads, and maxReads how many the walk may read for one page.
	batch    int
	maxReads int

	steps int
	read  int
	// reached is the oldest position that has been examined. It is oldestEnd once the walk is over.
	reached Position
	// stretchEnd is where the stretch of the index that is being examined ends. It is nil between two stretches.
	stretchEnd *Position
}

// source is an index, and the table that has the links of its rows.
type source struct {
	index string
	join  string
}

func (w *walk) hasReadEnough() bool {
	return w.maxReads != unlimitedReads && w.read >= w.maxReads
}

// next takes one step. It may give no link, although the walk is not over.
func (w *walk) next() ([]link.Record, error) {
	if w.reader.memory.mayLackRows.Load() {
		return nil, errMayLackRows
	}
	w.steps++
	if w.stretchEnd == nil {
		end, err := w.findStretchEnd()
		if err != nil {
			return nil, err
		}
		w.stretchEnd = &end
	}
	records, err := w.readCandidates(*w.stretchEnd)
	if err != nil {
		return nil, err
	}
	w.read += len(records)

	if len(records) == w.batch {
		w.reached = w.order.positionOf(records[len(records)-1])
		return records, nil
	}
	w.reached = *w.stretchEnd
	w.stretchEnd = nil
	return records, nil
}

// position gives the two columns of a Position.
func (w *walk) position() string {
	return w.rank + `, w.alias`
}

// ahead is the condition for the rows that the walk has still to come to.
func (w *walk) ahead() string {
	return w.within + ` AND (` + w.position() + `) < (?5, ?6)`
}

// isOnDomain tells a link's domain by the start of its link.Key, so that the link itself need not be read.
const isOnDomain = `iif(?3 = 0, substr(w.alias, 1, 1) != '/', instr(w.alias, '/' || ?3 || '/') = 1)`

// findStretchEnd keeps the stretch short in each of the sources.
func (w *walk) findStretchEnd() (Position, error) {
	if w.candidates == "" && w.domain == nil && len(w.sources) == 1 {
		return oldestEnd, nil // The batch alone bounds a step that reads a link for every row.
	}
	nearestEnd := oldestEnd
	for _, from := range w.sources {
		query := `
			SELECT ` + w.position() + ` FROM ` + from.index + `
			WHERE ` + w.ahead() + `
			ORDER BY ` + w.rank + ` DESC, w.alias DESC
			LIMIT 1 OFFSET ?4`
		end, found, err := queryOne(w.reader, scanPosition, query, w.firstArgs(stretchLength-1)...)
		if err != nil {
			return Position{}, err
		}
		if found {
			nearestEnd = newer(nearestEnd, end)
		}
	}
	return nearestEnd, nil
}

// readCandidates gives the newest batch of all the sources.
func (w *walk) readCandidates(end Position) ([]link.Record, error) {
	var all []link.Record
	for _, from := range w.sources {
		records, err := w.readCandidatesFrom(from, end)
		if err != nil {
			return nil, err
		}
		all = append(all, records...)
	}
	if len(w.sources) == 1 {
		return all, nil
	}
	slices.SortFunc(all, w.order.highestFirst)
	all = slices.CompactFunc(all, isSameLink)
	return all[:min(len(all), w.batch)], nil
}

func (w *walk) readCandidatesFrom(from source, end Position) ([]link.Record, error) {
	conditions := w.ahead() + ` AND (` + w.position() + `) >= (?13, ?14)`
	if w.candidates != "" {
		conditions += ` AND ` + w.candidates
	}
	if w.domain != nil {
		conditions += ` AND ` + isOnDomain
	}
	columns, scan := recordColumns, scanRecord
	if w.order == byDeletion {
		columns, scan = deletedColumns, scanDeleted
	}

	// CROSS JOIN keeps SQLite from changing the order of the two tables.
	query := `
		SELECT ` + columns + `
		FROM ` + from.index + ` CROSS JOIN ` + from.join + `
		WHERE ` + conditions + ` AND ?17 IS NOT NULL
		ORDER BY ` + w.rank + ` DESC, w.alias DESC
		LIMIT ?4`

	args := w.firstArgs(w.batch)
	for _, word := range w.words {
		args = append(args, word.Typed, word.Readable)
	}
	// The query always names the last parameter, because the driver wants as many values as that one's number.
	args = append(args, end.Rank, string(end.Key), int64(w.now), string(w.teams), w.target)
	return queryAll(w.reader, scan, w.reader.coverage().fillIn(query), args...)
}

func (w *walk) firstArgs(rows int) []any {
	var domain link.DomainID
	link.Assign(&domain, w.domain)
	return []any{int64(w.owner), w.tagOrTeam, int64(domain), rows, w.reached.Rank, string(w.reached.Key)}
}
