package formattest

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/skiff/skiff/client"
	"github.com/skiff/skiff/internal/lab/testcluster"
	shardbackup "github.com/skiff/skiff/internal/shard/backup"
)

// stagesOfMove name the backups that were made during a move: before the source had released its slots, and after.
var stagesOfMove = []string{"copying", "released"}

func TestDataFoldersOfShardsOpen(t *testing.T) {
	forFormatsFrom(t, companyFormat, func(t *testing.T, format int, folder string) {
		main, two := copyShards(t, format, folder)
		requireShardsAreWhole(t, main, two, format, folder+"/shards/data.json")
	})
}

// The logs have every entry since the shards began, and so those of a move that met no fault.
func TestLogsOfShardsAreAppliedAnew(t *testing.T) {
	forFormatsFrom(t, companyFormat, func(t *testing.T, format int, folder string) {
		main, two := copyShards(t, format, folder)
		require.NoError(t, os.Remove(main.Nodes[0].Settings.Data.Database()))
		require.NoError(t, os.Remove(two.Nodes[0].Settings.Data.Database()))
		requireShardsAreWhole(t, main, two, format, folder+"/shards/data.json")
	})
}

func TestBackupFromAMoveRestoresShardByShard(t *testing.T) {
	forFormatsFrom(t, companyFormat, func(t *testing.T, format int, folder string) {
		for _, stage := range stagesOfMove {
			main := newCluster(t, format)
			restore(t, main.Add(), folder+"/shards/"+stage+".backup", shardbackup.Choice{Shard: "main"})
			two := main.NewShard("two")
			restore(t, two.Add(), folder+"/shards/"+stage+".backup", shardbackup.Choice{Shard: "two"})
			requireShardsAreWhole(t, main, two, format, folder+"/shards/"+stage+".json")
		}
	})
}

func TestBackupFromAMoveRestoresIntoOneDatabase(t *testing.T) {
	forFormatsFrom(t, companyFormat, func(t *testing.T, format int, folder string) {
		for _, stage := range stagesOfMove {
			n := newCluster(t, format).Add()
			restore(t, n, folder+"/shards/"+stage+".backup", shardbackup.Choice{})
			n.Start()
			want := readShown(t, folder+"/shards/"+stage+".json")
			awaitRest(n, len(want.Links))
			require.Equal(t, want, show(t, n, format))
			requireServes(t, n, format)
		}
	})
}

// copyShards gives two shards of one node each, which have not been started.
func copyShards(t *testing.T, format int, folder string) (main, two *testcluster.Cluster) {
	main = newCluster(t, format)
	require.NoError(t, os.CopyFS(string(main.Add().Settings.Data), os.DirFS(folder+"/shards/main")))
	two = main.NewShard("two")
	require.NoError(t, os.CopyFS(string(two.Add().Settings.Data), os.DirFS(folder+"/shards/two")))
	return main, two
}

// requireShardsAreWhole starts both shards. They must end any move, and show what they did when the fixtures were written.
func requireShardsAreWhole(t *testing.T, main, two *testcluster.Cluster, format int, shownPath string) {
	main.Nodes[0].Start()
	n := two.Nodes[0]
	n.Start()
	n.AwaitReady()
	main.AwaitRebalance()
	testcluster.Eventually(t, func() error {
		_, err := n.Client().Links(t.Context(), client.LinkQuery{})
		return err
	})

	// The move may have passed on a visit.
	n.AwaitMetric("skiff_visits_unfolded_bytes", 0)
	require.Equal(t, readShown(t, shownPath), show(t, n, format))
	requireServes(t, n, format)
	requireRestores(t, n)
	verification, err := n.Client().Verify(t.Context())
	require.NoError(t, err)
	assert.True(t, verification.Identical)
}
