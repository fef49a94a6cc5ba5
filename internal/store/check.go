package store

import (
	"context"
	"database/sql/driver"
	"errors"
	"io"
	"strings"

	"github.com/skiff/skiff/internal/damage"
	"github.com/skiff/skiff/internal/statemachine"
)

// CheckCopy has write fill a scratch file beside the database, and returns an error unless that is then a sound database.
func CheckCopy(ctx context.Context, databasePath string, write func(io.Writer) error) error {
	file, err := createScratchFile(databasePath)
	if err != nil {
		return err
	}
	defer RemoveFiles(file.Name())
	if err := errors.Join(write(file), file.Close()); err != nil {
		return err
	}
	return CheckFile(ctx, file.Name())
}

// CheckFile returns an error unless the path has a sound database. That must be closed.
func CheckFile(ctx context.Context, path string) error {
	_, err := checkFile(ctx, path)
	return err
}

// checkFile checks the structure and every checksum of a database that is closed, and gives the digest of all of it.
func checkFile(ctx context.Context, path string) (statemachine.Digest, error) {
	state, err := openFrozenState(path)
	if err != nil {
		return statemachine.Digest{}, SuspectDamage(err)
	}
	digest, err := state.checkAll(ctx)
	if ctx.Err() != nil {
		return statemachine.Digest{}, errors.Join(ctx.Err(), state.conn.close())
	}
	return digest, errors.Join(SuspectDamage(err), state.conn.close())
}

func (f *frozenState) checkAll(ctx context.Context) (statemachine.Digest, error) {
	if err := f.conn.checkStructure(ctx); err != nil {
		return statemachine.Digest{}, err
	}
	return f.reader.digest(ctx, statemachine.Part{Rows: statemachine.AllRows})
}

// checkStructure has SQLite account for every page, and for every byte on it. That also finds a page that has lost some of
// its rows, and damage to the list of free pages. It is one long statement, which ends with the context.
func (c *connection) checkStructure(ctx context.Context) error {
	rows, err := c.driver.(driver.QueryerContext).QueryContext(ctx, `PRAGMA quick_check(1)`, nil)
	if err != nil {
		return explain(err)
	}
	defer rows.Close()
	answer := make(driverRow, 1)
	if err := rows.Next(answer); err != nil {
		return explain(err)
	}
	verdict, err := scanValue[string](&answer)
	if err != nil {
		return err
	}
	if verdict != "ok" {
		return damage.Found("SQLite's check fails: %s", strings.Join(strings.Fields(verdict), " "))
	}
	return nil
}
