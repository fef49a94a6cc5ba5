package directory_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/skiff/skiff/internal/shard/directory"
	"github.com/skiff/skiff/internal/shard/slot"
)

// finish makes the planned moves, and gives them.
func finish(t *testing.T, shards *directory.Directory) []directory.Move {
	shards.Rebalance()
	moves := shards.MovesLeft()
	for _, move := range moves {
		shards.Publish(move)
	}
	shards.RetireDrained()
	require.False(t, shards.IsRebalancing())

	var owned []slot.Set
	for _, shard := range shards.Shards {
		owned = append(owned, shard.Slots)
		require.InEpsilon(t, float64(slot.Count)/float64(len(shards.Shards)), shard.Slots.Size(), 0.05)
	}
	require.True(t, slot.CoverAllOnce(owned))
	return moves
}

func TestOnlyTheSlotsOfTheAddedOrDrainedShardMove(t *testing.T) {
	shards := directory.New("family", 0, nil)
	for count := 2; count <= directory.MaxShards; count++ {
		name := fmt.Sprint("s", count)
		shards.Add(directory.Shard{Name: name})
		moved := 0
		for _, move := range finish(t, shards) {
			require.Equal(t, name, move.To)
			moved += move.Slots.Size()
		}
		assert.Equal(t, slot.Count/count, moved)
	}

	for count := 2; count <= directory.MaxShards; count++ {
		name := fmt.Sprint("s", count)
		shards.Named(name).Draining = true
		for _, move := range finish(t, shards) {
			require.Equal(t, name, move.From)
		}
	}
	assert.Len(t, shards.Shards, 1)
}
