package repair

import (
	"context"
	"fmt"
	"time"

	"github.com/skiff/skiff/cluster/internal/fault"
)

// laggardPatience is how long CompareAll waits for replicas that are up, but too far behind to take part.
const laggardPatience = 30 * time.Second

// CompareAll makes a quick pass of its own. It returns nil if this node leads, and enough replicas have had a say in every part
// and found no fault with this node's replica.
func (c *Comparer) CompareAll(ctx context.Context) error {
	isEnough := func(replicas int) bool {
		const self = 1
		couldBeEnough := self+len(c.Peers.Sound()) >= c.replicasNeeded()
		return replicas >= c.replicasNeeded() || !couldBeEnough
	}
	parts := &patientComparison{panel: c.Panel, isEnough: isEnough, patience: laggardPatience}
	isUrgent := func() bool { return true }
	fewest, err := c.compareFrom(ctx, nil, beginPass(), isUrgent, parts)
	if err != nil {
		return err
	}
	if fewest < c.replicasNeeded() {
		return fmt.Errorf("%w: only %d took part", fault.ErrFewCompared, fewest)
	}
	return nil
}

// replicasNeeded is the size of a majority of the voters. A read replica may stand in for one of them: nothing is elected or
// committed here, and its copy is as independent as a voter's. It does not raise the number, as it is never waited for.
func (c *Comparer) replicasNeeded() int {
	voters := 0
	for _, member := range c.Node.Members() {
		if member.Voter {
			voters++
		}
	}
	return voters/2 + 1
}
