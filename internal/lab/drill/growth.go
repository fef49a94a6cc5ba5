package drill

import (
	"context"
	"fmt"
	"math"
)

// evenTolerance is how far a shard's links may be from an even share.
const evenTolerance = 0.05

// addShards takes the cluster from main alone to all of its shards, one at a time and with no fault.
func addShards(ctx context.Context, in *injector) error {
	if err := in.mover.cargo.load(); err != nil {
		return fmt.Errorf("load the cargo: %w", err)
	}
	in.mover.expectNoFault()
	for in.cluster.shards < in.history.Shards {
		if err := in.mover.addShard(ctx); err != nil {
			return err
		}
		if err := in.mover.rebalance(ctx); err != nil {
			return err
		}
		latest := in.history.Rebalances[len(in.history.Rebalances)-1]
		if err := requireFairGrowth(latest); err != nil {
			return fmt.Errorf("add the shard %s: %w", shardName(in.cluster.lastShard()), err)
		}
	}
	return nil
}

// requireFairGrowth checks that a rebalance has moved links to the new shard alone, and has left the shards even. The
// Nth shard has then taken about 1/N of the links.
func requireFairGrowth(rebalance Rebalance) error {
	newShard := rebalance.Shards - 1
	for number, after := range rebalance.After {
		before := rebalance.Before[number]
		if after != before && int(after) != newShard {
			return fmt.Errorf("slot %d went from %s to %s", number, shardName(int(before)), shardName(int(after)))
		}
	}

	evenShare := float64(rebalance.totalLinks()) / float64(rebalance.Shards)
	for _, links := range rebalance.LinksAfter {
		if math.Abs(float64(links)-evenShare) > evenTolerance*evenShare {
			return fmt.Errorf("the shards have %v links, which is not even", rebalance.LinksAfter)
		}
	}
	return nil
}

// drainAndFill may fail no request, not even on the nodes that are drained.
func drainAndFill(ctx context.Context, in *injector) error {
	in.mover.expectNoFault()
	if err := in.mover.rebalance(ctx); err != nil {
		return err
	}
	return in.mover.spread(ctx)
}
