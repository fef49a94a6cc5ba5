package backup

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/skiff/skiff/cluster"
	"github.com/skiff/skiff/fsm"
	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/shard"
	"github.com/skiff/skiff/internal/shard/directory"
	"github.com/skiff/skiff/internal/support/notify"
)

const (
	// holdLifetime is how long a hold outlasts a node that dies while it makes a backup.
	holdLifetime = 15 * time.Second
	holdTimeout  = 5 * time.Second
)

// hold keeps the two shards of a move as they are, so that their copies fit together. A cluster that is restored from
// them goes on with the move.
type hold struct {
	router *shard.Router
	epoch  uint64

	stopRenewing context.CancelFunc
	stopped      chan struct{}
}

func holdMoves(ctx context.Context, router *shard.Router) (*hold, error) {
	h := &hold{router: router, stopped: make(chan struct{})}
	shards, err := h.setUntil(ctx, h.nextDeadline())
	if errors.Is(err, fsm.ErrMovesHeld) {
		return nil, fmt.Errorf("%w: another backup is being made", cluster.ErrOverloaded)
	}
	if err != nil {
		return nil, err
	}
	h.epoch = shards.Epoch

	var renewing context.Context
	renewing, h.stopRenewing = context.WithCancel(context.Background())
	go h.keepRenewing(renewing)

	if err := h.fence(ctx, shards.Move); err != nil {
		return nil, errors.Join(err, h.end())
	}
	return h, nil
}

func (h *hold) nextDeadline() link.Time {
	return link.At(h.router.Node().Now().Add(holdLifetime))
}

func (h *hold) setUntil(ctx context.Context, until link.Time) (*directory.Directory, error) {
	ctx, cancel := context.WithTimeout(ctx, holdTimeout)
	defer cancel()
	return h.router.ChangeDirectory(ctx, fsm.HoldMoves{Epoch: h.epoch, Until: until})
}

// fence shuts out the steps that the driver has under way.
func (h *hold) fence(ctx context.Context, move *directory.Move) error {
	if move == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, holdTimeout)
	defer cancel()

	fence := fsm.Fence{Stepped: fsm.Stepped{Step: directory.Step{Epoch: h.epoch}}}
	for _, name := range []string{move.From, move.To} {
		_, err := shard.Run(ctx, h.router, name, cluster.Upkeep, fence)
		// That is the answer to a repeat. If it is a later driver's doing, the end of the hold shows it.
		if err != nil && !errors.Is(err, fsm.ErrStaleStep) {
			return err
		}
	}
	return nil
}

func (h *hold) keepRenewing(ctx context.Context) {
	defer close(h.stopped)
	for notify.Pause(ctx, holdLifetime/3) {
		_, _ = h.setUntil(context.WithoutCancel(ctx), h.nextDeadline()) // If the hold lapses, its end shows that.
	}
}

// end lets the moves go on. It fails if they have done so already.
func (h *hold) end() error {
	h.stopRenewing()
	<-h.stopped

	_, err := h.setUntil(context.Background(), 0)
	if errors.Is(err, fsm.ErrStaleStep) {
		return errMoved
	}
	return err
}
