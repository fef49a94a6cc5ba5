package repair

import (
	"context"
	"time"

	"github.com/skiff/skiff/cluster/internal/limits"
	"github.com/skiff/skiff/cluster/internal/witness"
	"github.com/skiff/skiff/internal/statemachine"
	"github.com/skiff/skiff/internal/support/notify"
)

// patientComparison compares the parts of one pass. It repeats a part for which too few replicas have come in time, as happens
// under load. Otherwise their damage in that part would wait for the next pass, which may be hours away.
type patientComparison struct {
	panel *witness.Panel
	// isEnough takes the number of replicas that have had a say, with this one.
	isEnough func(replicas int) bool
	patience time.Duration
	// hasGivenUp keeps a replica that stays behind from costing its wait at every part.
	hasGivenUp bool
}

func (p *patientComparison) compare(ctx context.Context, part statemachine.Part) (witness.Comparison, error) {
	deadline := time.Now().Add(p.patience)
	for {
		compared, err := p.panel.Compare(ctx, part)
		if err != nil || p.hasGivenUp || p.isEnough(compared.Replicas) {
			return compared, err
		}
		if time.Now().After(deadline) {
			p.hasGivenUp = true
			return compared, nil
		}
		if !notify.Pause(ctx, limits.Tick) {
			return witness.Comparison{}, ctx.Err()
		}
	}
}
