package dashboard

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/skiff/skiff/client"
	"github.com/skiff/skiff/cluster/status"
	"github.com/skiff/skiff/internal/support/lists"
)

// withTwoShards has logs of very different lengths, as a new shard's is short.
func withTwoShards() client.ClusterStatus {
	member := func(id, shard string, index uint64) client.NodeStatus {
		return client.NodeStatus{ID: id, Shard: shard, AppliedIndex: index, Voter: true, Reachable: true, Ready: true}
	}
	return client.ClusterStatus{
		Leader: "a",
		Term:   7,
		Nodes: []client.NodeStatus{
			member("a", "main", 9000), member("b", "main", 9000), member("c", "main", 8999),
			member("d", "two", 10), member("e", "two", 12), member("f", "two", 12),
		},
		Shards: []client.ShardStatus{
			{Name: "main", Leader: "a", Slots: 3072, Links: 3000},
			{Name: "two", Leader: "e", Slots: 1024, Links: 1000},
		},
	}
}

func renderCluster(t *testing.T, cluster client.ClusterStatus) string {
	var html strings.Builder
	err := clusterPage.template().ExecuteTemplate(&html, "content", frame[clusterView]{Content: viewCluster(cluster)})
	require.NoError(t, err)
	return html.String()
}

func TestRolesAndLagsAreThoseWithinAShard(t *testing.T) {
	view := viewCluster(withTwoShards())
	assert.Equal(t, good, view.Mood)
	two := view.Shards[1]
	assert.Equal(t, "25.0%", two.Share)
	assert.Equal(t, []int64{2, 0, 0}, lists.Convert(two.Nodes, func(n nodeView) int64 { return n.Lag }))
	roles := lists.Convert(two.Nodes, func(n nodeView) string { return n.Role })
	assert.Equal(t, []string{"follower", "leader", "follower"}, roles)
	assert.Equal(t, 1, strings.Count(renderCluster(t, withTwoShards()), "term 7"), "it is the term of main alone")
}

func TestAShardLosesItsQuorumWhileMostNodesAreUp(t *testing.T) {
	cluster := withTwoShards()
	cluster.Shards[1].Leader = ""
	cluster.Nodes[4].Reachable = false
	assert.Equal(t, "Shard two is electing a leader.", viewCluster(cluster).Summary)
	assert.False(t, lacksQuorum(cluster))

	cluster.Nodes[5].Reachable = false
	assert.Contains(t, viewCluster(cluster).Summary, "Shard two has no leader")
	assert.Equal(t, bad, viewCluster(cluster).Mood)
	assert.True(t, lacksQuorum(cluster))

	cluster.Nodes[3].Reachable = false
	assert.Contains(t, viewCluster(cluster).Summary, "Shard two is down")
	assert.NotContains(t, renderCluster(t, cluster), "1,000 links")
}

func TestClusterPageShowsTheProgressOfAMove(t *testing.T) {
	cluster := withTwoShards()
	cluster.Rebalance = &client.Rebalance{
		Problem: "two is slow",
		Moves:   []client.Move{{From: "main", To: "two", Slots: 1024, Links: 1000, LinksDone: 250, Stage: status.Copying}},
	}
	page := renderCluster(t, cluster)
	assert.Contains(t, page, "Copied 250 of about 1,000 links")
	assert.Contains(t, page, `<progress max="1000" value="250"`)
	assert.Contains(t, page, "two is slow")
}

func TestClusterPageOfOneShardSaysNothingOfShards(t *testing.T) {
	cluster := withTwoShards()
	cluster.Nodes = cluster.Nodes[:3]
	cluster.Shards = cluster.Shards[:1]
	page := strings.ToLower(renderCluster(t, cluster))
	assert.Contains(t, page, "term 7")
	assert.NotContains(t, page, "shard")
	assert.NotContains(t, page, "slot")
}
