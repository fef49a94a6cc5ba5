package move

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/skiff/skiff/cluster"
	"github.com/skiff/skiff/fsm"
	"github.com/skiff/skiff/internal/frozen"
	"github.com/skiff/skiff/internal/shard/directory"
	"github.com/skiff/skiff/internal/store"
	"github.com/skiff/skiff/internal/support/crashpoint"
)

// Rows travel one batch at a time, so a move takes little memory, and other writes get their turn between any two batches.

// batchesBetweenChanges is how often the copy turns to the rows that have changed, so that their list stays short.
const batchesBetweenChanges = 16

// copyRows gives the destination all the rows of the slots, and then those that have changed, until few are left.
func (r *run) copyRows() error {
	if r.destination.Part.Phase != directory.Receiving {
		return nil
	}

	cursor := r.destination.Part.Cursor
	if !store.IsAtEnd(cursor) && !r.sourceHasAllRows() {
		return errRowsLost
	}
	if err := r.mergePendingLinks(); err != nil {
		return err
	}
	for !store.IsAtEnd(cursor) {
		var err error
		cursor, err = r.copyBatches(cursor)
		if err != nil {
			return err
		}
		if _, err := r.copyChanges(); err != nil {
			return err
		}
	}

	if !store.IsAtEnd(r.destination.Part.Cursor) {
		if err := r.put(cluster.Growth, frozen.Rows{Table: store.LinksTable}, &cursor); err != nil {
			return err
		}
	}
	return r.copyAllChanges()
}

// mergePendingLinks comes first, because a move only sees merged links. The source gets no new pending ones during a move.
func (r *run) mergePendingLinks() error {
	const linksAtOnce = 200
	for {
		left, err := send(r.ctx, r.shards, r.move.From, cluster.Upkeep, fsm.MergeLinks{Limit: linksAtOnce})
		if err != nil || left == 0 {
			return err
		}
	}
}

// copyBatches copies some batches, and gives the cursor after them. It reads each while the one before is being stored.
//
// None is read ahead at the end. It would be older than the changes that are copied next, and be put over them.
func (r *run) copyBatches(cursor directory.Cursor) (directory.Cursor, error) {
	startReading := func(from directory.Cursor) func() (Answer, error) {
		return r.shards.StartRead(r.ctx, r.move.From, Question{NextRows: &Scan{Slots: r.move.Slots, From: from}})
	}

	awaitBatch := startReading(cursor)
	for batches := 1; awaitBatch != nil; batches++ {
		batch, err := awaitBatch()
		if err != nil {
			return cursor, err
		}
		awaitBatch = nil
		if batches < batchesBetweenChanges && !store.IsAtEnd(batch.Cursor) {
			awaitBatch = startReading(batch.Cursor)
		}

		// The destination stores the cursor from before these rows. So a batch that fails its check is never skipped.
		if err := r.put(cluster.Bulk, batch.Rows, &cursor); err != nil {
			return cursor, err
		}
		cursor = batch.Cursor
		crashpoint.Reach(crashpoint.RowsCopied)
	}
	return cursor, nil
}

var errRowsLost = errors.New("the destination was put back to before it had the rows, and the source has begun to delete " +
	"its own: recover the destination from a later state, or restore the whole cluster")

func (r *run) sourceHasAllRows() bool {
	part := r.source.Part
	hasBegun := part.Move.ID == r.move.ID
	return !hasBegun || (part.Phase != directory.Idle && part.Cursor.IsAtStart())
}

