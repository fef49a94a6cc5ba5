package calendar_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/support/lists"
	"github.com/skiff/skiff/internal/visits/calendar"
)

func datesIn(t *testing.T, zoneName, first, last string) calendar.Range {
	zone, err := calendar.ZoneNamed(zoneName)
	require.NoError(t, err)
	dateOf := func(text string) link.Day {
		start, err := link.ParseStart(text)
		require.NoError(t, err)
		return start.Day()
	}
	return calendar.Range{Zone: zone, Start: calendar.StartOf(dateOf(first), zone), End: calendar.StartOf(dateOf(last)+1, zone)}
}

func TestEachQuarterOfAYearIsInThePartThatTheClockShows(t *testing.T) {
	zones := []string{
		"UTC", "America/Los_Angeles", "Asia/Kathmandu", "Pacific/Chatham", "Australia/Lord_Howe", "Pacific/Kiritimati",
		"Pacific/Pago_Pago", "America/St_Johns", "Antarctica/Troll",
		// These change their clocks at midnight.
		"America/Santiago", "America/Havana", "Africa/Cairo", "Asia/Beirut", "America/Nuuk",
	}
	names := map[calendar.Unit]func(time.Time) string{
		calendar.Hour:  func(clock time.Time) string { return clock.Format("2006-01-02T15:00:00Z07:00") },
		calendar.Day:   func(clock time.Time) string { return clock.Format(time.DateOnly) },
		calendar.Month: func(clock time.Time) string { return clock.Format("2006-01") },
		calendar.Week: func(clock time.Time) string {
			monday := time.Date(clock.Year(), clock.Month(), clock.Day(), 0, 0, 0, 0, time.UTC)
			for monday.Weekday() != time.Monday {
				monday = monday.AddDate(0, 0, -1)
			}
			return monday.Format(time.DateOnly)
		},
	}

	for _, zone := range zones {
		year := datesIn(t, zone, "2027-01-01", "2027-12-31")
		for unit, nameAt := range names {
			var want []string
			for quarter := year.Start; quarter < year.End; quarter++ {
				name := nameAt(year.TimeOf(quarter))
				if quarter == year.Start || name != nameAt(year.TimeOf(quarter-1)) {
					want = append(want, fmt.Sprint(quarter, " ", name))
				}
			}

			starts, fits := year.Cut(unit)
			require.True(t, fits)
			got := lists.Convert(starts, func(start link.Quarter) string { return fmt.Sprint(start, " ", year.NameOf(start, unit)) })
			require.Equal(t, want, got, "%s by %s", zone, unit)
		}
	}
}

func TestDaysBeginAndLastAsTheirZonesSay(t *testing.T) {
	days := []struct {
		zone, date, start string
		hours             float64
	}{
		{"Asia/Kathmandu", "2027-01-31", "2027-01-30T18:15:00Z", 24},
		{"America/Los_Angeles", "2027-03-14", "2027-03-14T08:00:00Z", 23},
		{"America/Los_Angeles", "2027-11-07", "2027-11-07T07:00:00Z", 25},
		{"Australia/Lord_Howe", "2027-10-03", "2027-10-02T13:30:00Z", 23.5},
		{"America/Havana", "2027-03-14", "2027-03-14T05:00:00Z", 23},
		{"America/Havana", "2027-11-07", "2027-11-07T04:00:00Z", 25},
	}
	for _, want := range days {
		day := datesIn(t, want.zone, want.date, want.date)
		start := day.Start.Start().UTC()
		assert.Equal(t, want.start, start.Format(time.RFC3339), want.zone)
		assert.InDelta(t, want.hours, day.End.Start().UTC().Sub(start).Hours(), 0, want.zone)
	}
}

func TestThePeriodBeforeHasAsManyWholeDates(t *testing.T) {
	week := datesIn(t, "Europe/Berlin", "2027-03-29", "2027-04-04")
	before := datesIn(t, "Europe/Berlin", "2027-03-22", "2027-03-28")
	days, _ := week.Cut(calendar.Day)
	daysBefore, _ := before.Cut(calendar.Day)
	assert.Equal(t, before.Edges(daysBefore), week.Earlier(week.Edges(days)))
}
