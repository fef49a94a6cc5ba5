package store

import (
	"slices"

	"github.com/skiff/skiff/internal/frozen"
	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/shard/directory"
	"github.com/skiff/skiff/internal/shard/slot"
	"github.com/skiff/skiff/internal/support/lists"
)

const (
	// movedKeysAtOnce is few enough that a write which is queued behind a batch hardly notices.
	movedKeysAtOnce = 1500
	// scannedKeysAtOnce bounds one batch's search for keys, if few of them are of the slots that move.
	scannedKeysAtOnce = 50_000
)

// IsAtEnd reports whether a cursor is past all the tables that move.
func IsAtEnd(cursor directory.Cursor) bool {
	return cursor.Table >= len(movingTables)
}

// NextKeys finds the next keys that belong to the slots. It gives them without their rows, and the cursor after them.
// They may be none, although the cursor is not at the end.
//
// The tables are in the order of their keys, and not of their slots, so a move has to pass over all of them.
// Pending links are in none of those tables, and must be merged first.
func (r Reader) NextKeys(slots slot.Set, from directory.Cursor) (frozen.Rows, directory.Cursor, error) {
	t := movingTables[from.Table]
	found := frozen.Rows{Table: t.number}
	last := from.After
	query := `SELECT DISTINCT ` + t.key() + ` FROM ` + t.name + ` WHERE ` + t.key() + ` > ? ORDER BY 1 LIMIT ?`

	size := 0
	for scanned := 0; scanned < scannedKeysAtOnce && len(found.Keys) < movedKeysAtOnce; {
		wanted := max(RowsAtOnce, movedKeysAtOnce-len(found.Keys))
		keys, err := queryAll(r, scanValue[[]byte], query, t.bind(last), wanted)
		if err != nil {
			return frozen.Rows{}, from, err
		}
		for _, key := range keys {
			if !slots.Has(t.slotOf(key)) {
				continue
			}
			found.Keys = append(found.Keys, key)
			size += len(key) + valueOverhead
			if size >= maxTravellingBytes {
				return found, directory.Cursor{Table: from.Table, After: key}, nil
			}
		}
		if len(keys) < wanted {
			return found, directory.Cursor{Table: from.Table + 1}, nil
		}
		scanned += len(keys)
		last = keys[len(keys)-1]
	}
	return found, directory.Cursor{Table: from.Table, After: last}, nil
}

// NextRows is NextKeys with the rows.
func (r Reader) NextRows(slots slot.Set, from directory.Cursor) (frozen.Rows, directory.Cursor, error) {
	found, next, err := r.NextKeys(slots, from)
	if err != nil {
		return frozen.Rows{}, from, err
	}
	rows, err := r.MovingRows(found.Table, found.Keys)
	if err != nil {
		return frozen.Rows{}, from, err
	}
	if len(rows.Keys) < len(found.Keys) {
		next = directory.Cursor{Table: from.Table, After: rows.Keys[len(rows.Keys)-1]}
	}
	return rows, next, nil
}

// MovingRows gives the rows of as many of the first keys as fit into an entry of the log.
func (r Reader) MovingRows(tableNumber uint8, keys [][]byte) (frozen.Rows, error) {
	t, err := tableNumbered(movingTables, tableNumber)
	if err != nil {
		return frozen.Rows{}, err
	}
	return r.readRows(t, keys)
}

// CheckMovingRows refuses rows that ReplaceRows could not store.
func CheckMovingRows(rows frozen.Rows) error {
	t, err := tableNumbered(movingTables, rows.Table)
	if err != nil {
		return err
	}
	return t.check(rows)
}

// AreWithin reports whether all the keys belong to the slots. The rows must have passed CheckMovingRows.
func AreWithin(rows frozen.Rows, slots slot.Set) bool {
	t, err := tableNumbered(movingTables, rows.Table)
	if err != nil {
		return false
	}
	isOutside := func(key []byte) bool { return !slots.Has(t.slotOf(key)) }
	return !slices.ContainsFunc(rows.Keys, isOutside)
}

