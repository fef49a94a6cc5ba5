package leader

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/hashicorp/raft"

	"github.com/skiff/skiff/cluster/internal/fault"
	"github.com/skiff/skiff/cluster/internal/instance"
	"github.com/skiff/skiff/cluster/internal/limits"
	"github.com/skiff/skiff/cluster/internal/roster"
	"github.com/skiff/skiff/internal/peer"
	"github.com/skiff/skiff/internal/support/notify"
)

const (
	// hungTransfer is far longer than Raft lets a transfer take.
	hungTransfer = 4 * limits.RaftTimeout
	// failedTransferPause keeps a leader from pausing writes again and again for a transfer that can't succeed.
	failedTransferPause = 4 * limits.RaftTimeout
)

// transferRequest asks that To lead or, without To, that From no longer does. It says the goal, and not the step, so that
// a repeat moves the leadership no further.
type transferRequest struct {
	From peer.ID `cbor:"1,keyasint,omitempty"`
	To   peer.ID `cbor:"2,keyasint,omitempty"`
}

// Transfers hands the leadership to another node.
type Transfers struct {
	Parts
	reads *Reads
	call  *Call[transferRequest, struct{}]
	// began is when this node last began to hand over.
	began atomic.Pointer[time.Time]
}

// NewTransfers also serves the requests of other nodes.
func NewTransfers(parts Parts, reads *Reads) *Transfers {
	t := &Transfers{Parts: parts, reads: reads}
	t.call = NewCall(parts, "transfer", t.serve)
	return t
}

// To makes a node the leader.
func (t *Transfers) To(ctx context.Context, successor peer.ID) error {
	_, err := t.call.Do(ctx, func() transferRequest { return transferRequest{To: successor} })
	return err
}

// Away makes any node the leader but the present one. With none at present, it waits for one and replaces that.
func (t *Transfers) Away(ctx context.Context) error {
	var from peer.ID
	_, err := t.call.Do(ctx, func() transferRequest {
		if from == "" {
			leader, _ := t.Node.Leader()
			from = leader.ID
		}
		return transferRequest{From: from}
	})
	return err
}

// StepDown returns once another node leads. It does nothing unless this node leads others.
func (t *Transfers) StepDown(ctx context.Context) error {
	self := t.Node.Self.ID
	leader, _ := t.Node.Leader()
	if leader.ID != self || len(t.Node.Members()) == 1 {
		return nil
	}
	_, err := t.call.Do(ctx, func() transferRequest { return transferRequest{From: self} })
	return err
}

func (t *Transfers) serve(ctx context.Context, request transferRequest) (struct{}, error) {
	if request == (transferRequest{}) {
		return struct{}{}, fault.ErrTryAgain // The asker knew no leader yet.
	}
	self := t.Node.Self.ID
	isDone := request.To == self || (request.To == "" && request.From != self)
	if isDone {
		return struct{}{}, t.reads.Confirm(ctx)
	}
	return struct{}{}, t.HandOver(ctx, request.To)
}

// YieldIfUncallable must be called at each tick. It hands over when this leader can call the others but too few can call
// it, as behind a firewall that works one way. Its heartbeats would keep it leading, and no forwarded write would arrive.
func (t *Transfers) YieldIfUncallable() {
	if !t.isUncallable() {
		return
	}
	// Just after an election, a report may still tell of a failure from before it. So it has to be seen twice.
	if !t.Node.Life.Pause(2*limits.Tick) || !t.isUncallable() {
		return
	}

	t.Node.Logger.Warn("handing over leadership, as the other nodes can't call this one")
	_, leaderContext := t.Node.Leader()
	ctx, cancel := context.WithCancel(t.Node.Life.Context())
	defer cancel()
	stopWatching := context.AfterFunc(leaderContext, cancel)
	defer stopWatching()
	if err := t.HandOver(ctx, ""); !errors.Is(err, fault.ErrTryAgain) {
		notify.Pause(ctx, failedTransferPause)
	}
}

func (t *Transfers) isUncallable() bool {
	if !t.Node.Leading() {
		return false
	}
	hasNoComplaint := func(id peer.ID) bool {
		seen := t.Peers.Last(id)
		return !seen.Reachable() || seen.CantCall != t.Node.Self.ID
	}
	return !t.Node.Members().Majority(hasNoComplaint)
}

// HandOver passes this node's leadership to a node or, for "", to any that has caught up.
//
// It returns fault.ErrTryAgain when it has worked, because whatever this node was doing is now for its successor.
func (t *Transfers) HandOver(ctx context.Context, to peer.ID) error {
	successor, err := t.awaitSuccessor(ctx, to)
	if err != nil {
		return err
	}
	t.began.Store(new(time.Now()))
	future := t.Node.Raft().LeadershipTransferToServer(raft.ServerID(successor.ID), roster.RaftAddress(successor.Target))
	err = instance.Await(ctx, future)

	isMovingOn := errors.Is(err, raft.ErrNotLeader) || errors.Is(err, raft.ErrLeadershipTransferInProgress)
	if err == nil || isMovingOn || ctx.Err() != nil {
		return fault.ErrTryAgain
	}
	// Each attempt pauses writes, so a failed one is not repeated.
	return fmt.Errorf("%w: %s did not take over: %w", fault.ErrRefused, successor.ID.Name(), err)
}

func (t *Transfers) awaitSuccessor(ctx context.Context, wanted peer.ID) (roster.Member, error) {
	waiting, cancel := context.WithTimeout(ctx, limits.CloseLag)
	defer cancel()
	isSuccessor := func(member roster.Member) bool {
		isWanted := wanted == "" || member.ID == wanted
		return isWanted && t.canTakeOver(waiting, member)
	}

	var successor roster.Member
	err := t.Transport.Progress.Advanced.Until(waiting, func() bool {
		var found bool
		successor, found = t.Node.Others().Find(isSuccessor)
		return found
	})
	switch {
	case err == nil:
		return successor, nil
	case ctx.Err() != nil:
		return roster.Member{}, fault.TryAgain(err)
	case wanted != "":
		return roster.Member{}, fmt.Errorf("%w: %s is not a voter that is up and has caught up", fault.ErrRefused, wanted.Name())
	}
	return roster.Member{}, fmt.Errorf("%w: no other voter is up and has caught up", fault.ErrRefused)
}

// canTakeOver accepts only a voter that is acknowledging entries just now. Writes wait while the successor catches up,
// and Raft can hang for good on one that does not (hashicorp/raft#696).
func (t *Transfers) canTakeOver(ctx context.Context, member roster.Member) bool {
	if !member.Voter || !t.Peers.Reaches(member.ID) {
		return false
	}
	if !t.Transport.Progress.IsKeepingUp(member.ID, t.Node.Raft().LastIndex()) {
		return false
	}
	// It is asked afresh, because a node that has stopped since the last poll would waste the one attempt.
	ctx, cancel := context.WithTimeout(ctx, limits.CloseLag/2)
	defer cancel()
	report, err := t.Peers.Probe(ctx, member.Target)
	return err == nil && report.Ready && report.Halted == "" && !report.Unfit
}

// haltIfHung is called when a transfer blocks a write. If that has gone on for too long, it takes this node out of Raft,
// so that the others elect a leader.
func (t *Transfers) haltIfHung() {
	began := t.began.Load()
	if began != nil && time.Since(*began) > hungTransfer {
		t.Node.Halt(errors.New("a transfer of leadership has hung"))
	}
}
