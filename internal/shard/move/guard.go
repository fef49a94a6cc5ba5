package move

import (
	"context"
	"time"

	"github.com/skiff/skiff/cluster"
	"github.com/skiff/skiff/fsm"
	"github.com/skiff/skiff/internal/shard/directory"
	"github.com/skiff/skiff/internal/support/notify"
)

// Between the freeze and the hand-over, the slots take no writes. Main or the destination may die just then, and must not
// take the links of a healthy shard with them. So the source's leader watches that time, and ends it by itself.

// handOverPatience is how long released slots wait for the driver, before their source hands them over.
const handOverPatience = 1500 * time.Millisecond

// moment is a point of a move that must not last.
type moment struct {
	move     uint64
	phase    directory.Phase
	frozenBy directory.Step
}

func (d *Driver) keepGuarding(ctx context.Context) {
	var current, settled moment
	var since time.Time
	for notify.Pause(ctx, interval) {
		holding := d.router.Machine().Holding()
		if !holding.IsMoving() {
			continue
		}
		part := holding.Part
		seen := moment{move: part.Move.ID, phase: part.Phase, frozenBy: part.FrozenBy}
		if seen != current {
			current = seen
			since = time.Now()
		}

		hasLastedTooLong := (part.Phase == directory.Frozen && time.Since(since) > part.FreezeLimit) ||
			(part.Phase == directory.Released && time.Since(since) > handOverPatience)
		if !hasLastedTooLong || current == settled || !d.router.Node().Leading() {
			continue
		}
		if err := Unblock(ctx, d.shards, *holding); err != nil {
			d.logger.Debug("slots that are between two shards take no writes yet", "error", err)
			notify.Pause(ctx, failurePause)
			continue
		}
		settled = current
	}
}

// Unblock lets the slots of a move take writes again, without the driver. It takes a holding that the source has had at
// any time, and is always safe.
func Unblock(ctx context.Context, shards Shards, source directory.Holding) error {
	part := source.Part
	switch part.Phase {
	case directory.Frozen:
		_, err := send(ctx, shards, part.Move.From, cluster.Upkeep, fsm.Thaw{FrozenBy: part.FrozenBy})
		return err
	case directory.Released:
		if err := awaitFollowers(ctx, shards, part.Move.From); err != nil {
			return err
		}
		_, err := send(ctx, shards, part.Move.To, cluster.Upkeep, fsm.Own{Move: part.Move.ID, Batches: part.Batches})
		return err
	default:
		return nil
	}
}

// awaitFollowers sends an empty edit, which returns once the shard's followers have applied all before it.
func awaitFollowers(ctx context.Context, shards Shards, shard string) error {
	ctx, cancel := context.WithTimeout(ctx, stepTimeout)
	defer cancel()
	_, err := shards.Propose(ctx, shard, cluster.Edit, nil)
	return err
}
