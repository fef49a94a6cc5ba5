package drill

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/shard/slot"
)

const (
	secondShard = 1
	// These are nodes of main and of the second shard.
	inMain   = 0
	inSecond = 3

	// A rebalance takes the first of these links to the second shard, and leaves the other in main.
	movedAlias = "moved"
	keptAlias  = "kept"
)

var (
	duringMove = Span{Start: 1500 * ms, End: 1501 * ms}
	afterMove  = Span{Start: 2500 * ms, End: 2501 * ms}
)

// historyWithMove has one phase, and a rebalance that lasts from the first second to the next.
func historyWithMove(phase Phase) *History {
	after := &Placement{}
	after[slot.OfAlias(movedAlias)] = secondShard
	rebalance := Rebalance{
		Span:       Span{Start: time.Second, End: 2 * time.Second},
		Shards:     2,
		Before:     &Placement{},
		After:      after,
		LinksAfter: []int{1, 1},
	}
	return &History{Voters: ThreeVoters,
		Shards: 2, Phases: []Phase{phase}, Rebalances: []Rebalance{rebalance}}
}

func TestDutyGoesByTheLinksShard(t *testing.T) {
	sound := allNodes(Everything)
	secondDown := sound.exceptAll(ThreeVoters.nodesOf(secondShard), Nothing)
	mainDown := sound.exceptAll(ThreeVoters.nodesOf(mainShard), Nothing)
	oneLeftInSecond := secondDown.except(inSecond, HeldLinks)
	cutOff := sound.except(inSecond, HeldLinks)

	tests := map[string]struct {
		duties Duties
		node   int
		alias  string
		span   Span
		want   Duty
	}{
		"a moving link, with one node down":        {sound.except(inSecond, Nothing), inMain, movedAlias, duringMove, Everything},
		"a link of a shard that is down":           {secondDown, inMain, movedAlias, afterMove, Refusal},
		"a link beside a shard that is down":       {secondDown, inMain, keptAlias, duringMove, Everything},
		"a link that has left main, which is down": {mainDown, inSecond, movedAlias, afterMove, Everything},
		"a link that is leaving it":                {mainDown, inSecond, movedAlias, duringMove, Refusal},
		"a link of a shard with one node left":     {oneLeftInSecond, inMain, movedAlias, afterMove, HeldLinks},
		"a link on its way to that shard":          {oneLeftInSecond, inMain, movedAlias, duringMove, Refusal},
		"a cut-off node's own link":                {cutOff, inSecond, movedAlias, afterMove, HeldLinks},
		"another shard's link on that node":        {cutOff, inSecond, keptAlias, afterMove, Refusal},
		"a dead node":                              {secondDown, inSecond, keptAlias, afterMove, Nothing},
	}
	for name, test := range tests {
		history := historyWithMove(Phase{Duties: test.duties})
		assert.Equal(t, test.want, history.dutyFor(test.node, test.alias, test.span), name)
	}
}

func TestOnlyShardsInUseExcuseAWriteToAll(t *testing.T) {
	history := historyWithMove(Phase{Duties: allNodes(Everything).exceptAll(ThreeVoters.nodesOf(secondShard), Nothing)})
	assert.True(t, history.owesWriteToAllShards(inMain, Span{End: ms}))
	assert.False(t, history.owesWriteToAllShards(inMain, duringMove))
	assert.False(t, history.owesWriteToAllShards(inMain, afterMove))
}

func TestCheckerFindsWritesThatAMoveHeldUp(t *testing.T) {
	slowWrite := func(h *History) {
		h.Phases[0].OnlyMoves = true
		h.Calls = append(h.Calls, Call{Kind: Write, Alias: "slow", Start: -time.Second, End: ms, Answered: true})
	}
	assertBrokenRules(t, map[string]spoiling{"slow edit": {spoil: slowWrite, want: []Rule{StaysUp}}})
}

func TestCensusFindsALinkInTwoShardsOrInNone(t *testing.T) {
	found := &census{keys: map[link.Key]bool{}}
	require.NoError(t, found.add(movedAlias, mainShard))
	assert.NoError(t, found.requireAll([]string{movedAlias}))
	assert.ErrorContains(t, found.requireAll([]string{keptAlias}), "no shard has")
	assert.ErrorContains(t, found.add(movedAlias, secondShard), "same slot")
}

func TestGrowthMustBeEvenAndMoveNothingElse(t *testing.T) {
	growth := Rebalance{Shards: 3, Before: &Placement{0, 1}, After: &Placement{2, 1}, LinksAfter: []int{104, 96, 100}}
	require.NoError(t, requireFairGrowth(growth))

	uneven := growth
	uneven.LinksAfter = []int{106, 97, 97}
	assert.ErrorContains(t, requireFairGrowth(uneven), "not even")

	restless := growth
	restless.After = &Placement{2, 0}
	assert.ErrorContains(t, requireFairGrowth(restless), "slot 1 went from two to main")
}
