package cluster

import (
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/skiff/skiff/fsm"
	"github.com/skiff/skiff/internal/damage"
	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/store"
)

// plant gives one replica a link that the others lack, behind the back of the log. Its checksum is right.
func plant(t *testing.T, n *Node, alias string) {
	t.Helper()
	machine := machineOf(n)
	eventually(t, func() bool {
		index := machine.AppliedIndex()
		planted := link.Record{Link: link.Link{Alias: alias, URL: "planted", ExpiresAt: link.Never}}
		return n.instance.Applier.At(t.Context(), index, func() error {
			_, err := machine.db.Update(index, func(tx *store.Tx) error { return tx.Insert(0, planted) })
			return err
		}) == nil
	})
}

// startCompared gives a cluster whose next regular comparison is a minute away.
func startCompared(t *testing.T) (leader *Node, followers []*Node) {
	t.Helper()
	leader, followers = startThree(t)
	eventually(t, func() bool {
		return machineOf(leader).ClusterVersion() == fsm.Version && len(leader.peers.Sound()) == 2
	})
	settled := time.Now()
	leader.comparer.Hurry()
	eventually(t, func() bool { return hasComparedSince(t, leader, settled) })
	return leader, followers
}

func hasComparedSince(t *testing.T, leader *Node, moment time.Time) bool {
	families, err := leader.config.Metrics.(*prometheus.Registry).Gather()
	require.NoError(t, err)
	for _, family := range families {
		if family.GetName() == "skiff_comparison_last_pass_timestamp_seconds" {
			return family.GetMetric()[0].GetGauge().GetValue() > float64(moment.UnixMicro())/1e6
		}
	}
	return false
}

func hasLink(n *Node, alias, url string) func() bool {
	return func() bool {
		l, _, err := machineOf(n).Link(link.Key(alias))
		return err == nil && l.URL == url
	}
}

func TestAReplicaWhoseResultDiffersIsReplaced(t *testing.T) {
	leader, followers := startCompared(t)
	plant(t, followers[0], "taken")
	require.NoError(t, create(t, leader, "taken"))
	eventually(t, hasLink(followers[0], "taken", "u"))
}

func TestALeaderThatIsOutvotedGivesNoCopyAndMakesWay(t *testing.T) {
	leader, followers := startCompared(t)
	plant(t, leader, "only here")
	_, err := leader.Copy(t.Context())
	require.ErrorIs(t, err, damage.ErrFound)

	eventually(t, hasLink(leader, "only here", ""))
	require.NoError(t, create(t, leader, "afterwards"))
	for _, n := range followers {
		assert.True(t, hasLink(n, "only here", "")())
	}
}

func TestAFollowerAsksAgainIfItsMissMeetsDamageOnTheLeader(t *testing.T) {
	leader, followers := startCompared(t)
	// This lasts until the next tick, like the moment between a leader's finding damage and its making way.
	leader.instance.SetWithheld(true)

	askLeader := func(question []byte) ([]byte, error) { return followers[0].Query(t.Context(), question) }
	links, err := fsm.Ask([]string{"never made"}, askLeader)
	require.NoError(t, err)
	assert.Equal(t, []*link.Link{nil}, links)
}

func TestComparingWritesNothing(t *testing.T) {
	leader, _ := startCompared(t)
	before := leader.instance.Raft().LastIndex()
	require.NoError(t, leader.CompareReplicas(t.Context()))
	assert.Equal(t, before, leader.instance.Raft().LastIndex())
}
