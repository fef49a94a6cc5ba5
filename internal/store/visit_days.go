package store

import (
	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/visits/stats"
)

// In format 1, a link's row of visits has the count of its latest day, and the table visit_days has those of the days
// before. In later formats they stay there until the link gets its timeline.

func scanDayCount(r row) (stats.DayCount, error) {
	var count stats.DayCount
	err := r.Scan(&count.Day, &count.Visits)
	return count, err
}

// takeVisitDays deletes a link's counts of earlier days, and gives them.
func (tx *Tx) takeVisitDays(key link.Key) ([]stats.DayCount, error) {
	return queryAll(tx.Reader, scanDayCount, `DELETE FROM visit_days WHERE alias = ? RETURNING day, visits`, key)
}

// addEarlierVisits counts visits on a day before a link's latest.
func (tx *Tx) addEarlierVisits(key link.Key, count stats.DayCount) error {
	if count.Visits <= 0 {
		return nil
	}
	const statement = `
		INSERT INTO visit_days (alias, day, visits) VALUES (?, ?, ?)
		ON CONFLICT DO UPDATE SET visits = visits + excluded.visits`
	return tx.exec(statement, key, count.Day, count.Visits)
}

var deleteVisitDays = `DELETE FROM visit_days WHERE alias IN ` + keyList

func (tx *Tx) removeVisitDays(keys []link.Key) error {
	return tx.eachRowOfKeys(ignoreRow, deleteVisitDays, keys)
}
