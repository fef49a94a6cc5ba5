package backfill

import (
	"context"
	"log/slog"
	"time"

	"github.com/skiff/skiff/fsm"
	"github.com/skiff/skiff/internal/support/notify"
)

// checksumStepLinks takes about as long as a step of stepLinks, as each link only gets one more value.
const checksumStepLinks = 2000

// RunChecksums gives the links of the first release their checksums, while the node leads. It returns once all have one, or the
// context ends.
func RunChecksums(ctx context.Context, node Cluster, replica Replica, logger *slog.Logger) {
	rest := interval / 10
	areCompared := false
	for notify.Pause(ctx, rest) && !replica.ChecksumsAreComplete() {
		rest = interval / 10
		if !node.Leading() || node.RequireVersion(fsm.BackfillVersion) != nil {
			areCompared = false
			continue
		}

		started := time.Now()
		var err error
		if areCompared {
			err = step(ctx, node, fsm.BackfillChecksums{Limit: checksumStepLinks})
		} else {
			// A link that is damaged already would get a checksum that fits it.
			logger.Info("comparing the replicas, before the older links get their checksums")
			err = node.CompareReplicas(ctx)
			areCompared = err == nil
		}
		if err != nil && ctx.Err() == nil {
			logger.Warn("the older links wait for their checksums", "error", err)
			rest = max(10*interval, time.Since(started))
			continue
		}
		rest = min(time.Since(started), interval) // That leaves half of the leader's time to other writes.
	}
}
