package store

import (
	"github.com/skiff/skiff/internal/frozen"
	"github.com/skiff/skiff/internal/link"
)

// deletedColumns are what scanDeleted reads. The query must call the table of deleted links l. The link of a removed user
// shows as the heir's.
const deletedColumns = `l.link, l.deleted_at, ifnull((SELECT heir FROM heirs h WHERE h.owner = l.owner), ifnull(l.owner, 0))`

func scanDeleted(r row) (link.Record, error) {
	var stored *frozen.Record
	var deletedAt, owner int64
	if err := r.Scan(fromChecked(&stored), &deletedAt, &owner); err != nil {
		return link.Record{}, err
	}
	record := stored.ToRecord()
	record.DeletedAt = link.Time(deletedAt)
	record.Owner = link.UserID(owner)
	return record, nil
}

// DeletedLink finds the link that waits in the bin under a key. Another link may have taken the key since.
func (r Reader) DeletedLink(key link.Key) (link.Record, bool, error) {
	hasPeople, err := r.hasPeople()
	if err != nil || !hasPeople {
		return link.Record{}, false, err
	}
	return queryOne(r, scanDeleted, `SELECT `+deletedColumns+` FROM deleted_links l WHERE alias = ?`, key)
}

// DeletedHolders finds the links in the bin that had a new link's alias, in the same spelling or in one that counts as such.
func (tx *Tx) DeletedHolders(wanted link.Link) ([]link.Record, error) {
	if !tx.HasPeople() {
		return nil, nil
	}
	const query = `SELECT ` + deletedColumns + ` FROM deleted_links l WHERE alias = ? OR loose = ? ORDER BY alias`
	return queryAll(tx.Reader, scanDeleted, query, string(wanted.Key()), string(wanted.LooseKey()))
}

// Deletion is a link on its way into the bin.
type Deletion struct {
	Link link.Record
	// IsLoose means that the link holds every spelling of its alias.
	IsLoose  bool
	At       link.Time
	RemoveAt link.Time
}

// MoveToBin takes a link out of all tables and totals, and keeps it with its statistics. It replaces any earlier link
// of its key there.
func (tx *Tx) MoveToBin(deletion Deletion) error {
	record := deletion.Link
	if err := tx.DropFromBin(record.Key()); err != nil {
		return err
	}
	kept, err := tx.keepVisits(record.Key())
	if err != nil {
		return err
	}
	if err := tx.Remove(record.Key()); err != nil {
		return err
	}

	var looseKey link.Key
	if deletion.IsLoose {
		looseKey = record.LooseKey()
	}
	const statement = `
		INSERT INTO deleted_links (alias, loose, deleted_at, remove_at, owner, team, link, visits)
		VALUES (?, ?, ?, ?, ?, ?, ?, ?)`
	return tx.exec(statement, record.Key(), orNull(looseKey), deletion.At, deletion.RemoveAt, orNull(record.Owner),
		orNull(record.Team()), asChecked(frozen.FromOptionalRecord(&record)), asChecked(kept))
}

// TakeFromBin is the reverse of MoveToBin, for a link as DeletedLink gave it. Its key must be free.
func (tx *Tx) TakeFromBin(record link.Record, deletedAt link.Time, keep link.Lifetime) error {
	if err := tx.Insert(keep, record); err != nil {
		return err
	}
	// The webhooks have heard of an expiry that came before the deletion.
	if record.ExpiresAt <= deletedAt {
		if _, err := tx.TakeExpiry(record.Link); err != nil {
			return err
		}
	}
	if err := tx.restoreVisits(record); err != nil {
		return err
	}
	return tx.DropFromBin(record.Key())
}

// DropFromBin forgets the link that waits under a key, if any.
func (tx *Tx) DropFromBin(key link.Key) error {
	if err := tx.exec(`DELETE FROM visit_pages WHERE alias = ? AND in_bin = 1`, key); err != nil {
		return err
	}
	return tx.exec(`DELETE FROM deleted_links WHERE alias = ?`, key)
}

// emptyBin drops up to limit links whose time has come, the oldest first, and returns how many that were.
func (tx *Tx) emptyBin(cutoff link.Time, limit int) (int, error) {
	const query = `SELECT alias FROM deleted_links WHERE remove_at <= ? ORDER BY remove_at, alias LIMIT ?`
	due, err := queryAll(tx.Reader, scanValue[link.Key], query, cutoff, limit)
	if err != nil {
		return 0, err
	}

	due = tx.onlyTidyable(due)
	for _, key := range due {
		if err := tx.DropFromBin(key); err != nil {
			return 0, err
		}
	}
	return len(due), nil
}
