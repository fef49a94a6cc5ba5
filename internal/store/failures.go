package store

import (
	"errors"
	"fmt"

	"github.com/mattn/go-sqlite3"

	"github.com/skiff/skiff/internal/damage"
)

const errUnreadablePage = damage.Finding("a page of the database can't be read")

// errMayLackRows refuses each miss and each list, because nothing says which rows those are.
const errMayLackRows = damage.Finding("a page may have lost some of its rows, so no alias is denied and no list is given")

// explain turns those of SQLite's errors that come from damage into findings, and leaves any other as it is.
func explain(err error) error {
	failure, isOfSQLite := errors.AsType[sqlite3.Error](err)
	if !isOfSQLite {
		return err
	}
	if failure.Code == sqlite3.ErrCorrupt || failure.Code == sqlite3.ErrNotADB || failure.ExtendedCode == sqlite3.ErrIoErrRead {
		return fmt.Errorf("%w (%s)", errUnreadablePage, failure.Error())
	}
	return err
}

// SuspectDamage is for the failure of something that works on every sound database, such as opening it or applying an entry.
// Unless the machine or this build is to blame, what is stored must be, even if no checksum covers it.
func SuspectDamage(err error) error {
	if err == nil || damage.Is(err) || isOfMachine(err) || errors.Is(err, ErrNewerFormat) {
		return err
	}
	return damage.Found("the stored data does not fit together: %v", err)
}

func isOfMachine(err error) bool {
	failure, isOfSQLite := errors.AsType[sqlite3.Error](err)
	if !isOfSQLite {
		return errors.Is(err, errClosed)
	}
	switch failure.Code {
	case sqlite3.ErrFull, sqlite3.ErrIoErr, sqlite3.ErrCantOpen, sqlite3.ErrNomem, sqlite3.ErrReadonly, sqlite3.ErrPerm,
		sqlite3.ErrBusy, sqlite3.ErrLocked, sqlite3.ErrProtocol, sqlite3.ErrInterrupt:
		return true
	}
	return false
}
