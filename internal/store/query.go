package store

import (
	"database/sql"
	"database/sql/driver"
	"fmt"
	"strings"
	"sync"

	"github.com/fxamacker/cbor/v2"
)

// No query here takes a context: the driver would watch it on every call, which costs more than a point read does.

// statements keeps a pool's statements prepared, by their text.
type statements struct {
	pool     *sql.DB
	prepared sync.Map
}

func (s *statements) prepare(query string) (*sql.Stmt, error) {
	if statement, found := s.prepared.Load(query); found {
		return statement.(*sql.Stmt), nil
	}
	statement, err := s.pool.Prepare(hideParameters(query))
	if err == nil {
		s.prepared.Store(query, statement)
	}
	return statement, err
}

// hideParameters keeps SQLite's planner from looking at a parameter, after which it would compile the statement anew for
// each value. The unary plus changes no value.
func hideParameters(query string) string { return strings.ReplaceAll(query, "?", "+?") }

type row interface{ Scan(dest ...any) error }

func (s *statements) eachRow(visit func(row) error, query string, args ...any) error {
	statement, err := s.prepare(query)
	if err != nil {
		return err
	}
	rows, err := statement.Query(args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := visit(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}

// Reader has the queries that change nothing. A Store's see what is committed, and a Tx's see its changes too.
type Reader struct {
	eachRow func(visit func(row) error, query string, args ...any) error
}

// all gathers the rows of a query.
func all[T any](r Reader, scan func(row) (T, error), query string, args ...any) (values []T, err error) {
	err = r.eachRow(func(next row) error {
		value, err := scan(next)
		values = append(values, value)
		return err
	}, query, args...)
	return values, err
}

// one reads a query that has a single row, or none.
func one[T any](r Reader, scan func(row) (T, error), query string, args ...any) (value T, found bool, err error) {
	err = r.eachRow(func(next row) (err error) {
		value, err = scan(next)
		found = err == nil
		return err
	}, query, args...)
	return value, found, err
}

func scanValue[T any](r row) (value T, err error) {
	err = r.Scan(&value)
	return value, err
}

// orNull stores a zero value as NULL, which takes no space and stays out of partial indexes.
func orNull[T comparable](value T) any {
	var zero T
	if value == zero {
		return nil
	}
	return value
}

// packed is a column that holds a value in CBOR, or NULL for nil.
type packed[T any] struct{ value **T }

func pack[T any](value *T) any {
	if value == nil {
		return nil
	}
	return packed[T]{&value}
}

func (p packed[T]) Value() (driver.Value, error) { return cbor.Marshal(*p.value) }

func (p packed[T]) Scan(column any) error {
	switch data := column.(type) {
	case nil:
		return nil
	case []byte:
		return cbor.Unmarshal(data, p.value)
	}
	return fmt.Errorf("a column holds %T in place of a blob", column)
}

// RowsAtOnce is how many rows share one statement, to spread its cost. More gain nothing.
const RowsAtOnce = 100

// insertion is an INSERT for one row, and the same for RowsAtOnce.
type insertion struct{ one, many string }

func newInsertion(head, values, tail string) insertion {
	many := values
	for range RowsAtOnce - 1 {
		many += ", " + values
	}
	return insertion{head + " VALUES " + values + " " + tail, head + " VALUES " + many + " " + tail}
}

func insertAll[T any](tx *Tx, statement insertion, rows []T, appendValues func([]any, T) []any) error {
	var args []any
	for len(rows) > 0 {
		query, count := statement.one, 1
		if len(rows) >= RowsAtOnce {
			query, count = statement.many, RowsAtOnce
		}
		args = args[:0]
		for _, next := range rows[:count] {
			args = appendValues(args, next)
		}
		if err := tx.exec(query, args...); err != nil {
			return err
		}
		rows = rows[count:]
	}
	return nil
}
