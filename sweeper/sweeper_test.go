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
	leading, clockAgrees bool
}

func (n soloNode) Leading() bool     { return n.leading }
func (n soloNode) ClockAgrees() bool { return n.clockAgrees }

func (n soloNode) Propose(_ context.Context, _ cluster.Class, entry []byte) ([]byte, error) {
	results, err := n.Apply([]fsm.Entry{{Index: n.AppliedIndex() + 1, Data: entry}})
	if err != nil {
		return nil, err
	}
	return results[0], nil
}

func TestSweeper(t *testing.T) {
	for name, test := range map[string]struct {
		leading, clockAgrees bool
		runFor               time.Duration
		entries, left        int64
	}{
		"nothing is due":      {true, true, 9500 * time.Millisecond, 0, 2301},
		"in bounded steps":    {true, true, 10500 * time.Millisecond, 8, 1},
		"and then no more":    {true, true, time.Minute, 8, 1},
		"not as a follower":   {false, true, time.Minute, 0, 2301},
		"not by an odd clock": {true, false, time.Minute, 0, 2301},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				db, err := store.Open(filepath.Join(t.TempDir(), "skiff.db"), slog.Default())
				require.NoError(t, err)
				defer db.Close()
				links := []link.Record{{Link: link.Link{Alias: "stays", URL: "u", ExpiresAt: link.Never}}}
				for n := range 2300 {
					links = append(links, link.Record{Link: link.Link{Alias: strconv.Itoa(n), URL: "u", ExpiresAt: link.At(time.Now().Add(10 * time.Second))}})
				}
				_, err = db.Update(0, func(tx *store.Tx) error { return tx.Insert(0, links...) })
				require.NoError(t, err)
				machine, err := fsm.New(db, nil, prometheus.NewRegistry())
				require.NoError(t, err)

				ctx, cancel := context.WithTimeout(t.Context(), test.runFor)
				defer cancel()
				sweeper.Run(ctx, soloNode{machine, test.leading, test.clockAgrees}, db, slog.Default())
				assert.EqualValues(t, test.entries, machine.AppliedIndex())
				assert.Equal(t, test.left, machine.Links())
			})
		})
	}
}
