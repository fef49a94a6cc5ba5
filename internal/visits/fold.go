package visits

import (
	"context"
	"log/slog"
	"time"

	"github.com/skiff/skiff/cluster"
	"github.com/skiff/skiff/fsm"
	"github.com/skiff/skiff/internal/notify"
)

const (
	foldInterval = time.Second
	// foldBytes is some 3,000 tallies: few enough that a write queued behind them hardly notices.
	foldBytes = 64 << 10
	// foldRest is how many times as long as a fold took the leader rests after it, while more is waiting.
	foldRest = 4
)

// Leader is the node that Fold runs on.
type Leader interface {
	Log
	Leading() bool
}

// Fold orders the appended counts to be added to their links, while the node leads, until the context ends. With nothing
// appended it writes nothing.
func Fold(ctx context.Context, node Leader, unfoldedBytes func() int64, logger *slog.Logger) {
	for pause := foldInterval; notify.Pause(ctx, pause); {
		if pause = foldInterval; !node.Leading() || unfoldedBytes() == 0 {
			continue
		}
		started := time.Now()
		if err := foldStep(ctx, node); err != nil && ctx.Err() == nil {
			logger.Warn("could not fold visits", "error", err)
		} else if unfoldedBytes() > 0 {
			pause = min(foldInterval, foldRest*time.Since(started))
		}
	}
}

func foldStep(ctx context.Context, log Log) error {
	ctx, cancel := context.WithTimeout(ctx, sendTimeout)
	defer cancel()
	entry, err := fsm.Encode(fsm.Request{}, 0, fsm.Fold{Bytes: foldBytes})
	if err == nil {
		_, err = log.Propose(ctx, cluster.Upkeep, entry)
	}
	return err
}
