package repair

import (
	"context"
	"fmt"
	"time"

	"github.com/skiff/skiff/cluster/internal/fault"
)

// laggardPatience is how long CompareAll waits for replicas that are up, but too far behind to take part.
const laggardPatience = 30 * time.Second

// CompareAll makes a quick pass of its own. It returns nil if this node leads, and a majority has had a say in every part and
// found no fault with this node's replica.
func (c *Comparer) CompareAll(ctx context.Context) error {
	isEnough := func(replicas int) bool {
		const self = 1
		couldBeMajority := c.areMajority(self + len(c.Peers.Sound()))
		return c.areMajority(replicas) || !couldBeMajority
	}
	parts := &patientComparison{panel: c.Panel, isEnough: isEnough, patience: laggardPatience}
	isUrgent := func() bool { return true }
	fewest, err := c.compareFrom(ctx, nil, beginPass(), isUrgent, parts)
	if err != nil {
		return err
	}
	if !c.areMajority(fewest) {
		return fmt.Errorf("%w: only %d took part", fault.ErrFewCompared, fewest)
	}
	return nil
}

func (c *Comparer) areMajority(replicas int) bool {
	voters := 0
	for _, member := range c.Node.Members() {
		if member.Voter {
			voters++
		}
	}
	return 2*replicas > voters
}
