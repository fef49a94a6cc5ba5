package move_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/skiff/skiff/fsm"
	"github.com/skiff/skiff/internal/frozen"
	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/shard/directory"
	"github.com/skiff/skiff/internal/shard/move"
)

// burst gives each shard some of 500 links, which are all pending. It returns their keys.
func (w *world) burst(prefix string) []link.Key {
	var keys []link.Key
	command := fsm.Create{MaxPending: 1000}
	for i := range 500 {
		l := frozen.Link{Alias: fmt.Sprint(prefix, i), URL: "u", ExpiresAt: link.Never}
		command.Claims = append(command.Claims, fsm.Claim{Record: frozen.Record{Link: l}})
		keys = append(keys, link.Key(l.Alias))
	}

	pending := 0
	for _, name := range w.names {
		must(w, name, command) // Each refuses those of the other.
		pending += w.shards[name].db.PendingLinks()
	}
	require.Equal(w.t, len(keys), pending)
	return keys
}

func TestPendingLinksSurviveAMoveAndARestoreIntoOneShard(t *testing.T) {
	u := newUsers(t, 0)
	main := u.shards[directory.Main]
	moved := u.burst("moved")
	u.between = func() {
		isBeingCopied := !u.shards["two"].Holding().Part.Cursor.IsAtStart()
		if isBeingCopied {
			require.Zero(t, main.db.PendingLinks(), "they would otherwise be merged while writes wait")
		}
	}
	must(u.world, directory.Main, fsm.Rebalance{})
	for attempts := 0; main.Directory().IsRebalancing(); attempts++ {
		require.Less(t, attempts, 20)
		_, err := move.Run(t.Context(), u.world, time.Second)
		require.NoError(t, err)
	}
	for _, key := range moved {
		for name, r := range u.shards {
			_, isStored, err := r.db.Link(key)
			require.NoError(t, err)
			require.Equal(t, r.Holding().Owns(key), isStored, "%s in %s", key, name)
		}
	}

	backedUp := u.burst("kept")
	restored := u.restoreIntoOne()
	for _, key := range backedUp {
		_, found, err := restored.Link(key)
		require.NoError(t, err)
		require.True(t, found, key)
	}
}
