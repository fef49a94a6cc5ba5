package testcluster

import (
	"cmp"
	"fmt"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/skiff/skiff/client"
	"github.com/skiff/skiff/internal/node"
)

// ShardVariable makes Start give every test two shards. Its value names the one whose nodes the test talks to: main or two.
const ShardVariable = "SKIFF_TEST_SHARD"

// Start returns a cluster for the test of a feature, which must work the same on one shard and on two.
//
// With ShardVariable set, half of the links are in a second shard of one node, which the test does not see.
func Start(t *testing.T, size int, options ...Option) *Cluster {
	t.Helper()
	// A cluster that is held at the first version can't have shards.
	settings := node.Defaults()
	for _, option := range options {
		option(&settings)
	}
	if !HasHiddenShard() || settings.HoldUpgrade {
		return StartOneShard(t, size, options...)
	}

	main := New(t, options...)
	two := main.NewShard("two")
	seen, mainSize, twoSize := main, size, 1
	if os.Getenv(ShardVariable) != client.MainShard {
		seen, mainSize, twoSize = two, 1, size
		main.name, two.name = client.MainShard, main.name
	}
	main.bootstrap(mainSize)
	two.join(twoSize)
	main.Rebalance(client.RebalanceRequest{Force: true})
	return seen
}

// HasHiddenShard reports whether ShardVariable is set. A test that stops nodes has to know, as it can't stop that shard's.
func HasHiddenShard() bool {
	return os.Getenv(ShardVariable) != ""
}

// AddShard starts the nodes of a new, empty shard, and returns them once they are ready.
func (c *Cluster) AddShard(name string, size int) *Cluster {
	c.t.Helper()
	added := c.NewShard(name)
	added.join(size)
	return added
}

func (c *Cluster) join(size int) {
	c.t.Helper()
	for range size {
		c.Add().Start()
	}
	c.Settle()
}

// LinksStored counts the links of all shards.
func (c *Cluster) LinksStored() int64 {
	c.t.Helper()
	status, err := c.Settle().Client().ClusterStatus(c.t.Context())
	require.NoError(c.t, err)
	var links int64
	for _, shard := range status.Shards {
		links += shard.Links
	}
	return links
}

// NewShard returns a shard with no nodes yet.
func (c *Cluster) NewShard(name string) *Cluster {
	return &Cluster{t: c.t, ports: c.ports, options: c.options, shard: name, name: name, main: c}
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
