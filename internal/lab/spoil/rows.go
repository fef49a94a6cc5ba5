package spoil

import (
	"context"
	"database/sql"
	"errors"

	_ "github.com/mattn/go-sqlite3" // The driver.
)

// Rows runs a statement on a database that is closed. That leaves damage which SQLite takes for sound data.
func Rows(ctx context.Context, path, statement string) error {
	db, err := sql.Open("sqlite3", path)
	if err != nil {
		return err
	}
	_, err = db.ExecContext(ctx, statement)
	return errors.Join(err, db.Close())
}
