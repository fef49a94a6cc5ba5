package drill

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	_ "github.com/mattn/go-sqlite3" // It registers the driver.

	"github.com/skiff/skiff/fsm"
	"github.com/skiff/skiff/internal/link"
)

const (
	walSuffix = "-wal"
	// walHeaderSize covers the salts, which SQLite changes whenever it starts its write-ahead log again.
	walHeaderSize = 32
)

// readKeys lists all links in the database of a running node. That has locked its file, so this reads a copy.
func readKeys(ctx context.Context, path string) ([]link.Key, error) {
	folder, err := os.MkdirTemp("", "skiff-drill-census-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(folder)

	copyPath := filepath.Join(folder, "copy.db")
	if err := await(ctx, func() error { return copyLiveDatabase(path, copyPath) }); err != nil {
		return nil, fmt.Errorf("copy it: %w", err)
	}
	return queryKeys(ctx, copyPath)
}

// copyLiveDatabase copies a database that is being written to, and then its write-ahead log. Each page that changes in the
// database meanwhile comes from that log, so SQLite mends the copy when it opens it. That holds unless the log has been
// started again, and then this fails.
func copyLiveDatabase(from, to string) error {
	headerBefore, err := readWALHeader(from)
	if err != nil {
		return err
	}
	for _, suffix := range []string{"", walSuffix} {
		content, err := os.ReadFile(from + suffix)
		if err != nil {
			return err
		}
		if err := os.WriteFile(to+suffix, content, 0o600); err != nil {
			return err
		}
	}
	headerAfter, err := readWALHeader(from)
	if err != nil {
		return err
	}
	if !bytes.Equal(headerBefore, headerAfter) {
		return errors.New("the write-ahead log was started again")
	}
	return nil
}

func readWALHeader(database string) ([]byte, error) {
	wal, err := os.Open(database + walSuffix)
	if err != nil {
		return nil, err
	}
	defer wal.Close()

	header := make([]byte, walHeaderSize)
	if _, err := io.ReadFull(wal, header); err != nil {
		return nil, fmt.Errorf("read the header of the write-ahead log: %w", err)
	}
	return header, nil
}

func queryKeys(ctx context.Context, path string) ([]link.Key, error) {
	database, err := sql.Open("sqlite3", path)
	if err != nil {
		return nil, err
	}
	defer database.Close()

	var format int
	if err := database.QueryRowContext(ctx, "PRAGMA user_version").Scan(&format); err != nil {
		return nil, err
	}
	query := "SELECT alias FROM links"
	if format >= fsm.PendingLinksVersion {
		query += " UNION ALL SELECT alias FROM pending_links"
	}
	rows, err := database.QueryContext(ctx, query)
	if err != nil {
		return nil, err
	}
	defer rows.Close()

	var keys []link.Key
	for rows.Next() {
		var key link.Key
		if err := rows.Scan(&key); err != nil {
			return nil, err
		}
		keys = append(keys, key)
	}
	return keys, rows.Err()
}
