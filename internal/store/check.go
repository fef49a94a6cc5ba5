package store

import (
	"errors"
	"fmt"
	"io"
	"strings"
)

// CheckCopy has write fill a scratch file beside the database, and returns an error unless that is then a sound database.
func CheckCopy(databasePath string, write func(io.Writer) error) error {
	file, err := createScratchFile(databasePath)
	if err != nil {
		return err
	}
	defer RemoveFiles(file.Name())
	if err := errors.Join(write(file), file.Close()); err != nil {
		return err
	}

	conn, err := openConnection(file.Name(), scratchPragmas)
	if err != nil {
		return fmt.Errorf("the database is damaged: %w", err)
	}
	return errors.Join(conn.reader().checkStructure(), conn.close())
}

// checkStructure reads every page. It finds broken trees and rows, but not a value that has changed into another.
func (r Reader) checkStructure() error {
	verdict, _, err := queryOne(r, scanValue[string], `PRAGMA quick_check(1)`)
	if err != nil {
		return fmt.Errorf("the database is damaged: %w", err)
	}
	if verdict != "ok" {
		return fmt.Errorf("the database is damaged: %s", strings.Join(strings.Fields(verdict), " "))
	}
	_, err = r.State()
	return err
}
