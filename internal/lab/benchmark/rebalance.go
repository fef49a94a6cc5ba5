package benchmark

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"time"

	"github.com/skiff/skiff/client"
)

// rebalanceTimeout is far longer than awaitTimeout, because a move takes as long as it has links.
const rebalanceTimeout = 3 * time.Hour

type rebalanceResult struct {
	// seconds is the time until the old copies were deleted too.
	seconds float64
	// peakMemory has the most MiB that each node had.
	peakMemory []float64
	// shards are as they were at the end.
	shards []client.ShardStatus
}

// rebalance runs `skiff cluster rebalance`, once every node has its vote.
func (c *cluster) rebalance(ctx context.Context) (rebalanceResult, error) {
	if err := c.awaitVoters(ctx); err != nil {
		return rebalanceResult{}, err
	}
	command := skiffCommand(ctx, c.Cluster, "cluster", "rebalance", "--json", "--timeout", rebalanceTimeout.String())
	memory := watchMemory(c.processIDs())
	started := time.Now()
	text, err := output(command)
	took := time.Since(started)
	peaks := memory.stopForEach()
	if err != nil {
		return rebalanceResult{}, err
	}

	var status client.ClusterStatus
	if err := json.Unmarshal(text, &status); err != nil {
		return rebalanceResult{}, err
	}
	if len(status.Shards) != len(c.Shards()) {
		return rebalanceResult{}, fmt.Errorf("of %d shards, the rebalance left %+v", len(c.Shards()), status.Shards)
	}
	return rebalanceResult{seconds: took.Seconds(), peakMemory: peaks, shards: status.Shards}, nil
}

func (c *cluster) awaitVoters(ctx context.Context) error {
	operator, err := c.OperatorClient()
	if err != nil {
		return err
	}
	return await(ctx, restInterval, func() error {
		status, err := operator.ClusterStatus(ctx)
		if err != nil {
			return err
		}
		for _, node := range c.Nodes {
			if err := node.Process.CheckRunning(); err != nil {
				return err
			}
			if member, _ := status.Node(node.ID); !member.Voter {
				return fmt.Errorf("%s does not get its vote", node.ID)
			}
		}
		return nil
	})
}

// checkOnlyNewestShardGains fails if a rebalance would move links to any shard but the one that was added last. The
// share of the links that this shard ends with is then the share that was moved.
func (c *cluster) checkOnlyNewestShardGains(ctx context.Context) error {
	operator, err := c.OperatorClient()
	if err != nil {
		return err
	}
	plan, err := operator.Rebalance(ctx, client.RebalanceRequest{DryRun: true, Force: true})
	if err != nil {
		return err
	}
	for _, move := range plan.Moves {
		if move.To != c.newestShard() {
			return fmt.Errorf("the rebalance would move links from %s to %s", move.From, move.To)
		}
	}
	return nil
}

func (c *cluster) newestShard() string {
	return c.Nodes[len(c.Nodes)-1].Shard
}

func (r rebalanceResult) totalLinks() float64 {
	var total float64
	for _, shard := range r.shards {
		total += float64(shard.Links)
	}
	return total
}

// percentIn is the share of all links that a shard has.
func (r rebalanceResult) percentIn(name string) float64 {
	shard, _ := client.ClusterStatus{Shards: r.shards}.Shard(name)
	return 100 * float64(shard.Links) / r.totalLinks()
}

// percentUneven is how far the fullest or the emptiest shard is from an even share.
func (r rebalanceResult) percentUneven() float64 {
	even := r.totalLinks() / float64(len(r.shards))
	var furthest float64
	for _, shard := range r.shards {
		furthest = max(furthest, math.Abs(float64(shard.Links)-even))
	}
	return 100 * furthest / even
}

// spread gathers, round by round, how a rebalance onto a new shard left the links.
type spread struct {
	percentMoved, percentUneven samples
	// percentDue is one shard's even share.
	percentDue samples
}

func (s *spread) add(result rebalanceResult, newShard string) {
	s.percentMoved.add(result.percentIn(newShard))
	s.percentDue.add(100 / float64(len(result.shards)))
	s.percentUneven.add(result.percentUneven())
}

func (s *spread) report(r *run) {
	r.report(row{
		work:     "links moved, %; one shard's share",
		skiff:    s.percentMoved,
		baseline: s.percentDue,
		target:   ratioAtMost(1.05),
	})
	r.report(row{work: "furthest that a shard ends from even, %", skiff: s.percentUneven, target: neverOver(5)})
}
