package storage_test

import (
	"log/slog"
	"path/filepath"
	"testing"

	"github.com/hashicorp/raft"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/skiff/skiff/cluster/internal/storage"
)

func open(t *testing.T) *storage.Store {
	t.Helper()
	store, err := storage.Open(filepath.Join(t.TempDir(), "raft.db"), slog.Default())
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, store.Close()) })
	return store
}

func TestLogThatASnapshotHasOvertakenIsDropped(t *testing.T) {
	store := open(t)
	log := store.Log
	require.NoError(t, store.Identity.Update(func(id *storage.Identity) { id.Snapshot = &raft.SnapshotMeta{Index: 8} }))
	steps := []struct{ append, wantFirst uint64 }{{1, 1}, {2, 1}, {9, 9}}
	for _, step := range steps {
		require.NoError(t, log.StoreLog(&raft.Log{Index: step.append}))
		first, err := log.FirstIndex()
		require.NoError(t, err)
		assert.Equal(t, step.wantFirst, first)
	}
	require.ErrorIs(t, log.GetLog(2, &raft.Log{}), raft.ErrLogNotFound)

	log.OnFailure(func(error) {})
	require.ErrorContains(t, log.StoreLog(&raft.Log{Index: 12}), "lost the entries from 10 to 11", "no snapshot explains that gap")
}

type emptyDatabase struct{}

func (emptyDatabase) AppliedIndex() uint64 { return 0 }
func (emptyDatabase) Sync() error          { return nil }

func TestSnapshotAheadOfTheDatabaseIsNotRecorded(t *testing.T) {
	store := open(t)
	sink, err := store.Snapshots(emptyDatabase{}).Create(1, 7, 1, raft.Configuration{}, 1, nil)
	require.NoError(t, err)
	require.ErrorContains(t, sink.Close(), "short of snapshot 7")
	assert.Nil(t, store.Identity.Get().Snapshot)
}
