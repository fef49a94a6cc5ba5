package store

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"

	"github.com/skiff/skiff/internal/damage"
	"github.com/skiff/skiff/internal/store/archive"
	"github.com/skiff/skiff/internal/support/crashpoint"
	"github.com/skiff/skiff/internal/support/durable"
)

// Staged is a received copy, checked and on disk, that has not replaced the database yet.
type Staged struct {
	State State
	path  string
}

// Discard deletes the copy, unless it has replaced the database.
func (c *Staged) Discard() {
	_ = os.Remove(c.path)
}

// Stage receives an archive made by Copy, and checks all that is in it. It changes nothing else.
func (s *Store) Stage(ctx context.Context, from io.Reader) (*Staged, error) {
	return stage(ctx, from, s.path)
}

// ReplaceDamaged is Replace for a database that is damaged. It sets the old files aside, and gives their path.
func (s *Store) ReplaceDamaged(staged *Staged) (aside string, err error) {
	s.lockAll()
	defer s.unlockAll()

	// The files go aside even if they can't be closed properly.
	_ = s.db.close()
	aside, err = SetAside(s.path)
	if err != nil {
		return "", errors.Join(err, s.reopen())
	}
	crashpoint.Reach(crashpoint.DamagedSetAside)
	if err := swapFiles(staged.path, s.path); err != nil {
		return aside, errors.Join(err, s.reopen())
	}
	return aside, s.reopen()
}

// SetAside renames the files of a damaged database that is closed, and gives their path.
func SetAside(path string) (string, error) {
	return damage.SetAside(path, walSuffix, walIndexSuffix)
}

// Replace makes the staged copy the database, with readers held off. A crash leaves the old or the new one, whole.
func (s *Store) Replace(staged *Staged) error {
	crashpoint.Reach(crashpoint.CopyChecked)
	s.lockAll()
	defer s.unlockAll()

	// Pages left in the old WAL would be applied to the new file.
	if _, err := s.db.copyWAL(truncateCheckpoint); err != nil {
		return err
	}
	// From here on the database is closed. So even after a failure, whichever file is in place has to be opened again.
	if err := s.db.close(); err != nil {
		return errors.Join(err, s.reopen())
	}
	if err := swapFiles(staged.path, s.path); err != nil {
		return errors.Join(err, s.reopen())
	}
	return s.reopen()
}

func (s *Store) reopen() error {
	db, err := openDatabase(s.path)
	if err != nil {
		return err
	}
	s.db = db
	return s.memory.load(db.writer.reader())
}

// Restore makes an archive the database at a path where there is none.
func Restore(from io.Reader, path string) (State, error) {
	staged, err := stage(context.Background(), from, path)
	if err != nil {
		return State{}, err
	}
	defer staged.Discard()
	if err := swapFiles(staged.path, path); err != nil {
		return State{}, err
	}
	return staged.State, nil
}

func stage(ctx context.Context, from io.Reader, databasePath string) (*Staged, error) {
	file, err := createScratchFile(databasePath)
	if err != nil {
		return nil, err
	}
	staged := &Staged{path: file.Name()}
	if err := unpackAndClose(file, from); err != nil {
		staged.Discard()
		return nil, err
	}
	if _, err := checkFile(ctx, staged.path); err != nil {
		staged.Discard()
		return nil, err
	}
	staged.State, err = checkStaged(staged.path)
	if err != nil {
		staged.Discard()
		return nil, err
	}
	return staged, nil
}

// unpackAndClose puts an archive's content into the file, durably.
func unpackAndClose(file *os.File, from io.Reader) error {
	if err := archive.Unpack(crashableWriter{file: file}, from); err != nil {
		return errors.Join(err, file.Close())
	}
	if err := file.Sync(); err != nil {
		return errors.Join(err, file.Close())
	}
	return file.Close()
}

// crashableWriter lets a test end the process when a copy has arrived in part.
type crashableWriter struct {
	file *os.File
}

func (w crashableWriter) Write(p []byte) (int, error) {
	defer crashpoint.Reach(crashpoint.CopyArriving)
	return w.file.Write(p)
}

// checkStaged opens a received database, to see that this build knows its format, and gives its state.
func checkStaged(path string) (State, error) {
	conn, err := openWriter(path)
	if err != nil {
		return State{}, err
	}
	state, err := conn.reader().State()
	return state, errors.Join(err, conn.close())
}

// swapFiles renames a staged copy to the path of a database that is closed.
func swapFiles(stagedPath, databasePath string) error {
	for _, suffix := range []string{walSuffix, walIndexSuffix} {
		err := os.Remove(databasePath + suffix)
		if err != nil && !errors.Is(err, os.ErrNotExist) {
			return err
		}
	}
	// The removals must be durable before the rename is, or a power cut could leave the old WAL beside the new file.
	if err := durable.SyncFolder(filepath.Dir(databasePath)); err != nil {
		return err
	}
	crashpoint.Reach(crashpoint.DatabaseClosed)

	if err := os.Rename(stagedPath, databasePath); err != nil {
		return err
	}
	crashpoint.Reach(crashpoint.CopyRenamed)
	return durable.SyncFolder(filepath.Dir(databasePath))
}

// PutInPlace makes a closed database the one at a path where there is none, and gives its state.
func PutInPlace(closedPath, path string) (State, error) {
	state, err := checkStaged(closedPath)
	if err != nil {
		return State{}, err
	}
	return state, swapFiles(closedPath, path)
}
