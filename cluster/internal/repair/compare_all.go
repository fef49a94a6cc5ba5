package repair

import (
	"context"
	"fmt"
	"time"

	"github.com/skiff/skiff/cluster/internal/fault"
	"github.com/skiff/skiff/cluster/internal/limits"
	"github.com/skiff/skiff/cluster/internal/witness"
	"github.com/skiff/skiff/internal/statemachine"
	"github.com/skiff/skiff/internal/support/notify"
)

// laggardPatience is how long CompareAll waits for replicas that are up, but too far behind to take part.
const laggardPatience = 30 * time.Second

// CompareAll makes a quick pass of its own. It returns nil if this node leads, and a majority has had a say in every part and
// found no fault with this node's replica.
func (c *Comparer) CompareAll(ctx context.Context) error {
	parts := &patientComparison{Parts: c.Parts}
	isUrgent := func() bool { return true }
	fewest, err := c.compareFrom(ctx, nil, beginPass(), isUrgent, parts.compare)
	if err != nil {
		return err
	}
	if !c.areMajority(fewest) {
		return fmt.Errorf("%w: only %d took part", fault.ErrFewCompared, fewest)
	}
	return nil
}

func (p Parts) areMajority(replicas int) bool {
	voters := 0
	for _, member := range p.Node.Members() {
		if member.Voter {
			voters++
		}
	}
	return 2*replicas > voters
}

// patientComparison repeats a part that too few replicas have reached in time, as happens under load.
type patientComparison struct {
	Parts
	// hasGivenUp keeps a replica that stays behind from costing its wait at every part.
	hasGivenUp bool
}

func (p *patientComparison) compare(ctx context.Context, part statemachine.Part) (witness.Comparison, error) {
	deadline := time.Now().Add(laggardPatience)
	for {
		compared, err := p.Panel.Compare(ctx, part)
		if err != nil || p.areMajority(compared.Replicas) {
			return compared, err
		}
		if time.Now().After(deadline) {
			p.hasGivenUp = true
		}
		const self = 1
		couldBeMajority := p.areMajority(self + len(p.Peers.Sound()))
		if p.hasGivenUp || !couldBeMajority {
			return compared, nil
		}
		if !notify.Pause(ctx, limits.Tick) {
			return witness.Comparison{}, ctx.Err()
		}
	}
}
