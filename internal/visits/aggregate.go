package visits

import (
	"context"
	"log/slog"
	"time"

	"github.com/skiff/skiff/cluster"
	"github.com/skiff/skiff/fsm"
	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/support/notify"
	"github.com/skiff/skiff/internal/support/pace"
)

const (
	// aggregateInterval is how often the leader looks for pending tallies. It is also the longest rest.
	aggregateInterval = time.Second

	urgentRestFactor = 1
)

// pacing sets the size of each step and the rest after it. An aggregation never pauses inside its transaction, and every
// other write waits for it, so this is the only place where it can make room for other work.
type pacing struct {
	minStepBytes int
	// A step takes one part in backlogParts of the pending bytes, if that is more than minStepBytes.
	backlogParts int64
	// A rest is calmRestFactor times as long as the step before it.
	calmRestFactor int
	// With more than urgentBacklog bytes pending, a rest is only as long as the step before it.
	urgentBacklog int64
}

var (
	// usualPacing has steps of up to some 900 tallies, which a write that is queued behind them hardly notices. They take a
	// fifth of the time.
	usualPacing = pacing{minStepBytes: 16 << 10, backlogParts: 512, calmRestFactor: 4, urgentBacklog: maxBacklog / 4}
	// gentlePacing is for a single core that is saturated, where every redirect waits for a step as well. Steps have
	// some 100 tallies, and take a twentieth of the time.
	gentlePacing = pacing{minStepBytes: 2 << 10, backlogParts: 8192, calmRestFactor: 19, urgentBacklog: maxBacklog / 4}
	// crowdedPacing is for a machine that visits keep busy. It lets the backlog grow, which also makes each tally cheaper
	// to aggregate.
	crowdedPacing = pacing{minStepBytes: 4 << 10, backlogParts: 1024, calmRestFactor: 49, urgentBacklog: maxBacklog * 7 / 8}
)

// stepBytes grows with the backlog, because in a larger step more tallies share each page that is written.
func (p pacing) stepBytes(backlog int64) int {
	return max(p.minStepBytes, int(backlog/p.backlogParts))
}

func (p pacing) restAfter(step time.Duration, backlog int64) time.Duration {
	factor := p.calmRestFactor
	if backlog > p.urgentBacklog {
		factor = urgentRestFactor
	}
	return min(step*time.Duration(factor), aggregateInterval)
}

// Leader is the node that Aggregate runs on.
type Leader interface {
	Propose(ctx context.Context, class cluster.Class, entry []byte) ([]byte, error)
	Leading() bool
	Now() time.Time
}

// Aggregate has the pending tallies added to their links, while the node leads, until the context ends. With nothing
// pending it writes nothing.
func Aggregate(ctx context.Context, node Leader, pendingBytes func() int64, logger *slog.Logger) {
	a := aggregator{node: node, pendingBytes: pendingBytes, logger: logger}
	rest := aggregateInterval
	crowd := newCrowding(func() machineMeter { return pace.StartMachineMeter() })
	for {
		duringRest := pace.StartCoreMeter()
		if !notify.Pause(ctx, rest) {
			return
		}
		chosen := usualPacing
		switch {
		case duringRest.OnlyCoreIsSaturated():
			chosen = gentlePacing
		case node.Leading() && crowd.isCrowded(pendingBytes()):
			chosen = crowdedPacing
		}
		rest = a.step(ctx, chosen)
	}
}

type aggregator struct {
	node         Leader
	pendingBytes func() int64
	logger       *slog.Logger
}

// step aggregates some of the pending tallies, if there are any, and returns how long to rest.
func (a aggregator) step(ctx context.Context, chosen pacing) time.Duration {
	if !a.node.Leading() {
		return aggregateInterval
	}
	backlog := a.pendingBytes()
	if backlog == 0 {
		return aggregateInterval
	}

	started := time.Now()
	if err := a.propose(ctx, fsm.Aggregate{Bytes: chosen.stepBytes(backlog)}); err != nil {
		if ctx.Err() == nil {
			a.logger.Warn("could not aggregate visits", "error", err)
		}
		return aggregateInterval
	}
	if a.pendingBytes() == 0 {
		return aggregateInterval
	}
	return chosen.restAfter(time.Since(started), backlog)
}

func (a aggregator) propose(ctx context.Context, command fsm.Aggregate) error {
	// The command is safe to repeat, so it needs no client session. Its time dates the events for webhooks.
	entry, err := fsm.Encode(fsm.Request{}, link.At(a.node.Now()), command)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, proposeTimeout)
	defer cancel()
	_, err = a.node.Propose(ctx, cluster.Upkeep, entry)
	return err
}
