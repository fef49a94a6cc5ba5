package merging_test

import (
	"context"
	"log/slog"
	"testing"
	"testing/synctest"
	"time"

	"github.com/fxamacker/cbor/v2"
	"github.com/stretchr/testify/assert"

	"github.com/skiff/skiff/cluster"
	"github.com/skiff/skiff/internal/shortener/merging"
)

// leader merges 100 links in 10 ms. Its clients add perLook links whenever the pending ones are counted.
type leader struct {
	pending, perLook, steps int
}

func (l *leader) Leading() bool { return true }

func (l *leader) count() int {
	l.pending += l.perLook
	return l.pending
}

func (l *leader) Propose(context.Context, cluster.Class, []byte) ([]byte, error) {
	time.Sleep(10 * time.Millisecond)
	l.steps++
	l.pending = max(0, l.pending-100)
	left, err := cbor.Marshal(l.pending)
	const notRefused = 0
	return append([]byte{notRefused}, left...), err
}

func TestMergingWaitsForTheEndOfABurst(t *testing.T) {
	tests := map[string]struct {
		leader    leader
		wantSteps int
	}{
		"nothing is pending": {wantSteps: 0},
		"during a burst":     {leader: leader{pending: 5000, perLook: 500}, wantSteps: 4},
		"after a burst":      {leader: leader{pending: 5000}, wantSteps: 50},
	}
	for name, test := range tests {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), 4500*time.Millisecond)
			defer cancel()
			merging.Run(ctx, &test.leader, test.leader.count, slog.Default())
			assert.Equal(t, test.wantSteps, test.leader.steps, name)
		})
	}
}
