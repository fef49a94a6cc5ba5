package store

import "github.com/skiff/skiff/internal/frozen"

// Visits may still be pending when their links leave a shard. Aggregating them all first could keep the slots frozen for
// a minute. So they are set aside as they come up, and follow their links afterwards.

// strayBucket is the bucket of pending visits that strays go into.
const strayBucket = 0

// AddStrayVisits sets encoded tallies aside.
func (tx *Tx) AddStrayVisits(tallies []byte) error {
	return tx.exec(`INSERT INTO stray_visits (tallies) VALUES (?)`, tallies)
}

func scanStrayVisits(r row) (frozen.StrayVisits, error) {
	var strays frozen.StrayVisits
	err := r.Scan(&strays.ID, &strays.Tallies)
	return strays, err
}

// StrayVisits gives the oldest strays after an id, as many as fit into an entry of the log.
func (r Reader) StrayVisits(after int64) ([]frozen.StrayVisits, error) {
	const query = `SELECT id, tallies FROM stray_visits WHERE id > ? ORDER BY id LIMIT ?`
	strays, err := queryAll(r, scanStrayVisits, query, after, RowsAtOnce)
	if err != nil {
		return nil, err
	}

	size := 0
	for i, next := range strays {
		if size >= maxTravellingBytes {
			return strays[:i], nil
		}
		size += len(next.Tallies)
	}
	return strays, nil
}

// AdoptStrayVisits makes strays pending.
func (tx *Tx) AdoptStrayVisits(strays frozen.StrayVisits) error {
	return tx.AddPendingVisits(strayBucket, strays.Tallies)
}

// TakeBackStrayVisits makes the shard's own strays pending again, as their links stay after all.
func (tx *Tx) TakeBackStrayVisits() error {
	all, err := queryAll(tx.Reader, scanStrayVisits, `SELECT id, tallies FROM stray_visits ORDER BY id`)
	if err != nil {
		return err
	}
	for _, strays := range all {
		if err := tx.AdoptStrayVisits(strays); err != nil {
			return err
		}
	}
	return tx.DropStrayVisits()
}

// DropStrayVisits deletes all strays, once they have been passed on.
func (tx *Tx) DropStrayVisits() error {
	return tx.exec(`DELETE FROM stray_visits`)
}

// LastPendingVisits gives the id of the newest row of pending visits, or 0 if there is none.
func (r Reader) LastPendingVisits() (int64, error) {
	id, _, err := queryOne(r, scanValue[int64], `SELECT ifnull(max(id), 0) FROM unfolded`)
	return id, err
}

// HasPendingVisitsUpTo reports whether a row of pending visits has that id or a lower one.
func (r Reader) HasPendingVisitsUpTo(id int64) (bool, error) {
	found, _, err := queryOne(r, scanValue[bool], `SELECT EXISTS (SELECT 1 FROM unfolded WHERE id <= ?)`, id)
	return found, err
}
