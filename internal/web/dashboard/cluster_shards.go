package dashboard

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/skiff/skiff/client"
	"github.com/skiff/skiff/cluster/status"
	"github.com/skiff/skiff/internal/support/lists"
)

// shardView is one shard on the Cluster page.
type shardView struct {
	client.ShardStatus
	State string
	Mood  mood
	// Trouble says in a sentence what the shard can't do just now. It is empty if the shard has a leader.
	Trouble string
	// Down means that none of its nodes answers, so that its links can't be counted.
	Down bool
	// SlotCount is a text such as "1,365 slots", and Share one such as "33.3%".
	SlotCount string
	Share     string
	Nodes     []nodeView
}

func nodesOf(cluster client.ClusterStatus, shard string) []client.NodeStatus {
	isOfAnother := func(node client.NodeStatus) bool { return node.Shard != shard }
	return slices.DeleteFunc(slices.Clone(cluster.Nodes), isOfAnother)
}

func viewShard(cluster client.ClusterStatus, shard client.ShardStatus) shardView {
	var term uint64
	if shard.Name == client.MainShard {
		term = cluster.Term
	}
	nodes := nodesOf(cluster, shard.Name)
	answers := func(node client.NodeStatus) bool { return node.Reachable }
	view := shardView{
		ShardStatus: shard,
		Down:        !slices.ContainsFunc(nodes, answers),
		SlotCount:   countOf(int64(shard.Slots), "slot"),
		Share:       shareOfSlots(cluster, shard),
		Nodes:       viewNodes(nodes, shard.Leader, term),
	}

	switch {
	case view.Down:
		view.State, view.Mood = "down", bad
		view.Trouble = fmt.Sprintf("Shard %s is down. Its links can’t be opened until one of its nodes is back.", shard.Name)
	case shard.Leader == "" && canElect(nodes):
		view.State, view.Mood = "electing", shaky
		view.Trouble = fmt.Sprintf("Shard %s is electing a leader.", shard.Name)
	case shard.Leader == "":
		view.State, view.Mood = "no leader", bad
		view.Trouble = fmt.Sprintf("Shard %s has no leader. Changes to it wait for a majority of its voters.", shard.Name)
	case shard.Draining:
		view.State, view.Mood = "draining", shaky
	case shard.Slots == 0:
		view.State, view.Mood = "empty", shaky
	default:
		view.State, view.Mood = "serving", good
	}
	return view
}

func shareOfSlots(cluster client.ClusterStatus, shard client.ShardStatus) string {
	var total int
	for _, each := range cluster.Shards {
		total += each.Slots
	}
	percent := 100 * float64(shard.Slots) / float64(max(total, 1))
	return fmt.Sprintf("%.1f%%", percent)
}

// sumUpShards names every shard that is in trouble, and takes its mood from the worst.
func sumUpShards(shards []shardView, nodes []client.NodeStatus) (string, mood) {
	var troubles []string
	worst := shaky
	for _, shard := range shards {
		if shard.Trouble != "" {
			troubles = append(troubles, shard.Trouble)
		}
		if shard.Mood == bad {
			worst = bad
		}
	}
	switch {
	case len(troubles) > 0:
		return strings.Join(troubles, " "), worst
	case slices.ContainsFunc(nodes, isUnwell):
		return "Not all nodes are well, but every shard has a leader.", shaky
	default:
		return "All nodes are ready.", good
	}
}

// rebalanceView is the moves that are left, and what holds them up, if anything does.
type rebalanceView struct {
	Moves   []moveView
	Problem string
}

type moveView struct {
	client.Move
	SlotCount string
	// Progress says in words how far the move is, and HasBar whether a bar shows LinksDone out of Links as well.
	Progress string
	HasBar   bool
}

func viewRebalance(rebalance client.Rebalance) *rebalanceView {
	return &rebalanceView{Moves: lists.Convert(rebalance.Moves, viewMove), Problem: rebalance.Problem}
}

func viewMove(move client.Move) moveView {
	view := moveView{Move: move, SlotCount: countOf(int64(move.Slots), "slot")}
	doneOfAll := humanize.Comma(move.LinksDone) + " of about " + countOf(move.Links, "link")
	switch move.Stage {
	case status.Copying:
		view.Progress = "Copied " + doneOfAll
		view.HasBar = move.Links > 0
	case status.Switching:
		view.Progress = "The slots are changing hands"
	case status.Cleaning:
		view.Progress = "Moved. Deleted the old copies of " + doneOfAll
		view.HasBar = move.Links > 0
	default:
		view.Progress = "Waiting, with about " + countOf(move.Links, "link")
	}
	return view
}
