package dev

import (
	"context"
	"fmt"
	"slices"

	"github.com/skiff/skiff/client"
	"github.com/skiff/skiff/internal/support/notify"
)

func (n *narrator) hasShards() bool {
	return n.options.Shards > 1
}

// ofShard gives words such as " of shard two", or none if there is only one shard.
func (n *narrator) ofShard(shard string) string {
	if !n.hasShards() {
		return ""
	}
	return " of shard " + shard
}

// checkNoShardIsLeftOut fails if an earlier run had more shards than this one, whose links would then be missing.
func (n *narrator) checkNoShardIsLeftOut(status client.ClusterStatus) error {
	for _, shard := range status.Shards {
		if !slices.Contains(n.cluster.shards, shard.Name) {
			return fmt.Errorf("the cluster in %s has %d shards: pass --shards %d, or --fresh to start anew",
				n.options.Data, len(status.Shards), len(status.Shards))
		}
	}
	return nil
}

// spreadLinks gives each shard its share of the links, which may be those of an earlier run with fewer shards.
func (n *narrator) spreadLinks(ctx context.Context) error {
	// A node that is ready may still be about to get its vote.
	plan, err := n.cluster.operator.Rebalance(ctx, client.RebalanceRequest{Force: true})
	if err != nil {
		return fmt.Errorf("spread the links: %w", err)
	}
	if len(plan.Moves) == 0 {
		return nil
	}

	n.say("Spreading the links over %d shards.", n.options.Shards)
	var toldProblem string
	for notify.Pause(ctx, pollInterval) {
		if err := n.checkAllRun(); err != nil {
			return err
		}
		status := n.cluster.poll(ctx)
		if status.Rebalance == nil && status.Leader != "" {
			return n.awaitReady(ctx) // The leaders may have changed meanwhile.
		}
		if status.Rebalance != nil && status.Rebalance.Problem != "" && status.Rebalance.Problem != toldProblem {
			toldProblem = status.Rebalance.Problem
			n.say("Waiting: %s", toldProblem)
		}
	}
	return ctx.Err()
}
