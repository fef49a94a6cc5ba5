package store

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/support/lists"
	"github.com/skiff/skiff/internal/visits/report"
	"github.com/skiff/skiff/internal/visits/stats"
)

func TestALinkThatIsSeldomVisitedLeadsAQuietDay(t *testing.T) {
	s := open(t)
	migrate(t, s)
	const oldDay, quietDay = link.Day(10), link.Day(20)
	_, err := s.Update(2, func(tx *Tx) error {
		records := make([]link.Record, likelyTopLinks+visitedStretch)
		for i := range records {
			records[i].Alias = fmt.Sprintf("%05d", i)
		}
		require.NoError(t, tx.Insert(0, records...))
		rows, err := tx.Visited(lists.Convert(records, link.Record.Key))
		require.NoError(t, err)

		for key, row := range rows {
			tally := stats.Tally{Day: oldDay, Visits: 5}
			if key == "00007" || key == "20007" {
				tally = stats.Tally{Day: quietDay, Visits: 2}
			}
			require.NoError(t, tx.CountVisits(row, tally))
		}
		return tx.PutVisited(slices.Collect(maps.Values(rows)))
	})
	require.NoError(t, err)

	edgeOf := func(day link.Day) report.Edge { return report.Edge{Quarter: day.FirstQuarter(), Day: day} }
	question := report.Question{Range: report.Edges{edgeOf(quietDay), edgeOf(quietDay + 1)}, TopLinks: 3}
	found, err := s.Report(t.Context(), Filter{}, question)
	require.NoError(t, err)
	assert.Equal(t, []report.LinkCount{{Key: "00007", Visits: 2}, {Key: "20007", Visits: 2}}, found.Links)
}
