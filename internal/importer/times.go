package importer

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/skiff/skiff/internal/link"
)

// DateOrder says how to read a date such as 03/04/2031. It serves as a flag value.
type DateOrder string

// The orders. The zero DateOrder leaves it to the file's other dates.
const (
	DayFirst   DateOrder = "dmy"
	MonthFirst DateOrder = "mdy"
)

// Set reads dmy or mdy.
func (o *DateOrder) Set(text string) error {
	if *o = DateOrder(strings.ToLower(text)); *o != DayFirst && *o != MonthFirst {
		return errors.New("write dmy or mdy")
	}
	return nil
}

func (o DateOrder) String() string { return string(o) }

// Type names the value in a command's help.
func (DateOrder) Type() string { return "dmy|mdy" }

// spelling is one way to write a time. Where day and month may be either way round, it has a layout for each.
type spelling struct {
	dayFirst, monthFirst string
	dateOnly             bool
}

var spellings = func() (all []spelling) {
	dates := []spelling{{dayFirst: "2/1/2006", monthFirst: "1/2/2006"}, {dayFirst: "2-1-2006", monthFirst: "1-2-2006"}}
	for _, certain := range []string{
		"2006-1-2", "2006/1/2", "2006.1.2", "20060102", "2.1.2006", "2-Jan-2006",
		"2 Jan 2006", "2 January 2006", "Jan 2, 2006", "January 2, 2006", "Jan 2 2006", "January 2 2006",
	} {
		dates = append(dates, spelling{dayFirst: certain, monthFirst: certain})
	}
	for _, date := range dates {
		all = append(all, spelling{date.dayFirst, date.monthFirst, true})
		for _, clock := range []string{" 15:04:05", "T15:04:05", ", 15:04:05", " 15:04", "T15:04", " 3:04:05 PM", ", 3:04:05 PM", " 3:04 PM"} {
			for _, zone := range []string{"", "Z07:00", "Z0700", "Z07", " Z07:00", " Z0700"} {
				all = append(all, spelling{date.dayFirst + clock + zone, date.monthFirst + clock + zone, false})
			}
		}
	}
	return all
}()

// reading is a time as each order would have it. Most times are the same in both.
type reading struct{ dayFirst, monthFirst link.Time }

func certain(t link.Time) reading { return reading{t, t} }

func (r reading) in(order DateOrder) link.Time {
	if order == MonthFirst {
		return r.monthFirst
	}
	return r.dayFirst
}

// timeReader reads one column's times, and gathers what they show of the order of day and month.
type timeReader struct {
	zone  *time.Location
	given DateOrder

	last           spelling // rows are mostly alike, so it is tried first
	onlyDayFirst   bool
	onlyMonthFirst bool
	firstAmbiguous line
}

var zoneNames = strings.NewReplacer(" UTC", "Z", " GMT", "Z")

// read takes a date without a time as the start of that day, or for an expiry as its end.
func (t *timeReader) read(cell line, isExpiry bool) (reading, error) {
	if r, ok := t.readAs(t.last, cell.text, cell, isExpiry); ok {
		return r, nil
	}
	text := zoneNames.Replace(strings.ToUpper(strings.Join(strings.Fields(cell.text), " ")))
	for _, s := range spellings {
		if r, ok := t.readAs(s, text, cell, isExpiry); ok {
			t.last = s
			return r, nil
		}
	}
	return reading{}, fmt.Errorf("%.40q is no time: write it like 2031-11-30 11:50:30", cell.text)
}

func (t *timeReader) readAs(s spelling, text string, cell line, isExpiry bool) (reading, bool) {
	parse := func(layout string) (link.Time, bool) {
		parsed, err := time.ParseInLocation(layout, text, t.zone)
		if s.dateOnly && isExpiry {
			parsed = parsed.AddDate(0, 0, 1).Add(-time.Microsecond)
		}
		if year := parsed.UTC().Year(); err == nil && year > 9999 && isExpiry {
			return link.Never, true
		} else if year < 1000 || year > 9999 {
			return 0, false
		}
		return link.At(parsed), err == nil
	}
	if s.dayFirst == s.monthFirst || t.given == DayFirst {
		instant, ok := parse(s.dayFirst)
		return certain(instant), ok
	}
	monthFirst, fitsMonthFirst := parse(s.monthFirst)
	if t.given == MonthFirst {
		return certain(monthFirst), fitsMonthFirst
	}

	dayFirst, fitsDayFirst := parse(s.dayFirst)
	switch {
	case !fitsMonthFirst:
		t.onlyDayFirst = t.onlyDayFirst || fitsDayFirst
		return certain(dayFirst), fitsDayFirst
	case !fitsDayFirst:
		t.onlyMonthFirst = true
		return certain(monthFirst), true
	case dayFirst != monthFirst && t.firstAmbiguous.number == 0:
		t.firstAmbiguous = cell
	}
	return reading{dayFirst, monthFirst}, true
}

// order settles the readings, once all are made.
func (t *timeReader) order() (DateOrder, error) {
	switch {
	case t.firstAmbiguous.number != 0 && t.onlyDayFirst == t.onlyMonthFirst:
		return "", fmt.Errorf("line %d: in %q the day or the month may come first: say which with --date-order dmy or mdy",
			t.firstAmbiguous.number, t.firstAmbiguous.text)
	case t.onlyMonthFirst:
		return MonthFirst, nil
	}
	return DayFirst, nil
}
