package formattest

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/skiff/skiff/client"
	"github.com/skiff/skiff/internal/lab/testcluster"
	"github.com/skiff/skiff/internal/link"
	shardbackup "github.com/skiff/skiff/internal/shard/backup"
	"github.com/skiff/skiff/internal/shard/slot"
	"github.com/skiff/skiff/internal/support/crashpoint"
)

var eachShard = []shardbackup.Choice{{Shard: "main"}, {Shard: "two"}}

// growingCluster has every kind of record in main, and a second shard that is still empty.
type growingCluster struct {
	t     *testing.T
	main  *testcluster.Cluster
	first *testcluster.Node
	other *testcluster.Node
	holds crashpoint.Holds
}

func (w fixtureWriter) startGrowing() growingCluster {
	holds := crashpoint.Holds(w.t.TempDir())
	w.t.Setenv(crashpoint.HoldsVariable, string(holds))
	main := w.start()
	first := main.Nodes[0]
	first.MakeLink(testcluster.AdminKey, client.NewLink{CustomAlias: movingAlias()})
	makeEveryKind(w.t, first, "a-", w.provider)
	other := main.AddShard("two", 1).Nodes[0]
	return growingCluster{t: w.t, main: main, first: first, other: other, holds: holds}
}

// rebalance does some work while the move waits at a point, and then lets it end.
func (g growingCluster) rebalance(point crashpoint.Point, work func()) {
	require.NoError(g.t, g.holds.Request(point))
	// A node can't stop while its move waits, so a failure has to let that go on too.
	g.t.Cleanup(func() { _ = g.holds.Release(point) })
	testcluster.Eventually(g.t, func() error {
		_, err := g.first.Client().Rebalance(g.t.Context(), client.RebalanceRequest{Force: true})
		return err
	})
	testcluster.Eventually(g.t, func() error {
		if !g.holds.IsHeld(point) {
			return fmt.Errorf("the move does not wait at %q; that takes the build tag crashpoints", point)
		}
		return nil
	})

	work()
	require.NoError(g.t, g.holds.Release(point))
	g.main.AwaitRebalance()
	g.other.AwaitMetric("skiff_visits_unfolded_bytes", 0)
}

// writeCopying saves a backup in which the source has noted an edit of a link that it is copying.
func (w fixtureWriter) writeCopying() {
	g := w.startGrowing()
	g.rebalance(crashpoint.RowsCopied, func() {
		_, err := g.first.Client().EditLink(w.t.Context(), movingAlias(), client.LinkChange{Title: client.Set("on its way")})
		require.NoError(w.t, err)
		w.saveBackup("shards/copying.backup", backUp(w.t, g.first), eachShard...)
	})
	w.saveShown("shards/copying.json", g.first)
}

// writeReleased saves a backup in which the source has a visit to pass on, and the shards' data folders after that move.
func (w fixtureWriter) writeReleased() {
	g := w.startGrowing()
	// A node sends its visits when it stops, and aggregates them only a second after its next start.
	g.first.Visit(movingAlias())
	g.first.Stop()
	g.first.Start()
	g.rebalance(crashpoint.MapPublished, func() {
		g.first.AwaitMetric("skiff_visits_unfolded_bytes", 0)
		w.saveBackup("shards/released.backup", backUp(w.t, g.first), eachShard...)
	})
	w.saveShown("shards/released.json", g.first)

	createAcrossShards(w.t, g.first, movingAlias()+"/more")
	w.saveShown("shards/data.json", g.first)
	g.other.Stop()
	g.first.Stop()
	w.saveDataFiles("shards/main", g.first, "raft.db", "skiff.db", "members.json")
	w.saveDataFiles("shards/two", g.other, "raft.db", "skiff.db", "members.json")
}

// movingAlias gives one that goes to the second of two shards, which takes the higher slots.
func movingAlias() string {
	for number := 0; ; number++ {
		alias := fmt.Sprint("moving", number)
		if slot.Of(link.Key(alias)) >= slot.Count/2 {
			return alias
		}
	}
}

// createAcrossShards makes a link in the second shard, for which an idempotency key is bound and main charges a quota.
func createAcrossShards(t *testing.T, n *testcluster.Node, alias string) {
	key := n.AddUser(client.NewUser{Name: "thrifty", QuotaPerDay: new(int64(5))})
	body := fmt.Sprintf(`{"original_url": %q, "custom_alias": %q}`, testcluster.Target, alias)
	reply, _ := testcluster.Send(t, http.MethodPost, n.Web("api/v1/links"), strings.NewReader(body),
		"X-Api-Key", key, "Content-Type", "application/json", "Idempotency-Key", "once")
	require.Equal(t, http.StatusCreated, reply.Status, reply.Body)
}
