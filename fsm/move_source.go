package fsm

import (
	"fmt"
	"time"

	"github.com/skiff/skiff/internal/frozen"
	"github.com/skiff/skiff/internal/shard/directory"
	"github.com/skiff/skiff/internal/store"
)

// These are the commands that the source of a move takes. The file move.go shows their order.

// ForgetChanges drops the notes of changes that the destination has got.
type ForgetChanges struct {
	Stepped
	Changes []frozen.RowChange `cbor:"1,keyasint"`
	// Batches is the destination's count, with those changes.
	Batches uint64 `cbor:"2,keyasint"`
}

func (ForgetChanges) kind() kind { return kindForgetChanges }

func (c ForgetChanges) apply(a *application) (directory.Holding, error) {
	holding, err := c.take(a, directory.Sending, directory.Frozen)
	if err != nil {
		return holding, err
	}
	if err := a.tx.ForgetChanges(c.Changes); err != nil {
		return holding, fmt.Errorf("forget changes: %w", err)
	}
	holding.Part.Batches = c.Batches
	return a.finishStep(holding)
}

// Freeze makes the source refuse writes to the slots, so that the destination can catch up.
type Freeze struct {
	Stepped
	// Limit is after how long the source's leader thaws them, if they have not been released.
	Limit time.Duration `cbor:"1,keyasint"`
}

func (Freeze) kind() kind { return kindFreeze }

func (c Freeze) apply(a *application) (directory.Holding, error) {
	holding, err := c.take(a, directory.Sending)
	if err != nil {
		return holding, err
	}
	// A move only sees merged links. Its driver has had them all merged, unless this shard has been recovered since.
	if err := a.tx.MergeAll(); err != nil {
		return holding, fmt.Errorf("merge links: %w", err)
	}
	holding.Part.Phase = directory.Frozen
	holding.Part.FrozenBy = c.Step
	holding.Part.FreezeLimit = c.Limit
	return a.finishStep(holding)
}

// Thaw undoes a Freeze, if that still stands. It is safe to repeat.
//
// The source sends it to itself, so that its writes go on even if main or the destination has died at that moment.
type Thaw struct {
	ofShards
	FrozenBy directory.Step `cbor:"1,keyasint"`
}

func (Thaw) kind() kind { return kindThaw }

func (c Thaw) apply(a *application) (directory.Holding, error) {
	if !a.isSharded() || a.tx.Holding().Part.FrozenBy != c.FrozenBy {
		return directory.Holding{}, ErrStaleStep
	}
	holding := *a.tx.Holding()
	if err := a.thaw(&holding); err != nil {
		return holding, err
	}
	return holding, a.putHolding(holding)
}

func (a *application) thaw(holding *directory.Holding) error {
	if holding.Part.Phase != directory.Frozen {
		return nil
	}
	holding.Part.Phase = directory.Sending
	if err := a.tx.ClearMovedTotals(); err != nil {
		return fmt.Errorf("clear moved totals: %w", err)
	}
	if err := a.tx.TakeBackStrayVisits(); err != nil {
		return fmt.Errorf("take back tallies: %w", err)
	}
	return nil
}

// NoteTotals tells the source how many links and visits the frozen slots have, as the destination has counted them.
type NoteTotals struct {
	Stepped
	Totals []frozen.Total `cbor:"1,keyasint"`
}

func (NoteTotals) kind() kind { return kindNoteTotals }

func (c NoteTotals) apply(a *application) (directory.Holding, error) {
	holding, err := c.take(a, directory.Frozen)
	if err != nil {
		return holding, err
	}
	if err := a.tx.PutMovedTotals(c.Totals); err != nil {
		return holding, fmt.Errorf("store moved totals: %w", err)
	}
	return a.finishStep(holding)
}

// Release makes the source give up the frozen slots, for good. It is refused while the destination lacks a change.
type Release struct {
	Stepped
	// Regardless releases them all the same. It is for a source that was recovered from a survivor, which has forgotten
	// that it had released them.
	Regardless bool `cbor:"1,keyasint,omitempty"`
	// Batches is the destination's count, with all the rows.
	Batches uint64 `cbor:"2,keyasint"`
}

