package backfill

import (
	"context"
	"log/slog"
	"time"

	"github.com/skiff/skiff/fsm"
	"github.com/skiff/skiff/internal/support/notify"
)

const (
	// checksumStepLinks takes about as long as a step of stepLinks, as each link only gets one more value.
	checksumStepLinks = 2000
	// checksumInterval is short, because a rebalance waits for the checksums.
	checksumInterval = interval / 10
	// failureRest is the least time after a failure, which may have cost a comparison.
	failureRest = 10 * interval
)

// RunChecksums gives the links of the first release their checksums, while the node leads. It returns once all have one, or the
// context ends.
func RunChecksums(ctx context.Context, node Cluster, replica Replica, logger *slog.Logger) {
	backfill := checksumBackfill{node: node, logger: logger}
	rest := checksumInterval
	for notify.Pause(ctx, rest) && !replica.ChecksumsAreComplete() {
		rest = backfill.takeTurn(ctx)
	}
}

type checksumBackfill struct {
	node   Cluster
	logger *slog.Logger
	// areCompared is true once the replicas have been found alike while this node has led.
	areCompared bool
}

// takeTurn gives the time to rest afterwards.
func (b *checksumBackfill) takeTurn(ctx context.Context) time.Duration {
	if !b.node.Leading() || b.node.RequireVersion(fsm.BackfillVersion) != nil {
		b.areCompared = false
		return checksumInterval
	}

	started := time.Now()
	err := b.advance(ctx)
	took := time.Since(started)
	if err != nil && ctx.Err() == nil {
		b.logger.Warn("the older links wait for their checksums", "error", err)
		return max(failureRest, took)
	}
	return min(took, interval) // That leaves half of the leader's time to other writes.
}

// advance compares the replicas first, because a link that is damaged already would get a checksum that fits it.
func (b *checksumBackfill) advance(ctx context.Context) error {
	if b.areCompared {
		return step(ctx, b.node, fsm.BackfillChecksums{Limit: checksumStepLinks})
	}
	b.logger.Info("comparing the replicas, before the older links get their checksums")
	if err := b.node.CompareReplicas(ctx); err != nil {
		return err
	}
	b.areCompared = true
	return nil
}
