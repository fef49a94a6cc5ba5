package store

import (
	"fmt"
	"slices"
	"strings"

	"github.com/skiff/skiff/internal/link"
)

// RowsAtOnce is how many rows share one statement, to spread its cost. More gain nothing.
const RowsAtOnce = 100

// bulkInsert is an INSERT in two sizes. Two are enough for any number of rows, and both stay prepared.
type bulkInsert struct {
	oneRow string
	// manyRows takes RowsAtOnce rows.
	manyRows string
}

// newBulkInsert takes a statement in which VALUES is followed by %s, and the number of values in a row.
func newBulkInsert(statement string, columns int) bulkInsert {
	values := parameterList(columns)
	return bulkInsert{
		oneRow:   fmt.Sprintf(statement, values),
		manyRows: fmt.Sprintf(statement, commaSeparated(values, RowsAtOnce)),
	}
}

// parameterList gives "(?, ?, ?)" for 3.
func parameterList(count int) string {
	return "(" + commaSeparated("?", count) + ")"
}

func commaSeparated(item string, count int) string {
	return item + strings.Repeat(", "+item, count-1)
}

// insertAll inserts rows, RowsAtOnce at a time and the rest one by one. The function appends one row's values.
func insertAll[T any](tx *Tx, insert bulkInsert, rows []T, appendValues func([]any, T) []any) error {
	return insertAllOrFail(tx, insert, rows, func(args []any, next T) ([]any, error) { return appendValues(args, next), nil })
}

// insertAllOrFail is insertAll for rows whose values may fail to be made.
func insertAllOrFail[T any](tx *Tx, insert bulkInsert, rows []T, appendValues func([]any, T) ([]any, error)) error {
	var args []any
	for len(rows) > 0 {
		statement := insert.oneRow
		count := 1
		if len(rows) >= RowsAtOnce {
			statement = insert.manyRows
			count = RowsAtOnce
		}

		args = args[:0]
		for _, next := range rows[:count] {
			var err error
			args, err = appendValues(args, next)
			if err != nil {
				return err
			}
		}
		if err := tx.exec(statement, args...); err != nil {
			return err
		}
		rows = rows[count:]
	}
	return nil
}

// keyList follows "alias IN" in the queries that eachRowOfKeys runs.
var keyList = parameterList(RowsAtOnce)

// eachRowOfKeys runs a query that has keyList, as often as it takes to cover the keys. The last list is filled
// up with NULL, which matches nothing.
func (tx *Tx) eachRowOfKeys(visit func(row) error, query string, keys []link.Key) error {
	for chunk := range slices.Chunk(keys, RowsAtOnce) {
		args := make([]any, RowsAtOnce)
		for i, key := range chunk {
			args[i] = string(key)
		}
		if err := tx.eachRow(visit, query, args...); err != nil {
			return err
		}
	}
	return nil
}
