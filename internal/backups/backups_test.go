package backups_test

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/skiff/skiff/client"
	"github.com/skiff/skiff/internal/backups"
	"github.com/skiff/skiff/internal/damage"
	"github.com/skiff/skiff/internal/lab/outside"
	"github.com/skiff/skiff/internal/lab/testcluster"
	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/node"
	"github.com/skiff/skiff/internal/node/datadir"
	"github.com/skiff/skiff/internal/shard/backup"
	"github.com/skiff/skiff/internal/store/archive"
	"github.com/skiff/skiff/internal/support/lists"
)

func backUpTo(place string, every time.Duration) testcluster.Option {
	return func(s *node.Settings) { s.Backups = backups.Settings{To: place, Every: link.Lifetime(every), Keep: 2} }
}

func awaitStatus(t *testing.T, n *testcluster.Node, holds func(client.BackupStatus) bool) client.BackupStatus {
	t.Helper()
	var status client.ClusterStatus
	testcluster.Eventually(t, func() error {
		var err error
		status, err = n.Client().ClusterStatus(t.Context())
		if err == nil && !holds(*status.Backup) {
			return fmt.Errorf("the backups stand at %+v", *status.Backup)
		}
		return err
	})
	return *status.Backup
}

// awaitNext waits for a good backup that is begun after the call.
func awaitNext(t *testing.T, n *testcluster.Node) client.BackupStatus {
	t.Helper()
	now := time.Now()
	return awaitStatus(t, n, func(status client.BackupStatus) bool { return status.LastGood != nil && status.LastGood.After(now) })
}

func filesIn(t *testing.T, folder string) []string {
	entries, err := os.ReadDir(folder)
	require.NoError(t, err)
	return lists.Convert(entries, fs.DirEntry.Name)
}

// linksIn restores the backup at an address, and counts its links.
func linksIn(t *testing.T, address string) int {
	file, _, err := backups.Open(t.Context(), address)
	require.NoError(t, err)
	defer file.Close()
	restored, err := node.Restore(file, datadir.Dir(t.TempDir()), backup.Choice{})
	require.NoError(t, err)
	return int(restored.Links)
}

func TestOneNodeMakesEachBackup(t *testing.T) {
	t.Parallel()
	folder := filepath.Join(t.TempDir(), "new")
	c := testcluster.StartOneShard(t, 3, backUpTo(folder, time.Hour))
	var status client.BackupStatus
	for _, n := range c.Nodes {
		status = awaitStatus(t, n, func(status client.BackupStatus) bool { return status.LastGood != nil })
		assert.Less(t, n.Metric("skiff_backup_age_seconds"), time.Minute.Seconds())
	}

	c.Nodes[0].Stop()
	c.Nodes[0].Start()
	c.Settle()
	isAnotherMade := func() bool { return len(filesIn(t, folder)) > 1 }
	assert.Never(t, isAnotherMade, 2*time.Second, 100*time.Millisecond)
	assert.Equal(t, []string{status.Name}, filesIn(t, folder))
}

func TestANodeOfAnyShardBacksUpAllAndPrunesOnlyItsOwn(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	strangers := []string{"Monday.backup", "skiff-00000000-20200101T000000Z.backup"}
	for _, name := range strangers {
		require.NoError(t, os.WriteFile(filepath.Join(folder, name), nil, 0o600))
	}

	c := testcluster.StartOneShard(t, 1)
	const links = 30
	for range links {
		c.Nodes[0].MakeLink(testcluster.AdminKey, client.NewLink{})
	}
	two := c.NewShard("two")
	maker := two.Add(backUpTo(folder, time.Second))
	maker.Start()
	two.Settle()
	c.Rebalance(client.RebalanceRequest{Force: true})

	first := awaitNext(t, maker)
	cutShort := filepath.Join(folder, "."+first.Name+"123")
	require.NoError(t, os.WriteFile(cutShort, nil, 0o600))
	awaitNext(t, maker)
	last := awaitNext(t, maker)
	testcluster.Eventually(t, func() error {
		if files := filesIn(t, folder); len(files) != len(strangers)+2 || slices.Contains(files, first.Name) {
			return fmt.Errorf("the folder has %v", files)
		}
		return nil
	})
	maker.Stop()
	assert.NoFileExists(t, cutShort)
	assert.Subset(t, filesIn(t, folder), strangers)
	assert.Equal(t, links, linksIn(t, filepath.Join(folder, last.Name)))

	_, _, err := backups.Open(t.Context(), folder)
	assert.ErrorContains(t, err, "backups of 2 clusters")
}

