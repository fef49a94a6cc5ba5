package store

import (
	"github.com/skiff/skiff/internal/frozen"
	"github.com/skiff/skiff/internal/shard/slot"
)

// While slots are being copied to another shard, their source notes which keys change, so that those can be copied again.
// SQL can't tell a key's slot, so it notes the keys of all slots.
var moveWatch = watch{
	name:   "move",
	tables: movingTables,
	note:   `INSERT INTO move_changes VALUES (%d, %s, 1) ON CONFLICT DO UPDATE SET count = count + 1`,
}

// StartNotingChanges has every later change to a table that moves show in Changes.
func (tx *Tx) StartNotingChanges() error {
	return tx.startWatching(moveWatch)
}

// StopNotingChanges also forgets those that were noted. It is safe to repeat.
func (tx *Tx) StopNotingChanges() error {
	if err := tx.stopWatching(moveWatch); err != nil {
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
	// Changes are those that the batch deals with, of any slot.
	Changes []frozen.RowChange `cbor:"1,keyasint,omitempty"`
	// Rows has the present rows of those that belong to the slots which move, by table.
	Rows []frozen.Rows `cbor:"2,keyasint,omitempty"`
	// More means that other changes have been noted besides.
	More bool `cbor:"3,keyasint,omitempty"`
}

// ChangedRows gives a batch of the noted changes.
//
// The rows are read after the changes. So if one changes in between, its count rises, and ForgetChanges keeps it.
func (r Reader) ChangedRows(slots slot.Set) (ChangedRows, error) {
	const query = `SELECT table_number, key, count FROM move_changes ORDER BY table_number, key LIMIT ?`
	changes, err := queryAll(r, scanRowChange, query, movedKeysAtOnce)
	if err != nil {
		return ChangedRows{}, err
	}
	fitting := firstChangesThatFit(changes)

	batch := ChangedRows{}
	for _, t := range movingTables {
		var moving []frozen.RowChange
		var keys [][]byte
		for _, change := range fitting {
			if change.Table != t.number {
				continue
			}
			if !slots.Has(t.slotOf(change.Key)) {
				batch.Changes = append(batch.Changes, change)
				continue
			}
			moving = append(moving, change)
			keys = append(keys, change.Key)
		}
		if len(keys) == 0 {
			continue
		}

		rows, err := r.readRows(t, keys)
		if err != nil {
			return ChangedRows{}, err
		}
		batch.Rows = append(batch.Rows, rows)
		batch.Changes = append(batch.Changes, moving[:len(rows.Keys)]...)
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

// HasChangesIn reports whether any noted change belongs to the slots.
func (tx *Tx) HasChangesIn(slots slot.Set) (bool, error) {
	found := false
	check := func(r row) error {
		change, err := scanRowChange(r)
		if err != nil {
			return err
		}
		t, err := tableNumbered(movingTables, change.Table)
		if err != nil {
			return err
		}
		found = found || slots.Has(t.slotOf(change.Key))
		return nil
	}
	err := tx.eachRow(check, `SELECT table_number, key, count FROM move_changes`)
	return found, err
}
