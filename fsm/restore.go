package fsm

import (
	"errors"
	"fmt"

	"github.com/skiff/skiff/internal/account"
	"github.com/skiff/skiff/internal/frozen"
	"github.com/skiff/skiff/internal/history"
	"github.com/skiff/skiff/internal/link"
)

// Restore brings a link back from the bin, or undoes one of its changes. It returns the link.
type Restore struct {
	ofPeople
	By    account.KeyHash `cbor:"1,keyasint"`
	Alias link.Key        `cbor:"2,keyasint"`
	// Change is the number of the change to undo, or 0 for the link's deletion.
	Change  int64   `cbor:"3,keyasint,omitempty"`
	Keeping Keeping `cbor:"4,keyasint"`
}

// Keeping says how long links are kept that are no longer served.
type Keeping struct {
	Expired link.Lifetime `cbor:"1,keyasint"`
	Deleted link.Lifetime `cbor:"2,keyasint"`
}

func (Restore) kind() kind { return kindRestore }

func (c Restore) apply(a *application) (frozen.Record, error) {
	actor, err := authenticateFor(a, c.By, account.WriteScope)
	if err != nil {
		return frozen.Record{}, err
	}
	e := editor{a: a, actor: actor, by: authorOf(actor), keeping: c.Keeping}

	var restored link.Record
	if c.Change == 0 {
		restored, err = e.undelete(c.Alias)
	} else {
		restored, err = e.undo(c.Alias, c.Change)
	}
	return frozen.FromRecord(restored), err
}

// editor changes links for one user.
type editor struct {
	a       *application
	actor   account.User
	by      *history.Author
	keeping Keeping
}

func (e editor) undelete(key link.Key) (link.Record, error) {
	deleted, err := findDeletedLink(e.a, e.actor, key)
	if err != nil {
		return link.Record{}, err
	}
	return e.a.takeFromBin(e.by, deleted, e.keeping.Expired)
}

// undo takes one change back, and gives the link as it is then. That is a change of its own, and so can be undone too.
func (e editor) undo(key link.Key, number int64) (link.Record, error) {
	current, err := findManagedLink(e.a, e.actor, key)
	if errors.Is(err, ErrNoLink) {
		current, err = findDeletedLink(e.a, e.actor, key)
	}
	if err != nil {
		return link.Record{}, err
	}
	change, found, err := e.a.tx.PastChange(key, number)
	if err != nil {
		return link.Record{}, fmt.Errorf("read history: %w", err)
	}
	if !found || change.LinkCreatedAt != current.CreatedAt {
		return link.Record{}, ErrNoChange
	}

	isInBin := current.DeletedAt != 0
	switch {
	case change.Action == history.Deleted && isInBin:
		return e.a.takeFromBin(e.by, current, e.keeping.Expired)
	case change.Action == history.Deleted:
		return link.Record{}, ErrNotDeleted
	case isInBin:
		return link.Record{}, ErrNoLink
	case change.After == nil:
		return link.Record{}, ErrCannotUndo // Its states were purged.
	case change.Before == nil:
		return e.deleteAgain(current)
	default:
		return e.revert(current, change)
	}
}

// deleteAgain undoes the change that made or restored a link.
func (e editor) deleteAgain(current link.Record) (link.Record, error) {
	if err := e.a.moveToBin(e.by, current, e.keeping.Deleted); err != nil {
		return link.Record{}, err
	}
	current.DeletedAt = e.a.now
	return current, nil
}

func (e editor) revert(current link.Record, past history.Change) (link.Record, error) {
	change := link.Undoing(*past.Before, *past.After)
	if past.Action == history.Renamed {
		change = current.Renaming(past.Before.ShownAlias())
	}
	// An admin may give a link back to nobody, which no edit can do.
	handOver := change
	if e.actor.IsAdmin() && past.Before.Owner == link.Nobody {
		handOver.Owner = nil
	}
	if err := checkHandOver(e.a, e.actor, current, handOver); err != nil {
		return link.Record{}, err
	}

	reverted := current.With(change)
	if !reverted.HoldsAliasAt(e.a.now) {
		return link.Record{}, ErrCannotUndo // It has no owner, and would be gone at once.
	}
	if err := checkEverLive(current, reverted); err != nil {
		return link.Record{}, err
	}
	return e.a.changeLink(e.by, current, change, e.a.keepFromNow(reverted.Link, e.keeping.Expired))
}

// checkEverLive refuses new dates by which a link would end before it starts.
func checkEverLive(before, after link.Record) error {
	start := after.Routing().StartsAt
	keepsDates := start == before.Routing().StartsAt && after.ExpiresAt == before.ExpiresAt
	if keepsDates || start < after.ExpiresAt {
		return nil
	}
	return ErrNeverLive
}
