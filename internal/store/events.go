package store

import (
	"github.com/skiff/skiff/internal/frozen"
	"github.com/skiff/skiff/internal/history"
	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/support/lists"
)

func scanEvent(r row) (history.Event, error) {
	var event history.Event
	var differences *[]frozen.Difference
	err := r.Scan(&event.Number, &event.Time, &event.User, &event.Action, &event.Kind, &event.Subject, fromCBOR(&differences))
	if err != nil {
		return history.Event{}, err
	}
	event.Differences = lists.ConvertOrNil(*differences, func(d frozen.Difference) history.Difference { return history.Difference(d) })
	return event, nil
}

// Events gives the newest events that a filter picks. The kind may be empty.
func (r Reader) Events(filter AuditFilter, kind history.Kind) ([]history.Event, error) {
	hasPeople, err := r.hasPeople()
	if err != nil || !hasPeople {
		return nil, err
	}
	// The second half of the position is as PositionOfEvent gives it.
	const query = `
		SELECT id, time, user, action, kind, subject, differences FROM events INDEXED BY events_by_time
		WHERE (?1 = '' OR user = ?1) AND (?2 = '' OR kind = ?2)
			AND time BETWEEN ?3 AND ?4 AND (time, char(1) || format('%08x', id)) < (?4, ?5)
		ORDER BY time DESC, id DESC
		LIMIT ?6`
	return queryAll(r, scanEvent, query, filter.User, kind, filter.Since, filter.Before.Time, filter.Before.ID, filter.Limit)
}

// AddEvent gives an event the next number, and stores it. Format 1 keeps none.
func (tx *Tx) AddEvent(event history.Event) error {
	if !tx.HasPeople() {
		return nil
	}
	differences := lists.Convert(event.Differences, func(d history.Difference) frozen.Difference { return frozen.Difference(d) })

	const statement = `INSERT INTO events (time, user, action, kind, subject, differences) VALUES (?, ?, ?, ?, ?, ?) RETURNING id`
	number, _, err := queryOne(tx.Reader, scanValue[int64], statement,
		event.Time, event.User, event.Action, event.Kind, event.Subject, asCBOR(&differences))
	if err != nil {
		return err
	}
	return tx.exec(`DELETE FROM events WHERE id <= ?`, number-history.MaxEvents)
}

// forgetEvents deletes up to limit events that happened by then, the oldest first, and returns how many that were.
func (tx *Tx) forgetEvents(happenedBy link.Time, limit int) (int, error) {
	const statement = `
		DELETE FROM events
		WHERE id IN (SELECT id FROM events WHERE time <= ? ORDER BY time, id LIMIT ?)
		RETURNING 1`
	removed, err := queryAll(tx.Reader, scanValue[bool], statement, happenedBy, limit)
	return len(removed), err
}
