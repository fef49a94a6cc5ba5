package store

import (
	"cmp"
	"database/sql"
	"maps"
	"slices"

	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/visits/report"
	"github.com/skiff/skiff/internal/visits/timeline"
)

// The timelines of all links are also kept as one sum for each domain and day, so that the totals of everything need no link.
// Each shard keeps the sums of the rows that it stores, whether or not it owns them.
//
// Deleting or moving a few links changes a little on every day of their past. So a command only appends its changes, and
// those of many commands are added to the days together.

const (
	// The rows of a day are merged once it has maxSumChanges changes, or those have maxSumChangeBytes.
	maxSumChanges     = 64
	maxSumChangeBytes = 64 << 10
	// One command merges days until it has read mergedBytesAtOnce. A day counts as leastBytesPerDay or more.
	mergedBytesAtOnce = 256 << 10
	leastBytesPerDay  = 512
	// maxNamesPerDay is how many names of one trait a domain keeps in the sum of one day. The least visited make way.
	maxNamesPerDay = 1000
)

// sumChanges is what the current command has done to the sums.
type sumChanges struct {
	periods map[link.DomainID][]timeline.Period
	// withoutTimeline is added to the table visit_backfill.
	withoutTimeline int64
}

func (tx *Tx) addToSums(key link.Key, periods ...timeline.Period) {
	if tx.sumChanges.periods == nil {
		tx.sumChanges.periods = map[link.DomainID][]timeline.Period{}
	}
	domain, _ := key.Split()
	for _, period := range periods {
		// The link's timeline may go on changing its own counts.
		period.Counts = slices.Clone(period.Counts)
		tx.sumChanges.periods[domain] = append(tx.sumChanges.periods[domain], period)
	}
}

func (tx *Tx) addEncodedToSums(key link.Key, encoded []byte) error {
	decoded, err := timeline.Decode(encoded)
	if err != nil {
		return err
	}
	tx.addToSums(key, decoded...)
	return nil
}

func (tx *Tx) takeEncodedFromSums(key link.Key, encoded []byte) error {
	decoded, err := timeline.Decode(encoded)
	if err != nil {
		return err
	}
	tx.addToSums(key, decoded.Negated()...)
	return nil
}

// settleSums stores the current command's changes.
func (tx *Tx) settleSums() error {
	changes := tx.sumChanges
	tx.sumChanges = sumChanges{}
	if changes.withoutTimeline != 0 {
		if err := tx.exec(`UPDATE visit_backfill SET visits = visits + ?`, changes.withoutTimeline); err != nil {
			return err
		}
	}

	var due []daySum
	for _, domain := range slices.Sorted(maps.Keys(changes.periods)) {
		for _, change := range timeline.Sum(changes.periods[domain]).ByDay() {
			sum, err := tx.appendToSum(domain, change)
			if err != nil {
				return err
			}
			if sum.changes >= maxSumChanges || sum.changeBytes >= maxSumChangeBytes {
				due = append(due, sum)
			}
		}
	}
	// Those that have to wait are first at their next change.
	slices.SortStableFunc(due, func(a, b daySum) int { return cmp.Compare(b.changeBytes, a.changeBytes) })
	return tx.mergeSums(due)
}

// daySum names the rows of one day and domain, and measures those that are not merged.
type daySum struct {
	day         link.Day
	domain      link.DomainID
	changes     int64
	changeBytes int64
}

func scanDaySum(r row) (daySum, error) {
	var sum daySum
	err := r.Scan(&sum.day, &sum.domain, &sum.changes, &sum.changeBytes)
	return sum, err
}

// appendToSum stores a change that lies within one day.
func (tx *Tx) appendToSum(domain link.DomainID, change timeline.Timeline) (daySum, error) {
	const isMerged = false
	if err := tx.insertSum(domain, change, isMerged); err != nil {
		return daySum{}, err
	}
	const query = `SELECT day, domain, count(*), sum(size) FROM visit_sums WHERE day = ? AND domain = ? AND is_merged = 0`
	sum, _, err := queryOne(tx.Reader, scanDaySum, query, change[0].Start.Day(), domain)
	return sum, err
}

