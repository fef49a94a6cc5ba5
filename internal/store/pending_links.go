package store

import (
	"github.com/skiff/skiff/internal/link"
)

// A new link changes a page at a random place in the table links, and that page is most of what a create costs. So a burst of
// creates appends its links to the table pending_links, from which they are merged into links afterwards.
//
// A pending link is a link like any other to whoever reads it by its key, lists it or counts it. Whatever else needs a link's
// row merges that link first. The sweep, KeysAround and the queries that copy rows to another shard don't see it until it is merged.

// pendingLinksFormat is the first format that has pending links.
const pendingLinksFormat = 2

var (
	insertBarePendingLink = newLinkInsert("pending_links", bareColumns).withChecksum.oneRow
	insertFullPendingLink = newLinkInsert("pending_links", fullColumns).withChecksum.oneRow
)

// PendingLinks counts the links that wait to be merged.
func (r Reader) PendingLinks() int {
	return r.pending.count()
}

// InsertPending is Insert for one link of a burst. The database must have reached format 2.
func (tx *Tx) InsertPending(keep link.Lifetime, record link.Record) error {
	// The indexes of tags and teams are joined with links alone, and a move copies only that table.
	if len(record.Tags) > 0 || record.Rules != nil || tx.Holding().IsMoving() {
		return tx.Insert(keep, record)
	}
	stored, err := newRowToWrite(record, keep)
	if err != nil {
		return err
	}
	shape := rowShape{isFull: isFull(record), hasChecksum: true}
	statement := insertBarePendingLink
	if shape.isFull {
		statement = insertFullPendingLink
	}
	values := shape.appendValues(make([]any, 0, len(fullColumns)+1), &stored)
	if err := tx.exec(statement, values...); err != nil {
		return err
	}
	tx.pendingChanges.add(record.Key(), record.CreatedAt)
	return tx.indexAll(record)
}

// MergeOldest merges up to limit pending links.
func (tx *Tx) MergeOldest(limit int) error {
	if tx.PendingLinks() == 0 {
		return nil
	}
	const query = `SELECT created_at, alias FROM pending_links ORDER BY created_at, alias LIMIT ?`
	oldest, err := queryAll(tx.Reader, scanPosition, query, limit)
	if err != nil || len(oldest) == 0 {
		return err
	}
	return tx.mergeRange(oldest)
}

// MergeAll merges every pending link, which may take seconds.
func (tx *Tx) MergeAll() error {
	return tx.MergeOldest(tx.PendingLinks())
}

// mergeKeys merges those of the links that are pending.
func (tx *Tx) mergeKeys(keys ...link.Key) error {
	for _, key := range keys {
		createdAt, isPending := tx.pending.createdAt(key)
		if !isPending {
			continue
		}
		if err := tx.mergeRange([]Position{{Rank: int64(createdAt), Key: key}}); err != nil {
			return err
		}
	}
	return nil
}

// mergeOwnedBy merges up to limit of an owner's pending links.
func (tx *Tx) mergeOwnedBy(owner link.UserID, limit int) error {
	if tx.PendingLinks() == 0 {
		return nil
	}
	const query = `SELECT alias FROM pending_links WHERE owner = ? ORDER BY created_at, alias LIMIT ?`
	keys, err := queryAll(tx.Reader, scanValue[link.Key], query, owner, limit)
	if err != nil {
		return err
	}
	return tx.mergeKeys(keys...)
}

// mergeRange takes pending links that lie side by side in their table, the oldest first.
func (tx *Tx) mergeRange(links []Position) error {
	const isInRange = `(created_at, alias) >= (?1, ?2) AND (created_at, alias) <= (?3, ?4)`
	first := links[0]
	last := links[len(links)-1]
	bounds := []any{first.Rank, string(first.Key), last.Rank, string(last.Key)}

	if err := tx.exec(`INSERT OR FAIL INTO links SELECT * FROM pending_links WHERE `+isInRange, bounds...); err != nil {
		return err
	}
	if err := tx.exec(`DELETE FROM pending_links WHERE `+isInRange, bounds...); err != nil {
		return err
	}
	for _, merged := range links {
		tx.pendingChanges.remove(merged.Key)
	}
	return nil
}

// findPending reads the columns of a link if it is pending. The caller looks in links next, and so finds a link that is
// merged at this very moment.
func findPending[T any](r Reader, scan func(row) (T, error), query linkQuery, key link.Key) (T, bool, error) {
	createdAt, isPending := r.pending.createdAt(key)
	if !isPending {
		var none T
		return none, false, nil
	}
	return queryOne(r, scan, query[allLinksCovered], int64(createdAt), string(key))
}
