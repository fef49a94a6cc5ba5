package sweeper_test

import (
	"context"
	"log/slog"
	"path/filepath"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/skiff/skiff/cluster"
	"github.com/skiff/skiff/fsm"
	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/store"
	"github.com/skiff/skiff/sweeper"
)

// soloNode applies what is proposed straight to its state machine.
type soloNode struct {
	*fsm.Machine
	follower bool
	oddClock bool
}

func (n soloNode) Leading() bool     { return !n.follower }
func (n soloNode) ClockAgrees() bool { return !n.oddClock }

func (n soloNode) Propose(_ context.Context, _ cluster.Class, entry []byte) ([]byte, error) {
	results, err := n.Apply([]fsm.Entry{{Index: n.AppliedIndex() + 1, Data: entry}})
	if err != nil {
		return nil, err
	}
	return results[0], nil
}

// openWithLinks gives a database with one link that stays, and 2,300 that expire in ten seconds.
func openWithLinks(t *testing.T) *store.Store {
	db, err := store.Open(filepath.Join(t.TempDir(), "skiff.db"), slog.Default())
	require.NoError(t, err)

	expiry := link.At(time.Now().Add(10 * time.Second))
	links := []link.Record{{Link: link.Link{Alias: "stays", URL: "u", ExpiresAt: link.Never}}}
	for n := range 2300 {
		links = append(links, link.Record{Link: link.Link{Alias: strconv.Itoa(n), URL: "u", ExpiresAt: expiry}})
	}
	_, err = db.Update(0, func(tx *store.Tx) error { return tx.Insert(0, links...) })
	require.NoError(t, err)
	return db
}

func TestSweeper(t *testing.T) {
	tests := map[string]struct {
		follower    bool
		oddClock    bool
		runFor      time.Duration
		wantEntries uint64
		wantLinks   int64
	}{
		"nothing is due":      {runFor: 9500 * time.Millisecond, wantEntries: 0, wantLinks: 2301},
		"at a steady pace":    {runFor: 10240 * time.Millisecond, wantEntries: 10, wantLinks: 1301},
		"until all are gone":  {runFor: 10700 * time.Millisecond, wantEntries: 23, wantLinks: 1},
		"and then no more":    {runFor: time.Minute, wantEntries: 23, wantLinks: 1},
		"not as a follower":   {follower: true, runFor: time.Minute, wantEntries: 0, wantLinks: 2301},
		"not by an odd clock": {oddClock: true, runFor: time.Minute, wantEntries: 0, wantLinks: 2301},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				db := openWithLinks(t)
				defer db.Close()
				machine, err := fsm.New(db, nil, prometheus.NewRegistry())
				require.NoError(t, err)
				node := soloNode{Machine: machine, follower: test.follower, oddClock: test.oddClock}

				ctx, cancel := context.WithTimeout(t.Context(), test.runFor)
				defer cancel()
				sweeper.Run(ctx, node, db, slog.Default())
				assert.Equal(t, test.wantEntries, machine.AppliedIndex())
				assert.Equal(t, test.wantLinks, machine.Links())
			})
		})
	}
}
