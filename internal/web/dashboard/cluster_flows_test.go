//go:build browser

package dashboard_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/skiff/skiff/client"
	"github.com/skiff/skiff/internal/lab/testcluster"
)

func TestClusterPageShowsAShardArriveAndLeave(t *testing.T) {
	c := testcluster.StartOneShard(t, 1)
	n := c.Nodes[0]
	for number := range 20 {
		n.Shorten(fmt.Sprint(testcluster.Target, number))
	}
	b := openBrowser(t, n)
	b.signIn(admin)
	b.press("Settings")
	b.press("Cluster")

	two := c.AddShard("two", 2)
	b.awaitText("#nodes", "gives this shard its share")

	// While its destination is down, the move stays on the page. Such a move is refused unless it is forced.
	two.Stop()
	_, err := n.Client().Rebalance(t.Context(), client.RebalanceRequest{Force: true})
	require.NoError(t, err)
	b.awaitText("#summary", "Shard two is down")
	b.awaitText("#nodes", "main to two, 2,048 slots")
	b.awaitText("#nodes", "It is held up")
	b.inspect("cluster-moving")

	for _, stopped := range two.Nodes {
		stopped.Start()
	}
	c.AwaitRebalance()
	b.awaitText("#nodes", "2,048 slots (50.0%)")
	b.awaitText("#summary", "All nodes are ready")
	b.inspect("cluster-shards")
}
