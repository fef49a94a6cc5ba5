package store

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/skiff/skiff/internal/frozen"
	"github.com/skiff/skiff/internal/history"
	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/shard/slot"
)

// A change's id is its link's key, a separator and its number. No alias has a control character, and the number has a
// fixed width, so the changes of one key lie together and in order.
const changeSeparator = "\x01"

func changeID(key link.Key, number int64) string {
	return fmt.Sprintf("%s%s%08x", key, changeSeparator, number)
}

func splitChangeID(id string) (link.Key, int64) {
	key, digits, _ := strings.Cut(id, changeSeparator)
	number, _ := strconv.ParseInt(digits, 16, 64) // Only changeID makes ids.
	return link.Key(key), number
}

func slotOfChange(id []byte) slot.Slot {
	key, _ := splitChangeID(string(id))
	return slot.Of(key)
}

// changeColumns are what scanChange reads.
const changeColumns = `id, time, user, ifnull(bulk, ''), action, link_created_at, before, after`

func scanChange(r row) (history.Change, error) {
	var change history.Change
	var id string
	var before, after *frozen.Record
	err := r.Scan(&id, &change.Time, &change.User, &change.Bulk, &change.Action, &change.LinkCreatedAt,
		fromChecked(&before), fromChecked(&after))
	if err != nil {
		return history.Change{}, err
	}

	change.Key, change.Number = splitChangeID(id)
	change.Before = frozen.ToOptionalRecord(before)
	change.After = frozen.ToOptionalRecord(after)
	return change, nil
}

// changeIsOfKey picks the changes of the key that is the query's first parameter.
const changeIsOfKey = `id > ?1 || char(1) AND id < ?1 || char(2)`

// History gives the changes of a link, the newest first. It leaves out those of others that have had its key, and
// the oldest ones of a link that is so large that they would not fit onto a page.
func (r Reader) History(of link.Link) ([]history.Change, error) {
	hasPeople, err := r.hasPeople()
	if err != nil || !hasPeople {
		return nil, err
	}
	const query = `SELECT ` + changeColumns + ` FROM history WHERE ` + changeIsOfKey + ` AND link_created_at = ?2 ORDER BY id DESC`
	changes, _, err := r.pageOfChanges(query, of.Key(), of.CreatedAt)
	return changes, err
}

// PastChange finds one change of a key.
func (tx *Tx) PastChange(key link.Key, number int64) (history.Change, bool, error) {
	return queryOne(tx.Reader, scanChange, `SELECT `+changeColumns+` FROM history WHERE id = ?`, changeID(key, number))
}

// LastChangeNumber gives that of a key's newest change, or 0 if it has none.
func (tx *Tx) LastChangeNumber(key link.Key) (int64, error) {
	const query = `SELECT id FROM history WHERE ` + changeIsOfKey + ` ORDER BY id DESC LIMIT 1`
	return tx.numberFrom(query, string(key))
}

// NumberInBulk gives the number of the change that a bulk has made to a key, or 0 if it has made none.
func (tx *Tx) NumberInBulk(key link.Key, bulk history.BulkID) (int64, error) {
	const query = `SELECT id FROM history INDEXED BY history_by_bulk WHERE bulk = ?2 AND ` + changeIsOfKey + ` ORDER BY id LIMIT 1`
	return tx.numberFrom(query, string(key), string(bulk))
}

func (tx *Tx) numberFrom(query string, args ...any) (int64, error) {
	id, found, err := queryOne(tx.Reader, scanValue[string], query, args...)
	if err != nil || !found {
		return 0, err
	}
	_, number := splitChangeID(id)
	return number, nil
}

// AddChange gives a change of a link the next number, and stores it. Format 1 keeps no history.
func (tx *Tx) AddChange(of link.Link, change history.Change) error {
	if !tx.HasPeople() {
		return nil
	}
	last, err := tx.LastChangeNumber(of.Key())
	if err != nil {
		return err
	}
	number := last + 1

	// An import chooses its links' times, so it could give a new link the identity of an old one, and read its targets.
	isNewLink := change.Before == nil && change.Action != history.Restored
	if isNewLink && last > 0 {
		if err := tx.ForgetStates(of); err != nil {
			return err
		}
	}

	const statement = `
		INSERT INTO history (id, time, user, bulk, action, link_created_at, before, after)
		VALUES (?, ?, ?, ?, ?, ?, ?, ?)`
	err = tx.exec(statement, changeID(of.Key(), number), int64(change.Time), change.User, orNull(string(change.Bulk)),
		string(change.Action), int64(of.CreatedAt),
		asChecked(frozen.FromOptionalRecord(change.Before)), asChecked(frozen.FromOptionalRecord(change.After)))
	if err != nil || number <= history.MaxPerAlias {
		return err
	}
	return tx.exec(`DELETE FROM history WHERE id = ?`, changeID(of.Key(), number-history.MaxPerAlias))
}

// ForgetStates drops all that the history knows of a link's content. Who changed it, and when, stays.
func (tx *Tx) ForgetStates(of link.Link) error {
	const statement = `UPDATE history SET before = NULL, after = NULL WHERE ` + changeIsOfKey + ` AND link_created_at = ?2`
	return tx.exec(statement, of.Key(), of.CreatedAt)
}

// forgetChanges deletes up to limit changes that were made by then, the oldest first, and returns how many that were.
func (tx *Tx) forgetChanges(madeBy link.Time, limit int) (int, error) {
	due, err := queryAll(tx.Reader, scanValue[string], `SELECT id FROM history WHERE time <= ? ORDER BY time, id LIMIT ?`, madeBy, limit)
	if err != nil {
		return 0, err
	}

	return tx.tidyByID(`DELETE FROM history WHERE id = ?`, due)
}

// tidyByID runs a deletion for each id that has the form of a change's, unless a move forbids it. It returns how often.
func (tx *Tx) tidyByID(deletion string, ids []string) (int, error) {
	removed := 0
	for _, id := range ids {
		if !tx.Holding().MayTidy(slotOfChange([]byte(id))) {
			continue
		}
		if err := tx.exec(deletion, id); err != nil {
			return 0, err
		}
		removed++
	}
	return removed, nil
}
