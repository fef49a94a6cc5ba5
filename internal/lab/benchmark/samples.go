package benchmark

import (
	"fmt"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/skiff/skiff/internal/lab/loadclient"
)

const microsPerMilli = 1000

// samples has a figure for each round.
type samples []float64

func (s *samples) add(value float64) {
	*s = append(*s, value)
}

func (s samples) median() float64 {
	sorted := slices.Sorted(slices.Values(s))
	// These are the same sample if the count is odd.
	lowerMiddle := sorted[(len(s)-1)/2]
	upperMiddle := sorted[len(s)/2]
	return (lowerMiddle + upperMiddle) / 2
}

// String is the median, and the range if there is one.
func (s samples) String() string {
	if len(s) == 0 {
		return ""
	}
	lowest := formatFigure(slices.Min(s))
	highest := formatFigure(slices.Max(s))
	if lowest == highest {
		return lowest
	}
	return fmt.Sprintf("%s (%s to %s)", formatFigure(s.median()), lowest, highest)
}

// formatFigure gives three digits, or the nearest whole number if that has more.
func formatFigure(value float64) string {
	if value >= 100 || value == 0 {
		return humanize.Comma(int64(value + 0.5))
	}
	return fmt.Sprintf("%.3g", value)
}

// speeds gathers the rounds of one load.
type speeds struct {
	perSecond samples
	// p99 is in milliseconds.
	p99 samples
}

func (s *speeds) addWrk(result wrkResult) {
	s.perSecond.add(result.perSecond())
	s.p99.add(result.P99 / microsPerMilli)
}

// addReads takes the rate of all of the report's requests, and the latency of its reads.
func (s *speeds) addReads(report loadclient.Report) {
	s.perSecond.add(report.Throughput)
	s.p99.add(p99Millis(report.Reads))
}

func p99Millis(latency loadclient.Latency) float64 {
	return float64(latency.P99) / microsPerMilli
}

// reportSpeeds adds a row for the rate, which the target judges, and one for the latency.
func reportSpeeds(r *run, work string, skiff, baseline speeds, rateTarget *target) {
	r.report(row{work: work, skiff: skiff.perSecond, baseline: baseline.perSecond, target: rateTarget})
	r.report(row{work: "p99, ms", skiff: skiff.p99, baseline: baseline.p99})
}
