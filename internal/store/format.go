package store

import (
	"database/sql"
	_ "embed"
	"errors"
	"fmt"
)

// Format is the version of the data folder that this build writes. The database holds it as its user_version.
const Format = 1

// ErrNewerFormat refuses data that a later version of Skiff wrote.
var ErrNewerFormat = errors.New("written by a newer version of Skiff")

//go:embed schema.sql
var schema string

// migrations[n] turns format n into format n+1. Format 0 is an empty file.
var migrations = [Format]string{schema}

func readFormat(db *sql.DB) (int, error) {
	var format int
	if err := db.QueryRow(`PRAGMA user_version`).Scan(&format); err != nil {
		return 0, err
	}
	if format > Format {
		return 0, fmt.Errorf("%w: it has format %d and this version reads up to %d; upgrade Skiff",
			ErrNewerFormat, format, Format)
	}
	return format, nil
}

func migrate(db *sql.DB) error {
	format, err := readFormat(db)
	for ; err == nil && format < Format; format++ {
		_, err = db.Exec(fmt.Sprintf("BEGIN; %s; PRAGMA user_version = %d; COMMIT", migrations[format], format+1))
	}
	return err
}
