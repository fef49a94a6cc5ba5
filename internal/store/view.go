package store

import (
	"bufio"
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/binary"
	"encoding/hex"
	"fmt"
)

// View is the database as it was at one moment, while writes go on. The WAL grows until the view is closed.
type View struct {
	store *Store
	state State
	// covered is from just before the view.
	covered coverage
	pool    *sql.DB
	tx      *sql.Tx
	// unlock gives back the store's lock for slow use.
	unlock func()
}

// View opens a view of the present state.
func (s *Store) View() (*View, error) {
	s.slowUse.RLock()
	v := &View{store: s, covered: s.coverage(), pool: openPool(s.path, readerPragmas), unlock: s.slowUse.RUnlock}
	if err := v.begin(); err != nil {
		v.Close()
		return nil, fmt.Errorf("open view: %w", err)
	}
	return v, nil
}

func (v *View) begin() error {
	tx, err := v.pool.Begin()
	if err != nil {
		return err
	}
	v.tx = tx
	// SQLite fixes the moment that a transaction sees at its first read, and not at its beginning.
	v.state, err = scanState(tx.QueryRow(stateQuery))
	return err
}

// AppliedIndex is the index at which the view was opened.
func (v *View) AppliedIndex() uint64 { return v.state.AppliedIndex }

// Links counts the links in the view.
func (v *View) Links() int64 { return v.state.Links }

// Close ends the view. A view changes nothing, so no failure to close it matters.
func (v *View) Close() {
	if v.tx != nil {
		_ = v.tx.Rollback()
	}
	_ = v.pool.Close()
	v.unlock()
}

// Checksum covers every row of every table. It does not depend on how the file is laid out, which differs between
// nodes. Nodes of different releases compare their checksums, so the bytes that are hashed must never change.
//
// It fails if it meets damage, or a link that fails its own checksum.
func (v *View) Checksum(ctx context.Context) (string, error) {
	tables, err := v.tableNames(ctx)
	if err != nil {
		return "", err
	}

	// A hash accepts every write, so the errors of this writer need no check.
	sum := sha256.New()
	hashed := bufio.NewWriter(sum)
	for _, table := range tables {
		_, _ = hashed.WriteString(table)
		// Without an index, a scan goes in the order of the primary key.
		query := fmt.Sprintf(`SELECT * FROM %q NOT INDEXED`, table)
		err := v.eachRow(ctx, query, v.verifierOf(table), func(values []sql.RawBytes) {
			for _, value := range values {
				_, _ = hashed.Write(appendWithSize(hashed.AvailableBuffer(), value))
			}
		})
		if err != nil {
			return "", v.store.memory.note(explain(err))
		}
	}
	_ = hashed.Flush()
	return hex.EncodeToString(sum.Sum(nil)), nil
}

func (v *View) verifierOf(table string) func(row) error {
	if table != "links" && table != "pending_links" {
		return ignoreRow
	}
	return func(r row) error { return verifyWholeLink(r, v.covered) }
}

// appendWithSize puts a value behind its length plus one. That leaves the size 0 for NULL.
func appendWithSize(buffer []byte, value sql.RawBytes) []byte {
	if value == nil {
		return binary.AppendUvarint(buffer, 0)
	}
	buffer = binary.AppendUvarint(buffer, uint64(len(value))+1)
	return append(buffer, value...)
}

func (v *View) tableNames(ctx context.Context) ([]string, error) {
	const query = `
		SELECT name FROM sqlite_schema
		WHERE type = 'table' AND name NOT LIKE 'sqlite_%'
		ORDER BY name`
	var names []string
	err := v.eachRow(ctx, query, ignoreRow, func(values []sql.RawBytes) {
		names = append(names, string(values[0]))
	})
	return names, err
}

// eachRow gives each row of a query to verify, and then to visit. The values are valid only during that call.
func (v *View) eachRow(ctx context.Context, query string, verify func(row) error, visit func(values []sql.RawBytes)) error {
	rows, err := v.tx.Query(query)
	if err != nil {
		return err
	}
	defer rows.Close()

	columns, err := rows.Columns()
	if err != nil {
		return err
	}
	values := make([]sql.RawBytes, len(columns))
	targets := make([]any, len(columns))
	for i := range values {
		targets[i] = &values[i]
	}

	for rows.Next() {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := verify(rows); err != nil {
			return err
		}
		if err := rows.Scan(targets...); err != nil {
			return err
		}
		visit(values)
	}
	return rows.Err()
}
