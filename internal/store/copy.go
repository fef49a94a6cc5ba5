package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/mattn/go-sqlite3"

	"github.com/skiff/skiff/internal/store/archive"
)

// Copy returns the database as it is now, as an archive. It needs as much free space as the database takes.
func (s *Store) Copy() (io.ReadCloser, error) {
	file, err := createScratchFile(s.path)
	if err != nil {
		return nil, err
	}
	copyErr := s.copyTo(file.Name())
	// The open file can still be read without its name, and so it can't be left behind.
	removeErr := os.Remove(file.Name())
	if err := errors.Join(copyErr, removeErr); err != nil {
		return nil, errors.Join(fmt.Errorf("copy database: %w", err), file.Close())
	}
	return archive.Pack(file)
}

func (s *Store) copyTo(path string) error {
	s.slowUse.RLock()
	defer s.slowUse.RUnlock()
	return withConnection(s.path, readerPragmas, func(source *sqlite3.SQLiteConn) error {
		return withConnection(path, scratchPragmas, func(target *sqlite3.SQLiteConn) error {
			return copyPages(target, source)
		})
	})
}

// copyPages copies a database with SQLite's backup API.
func copyPages(target, source *sqlite3.SQLiteConn) error {
	backup, err := target.Backup("main", source, "main")
	if err != nil {
		return err
	}
	// A copy that is made in several steps starts again after each write.
	const allPages = -1
	done, err := backup.Step(allPages)
	if err != nil {
		return errors.Join(err, backup.Finish())
	}
	if !done {
		return errors.Join(errors.New("the database is locked"), backup.Finish())
	}
	return backup.Finish()
}

// withConnection lends use a connection of the driver's own type, which database/sql would hide.
func withConnection(path, pragmas string, use func(*sqlite3.SQLiteConn) error) error {
	conn, err := connector{path: path, pragmas: pragmas}.Connect(context.Background())
	if err != nil {
		return err
	}
	err = use(conn.(*sqlite3.SQLiteConn))
	return errors.Join(err, conn.Close())
}

// scratchInfix follows the database's name in that of a scratch file, which holds a copy on its way in or out.
const scratchInfix = ".scratch-"

// ScratchPath gives a path for a scratch database. If a crash leaves it behind, opening the real one removes it.
func ScratchPath(databasePath, purpose string) string {
	return databasePath + scratchInfix + purpose
}

// RemoveFiles deletes a scratch database that is closed. A failure costs only its space.
func RemoveFiles(scratchPath string) {
	for _, suffix := range []string{"", walSuffix, walIndexSuffix} {
		_ = os.Remove(scratchPath + suffix)
	}
}

// createScratchFile makes the file beside the database, so that a rename can put it in the database's place.
func createScratchFile(databasePath string) (*os.File, error) {
	return os.CreateTemp(filepath.Dir(databasePath), filepath.Base(databasePath)+scratchInfix)
}

// removeScratchFiles frees the space of copies that a crash left behind. A failure costs only that space.
func (s *Store) removeScratchFiles() {
	folder, name := filepath.Split(s.path)
	files, _ := os.ReadDir(folder)
	for _, file := range files {
		if strings.HasPrefix(file.Name(), name+scratchInfix) {
			_ = os.Remove(filepath.Join(folder, file.Name()))
		}
	}
}
