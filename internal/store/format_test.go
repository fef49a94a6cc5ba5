package store

import (
	"bytes"
	"log/slog"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func formatOf(t *testing.T, s *Store) int {
	t.Helper()
	state, err := s.State()
	require.NoError(t, err)
	return state.Format
}

// An older binary must be able to take over the folder, or a copy of it, until the cluster version rises.
func TestNothingButMigrateChangesTheFormat(t *testing.T) {
	path := filepath.Join(t.TempDir(), "skiff.db")
	first, err := Open(path, slog.Default())
	require.NoError(t, err)
	insert(t, first, 1, numbered(0, 1, "u")...)
	require.NoError(t, first.Sync())
	staged, err := open(t).Stage(t.Context(), bytes.NewReader(copyOf(t, first)))
	require.NoError(t, err)
	assert.Equal(t, 1, staged.State.Format)
	require.NoError(t, first.Close())

	reopened, err := Open(path, slog.Default())
	require.NoError(t, err)
	defer reopened.Close()
	assert.Equal(t, 1, formatOf(t, reopened))
}

func TestMigrationIsPartOfItsTransaction(t *testing.T) {
	s := open(t)
	migrate := func(tx *Tx) error { return tx.Migrate(Format, 1) }
	require.NoError(t, s.Try(migrate))
	assert.Equal(t, 1, formatOf(t, s))

	for index := range uint64(2) {
		state, err := s.Update(index+1, migrate)
		require.NoError(t, err, "a repeat changes nothing")
		assert.Equal(t, Format, state.Format)
	}
	require.NoError(t, s.Sync())
	assert.Equal(t, Format, formatOf(t, s))

	staged, err := open(t).Stage(t.Context(), bytes.NewReader(copyOf(t, s)))
	require.NoError(t, err)
	assert.Equal(t, Format, staged.State.Format)
}
