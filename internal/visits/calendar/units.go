package calendar

import (
	"time"

	"github.com/skiff/skiff/internal/link"
)

// Unit is a length into which a range can be cut.
type Unit string

// The units. A week begins on Monday.
const (
	Hour  Unit = "hour"
	Day   Unit = "day"
	Week  Unit = "week"
	Month Unit = "month"
)

// Units has them all, the shortest first.
var Units = []Unit{Hour, Day, Week, Month}

// MaxParts bounds the parts of one range. It is enough for the hours of a year.
const MaxParts = 10_000

// Cut gives the start of each part of the range. The first and the last part may be shorter than the unit. It reports false
// if there would be more than MaxParts.
func (r Range) Cut(unit Unit) ([]link.Quarter, bool) {
	var starts []link.Quarter
	for start := r.Start; start < r.End; start = r.next(start, unit) {
		if len(starts) == MaxParts {
			return nil, false
		}
		starts = append(starts, start)
	}
	return starts, true
}

// next gives the start of the first part after the one that has a quarter.
func (r Range) next(quarter link.Quarter, unit Unit) link.Quarter {
	if unit == Hour {
		return r.nextHour(quarter)
	}
	first := firstDateOf(DateOf(quarter, r.Zone), unit).Start().UTC()
	var following time.Time
	switch unit {
	case Week:
		following = first.AddDate(0, 0, 7)
	case Month:
		following = first.AddDate(0, 1, 0)
	default:
		following = first.AddDate(0, 0, 1)
	}
	// Some zones once put their clocks back across midnight. The parts must move forward there too.
	return max(StartOf(link.At(following).Day(), r.Zone), quarter+1)
}

// nextHour also begins a part where the clocks change, which they do by half an hour on Lord Howe Island.
func (r Range) nextHour(quarter link.Quarter) link.Quarter {
	_, offset := r.TimeOf(quarter).Zone()
	for {
		quarter++
		clock := r.TimeOf(quarter)
		_, offsetNow := clock.Zone()
		if offsetNow != offset || clock.Minute() < int(link.QuarterLength.Minutes()) {
			return quarter
		}
	}
}

// firstDateOf gives the first date of the day, week or month that has a date.
func firstDateOf(date link.Day, unit Unit) link.Day {
	midnight := date.Start().UTC()
	switch unit {
	case Week:
		daysSinceMonday := (midnight.Weekday() + 6) % 7
		return date - link.Day(daysSinceMonday)
	case Month:
		return date - link.Day(midnight.Day()-1)
	default:
		return date
	}
}

// NameOf names the part that begins with a quarter. An hour has its offset, as the clocks may show it twice.
func (r Range) NameOf(start link.Quarter, unit Unit) string {
	switch unit {
	case Hour:
		return r.TimeOf(start).Format("2006-01-02T15:00:00Z07:00")
	case Month:
		return r.TimeOf(start).Format("2006-01")
	default:
		return firstDateOf(DateOf(start, r.Zone), unit).String()
	}
}
