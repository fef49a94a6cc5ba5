package fsm

import (
	"errors"
	"fmt"

	"github.com/skiff/skiff/internal/account"
	"github.com/skiff/skiff/internal/frozen"
	"github.com/skiff/skiff/internal/link"
)

// A link and its new alias may lie in different shards, so a rename is two commands. Point takes the alias, and Rename then
// makes it the one that the link is shown under. If the second never comes, the link merely has one more alias.

// Point stores a pointer to a link under a free alias. It is safe to repeat.
//
// Its sender must have checked that the user manages that link.
type Point struct {
	ofPeople
	By      account.KeyHash `cbor:"1,keyasint"`
	Pointer frozen.Link     `cbor:"2,keyasint"`
}

func (Point) kind() kind { return kindPoint }

func (c Point) checkNested() error {
	if !c.Pointer.ToLink().IsPointer() {
		return errors.New("the command has no pointer")
	}
	return nil
}

func (c Point) apply(a *application) (struct{}, error) {
	return struct{}{}, c.point(a)
}

func (c Point) point(a *application) error {
	pointer := c.Pointer.ToLink()
	if err := a.checkWritable(pointer.Key()); err != nil {
		return err
	}
	actor, err := authenticateFor(a, c.By, account.WriteScope)
	if err != nil {
		return err
	}
	if err := checkDomainIsOpenTo(a, actor, pointer.Domain); err != nil {
		return err
	}

	holder, held, err := a.findInAnySpelling(pointer)
	if err != nil {
		return fmt.Errorf("read link: %w", err)
	}
	if held && leadToSameLink(pointer, holder) {
		if holder.Key() == pointer.Key() {
			return nil
		}
		// The new alias is another spelling of one that the link has. It is stored all the same, because the API finds
		// links by their exact aliases.
		return insertPointer(a, pointer)
	}

	isBelow, err := a.isBelowOthersLink(actor, pointer)
	if err != nil {
		return err
	}
	if isBelow {
		return ErrPathTaken
	}
	deleted, err := findDeletedHolders(a, &actor, pointer)
	if err != nil {
		return err
	}
	if err := a.vacate(pointer); err != nil {
		return err
	}

	if err := dropFromBin(a, deleted); err != nil {
		return err
	}
	if err := insertPointer(a, pointer); err != nil {
		return err
	}
	return a.takeSpellings(pointer)
}

// leadToSameLink reports whether the holder of an alias is the pointer's link, or another pointer to that.
func leadToSameLink(pointer, holder link.Link) bool {
	wanted := pointer.Rules.Pointer
	if holder.IsPointer() {
		return holder.Rules.Pointer.To == wanted.To && holder.Rules.Pointer.CreatedAt == wanted.CreatedAt
	}
	return wanted.LeadsTo(holder)
}

func insertPointer(a *application, pointer link.Link) error {
	if err := a.tx.Insert(link.Forever, link.Record{Link: pointer}); err != nil {
		return fmt.Errorf("store pointer: %w", err)
	}
	return nil
}

// Unpoint frees the alias of a pointer, if that is still the one that was made at that time. It is safe to repeat.
//
// It has no credential, because its sender has seen that the pointer serves no link.
type Unpoint struct {
	ofPeople
	Alias     link.Key  `cbor:"1,keyasint"`
	CreatedAt link.Time `cbor:"2,keyasint"`
}

func (Unpoint) kind() kind { return kindUnpoint }

func (c Unpoint) apply(a *application) (struct{}, error) {
	if err := a.checkWritable(c.Alias); err != nil {
		return struct{}{}, err
	}
	holder, _, err := a.tx.Link(c.Alias)
	if err != nil {
		return struct{}{}, fmt.Errorf("read link: %w", err)
	}
	if !holder.IsPointer() || holder.CreatedAt != c.CreatedAt {
		return struct{}{}, nil
	}
	return struct{}{}, a.removeLink(c.Alias)
}

// Repoint brings what a pointer knows of its link up to date. It is safe to repeat.
//
// It has no credential, because its sender has read that link.
type Repoint struct {
	ofPeople
	// Pointer has the time of the one that it replaces.
	Pointer frozen.Link `cbor:"1,keyasint"`
}

func (Repoint) kind() kind { return kindRepoint }

func (c Repoint) apply(a *application) (struct{}, error) {
	pointer := c.Pointer.ToLink()
	if err := a.checkWritable(pointer.Key()); err != nil {
		return struct{}{}, err
	}
	holder, _, err := a.tx.Link(pointer.Key())
	if err != nil {
		return struct{}{}, fmt.Errorf("read link: %w", err)
	}
	if !holder.IsPointer() || !pointer.IsPointer() || holder.CreatedAt != pointer.CreatedAt {
		return struct{}{}, nil
	}

	if err := a.tx.SetRules(pointer); err != nil {
		return struct{}{}, fmt.Errorf("store pointer: %w", err)
	}
	a.changed = append(a.changed, pointer.Key())
	return struct{}{}, nil
}

// Rename has a link shown under an alias that leads to it, and returns the link.
type Rename struct {
	ofPeople
	By    account.KeyHash `cbor:"1,keyasint"`
	Alias link.Key        `cbor:"2,keyasint"`
	// CreatedAt is that of the link that the new alias leads to.
	CreatedAt link.Time     `cbor:"3,keyasint"`
	To        string        `cbor:"4,keyasint"`
	Keep      link.Lifetime `cbor:"5,keyasint"`
}

func (Rename) kind() kind { return kindRename }

func (c Rename) apply(a *application) (frozen.Record, error) {
	actor, err := authenticateFor(a, c.By, account.WriteScope)
	if err != nil {
		return frozen.Record{}, err
	}
	before, err := findManagedLink(a, actor, c.Alias)
	if err != nil {
		return frozen.Record{}, err
	}
	if before.CreatedAt != c.CreatedAt {
		return frozen.Record{}, ErrNoLink
	}
	if !before.HasRoomFor(c.To) {
		return frozen.Record{}, ErrTooManyAliases
	}

	after, err := a.changeLink(authorOf(actor), before, before.Renaming(c.To), c.Keep)
	return frozen.FromRecord(after), err
}
