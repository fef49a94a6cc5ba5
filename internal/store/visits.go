package store

import (
	"database/sql"

	"github.com/skiff/skiff/internal/frozen"
	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/visits/stats"
)

// Visited is a link's row of visits.
type Visited struct {
	Key       link.Key
	CreatedAt link.Time
	stats.Summary

	owner link.UserID
	// storedVisits is what Visits was when the row was read. The totals include that many already.
	storedVisits int64
}

// visitedColumns are what scanVisited reads.
const visitedColumns = `alias, created_at, owner, visits, bots, day, day_visits, sources`

func scanVisited(r row) (Visited, error) {
	var v Visited
	var owner sql.NullInt64
	var day int64
	var sources *frozen.Sources
	err := r.Scan((*string)(&v.Key), (*int64)(&v.CreatedAt), &owner, &v.Visits, &v.Bots, &day, &v.Latest.Visits, fromCBOR(&sources))
	if err != nil {
		return Visited{}, err
	}
	v.Latest.Day = link.Day(day)
	v.Sources = sources.ToSources()
	v.owner = link.UserID(owner.Int64)
	v.storedVisits = v.Visits
	return v, nil
}

// Visits gives a link's summary, and every day that has visits, in order.
func (r Reader) Visits(key link.Key) (stats.Summary, []stats.DayCount, error) {
	const query = `SELECT ` + visitedColumns + ` FROM visits WHERE alias = ?`
	visited, _, err := queryOne(r, scanVisited, query, key)
	if err != nil {
		return stats.Summary{}, nil, err
	}
	days, err := r.daysBefore(key, visited.Latest.Day)
	if err != nil {
		return stats.Summary{}, nil, err
	}
	if visited.Latest.Visits > 0 {
		days = append(days, visited.Latest)
	}
	return visited.Summary, days, nil
}

var (
	selectVisited = `SELECT ` + visitedColumns + ` FROM visits WHERE alias IN ` + keyList
	// selectUnvisited gives rows of the same shape, for links that have had no visit.
	selectUnvisited = `SELECT alias, created_at, owner, 0, 0, 0, 0, NULL FROM links WHERE alias IN ` + keyList
)

// Visited gives the row of visits of each stored link among the keys, or an empty one if it has none yet.
func (tx *Tx) Visited(keys []link.Key) (map[link.Key]*Visited, error) {
	rows := make(map[link.Key]*Visited, len(keys))
	gather := func(r row) error {
		visited, err := scanVisited(r)
		if err != nil {
			return err
		}
		rows[visited.Key] = &visited
		return nil
	}
	if err := tx.eachRowOfKeys(gather, selectVisited, keys); err != nil {
		return nil, err
	}

	unvisited := make([]link.Key, 0, len(keys)-len(rows))
	for _, key := range keys {
		if rows[key] == nil {
			unvisited = append(unvisited, key)
		}
	}
	if err := tx.eachRowOfKeys(gather, selectUnvisited, unvisited); err != nil {
		return nil, err
	}
	return rows, nil
}

var upsertVisited = newBulkInsert(`
	INSERT OR FAIL INTO visits (`+visitedColumns+`)
	VALUES %s
	ON CONFLICT DO UPDATE SET
		visits = excluded.visits,
		bots = excluded.bots,
		day = excluded.day,
		day_visits = excluded.day_visits,
		sources = excluded.sources`, 8)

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

// PutVisited stores rows that Visited gave, and adds their new visits to the totals.
func (tx *Tx) PutVisited(rows []*Visited) error {
	for _, v := range rows {
		tx.addToTotals(v.Key, v.owner, totals{visits: v.Visits - v.storedVisits})
	}
	return insertAll(tx, upsertVisited, rows, appendVisitedValues)
}

// setOwnerOfVisits changes the owner in a link's row of visits, if it has one, and returns how many visits that has.
func (tx *Tx) setOwnerOfVisits(key link.Key, owner link.UserID) (int64, error) {
	const statement = `UPDATE visits SET owner = ? WHERE alias = ? RETURNING visits`
	visits, _, err := queryOne(tx.Reader, scanValue[int64], statement, orNull(owner), key)
	return visits, err
}

var deleteVisitedRows = `DELETE FROM visits WHERE alias IN ` + keyList + ` RETURNING ` + visitedColumns

// removeVisits deletes the statistics of links.
func (tx *Tx) removeVisits(keys []link.Key) error {
	visitedKeys, err := tx.deleteVisited(keys)
	if err != nil {
		return err
	}
	return tx.removeVisitDays(visitedKeys)
}

// deleteVisited deletes the links' rows of visits, and takes those out of the totals. It gives the keys that had one.
func (tx *Tx) deleteVisited(keys []link.Key) ([]link.Key, error) {
	var visitedKeys []link.Key
	subtract := func(r row) error {
		v, err := scanVisited(r)
		if err != nil {
			return err
		}
		tx.addToTotals(v.Key, v.owner, totals{visits: -v.Visits})
		visitedKeys = append(visitedKeys, v.Key)
		return nil
	}
	err := tx.eachRowOfKeys(subtract, deleteVisitedRows, keys)
	return visitedKeys, err
}
