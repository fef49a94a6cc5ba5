package repair

import (
	"context"
	"fmt"
	"time"

	"github.com/skiff/skiff/cluster/internal/limits"
)

// Divergence notices a leader that has less than this node has applied. Raft rules that out, unless the other nodes have lost what
// they had acknowledged. The node would then skip the leader's new entries as applied, and serve what nobody else does.
type Divergence struct {
	Parts
	// CommittedIndex asks the leader for an index that covers all that has been committed.
	CommittedIndex func(context.Context) (uint64, error)

	// applied is how far this node had come at the time noted.
	applied uint64
	noted   time.Time
}

// Step must be called at each tick, from one goroutine.
func (d *Divergence) Step() {
	if d.Node.HaltCause() != nil {
		return
	}
	if d.Peers.LeaderIsShortOf(d.applied, d.noted) {
		d.confirm()
	}
	// Only a report that was asked for after the index was noted proves anything. So the index is kept until such a one can have come.
	if time.Since(d.noted) > 5*limits.Tick {
		d.applied = d.Node.Machine.AppliedIndex()
		d.noted = time.Now()
	}
}

// confirm asks in a way that a deposed leader can't answer.
func (d *Divergence) confirm() {
	ctx, cancel := context.WithTimeout(d.Node.Life.Context(), limits.RaftTimeout)
	defer cancel()
	committed, err := d.CommittedIndex(ctx)
	if err == nil && committed < d.applied {
		d.Node.Diverge(fmt.Sprintf("it has applied the log up to index %d, and the leader is at %d", d.applied, committed))
	}
}
