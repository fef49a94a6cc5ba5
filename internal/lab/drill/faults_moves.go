package drill

import (
	"context"
	"fmt"

	"github.com/skiff/skiff/client"
	"github.com/skiff/skiff/internal/support/crashpoint"
)

// moveFault kills some nodes at exactly one step of a move.
type moveFault struct {
	name, victim string
	minShards    int
	// victims takes the shards that the move is between.
	victims func(c *cluster, source, destination int) []int
}

func moveFaults() []moveFault {
	return []moveFault{
		{
			name: "source", victim: "the source's leader", minShards: 2,
			victims: func(c *cluster, source, _ int) []int { return []int{c.leaders[source]} },
		},
		{
			name: "destination", victim: "the destination's leader", minShards: 2,
			victims: func(c *cluster, _, destination int) []int { return []int{c.leaders[destination]} },
		},
		{
			// With two shards, main is the source or the destination, so the faults above cover its leader.
			name: "main", victim: "main's leader", minShards: 3,
			victims: func(c *cluster, _, _ int) []int { return []int{c.leaders[mainShard]} },
		},
		{
			name: "everything", victim: "all nodes of all shards", minShards: 2,
			victims: func(c *cluster, _, _ int) []int { return c.members() },
		},
	}
}

func (f moveFault) scenario() Scenario {
	return Scenario{
		Name:      "move-kill-" + f.name,
		About:     "kill -9 " + f.victim + " at each step of a move",
		MinShards: f.minShards,
		run:       f.run,
		links:     linksAtRest,
	}
}

// run takes each step twice: once while the last shard is drained, and once while it is filled. A fault that was drawn
// at random takes one step, once.
func (f moveFault) run(ctx context.Context, in *injector) error {
	var steps []crashpoint.Point
	for _, step := range crashpoint.OfMove {
		steps = append(steps, step, step)
	}
	if in.randomLength {
		steps = []crashpoint.Point{steps[in.random.IntN(len(steps))]}
	}

	for _, step := range steps {
		if err := f.strikeAt(ctx, in, step); err != nil {
			return fmt.Errorf("at %q: %w", step, err)
		}
	}
	return nil
}

// strikeAt runs one rebalance, and kills the victims at the step of its move between the last two shards.
func (f moveFault) strikeAt(ctx context.Context, in *injector, step crashpoint.Point) error {
	source := in.cluster.lastShard()
	destination := source - 1
	if in.mover.lastIsEmpty {
		source, destination = destination, source
	}

	if err := in.holds.Request(step); err != nil {
		return err
	}
	// The wait at the step is the drill's doing, so the writes have no bound.
	in.expect(allNodes(Everything))
	if err := in.mover.start(ctx); err != nil {
		return err
	}
	if err := awaitHeldMove(ctx, in, step, source, destination); err != nil {
		return err
	}

	victims := f.victims(in.cluster, source, destination)
	duties := allNodes(Everything)
	for _, victim := range victims {
		duties = duties.except(victim, Nothing)
	}
	in.expectWritesWithin(duties, failoverLimit)
	in.cluster.killNodes(victims...)
	in.history.HarmsDuringMoves++
	if err := in.holds.Release(step); err != nil {
		return err
	}

	// If one node has died, the others have to finish the move without it.
	if len(victims) == 1 {
		if err := in.mover.awaitEnd(ctx); err != nil {
			return err
		}
	}
	if err := in.restartAfterCrash(victims...); err != nil {
		return err
	}
	if err := in.cluster.awaitWhole(ctx); err != nil {
		return err
	}
	in.expect(allNodes(Everything))
	return in.mover.finish(ctx)
}

// awaitHeldMove waits until main's leader is held at the step of the move between those shards. It lets the rebalance's
// other moves pass.
func awaitHeldMove(ctx context.Context, in *injector, step crashpoint.Point, source, destination int) error {
	return await(ctx, func() error {
		if !in.holds.IsHeld(step) {
			return fmt.Errorf("no move from %s to %s has reached the step", shardName(source), shardName(destination))
		}
		move, err := in.cluster.currentMove(ctx)
		if err != nil {
			return err
		}
		if move.From == shardName(source) && move.To == shardName(destination) {
			return nil
		}

		if err := in.holds.Request(step); err != nil {
			return err
		}
		if err := in.holds.Release(step); err != nil {
			return err
		}
		return fmt.Errorf("only the move %+v has reached the step", move)
	})
}

// currentMove gives the move that is under way, as main's leader sees it. A follower might be a step behind.
func (c *cluster) currentMove(ctx context.Context) (client.Move, error) {
	status, err := c.statusThrough(ctx, c.leaders[mainShard])
	if err != nil {
		return client.Move{}, err
	}
	if status.Rebalance == nil || len(status.Rebalance.Moves) == 0 {
		return client.Move{}, fmt.Errorf("the status shows no move: %+v", status)
	}
	return status.Rebalance.Moves[0], nil
}
