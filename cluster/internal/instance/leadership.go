package instance

import (
	"context"
	"sync"

	"github.com/hashicorp/raft"

	"github.com/skiff/skiff/cluster/internal/limits"
	"github.com/skiff/skiff/cluster/internal/roster"
	"github.com/skiff/skiff/internal/peer"
)

// leadership remembers the leader that this node knows, with a context that ends when it knows another, or none.
type leadership struct {
	mu     sync.Mutex
	leader peer.ID
	ctx    context.Context
	end    context.CancelFunc
}

func (l *leadership) observe(leader peer.ID) (leaderContext context.Context, changed bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.ctx != nil && leader == l.leader {
		return l.ctx, false
	}
	if l.end != nil {
		l.end()
	}
	l.leader = leader
	l.ctx, l.end = context.WithCancel(context.Background())
	return l.ctx, true
}

// Leader gives the leader, whose ID is empty if none is known, and the leader context, which ends when that changes.
// Changes are noticed by calls of this method, which the node makes at each tick and whenever Raft reports one.
func (i *Instance) Leader() (leader peer.Target, leaderContext context.Context) {
	if r := i.Raft(); r != nil && !i.Muted() && !i.Life.Ended() {
		address, _ := r.LeaderWithID()
		leader = roster.TargetOf(address)
	}
	if leader.ID == i.Self.ID && i.IsUnfit() {
		leader = peer.Target{}
	}
	leaderContext, changed := i.leadership.observe(leader.ID)
	if changed && leader.ID != "" {
		i.Logger.Info("new leader", "leader", leader.ID.Name(), "term", i.Term())
	}
	return leader, leaderContext
}

// Leading reports whether this node is the leader and has applied a command of its own term.
func (i *Instance) Leading() bool {
	r := i.Raft()
	if r == nil || r.State() != raft.Leader {
		return false
	}
	return i.Applier.lastTerm.Load() == r.CurrentTerm() && !i.Muted() && !i.IsUnfit()
}

// followLeadership reacts to a change of leader sooner than the next tick would.
func (i *Instance) followLeadership(r *raft.Raft) {
	changes := make(chan raft.Observation, 1)
	r.RegisterObserver(raft.NewObserver(changes, false, func(o *raft.Observation) bool {
		_, isLeaderChange := o.Data.(raft.LeaderObservation)
		return isLeaderChange
	}))
	for !i.Life.Ended() {
		select {
		case <-changes:
		case <-i.Life.Context().Done():
		}
		i.Leader()
		i.OpenTerm()
	}
}

// OpenTerm has a new leader apply an empty command. Raft's own first entry of a term never reaches the state machine.
// So only this one shows that all that earlier leaders committed has been applied here.
func (i *Instance) OpenTerm() {
	r := i.Raft()
	if r == nil || r.State() != raft.Leader || i.Leading() {
		return
	}
	leader, leaderContext := i.Leader()
	if leader.ID != i.Self.ID {
		return
	}
	_ = Await(leaderContext, r.Apply(nil, limits.RaftTimeout)) // The next tick tries again.
}

// Await waits for one of Raft's futures under a context, because a future may never resolve (hashicorp/raft#498).
func Await(ctx context.Context, future raft.Future) error {
	done := make(chan error, 1)
	go func() { done <- future.Error() }()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// IsBeatenCandidate reports whether this node has lost an election and follows the winner, while Raft still calls it a candidate.
// That happens to a node that was prompted to stand, and lasts until its election timer runs out, after up to 3 s.
func (i *Instance) IsBeatenCandidate() bool {
	r := i.Raft()
	if r == nil || r.State() != raft.Candidate {
		return false
	}
	_, leader := r.LeaderWithID()
	hasJustWon := peer.ID(leader) == i.Self.ID
	return leader != "" && !hasJustWon
}
