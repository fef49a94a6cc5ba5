package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skiff/skiff/client"
	"github.com/skiff/skiff/cluster/status"
)

// hasShards reports whether the cluster has more than main. Until it has, no output mentions shards.
func hasShards(cluster client.ClusterStatus) bool {
	return len(cluster.Shards) > 1
}

func nodesOfShard(cluster client.ClusterStatus, shard string) []client.NodeStatus {
	var nodes []client.NodeStatus
	for _, node := range cluster.Nodes {
		if node.Shard == shard {
			nodes = append(nodes, node)
		}
	}
	return nodes
}

// isShardDown reports whether none of the shard's nodes answers.
func isShardDown(cluster client.ClusterStatus, shard string) bool {
	answers := func(node client.NodeStatus) bool { return node.Reachable }
	return !slices.ContainsFunc(nodesOfShard(cluster, shard), answers)
}

// nodeRowsByShard is the table of nodes, with each node's shard after its id, and those of a shard together.
func nodeRowsByShard(cluster client.ClusterStatus) [][]string {
	const shardColumn = 1
	rows := [][]string{slices.Insert(statusHeader(), shardColumn, "SHARD")}
	for _, shard := range cluster.Shards {
		for _, node := range nodesOfShard(cluster, shard.Name) {
			row := statusRow(node, shard.Leader)
			rows = append(rows, slices.Insert(row, shardColumn, shard.Name))
		}
	}
	return rows
}

func shardRows(cluster client.ClusterStatus) [][]string {
	rows := [][]string{{"SHARD", "STATE", "LEADER", "SLOTS", "LINKS"}}
	for _, shard := range cluster.Shards {
		leader := shard.Leader
		if leader == "" {
			leader = "-"
		}
		links := fmt.Sprint(shard.Links)
		if isShardDown(cluster, shard.Name) {
			links = "-"
		}
		rows = append(rows, []string{shard.Name, shardState(cluster, shard), leader, fmt.Sprint(shard.Slots), links})
	}
	return rows
}

func shardState(cluster client.ClusterStatus, shard client.ShardStatus) string {
	switch {
	case isShardDown(cluster, shard.Name):
		return "down"
	case shard.Leader == "":
		return "no leader"
	case shard.Draining:
		return "draining"
	case shard.Slots == 0:
		return "empty"
	default:
		return "serving"
	}
}

// printShardNotes says what the state of each shard means, where that calls for the operator.
func printShardNotes(command *cobra.Command, cluster client.ClusterStatus) {
	for _, shard := range cluster.Shards {
		switch {
		case isShardDown(cluster, shard.Name):
			printResult(command, "Shard %s is down: its links get 503 until one of its nodes is back.", shard.Name)
		case shard.Leader == "":
			printResult(command, "Shard %s has no leader: its links are served, "+
				"but writes to it are refused until a majority of its voters is up.", shard.Name)
		case shard.Slots == 0 && cluster.Rebalance == nil:
			printResult(command, "Shard %s has no links yet: `skiff cluster rebalance` gives it its share.", shard.Name)
		}
	}
	if cluster.Rebalance != nil {
		printRebalanceNote(command, *cluster.Rebalance)
	}
}

func printRebalanceNote(command *cobra.Command, rebalance client.Rebalance) {
	if len(rebalance.Moves) == 0 {
		printResult(command, "A rebalance is under way, and has made all its moves.")
	} else {
		printResult(command, "A rebalance is under way. These moves are left:")
	}
	for _, move := range rebalance.Moves {
		printResult(command, "  %s: %s", describeMove(move), describeProgress(move))
	}
	if rebalance.Problem != "" {
		printResult(command, "It is held up: %s", rebalance.Problem)
	}
}

func describeMove(move client.Move) string {
	return fmt.Sprintf("%d slots from %s to %s", move.Slots, move.From, move.To)
}

func describeProgress(move client.Move) string {
	switch move.Stage {
	case status.Copying:
		return fmt.Sprintf("%d of about %d links are copied", move.LinksDone, move.Links)
	case status.Switching:
		return "the slots are changing hands"
	case status.Cleaning:
		return fmt.Sprintf("%d of about %d old copies are deleted", move.LinksDone, move.Links)
	default:
		return fmt.Sprintf("waiting, with about %d links", move.Links)
	}
}

// listIDs gives the nodes' ids, with commas between them.
func listIDs(nodes []client.NodeStatus) string {
	var ids []string
	for _, node := range nodes {
		ids = append(ids, node.ID)
	}
	return strings.Join(ids, ", ")
}
