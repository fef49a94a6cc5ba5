package store

import (
	"database/sql/driver"
	"fmt"
	"slices"
	"strings"

	"github.com/skiff/skiff/internal/frozen"
	"github.com/skiff/skiff/internal/support/lists"
)

const (
	// maxTravellingBytes bounds a batch of rows, unless one key has more. It is well within an entry of the log.
	maxTravellingBytes = 192 << 10
	// valueOverhead is at least what a value takes in CBOR, besides the bytes of a text or a blob.
	valueOverhead = 9
)

// readRows gives the rows of as many of the first keys as fit into one batch, and always those of one.
func (r Reader) readRows(t *table, keys [][]byte) (frozen.Rows, error) {
	batch := frozen.Rows{Table: t.number}
	size := 0
	for chunk := range slices.Chunk(keys, RowsAtOnce) {
		byKey, err := r.rowsByKey(t, chunk)
		if err != nil {
			return frozen.Rows{}, err
		}
		for _, key := range chunk {
			rows := byKey[string(key)]
			size += len(key) + valueOverhead + sizeOfRows(rows)
			if size > maxTravellingBytes && len(batch.Keys) > 0 {
				return batch, nil
			}
			batch.Keys = append(batch.Keys, key)
			batch.Rows = append(batch.Rows, rows...)
		}
	}
	return batch, nil
}

// rowsByKey reads the rows of up to RowsAtOnce keys. Those of one key come in the order of the primary key.
func (r Reader) rowsByKey(t *table, keys [][]byte) (map[string][]frozen.Row, error) {
	byKey := make(map[string][]frozen.Row, len(keys))
	targets := make([]any, len(t.columns))
	covered := r.coverage()
	gather := func(next row) error {
		values := make(frozen.Row, len(t.columns))
		for i := range values {
			targets[i] = &values[i]
		}
		if err := next.Scan(targets...); err != nil {
			return err
		}
		// All replicas of another shard would take the damage for the truth.
		if err := t.verify(values, covered); err != nil {
			return err
		}
		key := keyOf(values)
		if len(byKey[key]) > 0 {
			values[0] = nil // A long alias with years of visits would not fit into an entry otherwise.
		}
		byKey[key] = append(byKey[key], values)
		return nil
	}

	query := `SELECT ` + t.columnList() + ` FROM ` + t.name + ` WHERE ` + t.key() + ` IN ` + keyList
	if err := r.eachRow(gather, query, t.bindAll(keys)...); err != nil {
		return nil, err
	}
	return byKey, nil
}

func (t *table) verify(travelling frozen.Row, covered coverage) error {
	values := lists.Convert(travelling, func(value any) driver.Value { return value })
	return namedRow{columns: t.columns, values: values}.verify(t.name, covered)
}

// bindAll gives up to RowsAtOnce keys as the parameters of a keyList.
func (t *table) bindAll(keys [][]byte) []any {
	args := make([]any, RowsAtOnce)
	for i, key := range keys {
		args[i] = t.bind(key)
	}
	return args
}

func sizeOfRows(rows []frozen.Row) int {
	size := 0
	for _, row := range rows {
		for _, value := range row {
			switch content := value.(type) {
			case nil:
				size++
			case string:
				size += valueOverhead + len(content)
			case []byte:
				size += valueOverhead + len(content)
			default:
				size += valueOverhead
			}
		}
	}
	return size
}

// deleteKeys deletes all rows of the keys, and nothing else.
func (tx *Tx) deleteKeys(t *table, keys [][]byte) error {
	statement := `DELETE FROM ` + t.name + ` WHERE ` + t.key() + ` IN ` + keyList
	for chunk := range slices.Chunk(keys, RowsAtOnce) {
		if err := tx.exec(statement, t.bindAll(chunk)...); err != nil {
			return err
		}
	}
	return nil
}

// watch describes triggers that note the key of each row that is added, changed or deleted. They only exist while they
// are needed, so a cluster of one shard pays nothing for them.
type watch struct {
	name   string
	tables []*table
	// note is a statement, in which the table's number and the key are to be filled in.
	note string
}

func (tx *Tx) startWatching(w watch) error {
	var statements []string
	for _, t := range w.tables {
		noteNew := fmt.Sprintf(w.note, t.number, `CAST(NEW.`+t.key()+` AS BLOB)`)
		noteOld := fmt.Sprintf(w.note, t.number, `CAST(OLD.`+t.key()+` AS BLOB)`)
		before := `(OLD.` + strings.Join(t.columns, `, OLD.`) + `)`
		after := `(NEW.` + strings.Join(t.columns, `, NEW.`) + `)`

		const create = `CREATE TRIGGER %s AFTER %s ON %s %s BEGIN %s; END`
		statements = append(statements,
			fmt.Sprintf(create, w.triggerName(t, "insert"), "INSERT", t.name, "", noteNew),
			fmt.Sprintf(create, w.triggerName(t, "update"), "UPDATE", t.name, `WHEN `+before+` IS NOT `+after, noteNew),
			fmt.Sprintf(create, w.triggerName(t, "delete"), "DELETE", t.name, "", noteOld),
		)
	}
	return tx.writer.runScript(strings.Join(statements, ";\n"))
}

func (tx *Tx) stopWatching(w watch) error {
	var statements []string
	for _, t := range w.tables {
		for _, event := range []string{"insert", "update", "delete"} {
			statements = append(statements, `DROP TRIGGER IF EXISTS `+w.triggerName(t, event))
		}
	}
	return tx.writer.runScript(strings.Join(statements, ";\n"))
}

func (w watch) triggerName(t *table, event string) string {
	return w.name + "_" + t.name + "_" + event
}
