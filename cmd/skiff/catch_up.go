package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/skiff/skiff/client"
)

// caughtUpRule says whether a node is as far as it needs to be, given an index that its leader has reached.
type caughtUpRule func(node client.NodeStatus, index uint64) bool

// isCaughtUp waits for every member, with a vote or without. One that is about to get a vote must have got it.
func isCaughtUp(node client.NodeStatus, index uint64) bool {
	return !node.Joining && node.HasReached(index)
}

// isCaughtUpOrUnreachable is like isCaughtUp, but does not wait for a node that is down.
func isCaughtUpOrUnreachable(node client.NodeStatus, index uint64) bool {
	return !node.Reachable || isCaughtUp(node, index)
}

// catchUpCheck follows a cluster's nodes as they catch up with the leaders of their shards.
type catchUpCheck struct {
	api  *client.Client
	rule caughtUpRule
	// targetIndexes has, for each shard, its leader's applied index when that was first seen. They stay fixed, because
	// under load no follower ever has the leader's latest index.
	targetIndexes map[string]uint64
}

func newCatchUpCheck(api *client.Client, rule caughtUpRule) *catchUpCheck {
	return &catchUpCheck{api: api, rule: rule, targetIndexes: map[string]uint64{}}
}

// poll returns the cluster's status if every node has caught up, and otherwise an error that says what is missing.
func (c *catchUpCheck) poll(ctx context.Context) (client.ClusterStatus, error) {
	status, err := c.api.ClusterStatus(ctx)
	if err != nil {
		return client.ClusterStatus{}, err
	}
	if _, found := status.Node(status.Leader); !found && !hasShards(status) {
		return client.ClusterStatus{}, errors.New("there is no leader")
	}
	c.noteTargets(status)
	for _, node := range status.Nodes {
		// The rule alone decides about a node that is down.
		if node.Reachable && status.LeaderOf(node) == "" {
			return client.ClusterStatus{}, fmt.Errorf("shard %s has no leader", node.Shard)
		}
		if !c.rule(node, c.targetIndexes[node.Shard]) {
			return client.ClusterStatus{}, fmt.Errorf("%s is %s", node.ID, node.State())
		}
	}
	return status, nil
}

func (c *catchUpCheck) noteTargets(status client.ClusterStatus) {
	for _, node := range status.Nodes {
		leads := node.ID == status.LeaderOf(node)
		if leads && c.targetIndexes[node.Shard] == 0 {
			c.targetIndexes[node.Shard] = node.AppliedIndex
		}
	}
}
