package store

import (
	"cmp"
	"errors"

	"github.com/skiff/skiff/internal/history"
	"github.com/skiff/skiff/internal/link"
)

// AuditPosition is a place in the order of time, among the changes to links and the events together.
type AuditPosition struct {
	Time link.Time
	// ID is that of a change, or what stands for it in an event.
	ID string
}

// Compare is negative if p is the older of the two.
func (p AuditPosition) Compare(other AuditPosition) int {
	return cmp.Or(cmp.Compare(p.Time, other.Time), cmp.Compare(p.ID, other.ID))
}

// PositionOfChange gives a change's place in the audit.
func PositionOfChange(change history.Change) AuditPosition {
	return AuditPosition{Time: change.Time, ID: changeID(change.Key, change.Number)}
}

// PositionOfEvent gives an event's place in the audit. It is like a change to a key that no link has.
func PositionOfEvent(event history.Event) AuditPosition {
	return AuditPosition{Time: event.Time, ID: changeID("", event.Number)}
}

// AuditFilter picks a page of changes or events.
type AuditFilter struct {
	// User is a name, or empty for all.
	User string
	// Since is the earliest time, and Before the position that all must be older than.
	Since  link.Time
	Before AuditPosition
	Limit  int
}

// Changes gives the newest changes to links that a filter picks, of the slots that the state owns. If they are large it
// gives fewer, and says so.
func (r Reader) Changes(state State, filter AuditFilter) (changes []history.Change, isCutShort bool, err error) {
	if state.Format < peopleFormat {
		return nil, false, nil
	}
	index := `history_by_time WHERE ?1 = ''`
	if filter.User != "" {
		index = `history_by_user WHERE user = ?1`
	}
	query := `
		SELECT ` + changeColumns + ` FROM history INDEXED BY ` + index + `
		AND time >= ?2 AND (time, id) < (?3, ?4) AND ` + isInSlots(historyTable, "id", "?5") + `
		ORDER BY time DESC, id DESC
		LIMIT ?6`

	return r.pageOfChanges(query, filter.User, filter.Since, filter.Before.Time, filter.Before.ID, ownSlotsOf(state), filter.Limit)
}

// pageOfChanges reads as many of a query's first changes as fit onto a page.
func (r Reader) pageOfChanges(query string, args ...any) (changes []history.Change, isCutShort bool, err error) {
	size := 0
	gather := func(next row) error {
		if size >= maxPageBytes {
			return errPageFull
		}
		change, err := scanChange(next)
		if err != nil {
			return err
		}
		changes = append(changes, change)
		size += sizeOfState(change.Before) + sizeOfState(change.After)
		return nil
	}
	err = r.eachRow(gather, query, args...)
	if errors.Is(err, errPageFull) {
		return changes, true, nil
	}
	return changes, false, err
}

var errPageFull = errors.New("the page is full")

func sizeOfState(record *link.Record) int {
	if record == nil {
		return 0
	}
	return sizeOnPage(*record)
}

// BulkFilter picks the links that a bulk has changed.
type BulkFilter struct {
	Bulk history.BulkID
	// User, unless it is empty, is the name of the only user whose bulk counts.
	User string
}

var changeIsOfBulk = `history INDEXED BY history_by_bulk WHERE bulk = ?1 AND (?2 = '' OR user = ?2) AND ` + isInSlots(historyTable, "id", "?3")

// CountInBulk counts the links that a bulk has changed, of the slots that the state owns.
func (r Reader) CountInBulk(state State, filter BulkFilter) (int, error) {
	if state.Format < peopleFormat {
		return 0, nil
	}
	count, _, err := queryOne(r, scanValue[int], `SELECT count(*) FROM `+changeIsOfBulk, filter.Bulk, filter.User, ownSlotsOf(state))
	return count, err
}

// KeysInBulk gives up to limit of the links that CountInBulk counts, in order, and after the given one.
func (r Reader) KeysInBulk(state State, filter BulkFilter, after link.Key, limit int) ([]link.Key, error) {
	if state.Format < peopleFormat {
		return nil, nil
	}
	scanKey := func(r row) (link.Key, error) {
		id, err := scanValue[string](r)
		key, _ := splitChangeID(id)
		return key, err
	}
	query := `SELECT id FROM ` + changeIsOfBulk + ` AND id > ?4 || char(2) ORDER BY id LIMIT ?5`
	return queryAll(r, scanKey, query, filter.Bulk, filter.User, ownSlotsOf(state), after, limit)
}
