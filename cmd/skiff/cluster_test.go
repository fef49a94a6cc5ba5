package main

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/skiff/skiff/internal/lab/testcluster"
	"github.com/skiff/skiff/internal/node"
)

func TestVerifyFindsAReplicaThatDiffers(t *testing.T) {
	c := testcluster.StartOneShard(t, 3)
	c.Nodes[0].Shorten("https://example.com/")
	c.Settle()
	s := adminShell(t, c.Nodes[0])
	away, odd := c.Nodes[1], c.Nodes[2]
	away.Stop()
	s.fail("not every replica could be checked", "cluster", "verify")

	odd.Stop()
	shiftRemovals(t, odd)
	odd.Start()
	c.Settle()
	s.fail("empty no data folder", "cluster", "verify")

	away.Start()
	odd.AwaitMetric("skiff_heals_total", 1)
	c.Settle()
	s.succeed("cluster", "verify")
}

func TestTransferAndRemove(t *testing.T) {
	c := testcluster.StartOneShard(t, 3)
	leader := c.Settle()
	s := adminShell(t, c.Others(leader)[0])
	assert.Regexp(t, leader.Settings.ID+` +\S+ +follower`, s.succeed("cluster", "transfer"))
	assert.NotContains(t, s.succeed("cluster", "remove", leader.Settings.ID), leader.Settings.ID)
	s.fail("usage: skiff cluster remove ID", "cluster", "remove")
}

func TestWaitIncludesReadReplicas(t *testing.T) {
	c := testcluster.StartOneShard(t, 1)
	s := adminShell(t, c.Nodes[0])
	replica := c.Grow(func(s *node.Settings) { s.NonVoter = true })
	replica.Stop()
	alias := c.Nodes[0].Shorten(testcluster.Target)
	s.fail("--timeout has passed", "cluster", "status", "--wait", "--timeout", "500ms")

	replica.Start()
	shown := s.succeed("cluster", "status", "--wait", "--timeout", "30s")
	assert.Regexp(t, `non-voter +ready +\d+ +1 `, shown)
	replica.RequireServes(alias, testcluster.Target)
}

func TestTransferAndRemoveInAnotherShard(t *testing.T) {
	c := testcluster.StartOneShard(t, 1)
	s := adminShell(t, c.Nodes[0])
	two := c.AddShard("two", 3)
	follower := two.Others(two.Settle())[0].Settings.ID
	assert.Regexp(t, follower+` +two +\S+ +leader`, s.succeed("cluster", "transfer", follower))
	assert.NotContains(t, s.succeed("cluster", "remove", follower), follower)
}
