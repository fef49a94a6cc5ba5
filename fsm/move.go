package fsm

import (
	"fmt"
	"slices"

	"github.com/skiff/skiff/internal/frozen"
	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/shard/directory"
	"github.com/skiff/skiff/internal/store"
)

// A move is a series of commands to its source and its destination, which package move sends. Each shard takes them only
// in the order of their steps, and only in the right phase:
//
//	source                          destination
//	BeginMove                       BeginMove
//	ForgetChanges, again and again  PutRows, again and again
//	Freeze, NoteTotals, Release     Own
//	FlushVisits                     AdoptVisits
//	DeleteRows, EndMove
//
// Each returns the shard's holding, unless it says otherwise. This file has those that both shards take, and those of
// the destination.

// Stepped is part of each command that is a step of a move.
type Stepped struct {
	ofShards
	Step directory.Step `cbor:"30,keyasint"`
	// Founded, if set, is that of the group which the step is meant for. One that has been recovered since may lack what
	// the step builds on.
	Founded link.Time `cbor:"31,keyasint,omitempty"`
}

// take refuses a step that is not the latest, or finds the shard in none of the phases. With no phases, any will do.
// It gives a copy of the holding, for finishStep.
func (s Stepped) take(a *application, phases ...directory.Phase) (directory.Holding, error) {
	if !a.isSharded() {
		return directory.Holding{}, ErrNoShard
	}
	holding := *a.tx.Holding()
	isForOtherGroup := s.Founded != 0 && s.Founded != holding.Founded
	if isForOtherGroup || !s.Step.IsAfter(holding.LastStep) {
		return directory.Holding{}, ErrStaleStep
	}
	if len(phases) > 0 && !slices.Contains(phases, holding.Part.Phase) {
		return directory.Holding{}, ErrWrongPhase
	}
	holding.LastStep = s.Step
	return holding, nil
}

func (a *application) finishStep(holding directory.Holding) (directory.Holding, error) {
	a.moveSteps++
	return holding, a.putHolding(holding)
}

// Fence shuts out the steps of earlier epochs, and thaws what they have left frozen.
type Fence struct {
	Stepped
}

func (Fence) kind() kind { return kindFence }

func (c Fence) apply(a *application) (directory.Holding, error) {
	holding, err := c.take(a)
	if err != nil {
		return holding, err
	}
	if err := a.thaw(&holding); err != nil {
		return holding, err
	}
	// This is no progress, so it does not count as a step.
	return holding, a.putHolding(holding)
}

// BeginMove makes a shard the source or the destination of a move.
type BeginMove struct {
	Stepped
	Move directory.Move `cbor:"1,keyasint"`
}

func (BeginMove) kind() kind { return kindBeginMove }

func (c BeginMove) apply(a *application) (directory.Holding, error) {
	holding, err := c.take(a, directory.Idle, directory.Received)
	if err != nil {
		return holding, err
	}
	if c.Move.ID <= holding.Part.Move.ID {
		return holding, ErrStaleStep
	}

	ownsAll := holding.Slots.Includes(c.Move.Slots)
	ownsNone := !holding.Slots.Overlaps(c.Move.Slots)
	switch {
	case holding.Shard == c.Move.To && ownsNone:
		holding.Part = directory.Part{Move: c.Move, Phase: directory.Receiving}
	case holding.Shard == c.Move.From && ownsAll:
		if err := a.requireChecksums(); err != nil {
			return holding, err
		}
		links := a.tx.OwnedLinks() * int64(c.Move.Slots.Size()) / int64(max(1, holding.Slots.Size()))
		holding.Part = directory.Part{Move: c.Move, Phase: directory.Sending, Links: links}
		if err := a.tx.StartNotingChanges(c.Move.Slots); err != nil {
			return holding, fmt.Errorf("start noting changes: %w", err)
		}
	default:
		return holding, ErrWrongPhase
	}
	return a.finishStep(holding)
}

// requireChecksums keeps a link from moving before it has its checksum. The destination gets it from one replica, so nothing
// else would show that it was damaged there.
func (a *application) requireChecksums() error {
	areLacking, err := a.tx.LacksChecksums()
	if err != nil {
		return fmt.Errorf("read how far the checksums are: %w", err)
	}
	if areLacking {
		return ErrChecksumsPending
	}
	return nil
}

// PutRows stores rows in the destination, in place of any that it has under their keys. They stay hidden until Own.
type PutRows struct {
	Stepped
	Rows frozen.Rows `cbor:"1,keyasint"`
	// Cursor is how far the copy has come with them. It is nil for rows that are sent again because they have changed.
	Cursor *directory.Cursor `cbor:"2,keyasint,omitempty"`
}

