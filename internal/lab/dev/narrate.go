package dev

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"time"

	"github.com/skiff/skiff/internal/support/notify"
)

const (
	pollInterval = 250 * time.Millisecond
	startTimeout = time.Minute
)

// narrator talks to the user: it tells of deaths and of new leaders, and restarts dead nodes when Enter is pressed.
type narrator struct {
	options Options
	cluster *cluster
	// leaders has, for each shard, the one that the user was last told of, until that node is dead.
	leaders map[string]*node
}

func (n *narrator) say(format string, args ...any) {
	_, _ = fmt.Fprintf(n.options.Output, format+"\n", args...)
}

// run introduces the cluster once it is ready, and then narrates until the context ends.
func (n *narrator) run(ctx context.Context) error {
	if err := n.awaitReady(ctx); err != nil {
		return err
	}
	if n.hasShards() {
		if err := n.spreadLinks(ctx); err != nil {
			return err
		}
	}
	n.introduce()

	enterPressed := watchForEnter(n.options.Input)
	for {
		select {
		case <-ctx.Done():
			n.say("Stopping. The links stay in %s.", n.options.Data)
			return nil
		case <-enterPressed:
			if err := n.restartDead(); err != nil {
				return err
			}
		case <-time.After(pollInterval):
		}
		n.reportDeaths()
		status := n.cluster.poll(ctx)
		n.stopRetiredShards(ctx, status)
		polled := n.cluster.leadersIn(status)
		for _, shard := range n.cluster.shards {
			n.reportLeader(shard, polled[shard])
		}
	}
}

// watchForEnter returns a channel that receives once for each line of the input.
func watchForEnter(input io.Reader) <-chan struct{} {
	pressed := make(chan struct{})
	go func() {
		lines := bufio.NewScanner(input)
		for lines.Scan() {
			pressed <- struct{}{}
		}
	}()
	return pressed
}

// awaitReady waits until every node is ready and every shard has a leader, and notes those.
func (n *narrator) awaitReady(ctx context.Context) error {
	deadline := time.Now().Add(startTimeout)
	for {
		// The pause comes first. A node whose port is taken ends within it, and is reported before a poll can hang on
		// whatever has that port.
		if !notify.Pause(ctx, pollInterval) {
			return ctx.Err()
		}
		if err := n.checkAllRun(); err != nil {
			return err
		}
		status := n.cluster.poll(ctx)
		if err := n.checkNoShardIsLeftOut(status); err != nil {
			return err
		}
		n.stopRetiredShards(ctx, status)
		n.leaders = n.cluster.leadersIn(status)
		if len(n.leaders) == len(n.cluster.shards) && n.cluster.allReady() {
			return nil
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("the nodes were not ready after %v; their logs are in %s, and --fresh starts anew",
				startTimeout, n.options.Data)
		}
	}
}

// checkAllRun is for the time before the cluster is introduced, when a node's end is a failure to start.
func (n *narrator) checkAllRun() error {
	for _, node := range n.cluster.nodes {
		if !node.Process.Running() {
			return fmt.Errorf("%s could not start: %s", node.ID, node.Process.ExitReason())
		}
	}
	return nil
}

// reportLeader takes the leader that a poll found for a shard, if any, and tells the user if that is news.
func (n *narrator) reportLeader(shard string, polled *node) {
	known := n.leaders[shard]
	if polled != nil && polled != known && polled.Process.Running() {
		n.say("%s is the leader%s now. To kill it: kill -9 %d", polled.ID, n.ofShard(shard), polled.Process.ID())
		n.leaders[shard] = polled
		return
	}
	if known != nil && known.reportedDead {
		delete(n.leaders, shard) // If the same node comes back and leads again, that is news too.
	}
}

func (n *narrator) reportDeaths() {
	for _, node := range n.cluster.nodes {
		if node.reportedDead || node.Process.Running() {
			continue
		}
		node.reportedDead = true
		n.say("%s has died (%s). Press Enter to restart it.", node.ID, node.Process.ExitReason())

		survivors := n.cluster.survivors(node.Shard)
		if len(survivors) == 1 {
			n.say("Only %s is left%s: it still serves its links, and refuses writes.",
				survivors[0].ID, n.ofShard(node.Shard))
		}
		if len(survivors) == 0 && n.hasShards() {
			n.say("Shard %s is down: its links get 503.", node.Shard)
		}
	}
}

func (n *narrator) restartDead() error {
	n.reportDeaths() // A node may have died since the last poll.
	for _, node := range n.cluster.nodes {
		if !node.reportedDead {
			continue
		}
		if err := node.Start(); err != nil {
			return err
		}
		node.reportedDead = false
		n.say("%s is starting again, as process %d.", node.ID, node.Process.ID())
	}
	return nil
}
