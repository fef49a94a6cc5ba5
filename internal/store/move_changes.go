package store

import (
	"encoding/hex"
	"fmt"

	"github.com/skiff/skiff/internal/frozen"
	"github.com/skiff/skiff/internal/shard/slot"
)

// While slots are being copied to another shard, their source notes which of their keys change, so that those can be
// copied again.

const moveWatchName = "move"

// slotFunction is the name that slotInTable has in SQL. Each connection is given it.
const slotFunction = "skiff_slot"

func slotInTable(tableNumber int64, key []byte) (int64, error) {
	t, err := tableNumbered(movingTables, uint8(tableNumber))
	if err != nil {
		return 0, err
	}
	return int64(t.slotOf(key)), nil
}

// bytePerSlot gives a 1 for each slot of the set, and a 0 for the others. SQL can't test a bit of a blob.
func bytePerSlot(slots slot.Set) []byte {
	isInSet := make([]byte, slot.Count)
	for s := range slot.Slot(slot.Count) {
		if slots.Has(s) {
			isInSet[s] = 1
		}
	}
	return isInSet
}

// isInSlots is a condition on a column that has the keys of a table. The parameter takes what ownSlotsOf gives.
func isInSlots(tableNumber int, column, parameter string) string {
	itsSlot := fmt.Sprintf(`%s(%d, CAST(%s AS BLOB))`, slotFunction, tableNumber, column)
	return `(` + parameter + ` IS NULL OR substr(` + parameter + `, ` + itsSlot + ` + 1, 1) = x'01')`
}

// ownSlotsOf gives nil, which is NULL, unless a move may leave rows of other slots in the database.
func ownSlotsOf(state State) []byte {
	if !state.Holding.IsMoving() {
		return nil
	}
	return bytePerSlot(state.Holding.Slots)
}

// StartNotingChanges has every later change to a row of the slots show in ChangedRows.
func (tx *Tx) StartNotingChanges(slots slot.Set) error {
	note := `
		INSERT INTO move_changes SELECT %[1]d, %[2]s, 1
		WHERE substr(x'` + hex.EncodeToString(bytePerSlot(slots)) + `', ` + slotFunction + `(%[1]d, %[2]s) + 1, 1) = x'01'
		ON CONFLICT DO UPDATE SET count = count + 1`
	return tx.startWatching(watch{name: moveWatchName, tables: movingTables, note: note})
}

// StopNotingChanges also forgets those that were noted. It is safe to repeat.
func (tx *Tx) StopNotingChanges() error {
	if err := tx.stopWatching(watch{name: moveWatchName, tables: movingTables}); err != nil {
		return err
	}
	return tx.exec(`DELETE FROM move_changes`)
}

func scanRowChange(r row) (frozen.RowChange, error) {
	var change frozen.RowChange
	err := r.Scan(&change.Table, &change.Key, &change.Count)
	return change, err
}

// ChangedRows is a batch of the changes that have been noted.
type ChangedRows struct {
	// Changes are those that the batch deals with.
	Changes []frozen.RowChange `cbor:"1,keyasint,omitempty"`
	// Rows has their present rows, by table.
	Rows []frozen.Rows `cbor:"2,keyasint,omitempty"`
	// More means that other changes have been noted besides.
	More bool `cbor:"3,keyasint,omitempty"`
}

// ChangedRows gives a batch of the noted changes.
//
// The rows are read after the changes. So if one changes in between, its count rises, and ForgetChanges keeps it.
func (r Reader) ChangedRows() (ChangedRows, error) {
	const query = `SELECT table_number, key, count FROM move_changes ORDER BY table_number, key LIMIT ?`
	changes, err := queryAll(r, scanRowChange, query, movedKeysAtOnce)
	if err != nil {
		return ChangedRows{}, err
	}
	fitting := firstChangesThatFit(changes)

	batch := ChangedRows{}
	for _, t := range movingTables {
		var ofTable []frozen.RowChange
		var keys [][]byte
		for _, change := range fitting {
			if change.Table == t.number {
				ofTable = append(ofTable, change)
				keys = append(keys, change.Key)
			}
		}
		if len(keys) == 0 {
			continue
		}

		rows, err := r.readRows(t, keys)
		if err != nil {
			return ChangedRows{}, err
		}
		batch.Rows = append(batch.Rows, rows)
		batch.Changes = append(batch.Changes, ofTable[:len(rows.Keys)]...)
	}
	batch.More = len(changes) == movedKeysAtOnce || len(batch.Changes) < len(changes)
	return batch, nil
}

func firstChangesThatFit(changes []frozen.RowChange) []frozen.RowChange {
	size := 0
	for i, change := range changes {
		if size >= maxTravellingBytes {
			return changes[:i]
		}
		size += len(change.Key) + 2*valueOverhead
	}
	return changes
}

// ForgetChanges drops the notes of changes that have been dealt with, but for keys that have changed again.
func (tx *Tx) ForgetChanges(changes []frozen.RowChange) error {
	const statement = `DELETE FROM move_changes WHERE table_number = ? AND key = ? AND count = ?`
	for _, change := range changes {
		if err := tx.exec(statement, change.Table, change.Key, change.Count); err != nil {
			return err
		}
	}
	return nil
}

// HasChanges reports whether any change is noted.
func (tx *Tx) HasChanges() (bool, error) {
	found, _, err := queryOne(tx.Reader, scanValue[bool], `SELECT EXISTS (SELECT 1 FROM move_changes)`)
	return found, err
}
