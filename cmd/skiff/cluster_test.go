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
	odd := c.Nodes[2]
	odd.Stop()
	s.fail("not every replica could be checked", "cluster", "verify")

	shiftExpiries(t, odd)
	odd.Start()
	c.Settle()
	s.fail("the replicas differ", "cluster", "verify")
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
