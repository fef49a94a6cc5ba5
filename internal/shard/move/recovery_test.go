package move_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/skiff/skiff/fsm"
	"github.com/skiff/skiff/internal/frozen"
	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/shard/directory"
	"github.com/skiff/skiff/internal/shard/move"
	"github.com/skiff/skiff/internal/shard/slot"
	"github.com/skiff/skiff/internal/store"
	"github.com/skiff/skiff/internal/visits/stats"
)

// recoverTwo replaces the shard two by a survivor that has only the start of its log.
func (u *users) recoverTwo(entries int) {
	survivor := newReplica(u.t)
	_, err := survivor.Apply(u.shards["two"].log[:entries])
	require.NoError(u.t, err)
	_, err = survivor.db.Update(survivor.AppliedIndex(), func(tx *store.Tx) error {
		holding := *tx.Holding()
		holding.Founded = u.now
		return tx.PutHolding(holding)
	})
	require.NoError(u.t, err)

	u.shards["two"] = survivor
	u.apply("two", nil)
	require.NoError(u.t, u.SyncCatalogue(u.t.Context(), "two"))
	must(u.world, directory.Main, fsm.AnnounceShard{Holding: *survivor.Holding()})
}

func TestADestinationThatGoesBackInTimeGetsItsRowsAgain(t *testing.T) {
	for _, phase := range []directory.Phase{directory.Frozen, directory.Released} {
		for seed := range 4 {
			t.Run(fmt.Sprint("phase ", phase, ", seed ", seed), func(t *testing.T) {
				t.Parallel()
				u := newUsers(t, seed)
				beforeMove := len(u.shards["two"].log)
				hasGoneBack := false
				u.between = func() {
					if !hasGoneBack && u.shards[directory.Main].Holding().Part.Phase == phase {
						hasGoneBack = true
						u.recoverTwo(beforeMove + seed*(len(u.shards["two"].log)-beforeMove)/4)
					}
					u.act()
				}
				u.rebalance(fsm.Rebalance{})
				require.True(t, hasGoneBack)
			})
		}
	}
}

func TestASourceDeletesNoMoreOnceItsDestinationHasLostTheRows(t *testing.T) {
	u := newUsers(t, 1)
	beforeMove := len(u.shards["two"].log)
	source := u.shards[directory.Main]
	hasGoneBack := false
	u.between = func() {
		if !hasGoneBack && !source.Holding().Part.Cursor.IsAtStart() {
			hasGoneBack = true
			u.recoverTwo(beforeMove)
			u.faults = 1 // As in a real outage, the driver's attempt ends.
		}
	}
	must(u.world, directory.Main, fsm.Rebalance{})
	_, err := move.Run(t.Context(), u.world, time.Second)
	require.ErrorIs(t, err, errLost)

	u.faults = 0
	_, err = move.Run(t.Context(), u.world, time.Second)
	require.ErrorContains(t, err, "put back")
	require.Zero(t, u.shards["two"].Holding().Slots.Size(), "it must not deny the links that it lacks")
}

// The world checks the size of every entry.
func TestTheLongestAliasesAndYearsOfVisitsFitIntoEntries(t *testing.T) {
	u := newUsers(t, 1)
	u.between = func() {}
	firstPart := "a"
	for slot.OfAlias(firstPart) < slot.Count/2 {
		firstPart += "a"
	}

	var rows []fsm.Row
	for i := range 1000 {
		alias := fmt.Sprint(firstPart, "/", i, strings.Repeat("語", 240))
		rows = append(rows, fsm.Row{Record: frozen.Record{Link: frozen.Link{Alias: alias, URL: "u", ExpiresAt: link.Never}}})
	}
	for chunk := range slices.Chunk(rows, 250) {
		must(u.world, directory.Main, fsm.Import{By: adminKey, Rows: chunk})
	}

	const days = 3000
	visited := rows[0].Key()
	for start := 0; start < days; start += 250 {
		var tallies []stats.Tally
		for day := range 250 {
			tallies = append(tallies, stats.Tally{Key: visited, Day: link.Day(1 + start + day), Visits: 1})
		}
		encoded, err := frozen.EncodeTallies(tallies)
		require.NoError(t, err)
		must(u.world, directory.Main, fsm.Count{Buckets: []fsm.Bucket{{Tallies: encoded}}})
	}

	must(u.world, directory.Main, fsm.Aggregate{Bytes: 1 << 30})
	must(u.world, directory.Main, fsm.Rebalance{})
	_, err := move.Run(t.Context(), u.world, time.Second)
	require.NoError(t, err)
	_, byDay, err := u.shards["two"].db.Visits(visited)
	require.NoError(t, err)
	require.Len(t, byDay, days)
}
