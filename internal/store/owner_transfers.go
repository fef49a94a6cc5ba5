package store

import (
	"github.com/skiff/skiff/internal/history"
	"github.com/skiff/skiff/internal/link"
)

// ownerTransfer says that the links of a removed user go to an heir. A user may have more links than one transaction
// should change, so they go in steps. The table of unfinished transfers is named bequests.
type ownerTransfer struct {
	owner link.UserID
	heir  link.UserID
}

func scanOwnerTransfer(r row) (ownerTransfer, error) {
	var transfer ownerTransfer
	err := r.Scan(&transfer.owner, &transfer.heir)
	return transfer, err
}

// Removal is what stays known of a removed user.
type Removal struct {
	Owner link.UserID
	Heir  link.UserID
	// Name is that of the removed user, and RemovedBy that of the admin.
	Name      string
	RemovedBy string
}

// Removal finds a user who has been removed since the database reached peopleFormat.
func (r Reader) Removal(owner link.UserID) (Removal, bool, error) {
	hasPeople, err := r.hasPeople()
	if err != nil || !hasPeople {
		return Removal{}, false, err
	}
	scanRemoval := func(r row) (Removal, error) {
		removal := Removal{Owner: owner}
		err := r.Scan(&removal.Heir, &removal.Name, &removal.RemovedBy)
		return removal, err
	}
	return queryOne(r, scanRemoval, `SELECT heir, name, removed_by FROM heirs WHERE owner = ?`, owner)
}

func (tx *Tx) addOwnerTransfer(removal Removal) error {
	// Links that were still on their way to the removed user go straight to the heir.
	if err := tx.exec(`UPDATE bequests SET heir = ? WHERE heir = ?`, removal.Heir, removal.Owner); err != nil {
		return err
	}
	if err := tx.exec(`INSERT INTO bequests (owner, heir) VALUES (?, ?)`, removal.Owner, removal.Heir); err != nil {
		return err
	}
	if !tx.HasPeople() {
		return nil
	}

	// Any other shards learn of it through the catalogue.
	if err := tx.exec(`UPDATE heirs SET heir = ? WHERE heir = ?`, removal.Heir, removal.Owner); err != nil {
		return err
	}
	const statement = `INSERT INTO heirs (owner, heir, name, removed_by) VALUES (?, ?, ?, ?)`
	return tx.exec(statement, removal.Owner, removal.Heir, removal.Name, removal.RemovedBy)
}

// ResumeOwnerTransfers begins a transfer for each removed user who has links in this shard. It must follow when the shard
// hears of a removal, and when it gets links from another.
func (tx *Tx) ResumeOwnerTransfers() error {
	const statement = `
		REPLACE INTO bequests (owner, heir)
		SELECT owner, heir FROM heirs h
		WHERE EXISTS (SELECT 1 FROM links l WHERE l.owner = h.owner)
			OR EXISTS (SELECT 1 FROM pending_links l WHERE l.owner = h.owner)`
	return tx.exec(statement)
}

// TransferLinks gives up to limit links of one removed user to the heir, and returns their keys.
func (tx *Tx) TransferLinks(limit int, now link.Time) ([]link.Key, error) {
	const firstTransfer = `SELECT owner, heir FROM bequests ORDER BY owner LIMIT 1`
	transfer, found, err := queryOne(tx.Reader, scanOwnerTransfer, firstTransfer)
	if err != nil {
		return nil, err
	}
	if !found {
		return nil, nil
	}

	if err := tx.mergeOwnedBy(transfer.owner, limit); err != nil {
		return nil, err
	}
	const newestLinks = `SELECT alias FROM links WHERE owner = ? ORDER BY created_at DESC, alias DESC LIMIT ?`
	keys, err := queryAll(tx.Reader, scanValue[link.Key], newestLinks, transfer.owner, limit)
	if err != nil {
		return nil, err
	}
	beforeFilter := len(keys)
	keys = tx.onlyTidyable(keys)
	for _, key := range keys {
		if err := tx.setOwner(key, transfer.heir); err != nil {
			return nil, err
		}
		if err := tx.refreshText(key); err != nil {
			return nil, err
		}
		if err := tx.recordTransfer(key, transfer.owner, now); err != nil {
			return nil, err
		}
	}

	wereAllTransferred := len(keys) == beforeFilter
	if beforeFilter < limit && wereAllTransferred {
		// The removed user has no links left.
		if err := tx.exec(`DELETE FROM bequests WHERE owner = ?`, transfer.owner); err != nil {
			return nil, err
		}
	}
	return keys, nil
}

// recordTransfer adds to the history of a link that has just gone to the heir of its former owner.
func (tx *Tx) recordTransfer(key link.Key, former link.UserID, now link.Time) error {
	if !tx.HasPeople() {
		return nil
	}
	removal, _, err := tx.Removal(former)
	if err != nil {
		return err
	}
	after, _, err := tx.Record(key)
	if err != nil {
		return err
	}

	before := after
	before.Owner = former
	author := history.Author{User: removal.RemovedBy}
	return tx.AddChange(after.Link, history.Change{Time: now, Author: author, Action: history.Updated, Before: &before, After: &after})
}
