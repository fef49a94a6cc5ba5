// Package calendar has ranges of time as a reader in some time zone sees them, and cuts them into hours, days, weeks or months.
//
// A date is a link.Day here, whatever the zone. Where it begins is found by asking the zone for the date of instants, and
// never the other way round. A change of the clocks may skip midnight or repeat it, and time.Date then picks either side.
package calendar

import (
	"errors"
	"slices"
	"sort"
	"time"

	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/support/lists"
	"github.com/skiff/skiff/internal/visits/report"
)

import _ "time/tzdata" // A machine may have no database of zones.

// ErrNoZone refuses a name that is not in the IANA's database.
var ErrNoZone = errors.New("no such time zone")

// ZoneNamed gives UTC for the empty name.
func ZoneNamed(name string) (*time.Location, error) {
	// These stand for the zone of the machine, which may differ from node to node.
	if name == "Local" || name == "localtime" {
		return nil, ErrNoZone
	}
	zone, err := time.LoadLocation(name)
	if err != nil {
		return nil, ErrNoZone
	}
	return zone, nil
}

// DateOf gives the date that a quarter has in a zone.
func DateOf(quarter link.Quarter, zone *time.Location) link.Day {
	year, month, day := quarter.Start().UTC().In(zone).Date()
	return link.At(time.Date(year, month, day, 0, 0, 0, 0, time.UTC)).Day()
}

// StartOf gives the first quarter that has a date, or a later one, in a zone.
func StartOf(date link.Day, zone *time.Location) link.Quarter {
	// No zone is a whole day from UTC.
	earliest := (date - 1).FirstQuarter()
	hasBegun := func(later int) bool { return DateOf(earliest+link.Quarter(later), zone) >= date }
	return earliest + link.Quarter(sort.Search(int(2*link.QuartersPerDay), hasBegun))
}

// Range is the time from Start until just before End.
type Range struct {
	Zone  *time.Location
	Start link.Quarter
	End   link.Quarter
}

// TimeOf gives the start of a quarter as the reader's clock shows it.
func (r Range) TimeOf(quarter link.Quarter) time.Time {
	return quarter.Start().UTC().In(r.Zone)
}

// FirstDate is the date on which the range begins.
func (r Range) FirstDate() link.Day { return DateOf(r.Start, r.Zone) }

// LastDate is the last date that the range has a part of.
func (r Range) LastDate() link.Day { return DateOf(r.End-1, r.Zone) }

// Dates counts those that the range has a part of.
func (r Range) Dates() int { return int(r.LastDate()-r.FirstDate()) + 1 }

// Edges gives those of parts that begin at the given quarters. The first must be the range's own start.
func (r Range) Edges(starts []link.Quarter) report.Edges {
	return lists.Convert(slices.Concat(starts, []link.Quarter{r.End}), r.edgeAt)
}

func (r Range) edgeAt(quarter link.Quarter) report.Edge {
	return report.Edge{Quarter: quarter, Day: DateOf(quarter-1, r.Zone) + 1}
}

// Earlier moves each edge back by as many dates as the range has, to the same time of day.
func (r Range) Earlier(edges report.Edges) report.Edges {
	dates := link.Day(r.Dates())
	return lists.Convert(edges, func(edge report.Edge) report.Edge {
		date := DateOf(edge.Quarter, r.Zone)
		sinceStartOfDay := edge.Quarter - StartOf(date, r.Zone)
		moved := StartOf(date-dates, r.Zone) + sinceStartOfDay
		// The earlier day may be the shorter one.
		return r.edgeAt(min(moved, StartOf(date-dates+1, r.Zone)))
	})
}
