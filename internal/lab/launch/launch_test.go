package launch_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/skiff/skiff/internal/lab/launch"
)

// newEchoCluster has two nodes that only print their command line. The second is behind a proxy.
func newEchoCluster(t *testing.T) *launch.Cluster {
	return launch.NewCluster(launch.Config{
		Addresses: []launch.Addresses{
			{Web: "web1", Plain: "plain1", Peer: "peer1"},
			{Web: "web2", Plain: "plain2", Peer: "peer2", PeerProxy: "proxy2", Metrics: "off"},
		},
		DataFolder: "data",
		LogFolder:  t.TempDir(),
		Binary:     "echo",
		Flags:      []string{"--drain", "1s"},
	})
}

// runToEnd starts the node, waits until it has ended, and returns its whole log.
func runToEnd(t *testing.T, node *launch.Node) string {
	t.Helper()
	require.NoError(t, node.Start())
	require.True(t, node.Process.Ending().Success())
	log, err := os.ReadFile(node.LogPath)
	require.NoError(t, err)
	return string(log)
}

func TestNodesJoinEachOtherAtTheAdvertisedAddresses(t *testing.T) {
	cluster := newEchoCluster(t)
	assert.Equal(t,
		"serve --id node1 --data data/node1 --listen web1 --plain-listen plain1 --peer-listen peer1 --advertise peer1 "+
			"--join peer1,proxy2 --bootstrap-expect 2 --drain 1s\n",
		runToEnd(t, cluster.Nodes[0]))
	assert.Equal(t,
		"serve --id node2 --data data/node2 --listen web2 --plain-listen plain2 --peer-listen peer2 --advertise proxy2 "+
			"--join peer1,proxy2 --bootstrap-expect 2 --metrics-listen off --drain 1s\n",
		runToEnd(t, cluster.Nodes[1]))
}

func TestNodesOfOtherShardsJoinMain(t *testing.T) {
	cluster := launch.NewCluster(launch.Config{
		Addresses: []launch.Addresses{
			{Web: "web1", Plain: "plain1", Peer: "peer1"},
			{Web: "web2", Plain: "plain2", Peer: "peer2"},
		},
		Shards:     2,
		DataFolder: "data",
		LogFolder:  t.TempDir(),
		Binary:     "echo",
	})
	added := cluster.AddShard([]launch.Addresses{{Web: "web3", Plain: "plain3", Peer: "peer3"}})

	assert.Equal(t, []string{"main", "two", "three"}, cluster.Shards())
	assert.Contains(t, runToEnd(t, cluster.Nodes[0]), "--join peer1 --bootstrap-expect 1\n")
	assert.Contains(t, runToEnd(t, cluster.Nodes[1]), "--join peer1 --shard two\n")
	require.Len(t, added, 1)
	assert.Equal(t,
		"serve --id node3 --data data/node3 --listen web3 --plain-listen plain3 --peer-listen peer3 --advertise peer3 "+
			"--join peer1 --shard three\n",
		runToEnd(t, added[0]))
}

func TestNodeCanBeChangedBetweenStarts(t *testing.T) {
	cluster := newEchoCluster(t)
	node := cluster.Nodes[0]
	firstLog := runToEnd(t, node)

	node.Wrapper = []string{"sh", "-c", `echo "$0 $COLOUR $SKIFF_SECRET"`}
	node.Binary = "older-skiff"
	node.Variables = []string{"COLOUR=green"}
	assert.Equal(t, firstLog+"older-skiff green "+cluster.Secret+"\n", runToEnd(t, node))

	node.Flags[1] = "2s"
	assert.Contains(t, runToEnd(t, cluster.Nodes[1]), "--drain 1s", "each node has flags of its own")
}

func TestAwaitGivesUpAtOnceOnAnEndedProcess(t *testing.T) {
	node := newEchoCluster(t).Nodes[0]
	runToEnd(t, node)

	err := launch.Await(t.Context(), time.Hour, time.Hour, node.Process.CheckRunning)
	assert.ErrorIs(t, err, launch.ErrEnded)
	assert.ErrorContains(t, err, filepath.Base(node.LogPath))
}

func TestAwaitReturnsTheLastErrorWhenItTimesOut(t *testing.T) {
	errNotYet := errors.New("not yet")
	err := launch.Await(t.Context(), time.Hour, time.Millisecond, func() error { return errNotYet })
	assert.ErrorIs(t, err, errNotYet)
}
