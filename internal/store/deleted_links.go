package store

import (
	"cmp"
	"slices"

	"github.com/skiff/skiff/internal/frozen"
	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/support/lists"
	"github.com/skiff/skiff/internal/visits/stats"
)

// deletedColumns are what scanDeleted reads. The query must call the table of deleted links l. The link of a removed user
// shows as the heir's.
const deletedColumns = `l.link, l.deleted_at, ifnull((SELECT heir FROM heirs h WHERE h.owner = l.owner), ifnull(l.owner, 0))`

func scanDeleted(r row) (link.Record, error) {
	var stored *frozen.Record
	var deletedAt, owner int64
	if err := r.Scan(fromCBOR(&stored), &deletedAt, &owner); err != nil {
		return link.Record{}, err
	}
	record := stored.ToRecord()
	record.DeletedAt = link.Time(deletedAt)
	record.Owner = link.UserID(owner)
	return record, nil
}

// DeletedLink finds the link that waits in the bin under a key. Another link may have taken the key since.
func (r Reader) DeletedLink(key link.Key) (link.Record, bool, error) {
	hasPeople, err := r.hasPeople()
	if err != nil || !hasPeople {
		return link.Record{}, false, err
	}
	return queryOne(r, scanDeleted, `SELECT `+deletedColumns+` FROM deleted_links l WHERE alias = ?`, key)
}

// DeletedHolders finds the links in the bin that had a new link's alias, in the same spelling or in one that counts as such.
func (tx *Tx) DeletedHolders(wanted link.Link) ([]link.Record, error) {
	if !tx.HasPeople() {
		return nil, nil
	}
	const query = `SELECT ` + deletedColumns + ` FROM deleted_links l WHERE alias = ? OR loose = ? ORDER BY alias`
	return queryAll(tx.Reader, scanDeleted, query, string(wanted.Key()), string(wanted.LooseKey()))
}

// Deletion is a link on its way into the bin.
type Deletion struct {
	Link link.Record
	// IsLoose means that the link holds every spelling of its alias.
	IsLoose  bool
	At       link.Time
	RemoveAt link.Time
}

// MoveToBin takes a link out of all tables and totals, and keeps it with its statistics. It replaces any earlier link
// of its key there.
func (tx *Tx) MoveToBin(deletion Deletion) error {
	record := deletion.Link
	summary, days, err := tx.Visits(record.Key())
	if err != nil {
		return err
	}
	if err := tx.Remove(record.Key()); err != nil {
		return err
	}

	var looseKey link.Key
	if deletion.IsLoose {
		looseKey = record.LooseKey()
	}
	const statement = `
		REPLACE INTO deleted_links (alias, loose, deleted_at, remove_at, owner, team, link, visits)
		VALUES (?, ?, ?, ?, ?, ?, ?, ?)`
	return tx.exec(statement, record.Key(), orNull(looseKey), deletion.At, deletion.RemoveAt, orNull(record.Owner),
		orNull(record.Team()), asCBOR(frozen.FromOptionalRecord(&record)), asCBOR(keptVisitsOf(summary, days)))
}

// keptVisitsOf gives nil for a link that has had no visit.
func keptVisitsOf(summary stats.Summary, days []stats.DayCount) *frozen.KeptVisits {
	if summary.Visits == 0 && summary.Bots == 0 {
		return nil
	}
	return &frozen.KeptVisits{
		Visits:  summary.Visits,
		Bots:    summary.Bots,
		Sources: frozen.FromSources(summary.Sources),
		Days:    lists.ConvertOrNil(days, func(day stats.DayCount) frozen.DayCount { return frozen.DayCount(day) }),
	}
}

// keptVisits gives the summary of a link in the bin, and the days before the summary's latest.
func (tx *Tx) keptVisits(key link.Key) (summary stats.Summary, earlier []stats.DayCount, err error) {
	kept, _, err := queryOne(tx.Reader, scanCBOR[frozen.KeptVisits], `SELECT visits FROM deleted_links WHERE alias = ?`, key)
	if err != nil || kept == nil {
		return stats.Summary{}, nil, err
	}

	summary = stats.Summary{Visits: kept.Visits, Bots: kept.Bots, Sources: kept.Sources.ToSources()}
	days := lists.Convert(kept.Days, func(day frozen.DayCount) stats.DayCount { return stats.DayCount(day) })
	if len(days) == 0 {
		return summary, nil, nil
	}
	summary.Latest = days[len(days)-1]
	return summary, days[:len(days)-1], nil
}

// TakeFromBin is the reverse of MoveToBin, for a link as DeletedLink gave it. Its key must be free.
func (tx *Tx) TakeFromBin(record link.Record, keep link.Lifetime) error {
	key := record.Key()
	summary, earlier, err := tx.keptVisits(key)
	if err != nil {
		return err
	}
	if err := tx.DropFromBin(key); err != nil {
		return err
	}
	if err := tx.Insert(keep, record); err != nil {
		return err
	}
	if summary.Visits == 0 && summary.Bots == 0 {
		return nil
	}

	for _, day := range earlier {
		if err := tx.AddEarlierVisits(key, day); err != nil {
			return err
		}
	}
	return tx.PutVisited([]*Visited{{Key: key, CreatedAt: record.CreatedAt, Summary: summary, owner: record.Owner}})
}

// AddVisitsInBin counts visits that were still pending when their link was deleted. It ignores those of any other link.
func (tx *Tx) AddVisitsInBin(key link.Key, tallies []stats.Tally) error {
	record, found, err := tx.DeletedLink(key)
	if err != nil || !found {
		return err
	}
	summary, days, err := tx.keptVisits(key)
	if err != nil {
		return err
	}

	for _, tally := range tallies {
		if tally.CreatedAt == record.CreatedAt {
			days = withDay(days, summary.Add(tally))
		}
	}
	days = withDay(days, summary.Latest)

	record.Visits = summary.Visits
	record.DeletedAt = 0
	const statement = `UPDATE deleted_links SET link = ?, visits = ? WHERE alias = ?`
	return tx.exec(statement, asCBOR(frozen.FromOptionalRecord(&record)), asCBOR(keptVisitsOf(summary, days)), key)
}

// withDay adds a count to days that are in order.
func withDay(days []stats.DayCount, added stats.DayCount) []stats.DayCount {
	if added.Visits == 0 {
		return days
	}
	byDay := func(a, b stats.DayCount) int { return cmp.Compare(a.Day, b.Day) }
	position, found := slices.BinarySearchFunc(days, added, byDay)
	if !found {
		return slices.Insert(days, position, added)
	}
	days[position].Visits += added.Visits
	return days
}

// DropFromBin forgets the link that waits under a key, if any.
func (tx *Tx) DropFromBin(key link.Key) error {
	return tx.exec(`DELETE FROM deleted_links WHERE alias = ?`, key)
}

// emptyBin drops up to limit links whose time has come, the oldest first, and returns how many that were.
func (tx *Tx) emptyBin(cutoff link.Time, limit int) (int, error) {
	const query = `SELECT alias FROM deleted_links WHERE remove_at <= ? ORDER BY remove_at, alias LIMIT ?`
	due, err := queryAll(tx.Reader, scanValue[link.Key], query, cutoff, limit)
	if err != nil {
		return 0, err
	}

	due = tx.onlyTidyable(due)
	for _, key := range due {
		if err := tx.DropFromBin(key); err != nil {
			return 0, err
		}
	}
	return len(due), nil
}
