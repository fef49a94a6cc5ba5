package store

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/mattn/go-sqlite3"
)

// Copy is Inspection.Copy of the present state.
func (s *Store) Copy() (io.ReadCloser, error) {
	inspection, err := s.Inspect()
	if err != nil {
		return nil, err
	}
	defer inspection.Close()
	copied, _, err := inspection.Copy(context.Background())
	return copied, err
}

// copyTo fills an empty file with the state that the connection sees.
func (c *connection) copyTo(path string) error {
	target, err := openConnection(path, scratchPragmas)
	if err != nil {
		return err
	}
	err = copyPages(target.driver.(*sqlite3.SQLiteConn), c.driver.(*sqlite3.SQLiteConn))
	return errors.Join(explain(err), target.close())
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
