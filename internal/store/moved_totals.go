package store

import "github.com/skiff/skiff/internal/frozen"

// During a move, two shards store the same links. So that they count once, the shard that does not own them keeps their
// totals apart. The destination adds them up as the rows arrive, and tells the source before the slots change hands.

// totalKey says whose total it is.
type totalKey struct {
	of uint8
	id int64
}

// The numbers are stored and sent.
const (
	ofAllLinks = 0
	ofUser     = 1
	ofDomain   = 2
)

// movedTotalsAtOnce is few enough for one entry of the log.
const movedTotalsAtOnce = 10_000

func (tx *Tx) addToMovedTotal(key totalKey, added totals) {
	tx.unsettledMoved[key] = tx.unsettledMoved[key].plus(added)
}

func (tx *Tx) settleMovedTotals() error {
	const statement = `
		INSERT INTO moved_totals VALUES (?, ?, ?, ?)
		ON CONFLICT DO UPDATE SET links = links + excluded.links, visits = visits + excluded.visits`
	for key, added := range tx.unsettledMoved {
		if err := tx.exec(statement, key.of, key.id, added.links, added.visits); err != nil {
			return err
		}
	}
	clear(tx.unsettledMoved)
	return nil
}

func scanMovedTotal(r row) (frozen.Total, error) {
	var total frozen.Total
	err := r.Scan(&total.Of, &total.ID, &total.Links, &total.Visits)
	return total, err
}

// MovedTotals gives a batch of the totals that are kept apart, after skipping some, and whether more may follow.
func (r Reader) MovedTotals(skip int) (batch []frozen.Total, more bool, err error) {
	const query = `SELECT of_kind, id, links, visits FROM moved_totals ORDER BY of_kind, id LIMIT ? OFFSET ?`
	batch, err = queryAll(r, scanMovedTotal, query, movedTotalsAtOnce, skip)
	return batch, len(batch) == movedTotalsAtOnce, err
}

// PutMovedTotals stores what the destination has counted. They take effect with SetMovedTotalsApart.
func (tx *Tx) PutMovedTotals(batch []frozen.Total) error {
	for _, total := range batch {
		err := tx.exec(`REPLACE INTO moved_totals VALUES (?, ?, ?, ?)`, total.Of, total.ID, total.Links, total.Visits)
		if err != nil {
			return err
		}
	}
	return nil
}

// ClearMovedTotals forgets what PutMovedTotals has stored.
func (tx *Tx) ClearMovedTotals() error {
	return tx.exec(`DELETE FROM moved_totals`)
}

// SetMovedTotalsApart takes the moved totals out of the shard's own.
func (tx *Tx) SetMovedTotalsApart() error {
	return tx.shiftMovedTotals(-1)
}

// TakeInMovedTotals adds the moved totals to the shard's own, and ends them. In a source that has deleted all the moved
// rows they are zero, unless it was told wrong ones, and then this puts its totals right.
func (tx *Tx) TakeInMovedTotals() error {
	if err := tx.shiftMovedTotals(1); err != nil {
		return err
	}
	return tx.ClearMovedTotals()
}

func (tx *Tx) shiftMovedTotals(sign int64) error {
	if err := tx.settleMovedTotals(); err != nil {
		return err
	}

	const ofAll = `SELECT of_kind, id, links, visits FROM moved_totals WHERE of_kind = ?`
	all, _, err := queryOne(tx.Reader, scanMovedTotal, ofAll, ofAllLinks)
	if err != nil {
		return err
	}
	tx.state.Links += sign * all.Links
	tx.state.Visits += sign * all.Visits

	const shiftUsers = `
		UPDATE users SET links = users.links + ?1 * m.links, visits = users.visits + ?1 * m.visits
		FROM moved_totals m WHERE m.of_kind = ?2 AND m.id = users.id`
	if err := tx.exec(shiftUsers, sign, ofUser); err != nil {
		return err
	}

	const shiftDomains = `
		UPDATE domains SET links = domains.links + ?1 * m.links
		FROM moved_totals m WHERE m.of_kind = ?2 AND m.id = domains.id`
	return tx.exec(shiftDomains, sign, ofDomain)
}
