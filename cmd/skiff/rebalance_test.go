package main

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/skiff/skiff/client"
	"github.com/skiff/skiff/internal/lab/spoil"
	"github.com/skiff/skiff/internal/lab/testcluster"
)

func importDataset(s shell, records string) {
	s.write("links.csv", s.succeed("dataset", "--records", records))
	s.succeed("import", "links.csv")
}

func TestAShardIsAddedAndDrained(t *testing.T) {
	c := testcluster.StartOneShard(t, 2)
	s := adminShell(t, c.Nodes[0])
	importDataset(s, "500")
	assert.Equal(t, "There is nothing to move.\n", s.succeed("cluster", "rebalance", "--dry-run"))

	two := c.AddShard("two", 1)
	assert.Contains(t, s.succeed("cluster", "status", "--wait"), "Shard two has no links yet")
	s.fail("voter", "cluster", "rebalance")
	s.fail("nosuch", "cluster", "rebalance", "--drain", "nosuch")
	s.fail("main", "cluster", "rebalance", "--drain", "main")
	s.fail("--drain needs the name of a shard", "cluster", "rebalance", "--drain", "")
	assert.Regexp(t, `main +two +2048 +about 2\d\d`, s.succeed("cluster", "rebalance", "--dry-run", "--force"))
	assert.Regexp(t, `two +empty +two1 +0 +0`, s.succeed("cluster", "status"))

	// The variable is meant for `skiff serve`, and names no shard.
	s.variables = append(s.variables, "SKIFF_DRAIN=5s")
	var status client.ClusterStatus
	require.NoError(t, json.Unmarshal([]byte(s.succeed("cluster", "rebalance", "--force", "--json")), &status))
	require.Len(t, status.Shards, 2)
	assert.Equal(t, 2048, status.Shards[1].Slots)
	assert.EqualValues(t, 500, status.Shards[0].Links+status.Shards[1].Links)
	assert.Contains(t, s.succeed("cluster", "verify"), "The replicas of each shard are identical.")

	// Any node takes the request, even one that it retires.
	shown := adminShell(t, two.Nodes[0]).succeed("cluster", "rebalance", "--drain", "two")
	assert.Regexp(t, `main +serving +node\d +4096 +500`, shown)
	assert.Contains(t, shown, "Its nodes can be stopped: two1.")
	two.Stop()
	assert.NotContains(t, s.succeed("cluster", "status", "--wait"), "SHARD")
}

func TestRebalanceWaitsForAShardThatIsDown(t *testing.T) {
	c := testcluster.StartOneShard(t, 1)
	s := adminShell(t, c.Nodes[0])
	importDataset(s, "100")
	two := c.AddShard("two", 1)
	two.Stop()
	assert.Contains(t, s.succeed("cluster", "rebalance", "--dry-run"), "it would be refused: the shard two has no leader")
	s.fail("The rebalance goes on", "cluster", "rebalance", "--force", "--timeout", "1s")
	shown := s.succeed("cluster", "status")
	assert.Contains(t, shown, "Shard two is down")
	assert.Contains(t, shown, "2048 slots from main to two")

	two.Nodes[0].Start()
	assert.Regexp(t, `two +serving +two1 +2048`, s.succeed("cluster", "rebalance", "--timeout", "30s"))
}

func TestVerifyNamesTheShardThatDiffers(t *testing.T) {
	c := testcluster.StartOneShard(t, 1)
	s := adminShell(t, c.Nodes[0])
	two := c.AddShard("two", 2)
	s.succeed("cluster", "rebalance")
	importDataset(s, "100")
	two.Settle()

	odd := two.Nodes[1]
	odd.Stop()
	shiftRemovals(t, odd)
	odd.Start()
	two.Settle()
	s.fail("the replicas of shard two differ", "cluster", "verify")
}

// shiftRemovals changes what no checksum covers, in the database of a stopped node.
func shiftRemovals(t *testing.T, n *testcluster.Node) {
	require.NoError(t, spoil.Rows(t.Context(), n.Settings.Data.Database(), `UPDATE links SET remove_at = remove_at + 1`))
}
