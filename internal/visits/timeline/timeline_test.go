package timeline_test

import (
	"encoding/hex"
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/visits/stats"
	"github.com/skiff/skiff/internal/visits/timeline"
)

func visitFrom(referrer string, quarter link.Quarter) stats.Tally {
	return stats.Tally{Day: quarter.Day(), Quarter: quarter, Visits: 1, Source: &stats.Source{Referrer: referrer}}
}

func TestTheEncodingNeverChanges(t *testing.T) {
	var visits timeline.Timeline
	visits.Add(visitFrom("t.co", 97))
	visits.Add(stats.Tally{Day: 1, Visits: 3})
	visits.Add(stats.Tally{Day: 1, Quarter: 97, Visits: 2, Source: &stats.Source{Bot: true}})

	encoded := visits.Encode()
	assert.Equal(t, "0c0008742e636f"+"8003060000"+"060204040002", hex.EncodeToString(encoded))
	decoded, err := timeline.Decode(encoded)
	require.NoError(t, err)
	assert.Equal(t, visits, decoded)
}

func TestNumbersOfEveryLengthAreReadBack(t *testing.T) {
	numbers := []int64{0, 1, -1, 63, 64, -64, 127, 8191, 8192, 1 << 40}
	for _, first := range numbers {
		for _, second := range numbers {
			visits := timeline.Timeline{{Span: timeline.Span{Start: 5}, Visits: first, Bots: second}}
			decoded, err := timeline.Decode(visits.Encode())
			require.NoError(t, err)
			require.Equal(t, visits, decoded)
		}
	}
}

func TestMadeUpNamesStayBoundedAndKeepNoRealOneOut(t *testing.T) {
	var visits timeline.Timeline
	var changes []timeline.Period
	for i := range 5000 {
		if i == 300 || i == 301 {
			changes = append(changes, visits.Add(visitFrom("t.co", 1)))
		}
		changes = append(changes, visits.Add(visitFrom(fmt.Sprint("spam", i), 1)))
	}
	require.Len(t, visits, 1)
	assert.Len(t, visits[0].Counts, 101)
	assert.Contains(t, visits[0].Counts, timeline.Count{Label: timeline.Label{Trait: timeline.Referrer, Name: "t.co"}, Visits: 2})
	assert.Equal(t, visits, timeline.Sum(changes))
}

// A move sends a page whole, in one entry of the log.
func TestNoPageOutgrowsAnEntry(t *testing.T) {
	var late []timeline.Period
	for batch := range 60 {
		var visits timeline.Timeline
		for i := range 100 {
			// Half of the batches come late, all for the same quarter.
			visits.Add(visitFrom(fmt.Sprintf("%0250d", 100*batch+i), link.Quarter(1+batch*(batch%2))))
		}
		late = append(late, visits...)
	}

	sum := timeline.Sum(late)
	bounded, changes := sum.Bounded()
	assert.Equal(t, bounded, timeline.Sum(slices.Concat(sum, changes)))
	for _, page := range bounded.Pages(2048) {
		assert.Less(t, len(page.Encode()), 128<<10)
	}
}

func TestALinkLeavesASumThatHasLostItsNames(t *testing.T) {
	var honest, spam timeline.Timeline
	for i := range 10 {
		honest.Add(visitFrom("t.co", 1))
		spam.Add(visitFrom(fmt.Sprint("spam", i), 1))
	}
	sum := timeline.Sum(slices.Concat(spam, honest)).Trimmed(2)
	assert.Len(t, sum[0].Counts, 3)
	assert.Equal(t, honest, timeline.Sum(slices.Concat(sum, spam.Negated())).Trimmed(2))
}

func FuzzDecode(f *testing.F) {
	var visits timeline.Timeline
	visits.Add(visitFrom("t.co", 97))
	encoded := visits.Encode()
	for end := range len(encoded) + 1 {
		f.Add(encoded[:end])
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		decoded, err := timeline.Decode(data)
		if err != nil {
			return
		}
		again, err := timeline.Decode(decoded.Encode())
		require.NoError(t, err)
		assert.Equal(t, decoded, again)
	})
}
