package repair

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/skiff/skiff/cluster/internal/fault"
	"github.com/skiff/skiff/cluster/internal/limits"
	"github.com/skiff/skiff/cluster/internal/roster"
	"github.com/skiff/skiff/cluster/internal/witness"
	"github.com/skiff/skiff/internal/damage"
	"github.com/skiff/skiff/internal/peer"
	"github.com/skiff/skiff/internal/statemachine"
	"github.com/skiff/skiff/internal/support/notify"
)

const (
	// partRows takes each replica some milliseconds.
	partRows = 10_000
	// readyPatience is how long a regular pass waits for a member that has caught up, but misses a part.
	readyPatience = 10 * time.Second
)

// Comparer compares the replicas while this node leads.
type Comparer struct {
	Parts
	interval time.Duration
	lastPass prometheus.Gauge
	// isUrgent makes a pass begin at once, and go quickly.
	isUrgent atomic.Bool

	// Only Step uses these. The processes are those of the members that the last pass began with.
	due       time.Time
	processes map[peer.ID]string
	members   roster.Members

	// Only ReviewResults uses this: the entries up to it have been voted on.
	resultsSettled uint64
}

// NewComparer takes the least time between two passes.
func NewComparer(parts Parts, interval time.Duration) *Comparer {
	lastPass := parts.newGauge("skiff_comparison_last_pass_timestamp_seconds",
		"When this node, as the leader, last finished comparing the replicas; 0 until then.")
	c := &Comparer{Parts: parts, interval: interval, lastPass: lastPass}
	hurryMethod.Handle(parts.Node.Network, func(context.Context, struct{}) (struct{}, error) {
		c.Hurry()
		return struct{}{}, nil
	})
	return c
}

var hurryMethod = peer.Method[struct{}, struct{}]{Name: "compare soon"}

// HurryLeader is Hurry on whichever node leads. If that does not hear of it, its regular pass comes all the same.
func (c *Comparer) HurryLeader(ctx context.Context) {
	leader, _ := c.Node.Leader()
	if leader.ID == "" || leader.ID == c.Node.Self.ID {
		c.Hurry()
		return
	}
	ctx, cancel := context.WithTimeout(ctx, limits.RPCTimeout)
	defer cancel()
	_, _ = hurryMethod.Call(ctx, c.Node.Network, leader, struct{}{})
}

// Hurry has the replicas compared as soon and as quickly as can be, if this node leads.
func (c *Comparer) Hurry() {
	c.isUrgent.Store(true)
}

// Step makes a whole pass if one is due. It must be called at each tick, from one goroutine.
func (c *Comparer) Step() {
	if !c.Node.Leading() {
		c.Node.SetDispute("")
		c.processes = nil
		return
	}
	if members := c.Node.Members(); !slices.Equal(members, c.members) {
		// Removing the node that they distrust is how operators settle a dispute. Any that remains is found again.
		c.Node.SetDispute("")
		c.members = members
	}

	// A node that has started since the last pass may have been damaged while it was down.
	processes := c.readyProcesses()
	hasNewcomer := false
	for id, process := range processes {
		hasNewcomer = hasNewcomer || c.processes[id] != process
	}
	isDue := hasNewcomer || c.isUrgent.Load() || time.Now().After(c.due)
	if len(processes) == 0 || !isDue {
		return
	}

	// A new leader goes on where the last has stopped, or a large database might never be compared to its end.
	var from []byte
	if c.processes == nil && !c.isUrgent.Load() {
		from = c.Panel.Reached()
	}
	c.processes = processes

	// A call of Hurry during this pass speeds it up, and is followed by another. That one covers what this has passed already.
	beganUrgent := c.isUrgent.Swap(false)
	isUrgent := func() bool { return beganUrgent || c.isUrgent.Load() }
	haveAllTakenPart := func(replicas int) bool { return replicas > len(c.readyProcesses()) }
	parts := &patientComparison{panel: c.Panel, isEnough: haveAllTakenPart, patience: readyPatience}
	current := beginPass()
	_, err := c.compareFrom(c.Node.Life.Context(), from, current, isUrgent, parts)
	c.due = current.nextIsDue(c.interval)
	if err != nil && !damage.Is(err) && c.Node.Leading() && !c.Node.Life.Ended() {
		c.Node.Logger.Warn("could not finish comparing the replicas", "error", err)
	}
}

// readyProcesses names the process of each other member that can be compared now.
func (c *Comparer) readyProcesses() map[peer.ID]string {
	processes := map[peer.ID]string{}
	for _, member := range c.Peers.Sound() {
		if seen := c.Peers.Last(member.ID); seen.CaughtUp {
			processes[member.ID] = seen.Process
		}
	}
	return processes
}

// compareFrom goes to the end of the database, and gives the fewest replicas that had a say in any part.
func (c *Comparer) compareFrom(
	ctx context.Context, from []byte, current *pass, isUrgent func() bool, parts *patientComparison,
) (fewest int, err error) {
	fewest = len(c.Node.Members())
	isWholePass := from == nil
	areAllAlike := true
	var dispute error
	for {
		if !c.Node.Leading() {
			return 0, fault.ErrTryAgain
		}
		compared, err := parts.compare(ctx, statemachine.Part{From: from, Rows: partRows})
		_, isDispute := errors.AsType[witness.DisputeError](err)
		if err != nil && !isDispute {
			return 0, err
		}
		if isDispute {
			dispute = err
			c.raise(dispute)
		}
		areAllAlike = areAllAlike && compared.AreAlike
		fewest = min(fewest, compared.Replicas)

		rest := current.restAfter(compared.Took, c.Node.Machine.Links(), isUrgent())
		if compared.Next == nil {
			break
		}
		from = compared.Next
		notify.Pause(ctx, rest)
	}

	if isWholePass && areAllAlike && fewest == len(c.Node.Members()) {
		c.Panel.VouchForAll(ctx)
	}
	// A dispute is not settled by the other party's absence.
	if dispute == nil && fewest > 1 {
		c.Node.SetDispute("")
	}
	c.lastPass.SetToCurrentTime()
	return fewest, dispute
}

func (c *Comparer) raise(dispute error) {
	if c.Node.Dispute() != dispute.Error() {
		c.Node.Logger.Error("found damage that the nodes can't mend by themselves", "what", dispute)
	}
	c.Node.SetDispute(dispute.Error())
}

// ReviewResults holds a vote if a member reports other results than this node has had. It must be called at each tick, from one
// goroutine.
func (c *Comparer) ReviewResults() {
	if !c.Node.Leading() {
		return
	}
	for _, member := range c.Peers.Sound() {
		theirs := c.Peers.Last(member.ID).Results
		own, isKnown := c.Node.Applier.Results.Sum(theirs.Span)
		differs := isKnown && own != theirs.Sum
		isVotedOn := theirs.Span.After < c.resultsSettled
		if !differs || isVotedOn {
			continue
		}
		c.resultsSettled = theirs.Span.Through
		// Whether or not the vote settles it, the replicas must differ somewhere.
		_ = c.Panel.CompareResults(c.Node.Life.Context(), theirs.Span)
		c.Hurry()
	}
}