func (tx *Tx) insertSum(domain link.DomainID, ofDay timeline.Timeline, isMerged bool) error {
	const insert = `INSERT INTO visit_sums (day, domain, is_merged, has_detail, size, timeline) VALUES (?, ?, ?, ?, ?, ?)`
	_, hasDetail := ofDay.FirstDayInDetail()
	encoded := ofDay.Encode()
	return tx.exec(insert, ofDay[0].Start.Day(), domain, isMerged, hasDetail, len(encoded), encoded)
}

// mergeSums merges as many of the first sums as one command may.
func (tx *Tx) mergeSums(sums []daySum) error {
	mergedBytes := 0
	for _, sum := range sums {
		if mergedBytes >= mergedBytesAtOnce {
			break
		}
		bytes, err := tx.mergeSum(sum)
		if err != nil {
			return err
		}
		mergedBytes += max(bytes, leastBytesPerDay)
	}
	return nil
}

// mergeSum puts one row in the place of all that a sum has, and returns how many bytes those had.
func (tx *Tx) mergeSum(sum daySum) (int, error) {
	const take = `DELETE FROM visit_sums WHERE day = ? AND domain = ? RETURNING timeline`
	rows, err := queryAll(tx.Reader, scanValue[[]byte], take, sum.day, sum.domain)
	if err != nil {
		return 0, err
	}

	var periods []timeline.Period
	bytes := 0
	for _, encoded := range rows {
		decoded, err := timeline.Decode(encoded)
		if err != nil {
			return 0, err
		}
		periods = append(periods, decoded...)
		bytes += len(encoded)
	}

	merged := timeline.Sum(periods).Trimmed(maxNamesPerDay)
	if len(merged) == 0 {
		return bytes, nil
	}
	const isMerged = true
	return bytes, tx.insertSum(sum.domain, merged, isMerged)
}

// MergeOldSums merges some of the sums before a day whose detail has changed, as a roll-up does to it. It reports whether there
// was any.
func (tx *Tx) MergeOldSums(before link.Day) (bool, error) {
	const query = `
		SELECT DISTINCT day, domain, 0, 0 FROM visit_sums
		WHERE has_detail AND day < ? AND is_merged = 0
		ORDER BY day, domain
		LIMIT ?`
	sums, err := queryAll(tx.Reader, scanDaySum, query, before, mergedBytesAtOnce/leastBytesPerDay)
	if err != nil {
		return false, err
	}
	return len(sums) > 0, tx.mergeSums(sums)
}

// eachSum is eachTimeline for the sums of one domain, or of all if that is nil.
func (r Reader) eachSum(domain *link.DomainID, days report.Days, visit func(link.DomainID, []byte) error) error {
	const query = `SELECT domain, timeline FROM visit_sums WHERE day BETWEEN ?1 AND ?2 AND (?3 IS NULL OR domain = ?3)`
	scanAndVisit := func(next row) error {
		var id int64
		var encoded sql.RawBytes
		if err := next.Scan(&id, &encoded); err != nil {
			return err
		}
		return visit(link.DomainID(id), encoded)
	}
	return r.eachRow(scanAndVisit, query, days.First, days.Last, domain)
}

// sumsAreExact reports whether the sums have the visits of all links that the shard owns, and of no others.
func (r Reader) sumsAreExact() (bool, error) {
	state, err := r.State()
	if err != nil {
		return false, err
	}
	if state.Format < timelinesFormat || state.Holding.HasForeignRows() {
		return false, nil
	}
	areComplete, _, err := queryOne(r, scanValue[bool], `SELECT visits = 0 FROM visit_backfill`)
	return areComplete, err
}
