package move_test

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/skiff/skiff/fsm"
	"github.com/skiff/skiff/internal/shard/backup"
	"github.com/skiff/skiff/internal/shard/directory"
)

// restoreIntoOne restores a backup of this moment into one database.
func (u *users) restoreIntoOne() *replica {
	var copies backup.Copies
	for _, name := range u.names {
		archive, err := u.shards[name].Copy()
		require.NoError(u.t, err)
		copies = append(copies, backup.Copy{Holding: u.shards[name].Holding(), Archive: archive})
	}
	packed, err := copies.Pack()
	require.NoError(u.t, err)
	defer packed.Close()
	file, err := io.ReadAll(packed)
	require.NoError(u.t, err)

	path := filepath.Join(u.t.TempDir(), "skiff.db")
	_, err = backup.Restore(bytes.NewReader(file), path, backup.Choice{})
	require.NoError(u.t, err)
	return openReplica(u.t, path)
}

// requireBackupIsWhole holds a backup of this moment to the model.
func (u *users) requireBackupIsWhole() {
	restored := &world{t: u.t, now: u.now, names: []string{directory.Main}}
	restored.shards = map[string]*replica{directory.Main: u.restoreIntoOne()}
	(&users{world: restored, links: maps.Clone(u.links), owner: u.owner}).requireSettled()
}

func TestABackupFromAnyPointOfAMoveHasEveryLinkAndVisitOnce(t *testing.T) {
	// Main is the source of the first move, and the destination of the second.
	u := newUsers(t, 3)
	u.aggregates = false
	seen := map[string]bool{}
	u.between = func() {
		u.act()
		move := u.shards[directory.Main].Directory().Move
		if move == nil {
			return
		}
		source, destination := u.shards[move.From], u.shards[move.To].Holding().Part
		strays, err := source.db.StrayVisits(0)
		require.NoError(t, err)

		point := fmt.Sprint(move.From, source.Holding().Part.Phase, destination.Phase, len(strays) > 0, destination.LastStrayVisits > 0)
		if !seen[point] {
			seen[point] = true
			u.requireBackupIsWhole()
		}
	}
	u.rebalance(fsm.Rebalance{})
	for range 2 * aliases {
		u.act()
	}
	u.rebalance(fsm.Rebalance{Drain: "two"})

	for _, from := range []string{directory.Main, "two"} {
		require.Contains(t, seen, fmt.Sprint(from, directory.Released, directory.Receiving, false, false))
		require.Contains(t, seen, fmt.Sprint(from, directory.Released, directory.Received, true, false))
		require.Contains(t, seen, fmt.Sprint(from, directory.Released, directory.Received, true, true))
	}
}