func (PutRows) kind() kind { return kindPutRows }

func (c PutRows) checkNested() error { return store.CheckMovingRows(c.Rows) }

func (c PutRows) apply(a *application) (directory.Holding, error) {
	holding, err := c.take(a, directory.Receiving)
	if err != nil {
		return holding, err
	}
	if err := a.replaceMovedRows(&holding.Part, c.Rows, c.Cursor); err != nil {
		return holding, err
	}
	holding.Part.Batches++
	return a.finishStep(holding)
}

// replaceMovedRows stores the rows, and so deletes those of the keys that come without any.
func (a *application) replaceMovedRows(part *directory.Part, rows frozen.Rows, cursor *directory.Cursor) error {
	if !store.AreWithin(rows, part.Move.Slots) {
		return ErrNotMine
	}
	if err := a.tx.ReplaceRows(rows); err != nil {
		return fmt.Errorf("replace moved rows: %w", err)
	}
	if cursor != nil {
		part.Cursor = *cursor
		part.LinksDone += int64(len(store.LinksAmong(rows)))
	}
	return nil
}

// RestartCopy deletes some of the rows that the destination has got, and has the copy begin again after the last of them.
// It is for a move of which one shard has been recovered from an older state.
type RestartCopy struct {
	Stepped
	// Keys has no rows.
	Keys frozen.Rows `cbor:"1,keyasint"`
	// Batches is only set with the last keys. It is the count that the source relies on.
	Batches *uint64 `cbor:"2,keyasint,omitzero"`
}

func (RestartCopy) kind() kind { return kindRestartCopy }

func (c RestartCopy) checkNested() error { return store.CheckMovingRows(c.Keys) }

func (c RestartCopy) apply(a *application) (directory.Holding, error) {
	holding, err := c.take(a, directory.Receiving)
	if err != nil {
		return holding, err
	}
	if err := a.replaceMovedRows(&holding.Part, c.Keys, nil); err != nil {
		return holding, err
	}
	holding.Part.Cursor = directory.Cursor{}
	holding.Part.LinksDone = 0
	link.Assign(&holding.Part.Batches, c.Batches)
	return a.finishStep(holding)
}

// Own gives the destination its slots. It is safe to repeat.
//
// It must only be sent by somebody who has seen the source release them. From then on it can't be wrong, so it is no
// numbered step, and the source may send it too.
type Own struct {
	ofShards
	Move uint64 `cbor:"1,keyasint"`
	// Batches is the count that the source has relied on. A destination that has fewer lacks rows, and refuses.
	Batches uint64 `cbor:"2,keyasint"`
}

func (Own) kind() kind { return kindOwn }

func (c Own) apply(a *application) (directory.Holding, error) {
	if !a.isSharded() {
		return directory.Holding{}, ErrNoShard
	}
	holding := *a.tx.Holding()
	part := &holding.Part
	if part.Move.ID != c.Move || part.Move.To != holding.Shard {
		return holding, ErrStaleStep
	}
	if part.Phase == directory.Received {
		return holding, nil
	}

	if part.Batches < c.Batches || !store.IsAtEnd(part.Cursor) {
		return holding, ErrWrongPhase
	}

	part.Phase = directory.Received
	holding.Slots = holding.Slots.With(part.Move.Slots)
	if err := a.tx.TakeInMovedTotals(); err != nil {
		return holding, fmt.Errorf("add moved totals: %w", err)
	}
	if err := a.tx.ResumeOwnerTransfers(); err != nil {
		return holding, fmt.Errorf("resume owner transfers: %w", err)
	}
	return a.finishStep(holding)
}

// AdoptVisits makes pending in the destination those visits that the source had not aggregated. It skips those that it
// has been given before.
type AdoptVisits struct {
	Stepped
	Strays []frozen.StrayVisits `cbor:"1,keyasint"`
}

func (AdoptVisits) kind() kind { return kindAdoptVisits }

func (c AdoptVisits) checkNested() error {
	for _, strays := range c.Strays {
		if err := frozen.CheckTallies(strays.Tallies); err != nil {
			return fmt.Errorf("decode tallies: %w", err)
		}
	}
	return nil
}

func (c AdoptVisits) apply(a *application) (directory.Holding, error) {
	holding, err := c.take(a, directory.Received)
	if err != nil {
		return holding, err
	}
	for _, strays := range c.Strays {
		if strays.ID <= holding.Part.LastStrayVisits {
			continue
		}
		if err := a.tx.AdoptStrayVisits(strays); err != nil {
			return holding, fmt.Errorf("store tallies: %w", err)
		}
		holding.Part.LastStrayVisits = strays.ID
	}
	return a.finishStep(holding)
}
