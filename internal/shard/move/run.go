package move

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/skiff/skiff/cluster"
	"github.com/skiff/skiff/fsm"
	"github.com/skiff/skiff/internal/shard/directory"
	"github.com/skiff/skiff/internal/support/crashpoint"
)

// displacedAtOnce is few enough that a write which is queued behind them hardly notices.
const displacedAtOnce = 300

// Run takes charge of the moves, brings the next one to its end, and returns it. If none is left, it only retires the
// shards that have been drained.
//
// It keeps nothing that matters in memory: it asks the two shards how far they are, and goes on from there. So after any
// failure, it can simply be run again, by any node. FreezeLimit is how long writes to the slots may have to wait.
func Run(ctx context.Context, shards Shards, freezeLimit time.Duration) (*directory.Move, error) {
	listed, err := send(ctx, shards, directory.Main, cluster.Upkeep, fsm.DriveMoves{})
	if err != nil {
		return nil, fmt.Errorf("take charge: %w", err)
	}
	if listed.Move == nil {
		return nil, nil
	}
	crashpoint.Reach(crashpoint.MoveRecorded)

	r := &run{
		ctx:         ctx,
		shards:      shards,
		move:        *listed.Move,
		mayCallOff:  listed.MayCallOff(*listed.Move),
		freezeLimit: freezeLimit,
		step:        directory.Step{Epoch: listed.Epoch},
	}
	if err := r.finish(); err != nil {
		return nil, fmt.Errorf("move from %s to %s: %w", r.move.From, r.move.To, err)
	}
	return listed.Move, nil
}

// run is one attempt at a move, under one epoch.
type run struct {
	ctx         context.Context
	shards      Shards
	move        directory.Move
	mayCallOff  bool
	freezeLimit time.Duration

	// step is the last that has been sent.
	step directory.Step
	// source and destination are the shards' holdings after their last steps.
	source      directory.Holding
	destination directory.Holding
}

// stepOf numbers the next step, which is for the shard that has that holding.
func (r *run) stepOf(shard directory.Holding) fsm.Stepped {
	r.step.Number++
	return fsm.Stepped{Step: r.step, Founded: shard.Founded}
}

func (r *run) toSource(class cluster.Class, command fsm.Command[directory.Holding]) error {
	holding, err := send(r.ctx, r.shards, r.move.From, class, command)
	if err != nil {
		return err
	}
	r.source = holding
	return nil
}

func (r *run) toDestination(class cluster.Class, command fsm.Command[directory.Holding]) error {
	holding, err := send(r.ctx, r.shards, r.move.To, class, command)
	if err != nil {
		return err
	}
	r.destination = holding
	return nil
}

func (r *run) toMain(command fsm.Command[*directory.Directory]) error {
	_, err := send(r.ctx, r.shards, directory.Main, cluster.Upkeep, command)
	return err
}

func (r *run) finish() error {
	// If an earlier run has released the slots, it may not have waited for the source's followers. An edit does that.
	if err := r.toSource(cluster.Edit, fsm.Fence{Stepped: r.stepOf(r.source)}); err != nil {
		return fmt.Errorf("fence source: %w", err)
	}
	if r.mayCallOff && !r.source.HasGivenUp(r.move) {
		return r.callOff()
	}
	if err := r.toDestination(cluster.Upkeep, fsm.Fence{Stepped: r.stepOf(r.destination)}); err != nil {
		return fmt.Errorf("fence destination: %w", err)
	}

	stages := []struct {
		name string
		run  func() error
	}{
		{name: "begin", run: r.begin},
		{name: "copy rows", run: r.copyRows},
		{name: "release slots", run: r.release},
		{name: "hand slots over", run: r.handOver},
		{name: "pass visits on", run: r.passVisitsOn},
		{name: "delete old rows", run: r.deleteOldRows},
		{name: "end", run: r.end},
	}
	for _, stage := range stages {
		if err := stage.run(); err != nil {
			return fmt.Errorf("%s: %w", stage.name, err)
		}
	}
	return nil
}

// callOff leaves the slots with the source. The destination is retired, with whatever it has got.
func (r *run) callOff() error {
	if r.source.Part.Move.ID == r.move.ID && r.source.Part.Phase == directory.Sending {
		if err := r.toSource(cluster.Upkeep, fsm.EndMove{Stepped: r.stepOf(r.source), CallOff: true}); err != nil {
			return fmt.Errorf("call off: %w", err)
		}
	}
	return r.toMain(fsm.FinishMove{Move: r.move.ID})
}

func (r *run) begin() error {
	// A node that one of the two shards turns away learns from that shard where to go instead.
	for _, shard := range []string{r.move.From, r.move.To} {
		if err := r.syncCatalogue(shard); err != nil {
			return err
		}
	}

	if r.destination.Part.Move.ID != r.move.ID {
		if err := r.toDestination(cluster.Growth, fsm.BeginMove{Stepped: r.stepOf(r.destination), Move: r.move}); err != nil {
			return err
		}
	}
	if err := r.restartIfRecovered(); err != nil {
		return err
	}
	if r.source.Part.Move.ID != r.move.ID {
		// The rows are read from one replica and then deleted from all. A row which that one has lost would be gone for good.
		if err := r.shards.CompareReplicas(r.ctx, r.move.From); err != nil {
			return fmt.Errorf("compare the source's replicas: %w", err)
		}
		if err := r.pointToDisplaced(); err != nil {
			return err
		}
		if err := r.toSource(cluster.Upkeep, fsm.BeginMove{Stepped: r.stepOf(r.source), Move: r.move}); err != nil {
			return err
		}
	}
	crashpoint.Reach(crashpoint.MoveBegun)
	return nil
}

