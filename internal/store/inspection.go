package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/skiff/skiff/internal/statemachine"
	"github.com/skiff/skiff/internal/store/archive"
)

// Inspection is the database as it was at one moment, to be checked or copied while writes go on. The WAL grows until it
// is closed.
type Inspection struct {
	store *Store
	frozenState
}

// Inspect opens an inspection of the present state.
func (s *Store) Inspect() (*Inspection, error) {
	s.slowUse.RLock()
	state, err := openFrozenState(s.path)
	if err != nil {
		s.slowUse.RUnlock()
		return nil, fmt.Errorf("open inspection: %w", s.memory.note(err))
	}
	return &Inspection{store: s, frozenState: state}, nil
}

// AppliedIndex is the index at which the inspection was opened.
func (i *Inspection) AppliedIndex() uint64 {
	return i.appliedIndex
}

// Digest sums up a part of the database, and verifies the checksums there.
func (i *Inspection) Digest(ctx context.Context, part statemachine.Part) (statemachine.Digest, error) {
	digest, err := i.reader.digest(ctx, part)
	return digest, i.store.memory.note(err)
}

// Copy gives the database as an archive, once that has passed every check, and the digest of all that it holds. It needs as
// much free space as the database takes.
func (i *Inspection) Copy(ctx context.Context) (io.ReadCloser, statemachine.Digest, error) {
	file, err := createScratchFile(i.store.path)
	if err != nil {
		return nil, statemachine.Digest{}, err
	}
	digest, copyErr := i.copyAndCheck(ctx, file.Name())
	// The open file can still be read without its name, and so it can't be left behind.
	removeErr := os.Remove(file.Name())
	if err := errors.Join(copyErr, removeErr); err != nil {
		failure := fmt.Errorf("copy database: %w", i.store.memory.note(err))
		return nil, statemachine.Digest{}, errors.Join(failure, file.Close())
	}
	packed, err := archive.Pack(file)
	return packed, digest, err
}

// copyAndCheck checks the copy and not its source, as that also covers the way from one to the other.
func (i *Inspection) copyAndCheck(ctx context.Context, path string) (statemachine.Digest, error) {
	if err := i.conn.copyTo(path); err != nil {
		return statemachine.Digest{}, err
	}
	// The check takes far longer than the copy, and need not keep the WAL from being emptied.
	i.Close()
	return checkFile(ctx, path)
}

// Close is safe to repeat. An inspection changes nothing, so no failure to close it matters.
func (i *Inspection) Close() {
	if i.conn == nil {
		return
	}
	_ = i.conn.close()
	i.conn = nil
	i.store.slowUse.RUnlock()
}

// frozenState is a connection whose queries all see the same state.
type frozenState struct {
	conn         *connection
	reader       Reader
	appliedIndex uint64
}

func openFrozenState(path string) (frozenState, error) {
	conn, err := openConnection(path, readerPragmas)
	if err != nil {
		return frozenState{}, err
	}
	state := frozenState{conn: conn, reader: conn.reader()}
	if err := state.begin(); err != nil {
		return frozenState{}, errors.Join(err, conn.close())
	}
	return state, nil
}

func (f *frozenState) begin() error {
	if err := f.conn.runScript(`BEGIN`); err != nil {
		return err
	}
	// SQLite fixes the moment that a transaction sees at its first read, and not at its beginning.
	format, err := f.reader.readFormat()
	if err != nil {
		return err
	}
	if err := checkFormat(format); err != nil {
		return err
	}
	covered, err := f.reader.readCoverage(format)
	if err != nil {
		return err
	}
	f.reader.memory.coverage.Store(int32(covered))
	state, err := f.reader.State()
	f.appliedIndex = state.AppliedIndex
	return err
}
