package main

import (
	"bufio"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/skiff/skiff/client"
	"github.com/skiff/skiff/cluster/status"
)

// These tests have a server play back statuses, for the moments that a real cluster passes too quickly or never has.

// twoShards has logs of very different lengths, as a new shard's is short.
func twoShards() *client.ClusterStatus {
	member := func(id, shard string, index uint64) client.NodeStatus {
		return client.NodeStatus{
			ID: id, Shard: shard, AppliedIndex: index, Voter: true, Reachable: true, Ready: true, CaughtUp: true,
		}
	}
	return &client.ClusterStatus{
		Leader: "a",
		Nodes:  []client.NodeStatus{member("a", "main", 9000), member("b", "two", 12), member("c", "two", 12)},
		Shards: []client.ShardStatus{
			{Name: "main", Leader: "a", Slots: 2048, Links: 500},
			{Name: "two", Leader: "c", Slots: 2048, Links: 490},
		},
	}
}

func drainingTwo(stage status.MoveStage, problem string) *client.ClusterStatus {
	cluster := twoShards()
	cluster.Shards[1].Draining = true
	move := client.Move{From: "two", To: "main", Slots: 2048, Links: 490, Stage: stage, LinksDone: 100}
	cluster.Rebalance = &client.Rebalance{Moves: []client.Move{move}, Problem: problem}
	return cluster
}

func onlyMain() *client.ClusterStatus {
	cluster := twoShards()
	cluster.Nodes = cluster.Nodes[:1]
	cluster.Shards = []client.ShardStatus{{Name: "main", Leader: "a", Slots: 4096, Links: 990}}
	return cluster
}

// playBack returns a shell whose server gives the statuses in turn, and then stays with the last. Nil stands for a 503.
func playBack(t *testing.T, statuses ...*client.ClusterStatus) shell {
	var asked atomic.Int64
	routes := http.NewServeMux()
	routes.HandleFunc("GET /api/v1/cluster", func(w http.ResponseWriter, _ *http.Request) {
		turn := min(int(asked.Add(1)), len(statuses)) - 1
		if statuses[turn] == nil {
			http.Error(w, "the node is starting", http.StatusServiceUnavailable)
			return
		}
		assert.NoError(t, json.NewEncoder(w).Encode(statuses[turn]))
	})
	routes.HandleFunc("POST /api/v1/cluster/rebalance", func(w http.ResponseWriter, _ *http.Request) {
		assert.NoError(t, json.NewEncoder(w).Encode(drainingTwo(status.Waiting, "").Rebalance))
	})
	server := httptest.NewServer(routes)
	t.Cleanup(server.Close)
	return newShell(t, "SKIFF_SERVER="+server.URL, "SKIFF_KEY=any")
}

func TestRebalanceRidesOutServersThatFailOrKnowNothing(t *testing.T) {
	knowsNothing := &client.ClusterStatus{}
	s := playBack(t, twoShards(), drainingTwo(status.Copying, "shard two has no quorum"), nil, knowsNothing,
		drainingTwo(status.Cleaning, ""), onlyMain())
	result := s.run("cluster", "rebalance", "--drain", "two")
	require.Zero(t, result.status, result.stderr)
	assert.Regexp(t, `two +main +2048 +about 490`, result.stderr)
	assert.Contains(t, result.stderr, "Waiting: shard two has no quorum")
	assert.Regexp(t, `main +serving +a +4096 +990`, result.stdout)
	assert.Contains(t, result.stdout, "Shard two is retired. Its nodes can be stopped: b, c.")
}

func TestRebalanceFailsIfTheShardStays(t *testing.T) {
	playBack(t, twoShards()).fail("shard two was not retired", "cluster", "rebalance", "--drain", "two")
}

func TestRebalanceGoesOnWithoutTheCommand(t *testing.T) {
	s := playBack(t, drainingTwo(status.Copying, ""))
	s.fail("--timeout has passed. The rebalance goes on", "cluster", "rebalance", "--timeout", "1s")

	command := s.command("cluster", "rebalance")
	stderr, err := command.StderrPipe()
	require.NoError(t, err)
	require.NoError(t, command.Start())
	notices := bufio.NewReader(stderr)
	for line := ""; !strings.HasPrefix(line, "Moving 2048 slots from two to main"); {
		line, err = notices.ReadString('\n')
		require.NoError(t, err)
	}
	require.NoError(t, command.Process.Signal(os.Interrupt))
	rest, err := io.ReadAll(notices)
	require.NoError(t, err)
	assert.Contains(t, string(rest), "The rebalance goes on")
	assert.Error(t, command.Wait())
}

func TestRebalanceHasNoDeadlineUnlessOneIsGiven(t *testing.T) {
	group := &clusterGroup{}
	command := newClusterRebalanceCommand(group)
	command.Flags().DurationVar(&group.timeout, "timeout", 0, "")
	command.PreRun(command, nil)
	ctx, cancel := group.withTimeout(t.Context())
	defer cancel()
	_, hasDeadline := ctx.Deadline()
	assert.False(t, hasDeadline)
}

func TestStatusWaitsForEachShardsOwnLeader(t *testing.T) {
	leaderless := twoShards()
	leaderless.Shards[1].Leader = ""
	lagging := twoShards()
	lagging.Nodes[1].AppliedIndex = 11
	shown := playBack(t, leaderless, lagging, twoShards()).succeed("cluster", "status", "--wait", "--timeout", "30s")
	assert.Regexp(t, `b +two +follower +ready +12 `, shown)
	assert.Regexp(t, `c +two +leader +ready +12 `, shown)
	assert.Regexp(t, `two +serving +c +2048 +490`, shown)
}

func TestStatusTellsOfAMoveAndOfAShardThatIsDown(t *testing.T) {
	cluster := drainingTwo(status.Copying, "two does not answer")
	cluster.Shards[1].Leader = ""
	cluster.Nodes[1].Reachable = false
	cluster.Nodes[2].Reachable = false
	shown := playBack(t, cluster).succeed("cluster", "status")
	assert.Regexp(t, `two +down +- +2048 +-`, shown)
	assert.Contains(t, shown, "2048 slots from two to main: 100 of about 490 links are copied")
	assert.Contains(t, shown, "It is held up: two does not answer")
}

func TestStatusOfOneShardSaysNothingOfShards(t *testing.T) {
	shown := playBack(t, onlyMain()).succeed("cluster", "status")
	assert.Regexp(t, `a +leader +ready`, shown)
	assert.NotRegexp(t, `(?i)shard|main`, shown)
}

func TestVerificationComparesWithinEachShard(t *testing.T) {
	verification := client.Verification{Identical: true, Nodes: []client.ReplicaChecksum{
		{ID: "a", Shard: "main", Checksum: "1"},
		{ID: "b", Shard: "two", Checksum: "2"},
		{ID: "c", Shard: "two", Checksum: "2"},
	}}
	assert.NoError(t, verificationError(verification))

	verification.Identical = false
	verification.Problem = "slot 7 has two owners"
	assert.EqualError(t, verificationError(verification), "slot 7 has two owners")

	verification.Nodes[2].Checksum = "3"
	assert.ErrorContains(t, verificationError(verification), "the replicas of shard two differ")
	assert.ErrorContains(t, verificationError(verification), "slot 7 has two owners")
}
