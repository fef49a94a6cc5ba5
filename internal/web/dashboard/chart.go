package dashboard

import (
	"fmt"
	"strings"

	"github.com/skiff/skiff/internal/shortener/analytics"
	"github.com/skiff/skiff/internal/visits/calendar"
)

const (
	// chartHeight is the height of the picture, in its own units, as the template draws it. Each bar is one unit wide.
	chartHeight = 100
	// minBarHeight keeps a time with few visits from looking like one with none.
	minBarHeight = 1
	// mostTicks is how many labels the axis of time has room for.
	mostTicks = 8
)

// chart has a bar for the visits of each hour, day, week or month, and a line for those of the period before.
type chart struct {
	Unit calendar.Unit
	Bars []bar
	// Line has the points of the period before. It is empty if that had no visits.
	Line string
	// Top and Middle label the scale.
	Top    int64
	Middle int64
	Ticks  []tick
	CSV    string
}

// bar is one row of time. X and Y are its upper left corner.
type bar struct {
	Label    string
	Visits   int64
	Previous int64
	X        int
	Y        float64
	Height   float64
}

// tick labels the axis of time, at a percentage of its width.
type tick struct {
	Label   string
	Percent float64
}

// timeLayouts has, for each unit, how its bars and its ticks are labelled.
var timeLayouts = map[calendar.Unit]struct{ bar, tick string }{
	calendar.Hour:  {bar: "2 Jan 2006, 15:04", tick: "15:04"},
	calendar.Day:   {bar: "Mon 2 Jan 2006", tick: "2 Jan"},
	calendar.Week:  {bar: "From 2 Jan 2006", tick: "2 Jan"},
	calendar.Month: {bar: "Jan 2006", tick: "Jan 2006"},
}

func newChart(rows []analytics.Row, unit calendar.Unit) chart {
	var most, mostBefore int64
	for _, row := range rows {
		most = max(most, row.Visits)
		mostBefore = max(mostBefore, row.Previous)
	}
	top := scaleFor(max(most, mostBefore))
	drawn := chart{Unit: unit, Top: top, Middle: top / 2, Ticks: ticksFor(rows, unit)}

	var points []string
	for i, row := range rows {
		height := barHeight(row.Visits, top)
		drawn.Bars = append(drawn.Bars, bar{
			Label:    row.Start.Format(timeLayouts[unit].bar),
			Visits:   row.Visits,
			Previous: row.Previous,
			X:        i,
			Y:        chartHeight - height,
			Height:   height,
		})
		points = append(points, fmt.Sprintf("%d.5,%.1f", i, chartHeight-barHeight(row.Previous, top)))
	}
	if mostBefore > 0 {
		drawn.Line = strings.Join(points, " ")
	}
	return drawn
}

func ticksFor(rows []analytics.Row, unit calendar.Unit) []tick {
	var all []tick
	const mostHoursWithoutDates = 50
	showsDates := unit == calendar.Hour && len(rows) > mostHoursWithoutDates
	for i, row := range rows {
		next := tick{Label: row.Start.Format(timeLayouts[unit].tick), Percent: 100 * (float64(i) + 0.5) / float64(len(rows))}
		if !showsDates {
			all = append(all, next)
			continue
		}
		if i == 0 || row.Start.Day() != rows[i-1].Start.Day() {
			next.Label = row.Start.Format(timeLayouts[calendar.Day].tick)
			all = append(all, next)
		}
	}

	var ticks []tick
	every := (len(all) + mostTicks - 1) / mostTicks
	for i := 0; i < len(all); i += every {
		ticks = append(ticks, all[i])
	}
	return ticks
}

func barHeight(visits, top int64) float64 {
	if visits <= 0 {
		return 0
	}
	return max(minBarHeight, chartHeight*float64(visits)/float64(top))
}

// scaleFor gives the top of a scale that holds that many visits. It is a round number, and even, so that the middle of
// the scale is a whole one.
func scaleFor(mostVisits int64) int64 {
	for powerOfTen := int64(1); ; powerOfTen *= 10 {
		for _, factor := range []int64{2, 4, 6, 8, 10, 12, 16} {
			top := factor * powerOfTen
			if top >= mostVisits {
				return top
			}
		}
	}
}
