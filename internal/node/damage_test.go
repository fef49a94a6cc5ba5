package node_test

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/skiff/skiff/client"
	"github.com/skiff/skiff/cluster"
	"github.com/skiff/skiff/internal/lab/spoil"
	"github.com/skiff/skiff/internal/lab/testcluster"
	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/node"
)

const (
	damageLinks = 400
	// victim is the number of the link that gets damaged.
	victim = 200
)

func aliasOf(n int) string  { return fmt.Sprintf("link%03d", n) }
func targetOf(n int) string { return fmt.Sprintf("https://example.com/%03d/end", n) }

// startWithLinks gives a cluster whose links take many pages.
func startWithLinks(t *testing.T, size int, options ...testcluster.Option) *testcluster.Cluster {
	c := testcluster.StartOneShard(t, size, options...)
	leader := c.Settle()
	if !leader.Settings.HoldUpgrade {
		leader.AwaitMetric("skiff_checksums_complete", 1)
	}
	var request client.ImportRequest
	for n := range damageLinks {
		request.Links = append(request.Links, client.ImportLink{Alias: aliasOf(n), OriginalURL: targetOf(n)})
	}
	result, err := leader.Client().Import(t.Context(), request)
	require.NoError(t, err)
	require.Equal(t, damageLinks, result.Imported)
	c.Settle()
	return c
}

// whileStopped harms a node's file between a stop and a start.
func whileStopped(t *testing.T, n *testcluster.Node, harm func() error) {
	t.Helper()
	n.Stop()
	require.NoError(t, harm())
	n.Start()
}

func runSQL(t *testing.T, n *testcluster.Node, statement string) func() error {
	return func() error { return spoil.Rows(t.Context(), n.Settings.Data.Database(), statement) }
}

func changeTarget(n *testcluster.Node) func() error {
	return func() error { return spoil.Text(n.Settings.Data.Database(), targetOf(victim)) }
}

// requireRightOrRefused fails at any answer but the link's own target, or a 503.
func requireRightOrRefused(t *testing.T, n *testcluster.Node, number int) (isServed bool) {
	t.Helper()
	reply := n.Visit(aliasOf(number))
	if reply.Status == http.StatusServiceUnavailable {
		return false
	}
	require.Equal(t, testcluster.Reply{Status: http.StatusFound, Body: targetOf(number)}, reply)
	return true
}

func filesSetAside(t *testing.T, n *testcluster.Node) []string {
	found, err := filepath.Glob(filepath.Join(string(n.Settings.Data), "*.damaged-*Z"))
	require.NoError(t, err)
	return found
}

// requireHeals also requires that the victim is never served wrong meanwhile, and that the damaged file is kept.
func requireHeals(t *testing.T, c *testcluster.Cluster, n *testcluster.Node) {
	t.Helper()
	testcluster.Eventually(t, func() error {
		requireRightOrRefused(t, n, victim)
		if len(filesSetAside(t, n)) == 0 {
			return fmt.Errorf("%s has set nothing aside", n.Settings.ID)
		}
		return nil
	})
	n.AwaitMetric("skiff_damage_findings", 0)
	requireIdentical(t, c)
	assert.True(t, requireRightOrRefused(t, n, victim))
	for _, other := range c.Others(n) {
		assert.Empty(t, filesSetAside(t, other))
	}
}

func awaitNodeStatus(t *testing.T, asked, about *testcluster.Node, holds func(client.NodeStatus) bool) client.NodeStatus {
	t.Helper()
	var found client.NodeStatus
	testcluster.Eventually(t, func() error {
		found, _ = statusOf(t, asked).Node(about.Settings.ID)
		if !holds(found) {
			return fmt.Errorf("the status is %+v", found)
		}
		return nil
	})
	return found
}

