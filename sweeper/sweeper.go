// Package sweeper removes expired links, through the log, so that every replica removes the same ones.
//
// The same sweep removes old idempotency records and sign-ins, and transfers the links of removed users to their heirs.
// No visitor waits for it: a link stops being served the instant it expires, and sweeping only frees its space.
//
// The package is wiring for the skiff command.
package sweeper

import (
	"context"
	"log/slog"
	"time"

	"golang.org/x/time/rate"

	"github.com/skiff/skiff/cluster"
	"github.com/skiff/skiff/fsm"
	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/support/notify"
)

const (
	interval = time.Second
	// stepRows is how many links one entry removes: few enough that a write queued behind it hardly notices.
	stepRows = 100
	// stepInterval makes that 4,000 links a second, which is twenty times what Skiff is meant to be given. Without a pace, a
	// million links that expire at once would take the processor from the redirects.
	stepInterval = 25 * time.Millisecond
	stepTimeout  = 5 * time.Second
)

// Cluster is the node that the sweeper runs on.
type Cluster interface {
	Leading() bool
	ClockAgrees() bool
	Propose(ctx context.Context, class cluster.Class, entry []byte) ([]byte, error)
}

// clock is a Cluster that tells the time. It is apart, because Cluster was released without it.
type clock interface {
	Now() time.Time
}

// Replica is that node's database.
type Replica interface {
	AnyDue(cutoff link.Time) (bool, error)
}

type sweeper struct {
	node          Cluster
	replica       Replica
	logger        *slog.Logger
	clockWarnings rate.Sometimes
}

// Run sweeps every second while the node leads, until the context ends.
func Run(ctx context.Context, node Cluster, replica Replica, logger *slog.Logger) {
	s := sweeper{node: node, replica: replica, logger: logger, clockWarnings: rate.Sometimes{Interval: time.Minute}}
	for notify.Pause(ctx, interval) {
		err := s.sweepAll(ctx)
		if err != nil && ctx.Err() == nil {
			logger.Warn("could not sweep expired links", "error", err)
		}
	}
}

// sweepAll takes steps until one is not full.
func (s *sweeper) sweepAll(ctx context.Context) error {
	for ctx.Err() == nil {
		started := time.Now()
		rows, err := s.step(ctx)
		if err != nil {
			return err
		}
		if rows < stepRows {
			break
		}
		notify.Pause(ctx, stepInterval-time.Since(started))
	}
	return nil
}

// step sweeps once, if this node should and anything is due. It returns the most rows that it handled of any one kind.
func (s *sweeper) step(ctx context.Context) (int, error) {
	if !s.node.Leading() {
		return 0, nil
	}
	cutoff := link.At(s.now())
	due, err := s.replica.AnyDue(cutoff)
	if err != nil {
		return 0, err
	}
	if !due {
		return 0, nil
	}
	// A clock that is years ahead would remove every link for good.
	if !s.node.ClockAgrees() {
		s.clockWarnings.Do(func() {
			s.logger.Warn("not sweeping: no majority of the voters agrees with this node's clock")
		})
		return 0, nil
	}
	return s.propose(ctx, cutoff)
}

func (s *sweeper) now() time.Time {
	if own, hasClock := s.node.(clock); hasClock {
		return own.Now()
	}
	return time.Now()
}

func (s *sweeper) propose(ctx context.Context, cutoff link.Time) (int, error) {
	ctx, cancel := context.WithTimeout(ctx, stepTimeout)
	defer cancel()
	// The command is safe to repeat, so it needs no client session.
	entry, err := fsm.Encode(fsm.Request{}, cutoff, fsm.Sweep{Limit: stepRows})
	if err != nil {
		return 0, err
	}
	result, err := s.node.Propose(ctx, cluster.Upkeep, entry)
	if err != nil {
		return 0, err
	}
	return fsm.DecodeResult[int](result)
}
