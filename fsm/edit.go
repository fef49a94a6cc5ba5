package fsm

import (
	"errors"

	"github.com/skiff/skiff/internal/account"
	"github.com/skiff/skiff/internal/frozen"
	"github.com/skiff/skiff/internal/link"
)

// Edit changes a link, and returns it.
type Edit struct {
	By     account.KeyHash `cbor:"1,keyasint"`
	Alias  string          `cbor:"2,keyasint"`
	Change frozen.Change   `cbor:"3,keyasint"`
	// Keep is how long a link that has an owner is kept after it expires.
	Keep link.Lifetime `cbor:"4,keyasint"`
}

func (Edit) kind() kind { return kindEdit }

func (c Edit) neededVersion() int {
	if c.Change.UTM != nil {
		return AnalyticsVersion
	}
	if c.Change.Routing != nil {
		return RoutingVersion
	}
	return peopleVersionIf(c.Change.ForMembers != nil || c.Change.Team != nil)
}

func (c Edit) apply(a *application) (frozen.Record, error) {
	actor, err := authenticateFor(a, c.By, account.WriteScope)
	if err != nil {
		return frozen.Record{}, err
	}
	before, err := findManagedLink(a, actor, link.Key(c.Alias))
	if err != nil {
		return frozen.Record{}, err
	}
	change := c.Change.ToChange()
	if err := checkHandOver(a, actor, before, change); err != nil {
		return frozen.Record{}, err
	}

	if err := checkRoomForUTM(before, change); err != nil {
		return frozen.Record{}, err
	}

	after, err := a.changeLink(authorOf(actor), before, change, c.Keep)
	if err != nil {
		return frozen.Record{}, err
	}
	return frozen.FromRecord(after), nil
}

// checkRoomForUTM refuses values that would make a target too long. The sender can't tell, as it does not know the targets.
func checkRoomForUTM(before link.Record, change link.Change) error {
	if change.UTM != nil && !before.With(change).TargetsFit() {
		return ErrTargetTooLong
	}
	return nil
}

// Delete puts links into the bin. Below PeopleVersion there is none, and they are gone for good. Its result has a refusal,
// or zero, for each.
type Delete struct {
	By      account.KeyHash `cbor:"1,keyasint"`
	Aliases []string        `cbor:"2,keyasint"`
	// KeepDeleted is how long they can be restored, or 0 for the default.
	KeepDeleted link.Lifetime `cbor:"3,keyasint,omitempty"`
	// Purge removes them for good, whether or not they are in the bin already.
	Purge bool `cbor:"4,keyasint,omitempty"`
}

func (Delete) kind() kind { return kindDelete }

func (c Delete) neededVersion() int { return peopleVersionIf(c.KeepDeleted != 0 || c.Purge) }

func (c Delete) apply(a *application) ([]Refusal, error) {
	refusals := make([]Refusal, len(c.Aliases))
	for i, alias := range c.Aliases {
		err := c.deleteOne(a, link.Key(alias))
		if refusal, refused := asRefusal(err); refused {
			refusals[i] = refusal
			continue
		}
		if err != nil {
			return nil, err
		}
	}
	return refusals, nil
}

func (c Delete) deleteOne(a *application, key link.Key) error {
	actor, err := authenticateFor(a, c.By, account.WriteScope)
	if err != nil {
		return err
	}
	record, err := findManagedLink(a, actor, key)
	if c.Purge && errors.Is(err, ErrNoLink) {
		record, err = findDeletedLink(a, actor, key)
	}
	if err != nil {
		return err
	}

	switch {
	case !a.tx.HasPeople():
		return a.removeLink(key)
	case c.Purge:
		return a.purge(authorOf(actor), record)
	default:
		return a.moveToBin(authorOf(actor), record, c.KeepDeleted)
	}
}
