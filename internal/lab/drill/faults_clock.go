package drill

import (
	"context"
	"fmt"
	"time"

	"github.com/skiff/skiff/internal/lab/launch"
	"github.com/skiff/skiff/internal/support/crashpoint"
)

// clockJumps are all larger than the 5 s within which the nodes take each other's clocks for right.
var clockJumps = []time.Duration{time.Minute, 3 * time.Hour, 20 * 365 * 24 * time.Hour}

func clockOf(node *launch.Node) crashpoint.Clock {
	return crashpoint.Clock(string(node.Data) + ".clock")
}

// jumpClock excuses nothing: the victim has to go by the time of the others.
func jumpClock(ctx context.Context, in *injector, victim int) error {
	jump := clockJumps[in.random.IntN(len(clockJumps))]
	if in.random.IntN(2) == 0 {
		jump = -jump
	}
	clock := clockOf(in.cluster.Nodes[victim])
	in.expect(allNodes(Everything))
	if err := clock.Set(jump); err != nil {
		return err
	}
	if err := in.awaitClockOffset(ctx, victim, true); err != nil {
		return err
	}
	in.letFaultLast(ctx)
	if err := clock.Set(0); err != nil {
		return err
	}
	return in.awaitClockOffset(ctx, victim, false)
}

func (in *injector) awaitClockOffset(ctx context.Context, node int, isWanted bool) error {
	return await(ctx, func() error {
		offset, err := in.cluster.metric(node, "skiff_clock_offset_seconds")
		if err != nil {
			return err
		}
		if (offset != 0) != isWanted {
			return fmt.Errorf("%s takes its clock to be %v s ahead", nodeName(node), offset)
		}
		return nil
	})
}
