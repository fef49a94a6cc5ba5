package store

import (
	"github.com/skiff/skiff/internal/link"
)

// The totals of links and visits are kept for the whole database and for each user, so that nothing has to count rows.
// They only cover the slots that the shard owns.

// totals is an amount of links and visits. A negative one takes away.
type totals struct {
	links  int64
	visits int64
}

func (t totals) plus(other totals) totals {
	return totals{links: t.links + other.links, visits: t.visits + other.visits}
}

// addToTotals adds what a link has gained to the overall totals and to those of its owner. The owner's row is left for
// SettleTotals, so that a command with many links writes it once.
func (tx *Tx) addToTotals(key link.Key, owner link.UserID, added totals) {
	if tx.isForeign(key) {
		tx.addToMovedTotal(totalKey{of: ofAllLinks}, added)
		if owner != link.Nobody {
			tx.addToMovedTotal(totalKey{of: ofUser, id: int64(owner)}, added)
		}
		return
	}

	tx.state.Links += added.links
	tx.state.Visits += added.visits
	if owner != link.Nobody {
		tx.unsettled[owner] = tx.unsettled[owner].plus(added)
	}
}

// isForeign reports whether a stored link is another shard's, because a move is bringing it or has taken it.
func (tx *Tx) isForeign(key link.Key) bool {
	return tx.Holding().HasForeignRows() && !tx.Holding().Owns(key)
}

// SettleTotals brings the users' totals and the sums of visits up to date. It must follow each command, and not only each
// transaction, because replicas group commands into transactions differently, and a later command may read the totals.
func (tx *Tx) SettleTotals() error {
	const statement = `UPDATE users SET links = links + ?, visits = visits + ? WHERE id = ?`
	for owner, added := range tx.unsettled {
		if err := tx.exec(statement, added.links, added.visits, owner); err != nil {
			return err
		}
	}
	clear(tx.unsettled)
	if err := tx.settleSums(); err != nil {
		return err
	}
	return tx.settleMovedTotals()
}
