package store

import (
	"database/sql"
	"encoding/json"

	"github.com/skiff/skiff/internal/frozen"
	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/visits/stats"
	"github.com/skiff/skiff/internal/visits/timeline"
)

// Visited is a link's row of visits.
type Visited struct {
	Key       link.Key
	CreatedAt link.Time
	stats.Summary

	owner link.UserID
	// storedVisits is what Visits was when the row was read. The totals include that many already.
	storedVisits int64
	// storedTimeline is nil for a new row, and for one that is still as format 1 had it.
	storedTimeline []byte
	// newest is the part of the link's timeline that is in this row. It is nil until openTimeline has been called.
	newest *timeline.Timeline
}

// NewVisits counts those that have been added since the row was read.
func (v *Visited) NewVisits() int64 {
	return v.Visits - v.storedVisits
}

// visitedColumns are those of format 1. The function scanVisited reads them, and then the timeline.
const visitedColumns = `alias, created_at, owner, visits, bots, day, day_visits, sources`

func (tx *Tx) visitedColumnsAndTimeline() string {
	if tx.hasTimelines() {
		return visitedColumns + `, timeline`
	}
	return visitedColumns + `, NULL`
}

func scanVisited(r row) (Visited, error) {
	var v Visited
	var owner sql.NullInt64
	var day int64
	var sources *frozen.Sources
	err := r.Scan((*string)(&v.Key), (*int64)(&v.CreatedAt), &owner, &v.Visits, &v.Bots, &day, &v.Latest.Visits,
		fromCBOR(&sources), &v.storedTimeline)
	if err != nil {
		return Visited{}, err
	}
	v.Latest.Day = link.Day(day)
	v.Sources = sources.ToSources()
	v.owner = link.UserID(owner.Int64)
	v.storedVisits = v.Visits
	return v, nil
}

// Visits gives a link's summary, and every day in UTC that has visits, in order.
func (r Reader) Visits(key link.Key) (stats.Summary, []stats.DayCount, error) {
	const query = `SELECT ` + visitedColumns + `, NULL FROM visits WHERE alias = ?`
	// Visits may be added between the two reads, and the days would then have more than the summary.
	const mostTries = 3
	for try := 1; ; try++ {
		visited, _, err := queryOne(r, scanVisited, query, key)
		if err != nil {
			return stats.Summary{}, nil, err
		}
		days, err := r.visitsByDay(key)
		if err != nil {
			return stats.Summary{}, nil, err
		}
		again, _, err := queryOne(r, scanValue[int64], `SELECT visits FROM visits WHERE alias = ?`, key)
		if err != nil {
			return stats.Summary{}, nil, err
		}
		if again == visited.Visits || try == mostTries {
			return visited.Summary, days, nil
		}
	}
}

// BotVisits counts those of each link that has had any.
func (r Reader) BotVisits(keys []link.Key) (map[link.Key]int64, error) {
	wanted, err := json.Marshal(keys)
	if err != nil {
		return nil, err
	}
	counts, err := queryAll(r, scanLinkCount, `SELECT alias, bots FROM visits WHERE `+isWanted+` AND bots > 0`, string(wanted))
	if err != nil {
		return nil, err
	}
	bots := make(map[link.Key]int64, len(counts))
	for _, count := range counts {
		bots[count.Key] = count.Visits
	}
	return bots, nil
}

// selectUnvisited gives rows for scanVisited, of links that have had no visit.
var selectUnvisited = `SELECT alias, created_at, owner, 0, 0, 0, 0, NULL, NULL FROM links WHERE alias IN ` + keyList

// Visited gives the row of visits of each stored link among the keys, or an empty one if it has none yet.
func (tx *Tx) Visited(keys []link.Key) (map[link.Key]*Visited, error) {
	if err := tx.mergeKeys(keys...); err != nil {
		return nil, err
	}
	rows, err := tx.storedVisited(keys)
	if err != nil {
		return nil, err
	}

	unvisited := make([]link.Key, 0, len(keys)-len(rows))
	for _, key := range keys {
		if rows[key] == nil {
			unvisited = append(unvisited, key)
		}
	}
	if err := tx.eachRowOfKeys(gatherVisited(rows), selectUnvisited, unvisited); err != nil {
		return nil, err
	}
	return rows, nil
}

// storedVisited is Visited for only the links that have a row.
func (tx *Tx) storedVisited(keys []link.Key) (map[link.Key]*Visited, error) {
	rows := make(map[link.Key]*Visited, len(keys))
	query := `SELECT ` + tx.visitedColumnsAndTimeline() + ` FROM visits WHERE alias IN ` + keyList
	return rows, tx.eachRowOfKeys(gatherVisited(rows), query, keys)
}