func (r *run) syncCatalogue(shard string) error {
	ctx, cancel := context.WithTimeout(r.ctx, stepTimeout)
	defer cancel()
	return r.shards.SyncCatalogue(ctx, shard)
}

// pointToDisplaced only finds work before a cluster's first move.
func (r *run) pointToDisplaced() error {
	for {
		isDone, err := send(r.ctx, r.shards, r.move.From, cluster.Upkeep, fsm.PointToDisplaced{Limit: displacedAtOnce})
		if err != nil || isDone {
			return err
		}
	}
}

// ErrThawed means that the last changes were not copied within the freeze limit.
var ErrThawed = errors.New("the slots were thawed before they could be released")

// release freezes the slots, gives the destination the last changes, and has the source give them up.
func (r *run) release() error {
	if r.source.Part.Phase != directory.Sending {
		return nil
	}
	if err := r.toSource(cluster.Upkeep, fsm.Freeze{Stepped: r.stepOf(r.source), Limit: r.freezeLimit}); err != nil {
		return err
	}
	crashpoint.Reach(crashpoint.SlotsFrozen)

	err := r.releaseFrozen()
	if errors.Is(err, fsm.ErrWrongPhase) {
		return ErrThawed
	}
	return err
}

func (r *run) releaseFrozen() error {
	// Only a source that was recovered from a survivor can find its slots taken over already.
	isTakenOver := r.destination.Part.Phase == directory.Received
	if !isTakenOver {
		if err := r.copyAllChanges(); err != nil {
			return err
		}
		// The destination adds the totals to the rows of users and domains, so it must have all that the source has.
		if err := r.syncCatalogue(r.move.To); err != nil {
			return err
		}
		if err := r.passTotals(); err != nil {
			return err
		}
	}
	crashpoint.Reach(crashpoint.RestCopied)

	// As an edit, it stops the source's followers from serving the links before the destination can change them.
	release := fsm.Release{Stepped: r.stepOf(r.source), Regardless: isTakenOver, Batches: r.destination.Part.Batches}
	if err := r.toSource(cluster.Edit, release); err != nil {
		return err
	}
	crashpoint.Reach(crashpoint.SlotsReleased)
	return nil
}

func (r *run) passTotals() error {
	for passed := 0; ; {
		answer, err := read(r.ctx, r.shards, r.move.To, Question{TotalsAfter: &passed})
		if err != nil {
			return err
		}
		if err := r.toSource(cluster.Upkeep, fsm.NoteTotals{Stepped: r.stepOf(r.source), Totals: answer.Totals}); err != nil {
			return err
		}
		if !answer.MoreTotals {
			return nil
		}
		passed += len(answer.Totals)
	}
}

func (r *run) handOver() error {
	if !r.source.HasGivenUp(r.move) {
		return fsm.ErrWrongPhase
	}
	if err := r.toDestination(cluster.Upkeep, fsm.Own{Move: r.move.ID, Batches: r.source.Part.Batches}); err != nil {
		return err
	}
	crashpoint.Reach(crashpoint.SlotsOwned)

	if err := r.toMain(fsm.PublishMove{Move: r.move.ID}); err != nil {
		return err
	}
	crashpoint.Reach(crashpoint.MapPublished)
	return nil
}

// flushedAtOnce is how many bytes of pending visits one step aggregates.
const flushedAtOnce = 64 << 10

// passVisitsOn gives the destination those visits of its links that were still pending in the source.
func (r *run) passVisitsOn() error {
	if r.source.Part.Phase != directory.Released {
		return nil
	}
	for isFlushed := false; !isFlushed; {
		var err error
		flush := fsm.FlushVisits{Stepped: r.stepOf(r.source), Bytes: flushedAtOnce}
		isFlushed, err = send(r.ctx, r.shards, r.move.From, cluster.Upkeep, flush)
		if err != nil {
			return err
		}
	}

	for {
		answer, err := read(r.ctx, r.shards, r.move.From, Question{StraysAfter: new(r.destination.Part.LastStrayVisits)})
		if err != nil {
			return err
		}
		if len(answer.Strays) == 0 {
			crashpoint.Reach(crashpoint.VisitsPassed)
			return nil
		}
		adoption := fsm.AdoptVisits{Stepped: r.stepOf(r.destination), Strays: answer.Strays}
		if err := r.toDestination(cluster.Upkeep, adoption); err != nil {
			return err
		}
	}
}

func (r *run) end() error {
	if r.source.Part.Phase == directory.Released {
		if err := r.toSource(cluster.Upkeep, fsm.EndMove{Stepped: r.stepOf(r.source)}); err != nil {
			return err
		}
	}
	crashpoint.Reach(crashpoint.SourceDone)

	finish := fsm.FinishMove{Move: r.move.ID}
	if isDrained := r.source.Slots.Size() == 0; isDrained {
		answer, err := read(r.ctx, r.shards, r.move.From, Question{MadeSince: new(r.shards.Now().Day())})
		if err != nil {
			return err
		}
		finish.Made = answer.Made
	}
	return r.toMain(finish)
}
