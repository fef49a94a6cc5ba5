package shard_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/skiff/skiff/client"
	"github.com/skiff/skiff/internal/lab/testcluster"
	"github.com/skiff/skiff/internal/node"
	"github.com/skiff/skiff/internal/shard/backup"
)

func backUp(t *testing.T, n *testcluster.Node) []byte {
	var file bytes.Buffer
	_, err := n.Client().Backup(t.Context(), &file)
	require.NoError(t, err)
	return file.Bytes()
}

func startRestored(t *testing.T, n *testcluster.Node, file []byte, choice backup.Choice) {
	_, err := node.Restore(bytes.NewReader(file), n.Settings.Data, choice)
	require.NoError(t, err)
	n.Start()
	n.AwaitReady()
}

// awaitExport waits until a node finds all shards, and requires that they have these links.
func awaitExport(t *testing.T, n *testcluster.Node, want []string) {
	t.Helper()
	testcluster.Eventually(t, func() error {
		_, err := n.Client().Links(t.Context(), client.LinkQuery{})
		return err
	})
	require.Equal(t, want, exportOf(t, n))
}

func TestBackupsFromAnyMomentOfAMoveRestoreWhole(t *testing.T) {
	t.Parallel()
	const count = 5000
	main := testcluster.StartOneShard(t, 1)
	importLinks(t, main.Nodes[0].Client(), count)
	want := exportOf(t, main.Nodes[0])
	through := main.AddShard("two", 1).Nodes[0]
	_, err := through.Client().Rebalance(t.Context(), force)
	require.NoError(t, err)

	// One backup is made in each stage that is seen, and one at the end.
	files := map[string][]byte{}
	testcluster.Eventually(t, func() error {
		status, err := through.Client().ClusterStatus(t.Context())
		require.NoError(t, err)
		if status.Rebalance == nil {
			return nil
		}
		for _, move := range status.Rebalance.Moves {
			if files[string(move.Stage)] == nil {
				files[string(move.Stage)] = backUp(t, through)
			}
		}
		return errors.New("the move is under way")
	})
	files["done"] = backUp(t, through)

	for stage, file := range files {
		t.Run(stage+", into one database", func(t *testing.T) {
			n := testcluster.New(t).Add()
			startRestored(t, n, file, backup.Choice{})
			awaitExport(t, n, want)
			assert.Equal(t, map[string]int64{"main": count}, linksByShard(t, n))
			n.AwaitMetric("skiff_visits_stored", count*(count-1)/2)
		})
		t.Run(stage+", shard by shard", func(t *testing.T) {
			copied := testcluster.New(t)
			startRestored(t, copied.Add(), file, backup.Choice{Shard: "main"})
			n := copied.NewShard("two").Add()
			startRestored(t, n, file, backup.Choice{Shard: "two"})
			copied.AwaitRebalance()
			awaitExport(t, n, want)
			requireVerifies(t, n)

			// The copy has nothing to do with the original, which is still running.
			made := n.MakeLink(testcluster.AdminKey, client.NewLink{})
			assert.Equal(t, http.StatusNotFound, through.Visit(made.Alias).Status)
		})
	}
}

func TestALostShardIsRestoredIntoItsCluster(t *testing.T) {
	t.Parallel()
	main, two := startTwo(t)
	n := main.Nodes[0]
	importLinks(t, n.Client(), 100)
	file := backUp(t, n)
	n.MakeLink(testcluster.AdminKey, client.NewLink{CustomAlias: aliasIn(false, "later")})
	want := exportOf(t, n)

	two.Nodes[0].Wipe()
	_, err := node.Restore(bytes.NewReader(file), two.Nodes[0].Settings.Data, backup.Choice{Shard: "absent"})
	require.ErrorContains(t, err, "it has: main, two")
	startRestored(t, two.Add(), file, backup.Choice{Shard: "two", Rejoin: true})
	awaitExport(t, n, want)
	requireVerifies(t, n)
}

func TestAShardFromBeforeAMoveIsTurnedAway(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"main", "two"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			main := testcluster.StartOneShard(t, 1)
			lost := map[string]*testcluster.Cluster{"main": main, "two": main.AddShard("two", 1)}[name]
			importLinks(t, main.Nodes[0].Client(), 20)
			file := backUp(t, main.Nodes[0])
			main.Rebalance(force)
			// A new user reaches every shard, and so does the end of the move, which came before.
			main.Nodes[0].AddUser(client.NewUser{Name: "ada"})
			lost.Nodes[0].Wipe()

			stale := lost.Add()
			_, err := node.Restore(bytes.NewReader(file), stale.Settings.Data, backup.Choice{Shard: name, Rejoin: true})
			require.NoError(t, err)
			stale.Start()
			assert.Equal(t, http.StatusServiceUnavailable, stale.Get(aliasIn(true, "link")).Status)

			ctx, cancel := context.WithTimeout(t.Context(), testcluster.Patience)
			defer cancel()
			assert.ErrorContains(t, stale.Server().Run(ctx), "before a move")
		})
	}
}

func TestEitherShardIsRecoveredFromOneSurvivor(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"main", "two"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			sizes := map[string]int{"main": 1, "two": 1}
			sizes[name] = 2
			main := testcluster.StartOneShard(t, sizes["main"])
			two := main.AddShard("two", sizes["two"])
			main.Rebalance(force)
			lost, other := main, two
			if name == "two" {
				lost, other = two, main
			}
			importLinks(t, other.Nodes[0].Client(), 100)
			want := exportOf(t, other.Nodes[0])

			lost.Settle()
			lost.Stop()
			survivor := lost.Nodes[1]
			require.NoError(t, node.Recover(survivor.Settings.Data, func(node.Survivor) error { return nil }))
			survivor.Start()
			survivor.AwaitReady()
			awaitExport(t, other.Nodes[0], want)

			key := survivor.AddUser(client.NewUser{Name: "ada"})
			for i := range 8 {
				other.Nodes[0].MakeLink(key, client.NewLink{CustomAlias: fmt.Sprint("after", i)})
			}
			requireVerifies(t, other.Nodes[0])
		})
	}
}

func TestShardsForgetTheKeysThatARestoredMainLacks(t *testing.T) {
	t.Parallel()
	main, two := startTwo(t)
	n := two.Nodes[0]
	kept := n.AddUser(client.NewUser{Name: "kept"})
	file := backUp(t, n)
	lost := n.AddUser(client.NewUser{Name: "lost"})
	n.MakeLink(lost, client.NewLink{CustomAlias: aliasIn(true, "orphan")})

	main.Nodes[0].Wipe()
	restored := main.Add()
	startRestored(t, restored, file, backup.Choice{Shard: "main", Rejoin: true})
	testcluster.Eventually(t, func() error {
		if _, err := n.As(lost).User(t.Context(), "lost"); statusOf(err) != http.StatusUnauthorized {
			return fmt.Errorf("the lost key gives %w", err)
		}
		return nil
	})

	// A new user must not get the id of the lost one, and with it their links.
	added := n.AddUser(client.NewUser{Name: "new"})
	page, err := n.As(added).Links(t.Context(), client.LinkQuery{})
	require.NoError(t, err)
	assert.Empty(t, page.Links)

	for _, key := range []string{kept, added} {
		n.MakeLink(key, client.NewLink{})
	}
	requireVerifies(t, n)
}
