package benchmark

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/skiff/skiff/client"
)

func TestTableJudgesByTheMedians(t *testing.T) {
	table := Table{
		{work: "rate", skiff: samples{30000, 10000, 26000}, baseline: samples{100000}, target: ratioAtLeast(0.25)},
		{work: "slow", skiff: samples{20, 28}, baseline: samples{100}, target: ratioAtLeast(0.25)},
		{work: "time", skiff: samples{3.14159}, baseline: samples{2}, target: ratioAtMost(1.5)},
		{work: "bytes", skiff: samples{0}, target: atMost(0)},
		{work: "p99", skiff: samples{11}, baseline: samples{20}, target: atMost(10)},
	}
	assert.Equal(t, `| Work | Skiff | Baseline | Ratio | Target |
|---|---|---|---|---|
| rate | 26,000 (10,000 to 30,000) | 100,000 | 0.26 | ratio ≥ 0.25: met |
| slow | 24 (20 to 28) | 100 | 0.24 | ratio ≥ 0.25: **missed** |
| time | 3.14 | 2 | 1.57 | ratio ≤ 1.5: **missed** |
| bytes | 0 |  |  | ≤ 0: met |
| p99 | 11 | 20 | 0.55 | ≤ 10: **missed** |
`, table.String())
}

func TestOneRoundCanBreakALimit(t *testing.T) {
	written := row{work: "bytes", skiff: samples{0, 4096, 0}, target: neverOver(0)}
	assert.Equal(t, "≤ 0: **missed**", written.verdict())
}

func TestCountsMustAddUp(t *testing.T) {
	assert.NoError(t, checkCount("visits", 102, 100, 2))
	assert.Error(t, checkCount("visits", 103, 100, 2))
	assert.Error(t, checkCount("visits", 99, 100, 2))
	assert.Error(t, checkCount("visits", 0, 0, 2), "nothing was measured")
}

func TestReadingsGoByTheWholeName(t *testing.T) {
	text := readings("# HELP a 7\na{b=\"c\"} 1\na{b=\"d\"} 2e+01\na_total 5\nRssAnon:\t 2048 kB\n")
	assert.InDelta(t, 21, text.sum("a"), 0)
	assert.InDelta(t, 1, text.sum(`a{b="c"}`), 0)
	assert.InDelta(t, 2048, text.sum("RssAnon:"), 0)
}

func TestSpreadOfTheLinks(t *testing.T) {
	result := rebalanceResult{shards: []client.ShardStatus{
		{Name: "main", Links: 1030}, {Name: "three", Links: 940}, {Name: "two", Links: 1030},
	}}
	assert.InDelta(t, 31.33, result.percentIn("three"), 0.01)
	assert.InDelta(t, 6, result.percentUneven(), 0.01)
}

func TestSomePartsRunOnlyIfNamed(t *testing.T) {
	isScale := func(part Part) bool { return part.Name == "scale" }
	usual, err := chooseParts(nil)
	require.NoError(t, err)
	assert.False(t, slices.ContainsFunc(usual, isScale))
	named, err := chooseParts([]string{"scale"})
	require.NoError(t, err)
	assert.True(t, slices.ContainsFunc(named, isScale))
}
