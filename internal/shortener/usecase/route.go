package usecase

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/skiff/skiff/fsm"
	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/shard"
	"github.com/skiff/skiff/internal/shard/directory"
	"github.com/skiff/skiff/internal/shard/slot"
)

// A request goes to the shard that seems to own its link. If that answers fsm.ErrNotMine, it has certainly done nothing,
// and only then is the request sent elsewhere. So it never takes effect in two shards.

func (s *State) ownerOf(key link.Key) func() string {
	return func() string { return s.Shards.ShardOf(key) }
}

// AtOwner calls send with the shard that owner names, again and again while that answers fsm.ErrNotMine. It gives up that
// long after the first such answer.
func AtOwner[R any](state *State, owner func() string, patience time.Duration, send func(shard string) (R, error)) (R, error) {
	asked := owner()
	result, err := send(asked)
	if !errors.Is(err, fsm.ErrNotMine) {
		return result, err
	}

	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	for errors.Is(err, fsm.ErrNotMine) {
		if err := state.Shards.Reroute(ctx, asked); err != nil {
			return result, err
		}
		asked = owner()
		result, err = send(asked)
	}
	return result, err
}

// Positions gives the numbers below a count.
func Positions(count int) []int {
	positions := make([]int, count)
	for i := range positions {
		positions[i] = i
	}
	return positions
}

// Scatter is AtOwner for some positions of a request, which may belong to different shards. It calls send for all the
// shards at the same time, each with its positions in order. Send returns those that were answered with fsm.ErrNotMine.
func Scatter(
	ctx context.Context, state *State, positions []int, keyAt func(position int) link.Key,
	send func(shard string, positions []int) (refused []int, err error),
) error {
	var giveUpAt time.Time
	for len(positions) > 0 {
		byShard := groupByShard(state, positions, keyAt)
		answers := shard.AskEach(slices.Sorted(maps.Keys(byShard)), func(name string) ([]int, error) {
			return send(name, byShard[name])
		})
		if err := shard.FirstError(answers); err != nil {
			return err
		}

		if giveUpAt.IsZero() {
			giveUpAt = time.Now().Add(WriteTimeout)
		}
		positions = nil
		for _, answer := range answers {
			if len(answer.Value) == 0 {
				continue
			}
			positions = append(positions, answer.Value...)
			if err := rerouteUntil(ctx, state, answer.Shard, giveUpAt); err != nil {
				return err
			}
		}
		slices.Sort(positions)
	}
	return nil
}

func groupByShard(state *State, positions []int, keyAt func(position int) link.Key) map[string][]int {
	if !state.Shards.IsSharded() {
		return map[string][]int{directory.Main: positions}
	}

	// The map may change meanwhile. Each slot is looked up once, so that two requests for one link keep their order.
	owners := map[slot.Slot]string{}
	byShard := map[string][]int{}
	for _, position := range positions {
		itsSlot := slot.Of(keyAt(position))
		owner, isKnown := owners[itsSlot]
		if !isKnown {
			owner = state.Shards.ShardOfSlot(itsSlot)
			owners[itsSlot] = owner
		}
		byShard[owner] = append(byShard[owner], position)
	}
	return byShard
}

func rerouteUntil(ctx context.Context, state *State, refusedBy string, deadline time.Time) error {
	ctx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	return state.Shards.Reroute(ctx, refusedBy)
}
