package drill

import (
	"context"
	"math/rand/v2"
	"time"

	"github.com/skiff/skiff/internal/support/crashpoint"
	"github.com/skiff/skiff/internal/support/notify"
)

// These say how long a fault lasts.
const (
	// A fault that was asked for by name lasts long enough to be noticed and acted on.
	namedFaultLength = 2500 * time.Millisecond
	// A random one may end before that.
	minRandomFaultLength = 100 * time.Millisecond
	maxRandomFaultLength = 3100 * time.Millisecond
	// One random fault in every longFaultOdds outlasts every timeout.
	longFaultLength = 6 * time.Second
	longFaultOdds   = 10
)

// maxHeadStart is the longest that a rebalance runs before the harm comes. It varies, so that faults meet every step.
const maxHeadStart = 600 * time.Millisecond

// injector is what a scenario works with, from one goroutine. The cluster is whole when a scenario begins.
type injector struct {
	clock    *clock
	cluster  *cluster
	network  *network
	traffic  *traffic
	mover    *mover
	history  *History
	binaries binaries
	holds    crashpoint.Holds
	// shard is the one that the scenario harms, unless it picks its own victims.
	shard int
	// startRoutedTraffic is for the upgrade. Without that scenario, the routed traffic runs from the beginning.
	startRoutedTraffic func() error
	// damaged has the nodes whose files the scenario has damaged.
	damaged []int
	// random makes every choice of a scenario, so that a seed repeats them.
	random *rand.Rand
	// randomLength is true if the scenario was drawn at random, and not asked for by name.
	randomLength bool
}

// prepareFor brings the links into the state that the scenario asks for, and picks the shard to harm.
func (in *injector) prepareFor(ctx context.Context, scenario Scenario) error {
	if in.cluster.shards == 1 {
		return nil
	}
	in.shard = in.random.IntN(in.cluster.shards)
	headStart := time.Duration(in.random.Int64N(int64(maxHeadStart)))

	switch scenario.links {
	case linksSpread:
		return in.mover.spread(ctx)
	case linksAtRest:
		return in.mover.finish(ctx)
	case linksMoving:
		if err := in.mover.keepMoving(ctx); err != nil {
			return err
		}
	}

	if scenario.needsLastingShard && in.cluster.draining && in.shard == in.cluster.lastShard() {
		in.shard = mainShard
	}
	notify.Pause(ctx, headStart)
	return in.noteWhetherMoving(ctx)
}

// noteWhetherMoving records whether the fault that is about to begin meets a rebalance, which may have ended by now.
func (in *injector) noteWhetherMoving(ctx context.Context) error {
	status, err := in.cluster.status(ctx)
	if err != nil {
		return err
	}
	if status.Rebalance != nil {
		in.history.HarmsDuringMoves++
	}
	return nil
}

// expect declares what the nodes owe their clients from here on. It comes before the harm that it describes.
func (in *injector) expect(duties Duties) {
	in.expectWritesWithin(duties, 0)
}

// expectWritesWithin is expect with a bound on the wait of each write, to the nodes whose duty is Everything.
func (in *injector) expectWritesWithin(duties Duties, maxWriteWait time.Duration) {
	if maxWriteWait > 0 && in.mover.isMoving() {
		// A write may wait for the move first, and then for the fault.
		maxWriteWait += moveLimit
	}
	phase := in.cluster.newPhase(duties)
	phase.MaxWriteWait = maxWriteWait
	in.history.Phases = append(in.history.Phases, phase)
}

// leader is that of the shard to harm.
func (in *injector) leader() int {
	return in.cluster.leaders[in.shard]
}

func (in *injector) pickNode() int {
	return in.cluster.voters.nodesOf(in.shard)[in.random.IntN(int(in.cluster.voters))]
}

func (in *injector) pickFollower() int {
	followers := in.cluster.voters.shardmates(in.leader())
	return followers[in.random.IntN(len(followers))]
}

// letFaultLast waits while the harm takes effect.
func (in *injector) letFaultLast(ctx context.Context) {
	notify.Pause(ctx, in.pickFaultLength())
}

func (in *injector) pickFaultLength() time.Duration {
	if !in.randomLength {
		return namedFaultLength
	}
	if in.random.IntN(longFaultOdds) == 0 {
		return longFaultLength
	}
	extra := in.random.Int64N(int64(maxRandomFaultLength - minRandomFaultLength))
	return minRandomFaultLength + time.Duration(extra)
}

// restartAfterCrash starts nodes whose processes had no chance to save anything. It records the crashes, which excuse
// the loss of their latest visits.
func (in *injector) restartAfterCrash(nodes ...int) error {
	for _, node := range nodes {
		in.history.Crashes = append(in.history.Crashes, Crash{Node: node, NoticedAt: in.clock.now()})
		if err := in.cluster.Nodes[node].Start(); err != nil {
			return err
		}
	}
	return nil
}
