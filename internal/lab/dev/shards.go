package dev

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/skiff/skiff/client"
	"github.com/skiff/skiff/internal/support/notify"
)

func (n *narrator) hasShards() bool {
	return len(n.cluster.shards) > 1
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
			return fmt.Errorf("the cluster in %s also has the shard %s: pass a higher --shards, or --fresh to start anew",
				n.options.Data, shard.Name)
		}
	}
	return nil
}

// stopRetiredShards lets go of the shards that the user has drained. Their nodes would never be ready again.
func (n *narrator) stopRetiredShards(ctx context.Context, status client.ClusterStatus) {
	if status.Leader == "" {
		return // Such a status may be empty, or old.
	}
	for _, shard := range slices.Clone(n.cluster.shards) {
		if _, isListed := status.Shard(shard); isListed || !n.cluster.isRetired(ctx, shard) {
			continue
		}
		n.cluster.stopShard(shard)
		n.say("Shard %s is retired, so its nodes have been stopped.", shard)
	}
}

// isRetired asks the shard's own nodes, because the status also lacks a shard that is still to join.
func (c *cluster) isRetired(ctx context.Context, shard string) bool {
	for _, node := range c.survivors(shard) {
		api, err := client.New(client.Config{Servers: []string{node.Web}})
		if err != nil {
			return false
		}
		notReady := api.Ready(ctx)
		if notReady != nil && strings.Contains(notReady.Error(), "has been retired") {
			return true
		}
	}
	return false
}

// stopShard stops the shard's nodes, and forgets them.
func (c *cluster) stopShard(shard string) {
	var stopping sync.WaitGroup
	for _, node := range c.survivors(shard) {
		stopping.Go(node.Process.Stop)
	}
	stopping.Wait()
	c.nodes = slices.DeleteFunc(c.nodes, func(node *node) bool { return node.Shard == shard })
	c.shards = slices.DeleteFunc(c.shards, func(name string) bool { return name == shard })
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

	n.say("Spreading the links over %d shards.", len(n.cluster.shards))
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
