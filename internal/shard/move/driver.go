// Package move takes slots from one shard to another while both serve. The leader of main drives it, in these stages:
//
//  1. The source compares its replicas. Both shards record the move, and the source begins to note which rows change.
//  2. The rows are copied and checked, and then those that have changed, until few are left. They stay hidden.
//  3. The source freezes the slots: writes wait, and reads go on. The rest is copied.
//  4. The source releases the slots. From here, the move only goes forward.
//  5. The destination owns them, and main publishes that.
//  6. The source passes on the visits that it had not aggregated, and deletes its rows.
//
// The destination only owns what the source has released, so a slot never has two owners. Package fsm has the commands,
// and directory.Step says why a late or repeated one does no harm.
package move

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/skiff/skiff/cluster"
	"github.com/skiff/skiff/fsm"
	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/peer"
	"github.com/skiff/skiff/internal/shard"
	"github.com/skiff/skiff/internal/shard/directory"
	"github.com/skiff/skiff/internal/store"
	"github.com/skiff/skiff/internal/support/notify"
)

const (
	interval = 50 * time.Millisecond
	// failurePause keeps a move that can't get on from filling the log.
	failurePause = 500 * time.Millisecond

	// A freeze that runs out is tried again with twice the time, so that a slow cluster still gets there.
	firstFreezeLimit   = 600 * time.Millisecond
	longestFreezeLimit = 4 * time.Second
)

// Driver does this node's share of moves, which is nothing unless the node leads its shard.
type Driver struct {
	router *shard.Router
	shards routedShards
	logger *slog.Logger
	// problem is why the last attempt has failed, if it has.
	problem     atomic.Pointer[string]
	problemCall *shard.Call[struct{}, string]
}

// NewDriver returns a Driver. It must be called before the node answers its peers.
func NewDriver(router *shard.Router, replica store.Reader, logger *slog.Logger) *Driver {
	answer := func(ctx context.Context, question Question) (Answer, error) {
		if err := router.Node().CatchUp(ctx); err != nil {
			return Answer{}, err
		}
		return question.AnswerFrom(replica)
	}
	compare := func(ctx context.Context, _ struct{}) (struct{}, error) {
		err := router.Node().CompareReplicas(ctx)
		if errors.Is(err, cluster.ErrFewCompared) {
			// No replica disagrees. Waiting for the absent ones would block the draining of a shard that is failing.
			logger.Warn("a move begins although a majority has not vouched for its source", "reason", err)
			return struct{}{}, nil
		}
		return struct{}{}, err
	}
	shards := routedShards{
		Router:      router,
		readCall:    shard.NewCall(router, "read for move", answer),
		compareCall: shard.NewCall(router, "compare for move", compare),
	}
	d := &Driver{router: router, shards: shards, logger: logger}
	d.problem.Store(new(""))
	d.problemCall = shard.NewCall(router, "move problem", func(context.Context, struct{}) (string, error) {
		return *d.problem.Load(), nil
	})
	return d
}

// routedShards is the Shards of a running cluster.
type routedShards struct {
	*shard.Router
	readCall    *shard.Call[Question, Answer]
	compareCall *shard.Call[struct{}, struct{}]
}

func (s routedShards) CompareReplicas(ctx context.Context, name string) error {
	ctx, cancel := context.WithTimeout(ctx, peer.WholeDatabaseTimeout)
	defer cancel()
	_, err := s.compareCall.Do(ctx, name, struct{}{})
	return err
}

func (s routedShards) StartRead(ctx context.Context, name string, question Question) func() (Answer, error) {
	var answer Answer
	var err error
	var reading sync.WaitGroup
	reading.Go(func() {
		ctx, cancel := context.WithTimeout(ctx, stepTimeout)
		defer cancel()
		answer, err = s.readCall.Do(ctx, name, question)
	})
	return func() (Answer, error) {
		reading.Wait()
		return answer, err
	}
}

func (s routedShards) Now() link.Time {
	return link.At(s.Node().Now())
}

// ProblemAt asks the leader of main why the moves are not getting on. It gives "" if they are, or the node does not say.
func (d *Driver) ProblemAt(ctx context.Context, leader peer.Target) string {
	problem, _ := d.problemCall.At(ctx, leader, struct{}{})
	return problem
}

// Run works until the context ends.
func (d *Driver) Run(ctx context.Context) {
	var work sync.WaitGroup
	work.Go(func() { d.keepDriving(ctx) })
	work.Go(func() { d.keepGuarding(ctx) })
	work.Wait()
}

func (d *Driver) keepDriving(ctx context.Context) {
	freezeLimit := firstFreezeLimit
	warnings := rate.Sometimes{Interval: 30 * time.Second}
	for notify.Pause(ctx, interval) {
		listed := d.router.Machine().Directory()
		if !d.isInCharge() || !listed.IsRebalancing() {
			d.problem.Store(new(""))
			continue
		}
		if obstacle := d.obstacle(listed); obstacle != "" {
			d.problem.Store(&obstacle)
			continue
		}

		d.problem.Store(new(""))
		err := d.drive(ctx, freezeLimit)
		switch {
		case err == nil:
			freezeLimit = firstFreezeLimit
		case errors.Is(err, ErrThawed):
			freezeLimit = min(2*freezeLimit, longestFreezeLimit)
		case errors.Is(err, fsm.ErrStaleStep):
			// A step has arrived twice, or a backup has taken charge. The next attempt sorts that out, and must not
			// wait, as the slots may be frozen.
		case ctx.Err() == nil:
			d.problem.Store(new(err.Error()))
			warnings.Do(func() { d.logger.Warn("a move was interrupted, and will go on", "error", err) })
			notify.Pause(ctx, failurePause)
		}
	}
}

func (d *Driver) isInCharge() bool {
	return d.router.IsOwn(directory.Main) && d.router.Node().Leading()
}

// obstacle says why an attempt would be in vain, or gives "".
func (d *Driver) obstacle(listed *directory.Directory) string {
	if d.shards.Now() < listed.HeldUntil {
		return fsm.ErrMovesHeld.Error()
	}
	next := cmp.Or(listed.Move, listed.NextMove())
	retired := listed.Clone()
	retired.RetireDrained()
	if next == nil || len(retired.Shards) < len(listed.Shards) {
		return ""
	}

	needed := []string{next.From}
	if !listed.MayCallOff(*next) {
		needed = append(needed, next.To)
	}
	for _, name := range needed {
		if !d.router.HealthOf(name).HasLeader {
			return fmt.Sprintf("the shard %s has no leader", name)
		}
	}
	return ""
}

// drive runs one move. It stops early if this node no longer leads, or the operator has called the move off.
func (d *Driver) drive(ctx context.Context, freezeLimit time.Duration) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	wasCalledOff := d.isCalledOff()
	go func() {
		for notify.Pause(ctx, interval) {
			if !d.isInCharge() || d.isCalledOff() != wasCalledOff {
				cancel()
			}
		}
	}()

	moved, err := Run(ctx, d.shards, freezeLimit)
	if err == nil && moved != nil {
		d.logger.Info("a move between shards has ended", "from", moved.From, "to", moved.To, "slots", moved.Slots.Size())
	}
	return err
}

func (d *Driver) isCalledOff() bool {
	listed := d.router.Machine().Directory()
	return listed.Move != nil && listed.MayCallOff(*listed.Move)
}