func TestNoBackupIsPrunedWhileNewOnesFail(t *testing.T) {
	bucket := outside.StartBucket(t)
	const place = "s3://" + outside.BucketName + "/links/prod/"
	n := testcluster.Start(t, 1, backUpTo(place, time.Second)).Nodes[0]
	made := n.MakeLink(testcluster.AdminKey, client.NewLink{})
	awaitNext(t, n)
	awaitNext(t, n)

	bucket.Damages.Store(true)
	good := awaitStatus(t, n, func(status client.BackupStatus) bool { return strings.Contains(status.Problem, "checksum") })
	bucket.IsDown.Store(true)
	down := awaitStatus(t, n, func(status client.BackupStatus) bool { return strings.Contains(status.Problem, "list s3://") })
	assert.Equal(t, good.Name, down.Name)
	assert.Contains(t, bucket.Keys(), "links/prod/"+good.Name)

	// A place that is down stops neither a start nor a redirect.
	n.Stop()
	n.Start()
	n.AwaitReady()
	assert.Equal(t, http.StatusFound, n.Visit(made.Alias).Status)

	bucket.Damages.Store(false)
	bucket.IsDown.Store(false)
	mended := awaitNext(t, n)
	assert.Empty(t, mended.Problem)
	n.Stop()
	assert.Equal(t, 1, linksIn(t, place))
	assert.Equal(t, 1, linksIn(t, place+mended.Name))
	_, _, err := backups.Open(t.Context(), place+"absent.backup")
	assert.ErrorContains(t, err, "absent.backup")
}

func TestAWholeArchiveOfADamagedDatabaseFailsItsCheck(t *testing.T) {
	t.Parallel()
	n := testcluster.StartOneShard(t, 1).Nodes[0]
	var whole, database bytes.Buffer
	_, err := n.Client().Backup(t.Context(), &whole)
	require.NoError(t, err)
	scratch := filepath.Join(t.TempDir(), "skiff.db")
	require.NoError(t, backup.Verify(t.Context(), bytes.NewReader(whole.Bytes()), scratch))

	require.NoError(t, archive.Unpack(&database, &whole))
	pages := database.Bytes()
	clear(pages[len(pages)/4 : len(pages)/2])
	repacked := archive.PackStream(io.NopCloser(&database), int64(len(pages)))
	assert.ErrorIs(t, backup.Verify(t.Context(), repacked, scratch), damage.ErrFound)
	assert.Empty(t, filesIn(t, filepath.Dir(scratch)))
}

func TestABackupWhoseNodeDiedBeforeItsCheckCountsForNothing(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	n := testcluster.StartOneShard(t, 1, backUpTo(folder, time.Hour)).Nodes[0]
	good := awaitStatus(t, n, func(status client.BackupStatus) bool { return status.LastGood != nil })
	n.Stop()
	unchecked := filepath.Join(folder, good.Name[:len("skiff-1a2b3c4d-")]+"20990101T000000Z.backup")
	require.NoError(t, os.WriteFile(unchecked, []byte("damaged"), 0o600))
	require.NoError(t, os.WriteFile(unchecked+".unchecked", nil, 0o600))
	assert.Zero(t, linksIn(t, folder))

	n.Settings.Backups.Every = link.Lifetime(time.Second)
	n.Start()
	awaitNext(t, n)
	assert.NoFileExists(t, unchecked)
	assert.NoFileExists(t, unchecked+".unchecked")
}
