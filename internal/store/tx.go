package store

import (
	"errors"
	"fmt"

	"github.com/skiff/skiff/internal/link"
)

// Tx is a write transaction. After one of its methods has failed, it is only fit to be undone.
type Tx struct {
	Reader
	writer *connection
	// state follows the changes, and is stored at the commit.
	state State
	// unsettled is what has still to be added to each owner's totals.
	unsettled map[link.UserID]totals
	// unsettledMoved is the same for the table moved_totals.
	unsettledMoved map[totalKey]totals
	// sumChanges is the same for the sums of the timelines.
	sumChanges sumChanges
	// pendingChanges is what the index of pending links gets after the commit.
	pendingChanges *pendingChanges
}

// Update runs change in a transaction that also records index as applied. If it fails, nothing has changed.
func (s *Store) Update(index uint64, change func(*Tx) error) (State, error) {
	s.writing.Lock()
	defer s.writing.Unlock()

	pending := newPendingChanges(&s.memory.pendingLinks)
	tx := &Tx{
		Reader:         Reader{eachRow: s.db.writer.eachRow, pending: pending, memory: s.memory},
		pendingChanges: pending,
		writer:         s.db.writer,
		unsettled:      map[link.UserID]totals{},
		unsettledMoved: map[totalKey]totals{},
	}
	if err := tx.exec(`BEGIN IMMEDIATE`); err != nil {
		return State{}, fmt.Errorf("begin transaction: %w", err)
	}
	// Redirects read on this connection too, so not even a panic may leave the transaction open.
	isCommitted := false
	defer func() {
		if !isCommitted {
			// After a disk error SQLite has rolled back already, and this fails for that reason.
			_ = tx.exec(`ROLLBACK`)
		}
	}()
	covered, err := tx.runAndCommit(index, change)
	if err != nil {
		return State{}, s.memory.note(err)
	}
	isCommitted = true
	pending.publish()
	s.memory.hasNewestFormat.Store(tx.state.Format == Format)
	s.memory.coverage.Store(int32(covered))
	s.wantCheckpoint()
	return tx.state, nil
}

// runAndCommit gives the coverage that the database has afterwards.
func (tx *Tx) runAndCommit(index uint64, change func(*Tx) error) (coverage, error) {
	state, err := tx.State()
	if err != nil {
		return 0, err
	}
	tx.state = state

	if err := change(tx); err != nil {
		return 0, err
	}
	if err := tx.SettleTotals(); err != nil {
		return 0, err
	}
	tx.state.AppliedIndex = index
	if err := tx.putState(); err != nil {
		return 0, err
	}
	covered := tx.coverage()
	if covered != allLinksCovered {
		covered, err = tx.readCoverage(tx.Format())
		if err != nil {
			return 0, err
		}
	}
	return covered, tx.exec(`COMMIT`)
}

// errOnlyTried makes Update undo a change that has succeeded.
var errOnlyTried = errors.New("the change was only tried")

// Try runs change in a transaction that is then undone.
func (s *Store) Try(change func(*Tx) error) error {
	_, err := s.Update(0, func(tx *Tx) error {
		if err := change(tx); err != nil {
			return err
		}
		return errOnlyTried
	})
	if errors.Is(err, errOnlyTried) {
		return nil
	}
	return err
}

// exec runs a statement that gives no rows. It runs it as a query all the same, because the driver then binds all
// values in one call to C, and not in one call each.
func (tx *Tx) exec(statement string, args ...any) error {
	return tx.eachRow(ignoreRow, statement, args...)
}

func ignoreRow(row) error { return nil }

// OwnedLinks counts the links that the shard owns at this point of the transaction.
func (tx *Tx) OwnedLinks() int64 {
	return tx.state.Links
}