func TestADamagedNodeHealsByItself(t *testing.T) {
	harms := map[string]func(t *testing.T, n *testcluster.Node) error{
		"a changed target": func(_ *testing.T, n *testcluster.Node) error { return changeTarget(n)() },
		"zeroed pages": func(_ *testing.T, n *testcluster.Node) error {
			return spoil.PagesWith(n.Settings.Data.Database(), targetOf(victim))
		},
		"a lost row": func(t *testing.T, n *testcluster.Node) error {
			return runSQL(t, n, `DELETE FROM links WHERE alias = 'link200'`)()
		},
		"a changed user": func(t *testing.T, n *testcluster.Node) error { return runSQL(t, n, `UPDATE users SET email = 'x'`)() },
		"a database that can't be opened": func(_ *testing.T, n *testcluster.Node) error {
			return spoil.PagesWith(n.Settings.Data.Database(), "SQLite format 3")
		},
		"a log that is cut off": func(_ *testing.T, n *testcluster.Node) error {
			return os.Truncate(n.Settings.Data.RaftLog(), 3*spoil.PageBytes)
		},
		"a changed term": func(_ *testing.T, n *testcluster.Node) error {
			return spoil.Text(n.Settings.Data.RaftLog(), "CurrentTerm")
		},
	}
	for name, harm := range harms {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := startWithLinks(t, 3, shortLog)
			leader := c.Settle()
			writeUntilCompacted(t, leader)
			n := c.Others(c.Settle())[0]
			n.Settings.Join = nil // It has to find the others by itself.
			n.Settings.BootstrapExpect = 0

			whileStopped(t, n, func() error { return harm(t, n) })
			load := startTraffic(t, c.Others(n))
			load.awaitMore(50)
			load.stop()
			requireHeals(t, c, n)
		})
	}
}

func TestDamageOfALeaderDoesNotReachANewNode(t *testing.T) {
	c := startWithLinks(t, 3, shortLog)
	leader := c.Settle()
	writeUntilCompacted(t, leader)
	// It takes a checkpoint to get the link into that file.
	testcluster.Eventually(t, changeTarget(leader))

	newcomer := c.Add()
	newcomer.Settings.Join = c.PeerAddresses()
	newcomer.Start()
	leader.AwaitMetric("skiff_heals_total", 1)
	requireHeals(t, c, leader)
	assert.True(t, requireRightOrRefused(t, newcomer, victim))
}

func TestALoneNodeNamesItsDamageAndServesTheRest(t *testing.T) {
	n := startWithLinks(t, 1).Nodes[0]
	whileStopped(t, n, changeTarget(n))
	n.AwaitReady()

	status := awaitNodeStatus(t, n, n, func(status client.NodeStatus) bool { return len(status.Damage) == 2 })
	assert.Contains(t, status.Damage, `the link "link200" fails its checksum`, "the other is in its history")
	assert.Equal(t, "damaged", status.State())
	for number := range damageLinks {
		assert.Equal(t, number != victim, requireRightOrRefused(t, n, number), number)
	}
	nextToVictim := n.Get(aliasOf(victim) + "x")
	assert.Equal(t, http.StatusServiceUnavailable, nextToVictim.Status)
	assert.NotContains(t, nextToVictim.Body, aliasOf(victim), "a visitor learns no alias")
	assert.Equal(t, http.StatusNotFound, n.Visit("unknown").Status)

	reply, _ := testcluster.Send(t, http.MethodDelete, n.Web("api/v1/links/link200"), nil, "X-Api-Key", testcluster.AdminKey)
	assert.Equal(t, http.StatusServiceUnavailable, reply.Status)
	_, err := n.Client().Backup(t.Context(), io.Discard)
	require.ErrorContains(t, err, "database is damaged")

	n.Shorten("other writes go on")
	whileStopped(t, n, func() error { return nil })
	n.AwaitReady()
	n.Shorten("also after a restart")
	assert.Empty(t, filesSetAside(t, n))

	// The log still has all, so the database can be made anew. The delete that was refused must stay so.
	whileStopped(t, n, func() error { return spoil.PagesWith(n.Settings.Data.Database(), "SQLite format 3") })
	n.AwaitReady()
	assert.True(t, requireRightOrRefused(t, n, victim))
}

func TestALoneNodeOutlivesItsLog(t *testing.T) {
	n := startWithLinks(t, 1).Nodes[0]
	n.Settings.Join = nil
	awaitNote(t, n)
	whileStopped(t, n, func() error { return os.Truncate(n.Settings.Data.RaftLog(), 0) })
	n.AwaitReady()
	assert.True(t, requireRightOrRefused(t, n, victim))
	n.Shorten("afterwards")
	n.AwaitMetric("skiff_files_set_aside", 1)
}

func awaitNote(t *testing.T, n *testcluster.Node) {
	testcluster.Eventually(t, func() error {
		_, err := os.Stat(n.Settings.Data.Path("members.json"))
		return err
	})
}

