package drill

import (
	"context"
	"os"

	"github.com/skiff/skiff/internal/support/crashpoint"
)

// wipe brings a node back without its data. Half of the time, it does so at once.
func wipe(ctx context.Context, in *injector, victim int) error {
	node := in.cluster.Nodes[victim]
	in.expectWritesWithin(allNodes(Everything).except(victim, Nothing), failoverLimit)
	node.Process.Kill()
	if err := os.RemoveAll(string(node.Data)); err != nil {
		return err
	}
	if in.random.IntN(2) == 0 {
		in.letFaultLast(ctx)
	}
	return in.restartAfterCrash(victim)
}

// breakDisk expects the victim to leave Raft, and to go on serving the links that it holds.
func breakDisk(ctx context.Context, in *injector, victim int) error {
	process := in.cluster.Nodes[victim].Process
	in.expect(allNodes(Everything).except(victim, HeldLinks))
	if err := process.FailWrites(); err != nil {
		return err
	}
	if err := in.cluster.awaitMetricAtLeast(ctx, victim, `skiff_raft_role{role="none"}`, 1); err != nil {
		return err
	}
	in.letFaultLast(ctx)

	in.expect(allNodes(Everything).except(victim, Nothing))
	process.Stop()
	// The stop was in order, but counts as a crash, because the node could not save its visits.
	return in.restartAfterCrash(victim)
}

// crashDuringInstall keeps a follower down until it needs a snapshot, and has it die at that point of the install.
func crashDuringInstall(ctx context.Context, in *injector, point crashpoint.Point) error {
	victim := in.pickFollower()
	node := in.cluster.Nodes[victim]
	in.expect(allNodes(Everything).except(victim, Nothing))
	node.Process.Kill()
	if err := awaitLogCompacted(ctx, in.cluster, in.leader()); err != nil {
		return err
	}

	usualVariables := node.Variables
	node.Variables = append(node.Variables, crashpoint.Variable+"="+string(point))
	if err := in.restartAfterCrash(victim); err != nil {
		return err
	}
	if err := in.cluster.awaitCrashAt(ctx, victim, point); err != nil {
		return err
	}

	node.Variables = usualVariables
	return in.restartAfterCrash(victim)
}

// awaitLogCompacted waits until the leader's log can't bring up to date a follower that is down at the call.
func awaitLogCompacted(ctx context.Context, c *cluster, leader int) error {
	lastIndex, err := c.metric(leader, "skiff_raft_last_index")
	if err != nil {
		return err
	}
	// The follower has nothing after the leader's last entry, so it needs the next one. That has to be gone.
	neededIndex := lastIndex + 1
	return c.awaitMetricAtLeast(ctx, leader, "skiff_raft_first_index", neededIndex+1)
}
