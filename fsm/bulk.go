package fsm

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/skiff/skiff/internal/account"
	"github.com/skiff/skiff/internal/frozen"
	"github.com/skiff/skiff/internal/history"
	"github.com/skiff/skiff/internal/link"
)

// Bulk does the same to some links, and has an outcome for each. One request makes many of these, with the same ID.
//
// The history says which links a bulk has changed. So none is changed twice, even if the request is repeated on another node.
type Bulk struct {
	ofPeople
	By      account.KeyHash `cbor:"1,keyasint"`
	ID      history.BulkID  `cbor:"2,keyasint"`
	Aliases []link.Key      `cbor:"3,keyasint"`
	Work    BulkWork        `cbor:"4,keyasint"`
	Keeping Keeping         `cbor:"5,keyasint"`
	// Checked goes with a replacement. It has, for each alias, the targets whose replacements the sender has checked.
	Checked []TargetsDigest `cbor:"6,keyasint,omitempty"`
}

// TargetsDigest stands for all the targets of a link.
type TargetsDigest [16]byte

// DigestTargets gives that of a link.
func DigestTargets(l link.Link) TargetsDigest {
	sum := sha256.Sum256([]byte(strings.Join(l.Targets(), "\n")))
	return TargetsDigest(sum[:])
}

// BulkAction is what a bulk does to each link.
type BulkAction uint8

// The numbers are stored in the log, so none ever gets another meaning.
const (
	BulkEdit    BulkAction = 0
	BulkDelete  BulkAction = 1
	BulkRestore BulkAction = 2
	// BulkPurge only takes links that are in the bin.
	BulkPurge BulkAction = 3
)

// IsOfBin reports whether the action takes deleted links.
func (b BulkAction) IsOfBin() bool {
	return b == BulkRestore || b == BulkPurge
}

// BulkWork is an action. The other fields are those of an edit.
type BulkWork struct {
	Action     BulkAction    `cbor:"1,keyasint,omitempty"`
	Change     frozen.Change `cbor:"2,keyasint,omitzero"`
	AddTags    []string      `cbor:"3,keyasint,omitempty"`
	RemoveTags []string      `cbor:"4,keyasint,omitempty"`
	// ReplaceFrom, unless it is empty, gives way to ReplaceTo in every target. Change is empty then.
	ReplaceFrom string `cbor:"5,keyasint,omitempty"`
	ReplaceTo   string `cbor:"6,keyasint,omitempty"`
}

// ChangeFor gives the edit of one link, or the Refusal that keeps that link as it is.
func (w BulkWork) ChangeFor(before link.Record) (link.Change, error) {
	if w.ReplaceFrom != "" {
		return w.replacementFor(before)
	}

	change := w.Change.ToChange()
	if err := checkRoomForUTM(before, change); err != nil {
		return link.Change{}, err
	}
	if len(w.AddTags) > 0 || len(w.RemoveTags) > 0 {
		tags := link.Retagged(before.With(change).Tags, w.RemoveTags, w.AddTags)
		if len(tags) > link.MaxTags {
			return link.Change{}, ErrTooManyTags
		}
		change.Tags = &tags
	}
	return change, checkEverLive(before, before.With(change))
}

func (w BulkWork) replacementFor(before link.Record) (link.Change, error) {
	// The lengths are worked out first, because a short text could be replaced thousands of times by a long one.
	growth := 0
	for _, target := range before.Targets() {
		added := strings.Count(target, w.ReplaceFrom) * (len(w.ReplaceTo) - len(w.ReplaceFrom))
		if len(target)+added > link.MaxURLBytes {
			return link.Change{}, ErrTargetTooLong
		}
		growth += added
	}
	if routing := before.Routing(); growth > 0 && routing.HasRouting() && routing.Size()+growth > link.MaxRoutingBytes {
		return link.Change{}, ErrTargetTooLong
	}
	return before.Replacing(w.ReplaceFrom, w.ReplaceTo), nil
}

// BulkOutcome is what became of one link.
type BulkOutcome struct {
	Refusal Refusal `cbor:"1,keyasint,omitempty"`
	// Changed is false for a link that was as the bulk wants it already.
	Changed bool `cbor:"2,keyasint,omitempty"`
	// DoneBefore means that an earlier try of the request has changed it.
	DoneBefore bool `cbor:"3,keyasint,omitempty"`
}

func (Bulk) kind() kind { return kindBulk }

func (c Bulk) apply(a *application) ([]BulkOutcome, error) {
	e, err := startBulk(a, c.By, c.ID, c.Keeping)
	if err != nil {
		return nil, err
	}
	return e.onceForEach(c.Aliases, func(key link.Key) (bool, error) { return c.applyTo(e, key) })
}

