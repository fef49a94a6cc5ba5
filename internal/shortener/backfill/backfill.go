// Package backfill finishes what a migration has begun. A migration only adds empty tables, so that writes hardly wait
// for it. The leader then fills them through the log, a few links at a time.
package backfill

import (
	"context"
	"log/slog"
	"time"

	"github.com/skiff/skiff/cluster"
	"github.com/skiff/skiff/fsm"
	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/support/notify"
)

const (
	interval = time.Second
	// stepLinks is few enough that a write which is queued behind a step hardly notices.
	stepLinks   = 300
	stepTimeout = 5 * time.Second
)

// Cluster is the node that the backfill runs on.
type Cluster interface {
	Leading() bool
	Now() time.Time
	RequireVersion(version int) error
	CompareReplicas(ctx context.Context) error
	Propose(ctx context.Context, class cluster.Class, entry []byte) ([]byte, error)
}

// Replica is that node's database.
type Replica interface {
	TextsAreComplete() (bool, error)
	ChecksumsAreComplete() bool
}

// Run makes the older links quick to search. It takes steps while the node leads. It returns once nothing is left
// to do, or the context ends.
func Run(ctx context.Context, node Cluster, replica Replica, logger *slog.Logger) {
	rest := interval
	for notify.Pause(ctx, rest) {
		rest = interval
		complete, err := replica.TextsAreComplete()
		if err != nil {
			logger.Warn("could not read how far the index for searches is", "error", err)
			continue
		}
		if complete {
			return
		}
		if !node.Leading() || node.RequireVersion(fsm.BackfillVersion) != nil {
			continue
		}

		started := time.Now()
		if err := step(ctx, node, fsm.Backfill{Limit: stepLinks}); err != nil {
			logger.Debug("older links wait to be indexed for searches", "error", err)
			continue
		}
		rest = time.Since(started) // That leaves half of the leader's time to other writes.
	}
}

func step[Result any](ctx context.Context, node Cluster, command fsm.Command[Result]) error {
	ctx, cancel := context.WithTimeout(ctx, stepTimeout)
	defer cancel()
	// The command is safe to repeat, so it needs no client session.
	entry, err := fsm.Encode(fsm.Request{}, link.At(node.Now()), command)
	if err != nil {
		return err
	}
	_, err = node.Propose(ctx, cluster.Growth, entry)
	return err
}
