package store

import (
	"database/sql"
	"slices"

	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/support/lists"
	"github.com/skiff/skiff/internal/visits/timeline"
)

// A link's timeline is the sum of several rows. The newest part is in its row of visits, which counting rewrites anyway.
// Whenever that grows too large, its older periods move into the table visit_pages.

// These are sizes as timeline.Size gives them. The newest part is small, as it is rewritten for each visit. Pages are larger,
// so that a report reads fewer rows.
const (
	maxNewestSize = 192
	pageSize      = 2048
)

// openTimeline decodes a row's part of the timeline. A row of format 1 gets one of its counts by day.
func (tx *Tx) openTimeline(v *Visited) error {
	if v.newest != nil {
		return nil
	}
	if v.storedTimeline != nil {
		decoded, err := timeline.Decode(v.storedTimeline)
		if err != nil {
			return err
		}
		v.newest = &decoded
		return nil
	}
	v.newest = &timeline.Timeline{}
	if v.storedVisits == 0 {
		return nil
	}

	days, err := tx.takeVisitDays(v.Key)
	if err != nil {
		return err
	}
	*v.newest = timeline.Sum(lists.Convert(append(days, v.Latest), timeline.OfDay))
	v.Latest.Visits = 0
	tx.addToSums(v.Key, *v.newest...)
	tx.sumChanges.withoutTimeline -= v.storedVisits
	return nil
}

// detailSince gives the column of that name.
func detailSince(stored timeline.Timeline) sql.NullInt64 {
	day, hasDetail := stored.FirstDayInDetail()
	return sql.NullInt64{Int64: int64(day), Valid: hasDetail}
}

// moveOlderToPages keeps the newest part of an open timeline small. The latest period stays, as it may still be growing.
func (tx *Tx) moveOlderToPages(v *Visited) error {
	periods := *v.newest
	if periods.Size() <= maxNewestSize || len(periods) == 1 {
		return nil
	}
	older := periods[:len(periods)-1]
	*v.newest = periods[len(periods)-1:]

	// The last page is seldom full, so it is written anew with them.
	const takeLastPage = `
		DELETE FROM visit_pages
		WHERE id = (SELECT max(id) FROM visit_pages WHERE ` + changeIsOfKey + `) AND NOT in_bin
		RETURNING timeline`
	lastPage, _, err := queryOne(tx.Reader, scanTimeline, takeLastPage, v.Key)
	if err != nil {
		return err
	}
	merged, changes := timeline.Sum(slices.Concat(lastPage, older)).Bounded()
	tx.addToSums(v.Key, changes...)
	return tx.addPages(v.Key, merged.Pages(pageSize))
}

func scanTimeline(r row) (timeline.Timeline, error) {
	var encoded sql.RawBytes
	if err := r.Scan(&encoded); err != nil {
		return nil, err
	}
	return timeline.Decode(encoded)
}

func (tx *Tx) addPages(key link.Key, pages []timeline.Timeline) error {
	const findLastID = `SELECT id FROM visit_pages WHERE ` + changeIsOfKey + ` ORDER BY id DESC LIMIT 1`
	lastID, _, err := queryOne(tx.Reader, scanValue[string], findLastID, key)
	if err != nil {
		return err
	}
	_, number := splitChangeID(lastID)

	const insert = `
		INSERT INTO visit_pages (id, alias, in_bin, first_day, last_day, detail_since, timeline)
		VALUES (?, ?, 0, ?, ?, ?, ?)`
	for _, page := range pages {
		number++
		firstDay := page[0].Start.Day()
		lastDay := page[len(page)-1].Start.Day()
		if err := tx.exec(insert, changeID(key, number), key, firstDay, lastDay, detailSince(page), page.Encode()); err != nil {
			return err
		}
	}
	return nil
}

// pageColumns are what takePageFromSums reads.
const pageColumns = `alias, in_bin, timeline`

// takePageFromSums is for a page that has just been deleted.
func (tx *Tx) takePageFromSums(r row) error {
	var key link.Key
	var isInBin bool
	var encoded sql.RawBytes
	if err := r.Scan(&key, &isInBin, &encoded); err != nil {
		return err
	}
	if isInBin {
		return nil
	}
	return tx.takeEncodedFromSums(key, encoded)
}

var deletePagesOfLinks = `DELETE FROM visit_pages WHERE alias IN ` + keyList + ` AND in_bin = 0 RETURNING ` + pageColumns

func (tx *Tx) removeVisitPages(keys []link.Key) error {
	if !tx.hasTimelines() {
		return nil
	}
	return tx.eachRowOfKeys(tx.takePageFromSums, deletePagesOfLinks, keys)
}

// movePages puts a link's pages into the bin, or takes them out. While they are there, the sums leave them out.
func (tx *Tx) movePages(key link.Key, intoBin bool) error {
	const statement = `UPDATE visit_pages SET in_bin = ?2 WHERE alias = ?1 AND in_bin != ?2 RETURNING timeline`
	pages, err := queryAll(tx.Reader, scanTimeline, statement, key, intoBin)
	if err != nil {
		return err
	}
	for _, page := range pages {
		if intoBin {
			page = page.Negated()
		}
		tx.addToSums(key, page...)
	}
	return nil
}
