package testcluster

import (
	"cmp"
	"fmt"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/skiff/skiff/client"
)

// ShardVariable makes Start give every test two shards. Its value names the one whose nodes the test talks to: main or two.
const ShardVariable = "SKIFF_TEST_SHARD"

// Start returns a cluster for the test of a feature, which must work the same on one shard and on two.
//
// With ShardVariable set, half of the links are in a second shard of one node, which the test does not see.
func Start(t *testing.T, size int, options ...Option) *Cluster {
	t.Helper()
	switch os.Getenv(ShardVariable) {
	case "":
		return StartOneShard(t, size, options...)
	case client.MainShard:
		main := StartOneShard(t, size, options...)
		main.AddShard("two", 1)
		main.Rebalance(client.RebalanceRequest{Force: true})
		return main
	default:
		main := StartOneShard(t, 1, options...)
		two := main.AddShard("two", size)
		main.Rebalance(client.RebalanceRequest{})
		return two
	}
}

// AddShard starts the nodes of a new, empty shard, and returns them once they are ready.
func (c *Cluster) AddShard(name string, size int) *Cluster {
	c.t.Helper()
	added := c.NewShard(name)
	for range size {
		added.Add().Start()
	}
	added.Settle()
	return added
}

// NewShard returns a shard with no nodes yet.
func (c *Cluster) NewShard(name string) *Cluster {
	return &Cluster{t: c.t, ports: c.ports, options: c.options, shard: name, main: c}
}

// Rebalance starts a rebalance, and waits until it is done.
func (c *Cluster) Rebalance(request client.RebalanceRequest) {
	c.t.Helper()
	_, err := c.Running()[0].Client().Rebalance(c.t.Context(), request)
	require.NoError(c.t, err)
	c.AwaitRebalance()
}

// AwaitRebalance waits until no rebalance is under way, and returns the status.
func (c *Cluster) AwaitRebalance() client.ClusterStatus {
	c.t.Helper()
	var status client.ClusterStatus
	Eventually(c.t, func() error {
		var err error
		status, err = c.Running()[0].Client().ClusterStatus(c.t.Context())
		if err == nil && status.Rebalance != nil {
			return fmt.Errorf("the rebalance is under way: %+v", *status.Rebalance)
		}
		return err
	})
	return status
}

// Stop stops all of these nodes.
func (c *Cluster) Stop() {
	for _, n := range c.Nodes {
		n.Stop()
	}
}

func (c *Cluster) leaderIn(status client.ClusterStatus) string {
	shard, _ := status.Shard(cmp.Or(c.shard, client.MainShard))
	return shard.Leader
}