// restartIfRecovered has the destination drop its rows if they no longer fit the source's notes of changes. That only
// happens if one of the two has been recovered from a survivor or a backup.
func (r *run) restartIfRecovered() error {
	if r.destination.Part.Phase != directory.Receiving {
		return nil
	}
	var reliedOn uint64
	sourceHasBegun := r.source.Part.Move.ID == r.move.ID
	if sourceHasBegun {
		reliedOn = r.source.Part.Batches
	}
	destinationWentBack := r.destination.Part.Batches < reliedOn
	sourceWentBack := !sourceHasBegun && r.destination.Part.Batches > 0
	if !destinationWentBack && !sourceWentBack {
		return nil
	}
	if !r.sourceHasAllRows() {
		return errRowsLost
	}

	for cursor := (directory.Cursor{}); !store.IsAtEnd(cursor); {
		answer, err := read(r.ctx, r.shards, r.move.To, Question{NextKeys: &Scan{Slots: r.move.Slots, From: cursor}})
		if err != nil {
			return err
		}
		cursor = answer.Cursor

		restart := fsm.RestartCopy{Stepped: r.stepOf(r.destination), Keys: answer.Rows}
		if store.IsAtEnd(cursor) {
			restart.Batches = &reliedOn
		}
		if err := r.toDestination(cluster.Upkeep, restart); err != nil {
			return err
		}
	}
	return nil
}

// put stores rows in the destination, and checks that it then has just those under their keys.
func (r *run) put(class cluster.Class, rows frozen.Rows, cursor *directory.Cursor) error {
	if err := r.toDestination(class, fsm.PutRows{Stepped: r.stepOf(r.destination), Rows: rows, Cursor: cursor}); err != nil {
		return err
	}

	sent, err := rows.Checksum()
	if err != nil {
		return err
	}
	stored, err := read(r.ctx, r.shards, r.move.To, Question{Checksum: &frozen.Rows{Table: rows.Table, Keys: rows.Keys}})
	if err != nil {
		return err
	}
	if !bytes.Equal(sent, stored.Checksum) {
		return fmt.Errorf("the destination's rows of table %d differ from those that it was sent", rows.Table)
	}
	return nil
}

// copyAllChanges goes on until one batch takes all that is left. While the slots change faster than that, as in a large
// import, the move waits.
func (r *run) copyAllChanges() error {
	for {
		more, err := r.copyChanges()
		if err != nil || !more {
			return err
		}
	}
}

// copyChanges deals with one batch of changes, and reports whether there were more.
func (r *run) copyChanges() (more bool, err error) {
	answer, err := read(r.ctx, r.shards, r.move.From, Question{Changes: true})
	if err != nil {
		return false, err
	}
	changed := answer.Changed
	if len(changed.Changes) == 0 {
		return false, nil
	}

	// These don't wait for a slow follower, because writes may be waiting for them.
	for _, rows := range changed.Rows {
		if err := r.put(cluster.Growth, rows, nil); err != nil {
			return false, err
		}
	}
	forget := fsm.ForgetChanges{Stepped: r.stepOf(r.source), Changes: changed.Changes, Batches: r.destination.Part.Batches}
	return changed.More, r.toSource(cluster.Upkeep, forget)
}

func (r *run) deleteOldRows() error {
	if r.source.Part.Phase != directory.Released || store.IsAtEnd(r.source.Part.Cursor) {
		return nil
	}
	startReading := func(from directory.Cursor) func() (Answer, error) {
		return r.shards.StartRead(r.ctx, r.move.From, Question{NextKeys: &Scan{Slots: r.move.Slots, From: from}})
	}

	awaitKeys := startReading(r.source.Part.Cursor)
	for !store.IsAtEnd(r.source.Part.Cursor) {
		answer, err := awaitKeys()
		if err != nil {
			return err
		}
		if !store.IsAtEnd(answer.Cursor) {
			awaitKeys = startReading(answer.Cursor)
		}

		deletion := fsm.DeleteRows{Stepped: r.stepOf(r.source), Keys: answer.Rows, Cursor: answer.Cursor}
		err = r.toSource(cluster.Bulk, deletion)
		if errors.Is(err, cluster.ErrDiskLow) {
			// A full disk is a likely reason for the move, and this is what frees it.
			err = r.toSource(cluster.Upkeep, deletion)
		}
		if err != nil {
			return err
		}
		crashpoint.Reach(crashpoint.RowsDeleted)
	}
	return nil
}
