package store

import (
	"database/sql"
	"errors"
	"fmt"

	"github.com/skiff/skiff/internal/account"
	"github.com/skiff/skiff/internal/link"
)

// Tx is a write transaction.
type Tx struct {
	db    *database
	state State
}

// Update runs change in a transaction that also records index as applied. If it fails, nothing has changed.
func (s *Store) Update(index uint64, change func(*Tx) error) (State, error) {
	s.writing.Lock()
	defer s.writing.Unlock()

	// The pool has one connection, so plain statements make a transaction, and stay prepared from one to the next.
	tx := &Tx{db: s.db}
	if _, err := tx.exec(`BEGIN IMMEDIATE`); err != nil {
		return State{}, fmt.Errorf("begin transaction: %w", err)
	}
	if err := tx.run(index, change); err != nil {
		_, _ = tx.exec(`ROLLBACK`) // After a disk error SQLite has rolled back already, and says so.
		return State{}, err
	}
	s.wantCheckpoint()
	return tx.state, nil
}

func (tx *Tx) run(index uint64, change func(*Tx) error) (err error) {
	if tx.state, err = scanState(tx.queryRow(stateQuery)); err != nil {
		return err
	}
	if err := change(tx); err != nil {
		return err
	}
	tx.state.AppliedIndex = index
	if _, err := tx.exec(`UPDATE state SET applied_index = ?, links = ?`, index, tx.state.Links); err != nil {
		return err
	}
	_, err = tx.exec(`COMMIT`)
	return err
}

func (tx *Tx) prepare(query string) (*sql.Stmt, error) {
	if statement, found := tx.db.prepared[query]; found {
		return statement, nil
	}
	statement, err := tx.db.writer.Prepare(query)
	if err == nil {
		tx.db.prepared[query] = statement
	}
	return statement, err
}

func (tx *Tx) exec(query string, args ...any) (changed int64, err error) {
	statement, err := tx.prepare(query)
	if err != nil {
		return 0, err
	}
	result, err := statement.Exec(args...)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

type failedRow struct{ err error }

func (r failedRow) Scan(...any) error { return r.err }

func (tx *Tx) queryRow(query string, args ...any) row {
	statement, err := tx.prepare(query)
	if err != nil {
		return failedRow{err}
	}
	return statement.QueryRow(args...)
}

func (tx *Tx) eachRow(visit func(row) error, query string, args ...any) error {
	statement, err := tx.prepare(query)
	if err != nil {
		return err
	}
	rows, err := statement.Query(args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := visit(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}

// IsAdminKey reports whether the hash is that of an admin key.
func (tx *Tx) IsAdminKey(hash account.KeyHash) (found bool, err error) {
	err = tx.queryRow(adminKeyQuery, hash[:]).Scan(&found)
	return found, err
}

// AddAdminKey stores a key's hash, unless it is there.
func (tx *Tx) AddAdminKey(hash account.KeyHash, now link.Time) error {
	_, err := tx.exec(`INSERT OR IGNORE INTO admin_keys VALUES (?, ?)`, hash[:], int64(now))
	return err
}

// Lane is the newest request of one sender.
type Lane struct {
	ID       int64
	Sequence int64
	UsedAt   link.Time
	Result   []byte
}

// Lane finds a lane by its id.
func (tx *Tx) Lane(id int64) (lane Lane, found bool, err error) {
	err = tx.queryRow(`SELECT id, sequence, used_at, result FROM lanes WHERE id = ?`, id).
		Scan(&lane.ID, &lane.Sequence, (*int64)(&lane.UsedAt), &lane.Result)
	if errors.Is(err, sql.ErrNoRows) {
		return Lane{}, false, nil
	}
	return lane, err == nil, err
}

// PutLane stores a lane in place of any with its id.
func (tx *Tx) PutLane(lane Lane) error {
	_, err := tx.exec(`REPLACE INTO lanes VALUES (?, ?, ?, ?)`, lane.ID, lane.Sequence, int64(lane.UsedAt), lane.Result)
	return err
}

// RemoveLanesIdleSince forgets the lanes that were last used before the cutoff.
func (tx *Tx) RemoveLanesIdleSince(cutoff link.Time) error {
	_, err := tx.exec(`DELETE FROM lanes WHERE used_at < ?`, int64(cutoff))
	return err
}