func (Release) kind() kind { return kindRelease }

func (c Release) apply(a *application) (directory.Holding, error) {
	holding, err := c.take(a, directory.Frozen)
	if err != nil {
		return holding, err
	}
	part := &holding.Part
	hasChanges, err := a.tx.HasChanges()
	if err != nil {
		return holding, fmt.Errorf("read changes: %w", err)
	}
	if hasChanges && !c.Regardless {
		return holding, ErrWrongPhase
	}

	part.Phase = directory.Released
	part.Batches = c.Batches
	holding.Slots = holding.Slots.Without(part.Move.Slots)
	part.LastPendingVisits, err = a.tx.LastPendingVisits()
	if err != nil {
		return holding, fmt.Errorf("read tallies: %w", err)
	}
	if err := a.tx.StopNotingChanges(); err != nil {
		return holding, fmt.Errorf("stop noting changes: %w", err)
	}
	if err := a.tx.SetMovedTotalsApart(); err != nil {
		return holding, fmt.Errorf("subtract moved totals: %w", err)
	}
	return a.finishStep(holding)
}

// FlushVisits is an Aggregate that returns whether all visits from before the release have been dealt with. Those of the
// moved links are strays then.
type FlushVisits struct {
	Stepped
	Bytes int `cbor:"1,keyasint"`
}

func (FlushVisits) kind() kind { return kindFlushVisits }

func (c FlushVisits) apply(a *application) (bool, error) {
	holding, err := c.take(a, directory.Released)
	if err != nil {
		return false, err
	}
	if err := aggregate(a, c.Bytes); err != nil {
		return false, err
	}
	areLeft, err := a.tx.HasPendingVisitsUpTo(holding.Part.LastPendingVisits)
	if err != nil {
		return false, fmt.Errorf("read tallies: %w", err)
	}
	if !areLeft {
		// Ids start again from 1 whenever no row is left, and a repeat of this step must not wait for those new rows.
		holding.Part.LastPendingVisits = 0
	}
	_, err = a.finishStep(holding)
	return !areLeft, err
}

// DeleteRows deletes rows of the released slots.
type DeleteRows struct {
	Stepped
	// Keys has no rows.
	Keys   frozen.Rows      `cbor:"1,keyasint"`
	Cursor directory.Cursor `cbor:"2,keyasint"`
}

func (DeleteRows) kind() kind { return kindDeleteRows }

func (c DeleteRows) checkNested() error { return store.CheckMovingRows(c.Keys) }

func (c DeleteRows) apply(a *application) (directory.Holding, error) {
	holding, err := c.take(a, directory.Released)
	if err != nil {
		return holding, err
	}
	if err := a.replaceMovedRows(&holding.Part, c.Keys, &c.Cursor); err != nil {
		return holding, err
	}
	// A cache must not have these links if their slots ever come back.
	a.changed = append(a.changed, store.LinksAmong(c.Keys)...)
	return a.finishStep(holding)
}

// EndMove ends the source's part in a move.
type EndMove struct {
	Stepped
	// CallOff is for a source that has not released the slots, and keeps them. Without it, the source must have.
	CallOff bool `cbor:"1,keyasint,omitempty"`
}

func (EndMove) kind() kind { return kindEndMove }

func (c EndMove) apply(a *application) (directory.Holding, error) {
	phase := directory.Released
	if c.CallOff {
		phase = directory.Sending
	}
	holding, err := c.take(a, phase)
	if err != nil {
		return holding, err
	}

	holding.Part.Phase = directory.Idle
	if err := a.tx.StopNotingChanges(); err != nil {
		return holding, fmt.Errorf("stop noting changes: %w", err)
	}
	if err := a.tx.DropStrayVisits(); err != nil {
		return holding, fmt.Errorf("drop tallies: %w", err)
	}
	if err := a.tx.TakeInMovedTotals(); err != nil {
		return holding, fmt.Errorf("settle moved totals: %w", err)
	}
	return a.finishStep(holding)
}
