package store

import (
	_ "embed" // For the schema's files.
	"errors"
	"fmt"

	"github.com/skiff/skiff/internal/link"
)

// A database's format is the cluster version that it has reached, and the file holds it as its user_version.
//
// Opening a database never changes its format. A new one starts at format 1, and is migrated by the entry of the log
// that raises the cluster version. So all replicas have the same tables at the same index, and until that entry an
// older binary can still open this node's folder and its copies.

// Format is the newest format that this build reads and writes.
const Format = 2

// ErrNewerFormat refuses data that a later version of Skiff wrote.
var ErrNewerFormat = errors.New("written by a newer version of Skiff")

var (
	//go:embed format1.sql
	format1 string
	//go:embed format2.sql
	format2 string
)

// migrations[n] turns format n-1 into format n. Format 0 is an empty file.
//
// Writes wait while a migration runs, so it may only add things, in a time that does not grow with the links.
var migrations = [Format + 1]string{1: format1, 2: format2}

func prepareFormat(writer *connection) error {
	format, err := writer.reader().readFormat()
	if err != nil {
		return err
	}
	if err := checkFormat(format); err != nil {
		return err
	}
	if format > 0 {
		return nil
	}
	return writer.runScript("BEGIN;\n" + migrationTo(1) + ";\nCOMMIT")
}

func checkFormat(format int) error {
	if format > Format {
		return fmt.Errorf("%w: it has format %d and this version reads up to %d; upgrade Skiff",
			ErrNewerFormat, format, Format)
	}
	return nil
}

func (r Reader) readFormat() (int, error) {
	// SQLite compiles a pragma anew each time, and the newest format stays until the database is replaced.
	if r.memory.hasNewestFormat.Load() {
		return Format, nil
	}
	format, _, err := queryOne(r, scanValue[int], `PRAGMA user_version`)
	return format, err
}

// peopleFormat is the first format that has teams, scopes, the bin and the history.
const peopleFormat = 2

func (r Reader) hasFormat(least int) (bool, error) {
	format, err := r.readFormat()
	return format >= least, err
}

// hasPeople reports whether the database has reached peopleFormat.
func (r Reader) hasPeople() (bool, error) {
	return r.hasFormat(peopleFormat)
}

// HasPeople reports whether the database has teams, scopes, the bin and the history at this point of the transaction.
func (tx *Tx) HasPeople() bool {
	return tx.Format() >= peopleFormat
}

// timelinesFormat is the first format in which visits have timelines.
const timelinesFormat = 2

func (tx *Tx) hasTimelines() bool {
	return tx.Format() >= timelinesFormat
}

// companyFormat is the first format that has company sign-in, duties and webhooks.
const companyFormat = 2

// hasCompany reports whether the database has reached companyFormat.
func (r Reader) hasCompany() (bool, error) {
	return r.hasFormat(companyFormat)
}

// inFormat picks one of two parts of a query: for format 1, or for peopleFormat and later.
func (r Reader) inFormat(first, later string) (string, error) {
	hasPeople, err := r.hasPeople()
	if hasPeople {
		return later, err
	}
	return first, err
}

func migrationTo(format int) string {
	return fmt.Sprintf("%s\nPRAGMA user_version = %d", migrations[format], format)
}

// Format is the format that the database has at this point of the transaction.
func (tx *Tx) Format() int {
	return tx.state.Format
}

// Migrate raises the database to a format, unless it is as far already. It is part of the transaction, so a crash
// leaves the old format or the new one, whole.
func (tx *Tx) Migrate(to int, now link.Time) error {
	if to > Format {
		return fmt.Errorf("this version of Skiff has no migration to format %d", to)
	}
	// A migration may read the totals, which are otherwise stored at the commit. Replicas commit at different entries.
	if err := tx.putState(); err != nil {
		return err
	}
	for next := tx.state.Format + 1; next <= to; next++ {
		if err := tx.writer.runScript(migrationTo(next)); err != nil {
			return fmt.Errorf("migrate to format %d: %w", next, err)
		}
		if err := tx.exec(`INSERT INTO upgrades VALUES (?, ?)`, next, now); err != nil {
			return fmt.Errorf("record format %d: %w", next, err)
		}
		tx.state.Format = next
	}
	return nil
}
