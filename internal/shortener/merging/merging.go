// Package merging has the pending links merged with the others, through the log. They are what a burst of creates has left.
// Nobody waits for that: they are served and listed all the same.
package merging

import (
	"context"
	"log/slog"
	"time"

	"github.com/skiff/skiff/cluster"
	"github.com/skiff/skiff/fsm"
	"github.com/skiff/skiff/internal/support/notify"
)

const (
	// interval is how often the leader looks for pending links. It is also the longest rest.
	interval = time.Second
	// stepLinks is few enough that a write which is queued behind a step hardly notices.
	stepLinks   = 100
	stepTimeout = 5 * time.Second
)

// Leader is the node that the merging runs on.
type Leader interface {
	Leading() bool
	Propose(ctx context.Context, class cluster.Class, entry []byte) ([]byte, error)
}

// Run takes steps while the node leads, until the context ends. With nothing pending it writes nothing.
func Run(ctx context.Context, node Leader, pendingLinks func() int, logger *slog.Logger) {
	rest := interval
	leftByLastStep := 0
	for notify.Pause(ctx, rest) {
		rest = interval
		pending := pendingLinks()
		if pending == 0 || !node.Leading() {
			leftByLastStep = 0
			continue
		}
		burstGoesOn := pending > leftByLastStep

		started := time.Now()
		left, err := step(ctx, node)
		if err != nil {
			logger.Debug("new links wait to be merged", "error", err)
			continue
		}
		leftByLastStep = left
		if burstGoesOn {
			continue // The longest rest leaves it nearly all of the leader's time.
		}
		rest = min(time.Since(started), interval) // That leaves half to other writes.
	}
}

// step returns how many links are left.
func step(ctx context.Context, node Leader) (int, error) {
	ctx, cancel := context.WithTimeout(ctx, stepTimeout)
	defer cancel()
	// The command is safe to repeat and reads no time, so it needs no client session and no clock.
	entry, err := fsm.Encode(fsm.Request{}, 0, fsm.MergeLinks{Limit: stepLinks})
	if err != nil {
		return 0, err
	}
	result, err := node.Propose(ctx, cluster.Upkeep, entry)
	if err != nil {
		return 0, err
	}
	return fsm.DecodeResult[int](result)
}