func startBulk(a *application, credential account.KeyHash, id history.BulkID, keeping Keeping) (editor, error) {
	actor, err := authenticateFor(a, credential, account.WriteScope)
	if err != nil {
		return editor{}, err
	}
	return editor{a: a, actor: actor, by: &history.Author{User: actor.Name, Bulk: id}, keeping: keeping}, nil
}

// onceForEach does some work on each link that the bulk has not changed yet. The work reports whether it has changed it.
func (e editor) onceForEach(keys []link.Key, work func(link.Key) (bool, error)) ([]BulkOutcome, error) {
	outcomes := make([]BulkOutcome, len(keys))
	for i, key := range keys {
		outcome, err := e.once(key, work)
		if refusal, refused := asRefusal(err); refused {
			outcomes[i].Refusal = refusal
			continue
		}
		if err != nil {
			return nil, err
		}
		outcomes[i] = outcome
	}
	return outcomes, nil
}

func (e editor) once(key link.Key, work func(link.Key) (bool, error)) (BulkOutcome, error) {
	if err := e.a.checkWritable(key); err != nil {
		return BulkOutcome{}, err
	}
	earlier, err := e.a.tx.NumberInBulk(key, e.by.Bulk)
	if err != nil {
		return BulkOutcome{}, fmt.Errorf("read history: %w", err)
	}
	if earlier != 0 {
		return BulkOutcome{DoneBefore: true}, nil
	}
	changed, err := work(key)
	return BulkOutcome{Changed: changed}, err
}

func (c Bulk) applyTo(e editor, key link.Key) (changed bool, err error) {
	find := findManagedLink
	if c.Work.Action.IsOfBin() {
		find = findDeletedLink
	}
	before, err := find(e.a, e.actor, key)
	if err != nil {
		return false, err
	}

	switch c.Work.Action {
	case BulkDelete:
		return true, e.a.moveToBin(e.by, before, c.Keeping.Deleted)
	case BulkPurge:
		return true, e.a.purge(e.by, before)
	case BulkRestore:
		_, err := e.a.takeFromBin(e.by, before, c.Keeping.Expired)
		return true, err
	default:
		return c.edit(e, before)
	}
}

// hasChecked reports whether a link still has the targets that the sender saw. The replacement in any other could be a
// target that is not allowed.
func (c Bulk) hasChecked(l link.Link) bool {
	position := slices.Index(c.Aliases, l.Key())
	return position < len(c.Checked) && c.Checked[position] == DigestTargets(l)
}

func (c Bulk) edit(e editor, before link.Record) (changed bool, err error) {
	if c.Work.ReplaceFrom != "" && !c.hasChecked(before.Link) {
		return false, ErrChangedSince
	}
	change, err := c.Work.ChangeFor(before)
	if err != nil {
		return false, err
	}
	if err := checkHandOver(e.a, e.actor, before, change); err != nil {
		return false, err
	}
	if !before.With(change).Differs(before) {
		return false, nil
	}
	_, err = e.a.changeLink(e.by, before, change, c.Keeping.Expired)
	return true, err
}

// UndoBulk takes back what a bulk did to some links, unless they have changed since. It is a bulk itself.
type UndoBulk struct {
	ofPeople
	By      account.KeyHash `cbor:"1,keyasint"`
	ID      history.BulkID  `cbor:"2,keyasint"`
	Aliases []link.Key      `cbor:"3,keyasint"`
	Undone  history.BulkID  `cbor:"4,keyasint"`
	Keeping Keeping         `cbor:"5,keyasint"`
}

func (UndoBulk) kind() kind { return kindUndoBulk }

func (c UndoBulk) apply(a *application) ([]BulkOutcome, error) {
	e, err := startBulk(a, c.By, c.ID, c.Keeping)
	if err != nil {
		return nil, err
	}
	return e.onceForEach(c.Aliases, func(key link.Key) (bool, error) { return true, c.undoFor(e, key) })
}

func (c UndoBulk) undoFor(e editor, key link.Key) error {
	number, err := e.a.tx.NumberInBulk(key, c.Undone)
	if err != nil {
		return fmt.Errorf("read history: %w", err)
	}
	last, err := e.a.tx.LastChangeNumber(key)
	if err != nil {
		return fmt.Errorf("read history: %w", err)
	}
	if number == 0 {
		return ErrNoChange
	}
	if number != last {
		return ErrChangedSince
	}
	_, err = e.undo(key, number)
	return err
}