func TestARunningNodeRestartsToReplaceItsLog(t *testing.T) {
	c := startWithLinks(t, 3, func(s *node.Settings) { s.ScrubEvery = link.Lifetime(100 * time.Millisecond) })
	n := c.Settle()
	awaitNote(t, n)
	require.NoError(t, spoil.Text(n.Settings.Data.RaftLog(), targetOf(victim)))
	require.ErrorIs(t, awaitFailure(t, n), cluster.ErrRestart)
	whileStopped(t, n, func() error { return nil })
	requireHeals(t, c, n)
}

func TestWithoutAMajorityNoReplicaIsReplacedOrCopied(t *testing.T) {
	c := startWithLinks(t, 3)
	leader := c.Settle()
	away, damaged := c.Others(leader)[0], c.Others(leader)[1]
	away.Stop()
	whileStopped(t, damaged, runSQL(t, damaged, `DELETE FROM links WHERE alias = 'link200'`))

	leader = c.Settle()
	leader.AwaitMetric("skiff_replicas_disputed", 1)
	status, _ := statusOf(t, leader).Node(leader.Settings.ID)
	assert.Contains(t, status.Problem, "no majority says which is right")
	for _, n := range c.Running() {
		_, err := n.Client().Backup(t.Context(), io.Discard)
		require.ErrorContains(t, err, "no majority says which is right")
		assert.Empty(t, filesSetAside(t, n))
	}

	away.Start()
	damaged.AwaitMetric("skiff_heals_total", 1)
	requireHeals(t, c, damaged)
	c.Settle().AwaitMetric("skiff_replicas_disputed", 0)
}

func TestACopyThatNobodyCouldVouchForDoesNotOutvoteTheRightReplica(t *testing.T) {
	c := startWithLinks(t, 3, shortLog)
	leader := c.Settle()
	right, lagging := c.Others(leader)[0], c.Others(leader)[1]
	lagging.Stop()
	writeUntilCompacted(t, leader)
	c.Settle()
	right.Stop()
	whileStopped(t, leader, runSQL(t, leader, `DELETE FROM links WHERE alias = 'link200'`))

	lagging.Start()
	c.Settle()
	right.Start()
	c.Settle().AwaitMetric("skiff_replicas_disputed", 1)
	assert.Empty(t, filesSetAside(t, right))
	assert.True(t, requireRightOrRefused(t, right, victim))
}

func TestADamagedNodeLeadsIfNoOtherCan(t *testing.T) {
	c := startWithLinks(t, 1)
	voter := c.Nodes[0]
	replica := c.Grow(func(s *node.Settings) { s.NonVoter = true })
	// Without room for a copy, it can't heal.
	replica.Settings.DiskReserve = 1 << 60
	whileStopped(t, replica, func() error { return nil })
	whileStopped(t, voter, changeTarget(voter))

	voter.AwaitMetric(`skiff_raft_role{role="follower"}`, 1)
	voter.AwaitMetric("skiff_damage_findings", 2)
	testcluster.Eventually(t, func() error { return voter.Client().DeleteLink(t.Context(), aliasOf(1)) })
	assert.True(t, requireRightOrRefused(t, replica, victim))
}

func TestTwoDamagedNodesHealFromTheThird(t *testing.T) {
	c := startWithLinks(t, 3)
	c.Stop()
	for _, n := range c.Nodes[:2] {
		require.NoError(t, changeTarget(n)())
	}
	for _, n := range c.Nodes {
		n.Start()
	}
	for _, n := range c.Nodes[:2] {
		requireRightOrRefused(t, n, victim)
		n.AwaitMetric("skiff_heals_total", 1)
	}
	requireIdentical(t, c)
	assert.True(t, requireRightOrRefused(t, c.Nodes[0], victim))
	assert.Empty(t, filesSetAside(t, c.Nodes[2]))
}

func TestALinkThatWasDamagedBeforeTheUpgradeGetsNoChecksum(t *testing.T) {
	c := startWithLinks(t, 3, func(s *node.Settings) { s.HoldUpgrade = true })
	c.Stop()
	damaged := c.Nodes[0]
	require.NoError(t, changeTarget(damaged)())
	for _, n := range c.Nodes {
		n.Settings.HoldUpgrade = false
		n.Start()
	}
	damaged.AwaitMetric("skiff_heals_total", 1)
	for _, n := range c.Nodes {
		n.AwaitMetric("skiff_checksums_complete", 1)
	}
	requireHeals(t, c, damaged)

	// From now on, a checksum shows the same damage without any other node.
	c.Stop()
	whileStopped(t, damaged, changeTarget(damaged))
	assert.False(t, requireRightOrRefused(t, damaged, victim))
}