func gatherVisited(into map[link.Key]*Visited) func(row) error {
	return func(r row) error {
		visited, err := scanVisited(r)
		if err != nil {
			return err
		}
		into[visited.Key] = &visited
		return nil
	}
}

// CountVisits adds a tally to a row that Visited gave. PutVisited must follow.
func (tx *Tx) CountVisits(v *Visited, tally stats.Tally) error {
	if !tx.hasTimelines() {
		// The row holds only the latest day. Visits of any other go into a table of their own.
		return tx.addEarlierVisits(v.Key, v.Add(tally))
	}
	if err := tx.openTimeline(v); err != nil {
		return err
	}
	tx.addToSums(v.Key, v.addWithTime(tally))
	return nil
}

// addWithTime counts a tally in the summary and in the open timeline, and returns what that has gained.
func (v *Visited) addWithTime(tally stats.Tally) timeline.Period {
	v.Add(tally)
	v.Latest = stats.DayCount{Day: max(v.Latest.Day, tally.Day)}
	return v.newest.Add(tally)
}

const updateVisited = `
	ON CONFLICT DO UPDATE SET
		visits = excluded.visits,
		bots = excluded.bots,
		day = excluded.day,
		day_visits = excluded.day_visits,
		sources = excluded.sources`

var (
	upsertVisited = newBulkInsert(`INSERT OR FAIL INTO visits (`+visitedColumns+`) VALUES %s`+updateVisited, 8)

	upsertVisitedWithTimeline = newBulkInsert(`
		INSERT OR FAIL INTO visits (`+visitedColumns+`, detail_since, timeline) VALUES %s`+updateVisited+`,
		detail_since = excluded.detail_since,
		timeline = excluded.timeline`, 10)
)

func appendVisitedValues(args []any, v *Visited) []any {
	return append(args,
		string(v.Key),
		int64(v.CreatedAt),
		orNull(int64(v.owner)),
		v.Visits,
		v.Bots,
		int64(v.Latest.Day),
		v.Latest.Visits,
		asCBOR(frozen.FromSources(v.Sources)),
	)
}

func appendVisitedValuesAndTimeline(args []any, v *Visited) []any {
	return append(appendVisitedValues(args, v), detailSince(*v.newest), v.newest.Encode())
}

// PutVisited stores rows that Visited gave, and adds their new visits to the totals.
func (tx *Tx) PutVisited(rows []*Visited) error {
	for _, v := range rows {
		tx.addToTotals(v.Key, v.owner, totals{visits: v.NewVisits()})
	}
	if !tx.hasTimelines() {
		return insertAll(tx, upsertVisited, rows, appendVisitedValues)
	}

	for _, v := range rows {
		if err := tx.openTimeline(v); err != nil {
			return err
		}
		if err := tx.moveOlderToPages(v); err != nil {
			return err
		}
	}
	return insertAll(tx, upsertVisitedWithTimeline, rows, appendVisitedValuesAndTimeline)
}

// setOwnerOfVisits changes the owner in a link's row of visits, if it has one, and returns how many visits that has.
func (tx *Tx) setOwnerOfVisits(key link.Key, owner link.UserID) (int64, error) {
	const statement = `UPDATE visits SET owner = ? WHERE alias = ? RETURNING visits`
	visits, _, err := queryOne(tx.Reader, scanValue[int64], statement, orNull(owner), key)
	return visits, err
}

// removeVisits deletes the statistics of links.
func (tx *Tx) removeVisits(keys []link.Key) error {
	visitedKeys, err := tx.deleteVisited(keys)
	if err != nil {
		return err
	}
	if err := tx.removeVisitPages(visitedKeys); err != nil {
		return err
	}
	return tx.removeVisitDays(visitedKeys)
}

// deleteVisited deletes the links' rows of visits, and takes those out of the totals and the sums. It gives the keys that
// had one.
func (tx *Tx) deleteVisited(keys []link.Key) ([]link.Key, error) {
	var visitedKeys []link.Key
	subtract := func(r row) error {
		v, err := scanVisited(r)
		if err != nil {
			return err
		}
		tx.addToTotals(v.Key, v.owner, totals{visits: -v.Visits})
		visitedKeys = append(visitedKeys, v.Key)
		if !tx.hasTimelines() {
			return nil
		}
		if v.storedTimeline == nil {
			tx.sumChanges.withoutTimeline -= v.Visits
			return nil
		}
		return tx.takeEncodedFromSums(v.Key, v.storedTimeline)
	}
	statement := `DELETE FROM visits WHERE alias IN ` + keyList + ` RETURNING ` + tx.visitedColumnsAndTimeline()
	err := tx.eachRowOfKeys(subtract, statement, keys)
	return visitedKeys, err
}
