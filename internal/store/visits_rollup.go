package store

import (
	"maps"
	"slices"

	"github.com/skiff/skiff/internal/link"
)

// No index says which links have visits to roll up, as it would cost each visit another write. So the leader passes over the
// table of visits, if the sums show that any are due. That is once a day, and once after the rise to format 2.

// IsRollUpDue reports whether any link has detail from before a day, or has no timeline yet. It is false during a move.
func (r Reader) IsRollUpDue(before link.Day) (bool, error) {
	state, err := r.State()
	if err != nil {
		return false, err
	}
	if state.Format < timelinesFormat || state.Holding.IsMoving() {
		return false, nil
	}
	const query = `SELECT visits != 0 OR EXISTS (SELECT 1 FROM visit_sums WHERE has_detail AND day < ?) FROM visit_backfill`
	isDue, _, err := queryOne(r, scanValue[bool], query, before)
	return isDue, err
}

// RowsToRollUp gives the links after a key whose rows of visits are due, and the key to go on after. That is empty at the end.
func (r Reader) RowsToRollUp(before link.Day, after link.Key) (keys []link.Key, next link.Key, err error) {
	return r.scanVisitedKeys(after, `detail_since < ?3 OR timeline IS NULL`, before)
}

// PagesToRollUp gives the links of up to limit pages that are due.
func (r Reader) PagesToRollUp(before link.Day, limit int) ([]link.Key, error) {
	const query = `SELECT alias FROM visit_pages WHERE detail_since < ? AND NOT in_bin ORDER BY detail_since, alias LIMIT ?`
	keys, err := queryAll(r, scanValue[link.Key], query, before, limit)
	slices.Sort(keys)
	return slices.Compact(keys), err
}

// RollUpVisits drops the detail from before a day from the links' rows of visits, and from up to mostPages of their pages.
func (tx *Tx) RollUpVisits(keys []link.Key, before link.Day, mostPages int) error {
	rows, err := tx.storedVisited(keys)
	if err != nil {
		return err
	}

	const takeDuePages = `
		DELETE FROM visit_pages WHERE id IN (
			SELECT id FROM visit_pages WHERE ` + changeIsOfKey + ` AND detail_since < ?2 AND NOT in_bin ORDER BY id LIMIT ?3
		)
		RETURNING timeline`
	var changed []*Visited
	for _, key := range slices.Sorted(maps.Keys(rows)) {
		v := rows[key]
		if err := tx.openTimeline(v); err != nil {
			return err
		}
		pages, err := queryAll(tx.Reader, scanTimeline, takeDuePages, key, before, mostPages)
		if err != nil {
			return err
		}
		mostPages -= len(pages)

		pages = append(pages, *v.newest)
		detailed := slices.Concat(pages...)
		*v.newest = detailed.RolledUp(before)
		tx.addToSums(key, detailed.Negated()...)
		tx.addToSums(key, *v.newest...)
		changed = append(changed, v)
	}
	return tx.PutVisited(changed)
}
