package store

import (
	"github.com/skiff/skiff/internal/frozen"
	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/visits/stats"
)

// A link in the bin has its row of visits in a column of deleted_links. Its pages stay in their table, and are marked.

// keepVisits moves a link's pages into the bin, and gives what else is kept. That is nil if it has had no visit.
func (tx *Tx) keepVisits(key link.Key) (*frozen.KeptVisits, error) {
	rows, err := tx.storedVisited([]link.Key{key})
	if err != nil {
		return nil, err
	}
	v, isVisited := rows[key]
	if !isVisited {
		return nil, nil
	}
	// This gives a row of format 1 its timeline.
	if err := tx.PutVisited([]*Visited{v}); err != nil {
		return nil, err
	}
	const intoBin = true
	return v.toKeptVisits(), tx.movePages(key, intoBin)
}

func (v *Visited) toKeptVisits() *frozen.KeptVisits {
	return &frozen.KeptVisits{
		Visits:    v.Visits,
		Bots:      v.Bots,
		Sources:   frozen.FromSources(v.Sources),
		Timeline:  v.newest.Encode(),
		LatestDay: v.Latest.Day,
	}
}

// visitedInBin gives the row of visits that a deleted link would have again, with its timeline open.
func (tx *Tx) visitedInBin(record link.Record) (*Visited, error) {
	const query = `SELECT visits FROM deleted_links WHERE alias = ?`
	kept, _, err := queryOne(tx.Reader, scanChecked[frozen.KeptVisits], query, record.Key())
	if err != nil {
		return nil, err
	}

	v := &Visited{Key: record.Key(), CreatedAt: record.CreatedAt, owner: record.Owner}
	if kept != nil {
		v.Summary = stats.Summary{Visits: kept.Visits, Bots: kept.Bots, Sources: kept.Sources.ToSources()}
		v.Latest.Day = kept.LatestDay
		v.storedTimeline = kept.Timeline
	}
	return v, tx.openTimeline(v)
}

// restoreVisits is the reverse of keepVisits.
func (tx *Tx) restoreVisits(record link.Record) error {
	v, err := tx.visitedInBin(record)
	if err != nil {
		return err
	}
	if v.Visits == 0 && v.Bots == 0 {
		return nil
	}
	const intoBin = false
	if err := tx.movePages(v.Key, intoBin); err != nil {
		return err
	}
	tx.addToSums(v.Key, *v.newest...)
	return tx.PutVisited([]*Visited{v})
}

// AddVisitsInBin counts visits that were still pending when their link was deleted. It ignores those of any other link.
func (tx *Tx) AddVisitsInBin(key link.Key, tallies []stats.Tally) error {
	record, found, err := tx.DeletedLink(key)
	if err != nil || !found {
		return err
	}
	v, err := tx.visitedInBin(record)
	if err != nil {
		return err
	}
	for _, tally := range tallies {
		if tally.CreatedAt == record.CreatedAt {
			v.addWithTime(tally)
		}
	}

	record.Visits = v.Visits
	record.DeletedAt = 0
	const statement = `UPDATE deleted_links SET link = ?, visits = ? WHERE alias = ?`
	return tx.exec(statement, asChecked(frozen.FromOptionalRecord(&record)), asChecked(v.toKeptVisits()), key)
}
