package server_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/skiff/skiff/internal/server"
	"github.com/skiff/skiff/internal/testcluster"
)

func shortLog(s *server.Settings) { s.LogSegment = 64 << 10 }

// outrun writes until the leader's log no longer reaches back to where it ends now.
func outrun(t *testing.T, leader *testcluster.Node) {
	t.Helper()
	end, i := leader.Metric("skiff_raft_last_index"), 0
	testcluster.Eventually(t, func() error {
		i++
		leader.Shorten(fmt.Sprint(end, "/", i, strings.Repeat("x", 16<<10)))
		if first := leader.Metric("skiff_raft_first_index"); first <= end+1 {
			return fmt.Errorf("the log still starts at %v", first)
		}
		return nil
	})
}

func requireSameLinks(t *testing.T, c *testcluster.Cluster) {
	t.Helper()
	stored := c.Settle().Metric("skiff_links_stored")
	for _, n := range c.Running() {
		require.InDelta(t, stored, n.Metric("skiff_links_stored"), 0, n.Settings.ID)
	}
}

func TestNodeCatchesUpByCopyAndARestartReusesIt(t *testing.T) {
	c := testcluster.Start(t, 3, shortLog)
	leader := c.Settle()
	away := c.Others(leader)[0]
	away.Stop()
	alias := leader.Shorten("missed")
	outrun(t, leader)

	written, stop := writeAndReadBack(t, c.Running())
	away.Start()
	away.AwaitReady()
	awaitMore(t, written, 50)
	stop()
	requireSameLinks(t, c)
	assert.NotContains(t, away.Events(), "LOCAL_WRITE("+alias+")", "it came in the copy")

	for _, n := range c.Nodes {
		n.Stop()
	}
	away.Start()
	away.RequireServes(alias, "missed")
}

func TestHalfADataFolderIsRefused(t *testing.T) {
	n := testcluster.Start(t, 1, shortLog).Nodes[0]
	outrun(t, n)
	n.Stop()
	for path, cause := range map[string]string{
		n.Settings.Data.Database(): "lost or replaced", n.Settings.Data.RaftLog(): "Raft log is missing",
	} {
		require.NoError(t, os.Rename(path, path+".aside"))
		require.ErrorContains(t, n.TryStart(), cause)
		require.NoError(t, os.Rename(path+".aside", path))
	}
	n.Start()
	n.Shorten("whole again")
}
