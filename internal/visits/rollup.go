package visits

import (
	"context"
	"log/slog"
	"slices"
	"time"

	"github.com/skiff/skiff/cluster"
	"github.com/skiff/skiff/fsm"
	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/support/notify"
)

const (
	rollUpInterval = time.Second
	// A step takes few enough links and pages that a write which is queued behind it hardly notices.
	rollUpLinks = 100
	rollUpPages = 16
	// rollUpRestFactor says how many times as long as a step the rest after it is.
	rollUpRestFactor = 4
)

// Replica is the leader's database. Package store describes the methods.
type Replica interface {
	IsRollUpDue(before link.Day) (bool, error)
	RowsToRollUp(before link.Day, after link.Key) (keys []link.Key, next link.Key, err error)
	PagesToRollUp(before link.Day, limit int) ([]link.Key, error)
}

// TimedLeader is a Leader that knows whether its clock is right.
type TimedLeader interface {
	Leader
	ClockAgrees() bool
	Now() time.Time
}

// RollUp has the detail of visits dropped once it is older than keep, while the node leads, until the context ends. It takes
// whole days in UTC, so some detail stays up to a day longer.
func RollUp(ctx context.Context, node TimedLeader, replica Replica, keep link.Lifetime, logger *slog.Logger) {
	for notify.Pause(ctx, rollUpInterval) {
		// A clock that is months ahead would drop all detail for good.
		if !node.Leading() || !node.ClockAgrees() {
			continue
		}
		firstKept := link.At(node.Now().Add(-time.Duration(keep)))
		pass := rollUpPass{ctx: ctx, node: node, replica: replica, before: firstKept.Day()}
		if err := pass.run(); err != nil && ctx.Err() == nil {
			logger.Warn("could not roll up old visits", "error", err)
		}
	}
}

// rollUpPass goes over all links once. It stores nothing of how far it is, as a new leader soon passes over what is done.
type rollUpPass struct {
	ctx     context.Context
	node    Leader
	replica Replica
	before  link.Day
}

func (p rollUpPass) run() error {
	isDue, err := p.isDue()
	if err != nil || !isDue {
		return err
	}
	if err := p.rollUpRows(); err != nil {
		return err
	}
	if err := p.rollUpPages(); err != nil {
		return err
	}
	return p.rollUpSums()
}

func (p rollUpPass) rollUpSums() error {
	for {
		hadWork, err := takeStep(p, fsm.RollUpSums{Before: p.before})
		if err != nil || !hadWork {
			return err
		}
	}
}

// isDue is also false once the node has lost the lead, or a move has begun. The pass then ends early.
func (p rollUpPass) isDue() (bool, error) {
	if p.ctx.Err() != nil || !p.node.Leading() {
		return false, nil
	}
	return p.replica.IsRollUpDue(p.before)
}

func (p rollUpPass) rollUpRows() error {
	for after := link.Key(""); ; {
		isDue, err := p.isDue()
		if err != nil || !isDue {
			return err
		}
		started := time.Now()
		keys, next, err := p.replica.RowsToRollUp(p.before, after)
		if err != nil {
			return err
		}
		p.restAfter(started)

		for chunk := range slices.Chunk(keys, rollUpLinks) {
			if err := p.rollUpLinks(chunk); err != nil {
				return err
			}
		}
		if next == "" {
			return nil
		}
		after = next
	}
}

func (p rollUpPass) rollUpPages() error {
	for {
		isDue, err := p.isDue()
		if err != nil || !isDue {
			return err
		}
		keys, err := p.replica.PagesToRollUp(p.before, rollUpPages)
		if err != nil || len(keys) == 0 {
			return err
		}
		if err := p.rollUpLinks(keys); err != nil {
			return err
		}
	}
}

func (p rollUpPass) rollUpLinks(keys []link.Key) error {
	_, err := takeStep(p, fsm.RollUpVisits{Aliases: keys, Before: p.before, Pages: rollUpPages})
	return err
}

// takeStep sends a command, and then rests.
func takeStep[R any](p rollUpPass, command fsm.Command[R]) (R, error) {
	defer p.restAfter(time.Now())
	var none R
	// The command is safe to repeat and reads no time, so it needs no client session and no clock.
	entry, err := fsm.Encode(fsm.Request{}, 0, command)
	if err != nil {
		return none, err
	}
	ctx, cancel := context.WithTimeout(p.ctx, proposeTimeout)
	defer cancel()
	result, err := p.node.Propose(ctx, cluster.Upkeep, entry)
	if err != nil {
		return none, err
	}
	return fsm.DecodeResult[R](result)
}

func (p rollUpPass) restAfter(started time.Time) {
	notify.Pause(p.ctx, min(rollUpRestFactor*time.Since(started), rollUpInterval))
}