// LinksAmong gives the keys, if they are those of links, and otherwise nothing.
func LinksAmong(rows frozen.Rows) []link.Key {
	if rows.Table != LinksTable {
		return nil
	}
	return linkKeysOf(rows)
}

func linkKeysOf(rows frozen.Rows) []link.Key {
	return lists.Convert(rows.Keys, func(key []byte) link.Key { return link.Key(key) })
}

// ReplaceRows makes the given rows all that their table has under their keys.
func (tx *Tx) ReplaceRows(rows frozen.Rows) error {
	t, err := tableNumbered(movingTables, rows.Table)
	if err != nil {
		return err
	}

	if t.remove != nil {
		err = t.remove(tx, linkKeysOf(rows))
	} else {
		err = tx.deleteKeys(t, rows.Keys)
	}
	if err != nil || len(rows.Rows) == 0 {
		return err
	}

	for i, row := range rows.Rows {
		if row[0] == nil {
			row[0] = rows.Rows[i-1][0]
		}
	}
	insert := newBulkInsert(`INSERT OR FAIL INTO `+t.name+` (`+t.columnList()+`) VALUES %s`, len(t.columns))
	appendValues := func(args []any, row frozen.Row) []any { return append(args, row...) }
	if err := insertAll(tx, insert, rows.Rows, appendValues); err != nil {
		return err
	}
	if t.added == nil {
		return nil
	}
	return t.added(tx, t, rows.Rows)
}

func indexMovedLinks(tx *Tx, t *table, rows []frozen.Row) error {
	for _, row := range rows {
		key := link.Key(keyOf(row))
		owner := link.UserID(t.integerIn(row, "owner"))

		domain, _ := key.Split()
		hasDetails := t.valueIn(row, "tags") != nil || t.valueIn(row, "rules") != nil
		if owner == link.Nobody && domain == link.DefaultDomain && !hasDetails {
			// Such a link is in no index, so it need not be read.
			tx.addToTotals(key, owner, totals{links: 1})
			continue
		}

		record, _, err := tx.Record(key)
		if err != nil {
			return err
		}
		if err := tx.putTexts(record); err != nil {
			return err
		}
		// The totals go by the stored owner, for whom Record may show an heir.
		record.Owner = owner
		if err := tx.index(record); err != nil {
			return err
		}
	}
	return nil
}

// removeMovedLinks leaves the links' rows in the other tables that move, as each of those is kept up by itself.
func removeMovedLinks(tx *Tx, keys []link.Key) error {
	removed, err := tx.deleteLinks(keys)
	if err != nil {
		return err
	}
	for _, record := range removed {
		if err := tx.unindex(record); err != nil {
			return err
		}
	}
	return nil
}

func countMovedVisits(tx *Tx, t *table, rows []frozen.Row) error {
	for _, row := range rows {
		key := link.Key(keyOf(row))
		visits := t.integerIn(row, "visits")
		tx.addToTotals(key, link.UserID(t.integerIn(row, "owner")), totals{visits: visits})

		encoded, hasTimeline := t.valueIn(row, "timeline").([]byte)
		if !hasTimeline {
			tx.sumChanges.withoutTimeline += visits
			continue
		}
		if err := tx.addEncodedToSums(key, encoded); err != nil {
			return err
		}
	}
	return nil
}

func removeMovedVisits(tx *Tx, keys []link.Key) error {
	_, err := tx.deleteVisited(keys)
	return err
}

func countMovedPages(tx *Tx, t *table, rows []frozen.Row) error {
	for _, row := range rows {
		if t.integerIn(row, "in_bin") != 0 {
			continue
		}
		key, _ := splitChangeID(keyOf(row))
		encoded, _ := t.valueIn(row, "timeline").([]byte) // The table takes nothing else.
		if err := tx.addEncodedToSums(key, encoded); err != nil {
			return err
		}
	}
	return nil
}

var deletePagesByID = `DELETE FROM visit_pages WHERE id IN ` + keyList + ` RETURNING ` + pageColumns

func removeMovedPages(tx *Tx, ids []link.Key) error {
	return tx.eachRowOfKeys(tx.takePageFromSums, deletePagesByID, ids)
}
