package main

import (
	"encoding/json"
	"strconv"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/skiff/skiff/client"
)

func TestDevWithShards(t *testing.T) {
	const records = 300
	port := strconv.Itoa(reserveDevPorts(t))
	s := newShell(t)
	s.fail("--shards must be between 1 and 9", "dev", "--shards", "0")

	// The links of a run with one shard are spread by the next run.
	d := startDev(s, "--base-port", port)
	d.await("Ctrl-C")
	importDataset(s, strconv.Itoa(records))
	d.stop()
	d = startDev(s, "--base-port", port, "--shards", "2")
	leaderPID, err := strconv.Atoi(d.await(`2 shards of three nodes[\s\S]+leader of shard two .* process (\d+)[\s\S]+Ctrl-C`)[0])
	require.NoError(t, err)

	var status client.ClusterStatus
	require.NoError(t, json.Unmarshal([]byte(s.succeed("cluster", "status", "--wait", "--json")), &status))
	require.Len(t, status.Nodes, 6)
	require.Len(t, status.Shards, 2)
	assert.Equal(t, 2048, status.Shards[1].Slots)
	assert.Positive(t, status.Shards[1].Links)
	assert.EqualValues(t, records, status.Shards[0].Links+status.Shards[1].Links)

	require.NoError(t, syscall.Kill(leaderPID, syscall.SIGKILL))
	d.await(`node[4-6] is the leader of shard two now`)
	d.stop()

	// Half of the links would be missing with one shard.
	s.fail("also has the shard two", "dev", "--base-port", port)

	// A drained shard is stopped, and keeps no later run from starting.
	d = startDev(s, "--base-port", port, "--shards", "2")
	d.await("Ctrl-C")
	s.succeed("cluster", "rebalance", "--drain", "two")
	d.await("Shard two is retired")
	d.stop()
	d = startDev(s, "--base-port", port, "--shards", "2")
	d.await(`Shard two is retired[\s\S]+Skiff is up: three nodes`)
	d.stop()

	d = startDev(s, "--base-port", port, "--fresh")
	d.await("Ctrl-C")
	assert.NoDirExists(t, s.folder+"/skiff-dev/node4")
	d.stop()
}
