package dashboard

import (
	"fmt"
	"net/http"
	"slices"

	"github.com/skiff/skiff/client"
)

var clusterPage = newPage[clusterView]("cluster", "cluster")

// clusterView is the state of every node, and a sentence that sums them up.
type clusterView struct {
	Summary string
	Mood    mood
	// Version is the cluster version, and UpgradeNote says what keeps that from rising, if anything does.
	Version     int
	UpgradeNote string

	// A cluster of one shard has only Nodes, so that its page says nothing of shards. Any other has only Shards.
	Nodes  []nodeView
	Shards []shardView
	// Rebalance is nil unless one is under way.
	Rebalance *rebalanceView
	// Backup is nil unless backups are scheduled.
	Backup *backupView
}

type nodeView struct {
	client.NodeStatus
	Role  string
	State string
	Mood  mood
	// Term is that of the node's shard, or 0 if the status does not give it.
	Term uint64
	// Lag is how many entries the node is behind the one of its shard that has applied the most.
	Lag      int64
	HitRatio string
}

func showCluster(req *request) error {
	status := req.Cluster.Status(req.ctx)
	return clusterPage.show(req, http.StatusOK, viewCluster(status))
}

func viewCluster(status client.ClusterStatus) clusterView {
	view := clusterView{Version: status.ClusterVersion, UpgradeNote: status.UpgradeNote()}
	if status.Backup != nil {
		view.Backup = viewBackup(*status.Backup)
	}
	if len(status.Shards) <= 1 {
		view.Nodes = viewNodes(status.Nodes, status.Leader, status.Term)
		view.Summary, view.Mood = sumUp(status)
		return view
	}

	for _, shard := range status.Shards {
		view.Shards = append(view.Shards, viewShard(status, shard))
	}
	view.Summary, view.Mood = sumUpShards(view.Shards, status.Nodes)
	if status.Rebalance != nil {
		view.Rebalance = viewRebalance(*status.Rebalance)
	}
	return view
}

// viewNodes takes the nodes of one shard, because each shard has its own log.
func viewNodes(nodes []client.NodeStatus, leader string, term uint64) []nodeView {
	var highestIndex uint64
	for _, node := range nodes {
		highestIndex = max(highestIndex, node.AppliedIndex)
	}
	var views []nodeView
	for _, node := range nodes {
		view := viewNode(node, leader, highestIndex)
		view.Term = term
		views = append(views, view)
	}
	return views
}

func sumUp(status client.ClusterStatus) (string, mood) {
	switch {
	case status.Leader == "" && canElect(status.Nodes):
		return "The nodes are electing a leader.", shaky
	case status.Leader == "":
		return "There is no leader. Changes wait for a majority of the voters.", bad
	case slices.ContainsFunc(status.Nodes, isUnwell):
		return "Not all nodes are well, but the cluster has a leader.", shaky
	default:
		return "All nodes are ready.", good
	}
}

func viewNode(node client.NodeStatus, leader string, highestIndex uint64) nodeView {
	view := nodeView{
		NodeStatus: node,
		Role:       node.Role(leader),
		State:      node.State(),
		Mood:       moodOf(node),
		Lag:        int64(highestIndex - node.AppliedIndex),
		HitRatio:   "–",
	}
	if node.Voter && !takesPart(node) {
		// It follows nobody, but still counts towards the size of a majority.
		view.Role = "voter"
	}
	if node.CacheLookups > 0 {
		percent := 100 * float64(node.CacheHits) / float64(node.CacheLookups)
		view.HitRatio = fmt.Sprintf("%.1f%%", percent)
	}
	return view
}

func isUnwell(node client.NodeStatus) bool {
	return moodOf(node) != good
}

func moodOf(node client.NodeStatus) mood {
	switch {
	case !takesPart(node) || len(node.Damage) > 0:
		return bad
	case !node.Ready || node.Joining || node.Problem != "":
		return shaky
	default:
		return good
	}
}
