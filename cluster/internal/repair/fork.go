package repair

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/hashicorp/raft"

	"github.com/skiff/skiff/cluster/internal/limits"
	"github.com/skiff/skiff/internal/peer"
)

// entryStamp tells one entry from any other that has its index and its term.
type entryStamp struct {
	Index uint64 `cbor:"1,keyasint"`
	Term  uint64 `cbor:"2,keyasint"`
	// AppendedAt is by the clock of the leader that made the entry, in microseconds.
	AppendedAt int64 `cbor:"3,keyasint"`
}

// stampMethod gives nil for an entry that the node does not have.
var stampMethod = peer.Method[uint64, *entryStamp]{Name: "entry stamp"}

// ForkCheck notices the divergence that Raft can't see. Raft takes two entries with the same index and term for the same. But
// nodes whose old data folders were put back have forgotten a term, and hold it a second time with other entries.
//
// So whenever a node has been without a leader, it asks the next one whether that has the very entry at which its own log had ended.
type ForkCheck struct {
	Parts
	// unconfirmed is that entry, or nil.
	unconfirmed atomic.Pointer[entryStamp]
}

// NewForkCheck must be called before Raft starts.
func NewForkCheck(parts Parts) *ForkCheck {
	f := &ForkCheck{Parts: parts}
	f.unconfirmed.Store(f.lastStamp())
	stampMethod.Handle(parts.Node.Network, func(_ context.Context, index uint64) (*entryStamp, error) {
		return f.stampAt(index), nil
	})
	return f
}

func (f *ForkCheck) lastStamp() *entryStamp {
	last, err := f.Node.Store.Log.LastIndex()
	if err != nil {
		return nil // The log reports its own failures.
	}
	return f.stampAt(last)
}

// stampAt gives nil for an entry that can't be read, and for the first of a cluster, which no leader has made.
func (f *ForkCheck) stampAt(index uint64) *entryStamp {
	var entry raft.Log
	if err := f.Node.Store.Log.GetLog(index, &entry); err != nil {
		return nil
	}
	if entry.AppendedAt.IsZero() {
		return nil
	}
	return &entryStamp{Index: entry.Index, Term: entry.Term, AppendedAt: entry.AppendedAt.UnixMicro()}
}

// IsPending reports whether the node may have a fork that it does not know of yet.
func (f *ForkCheck) IsPending() bool {
	return f.unconfirmed.Load() != nil
}

// Step must be called at each tick, from one goroutine.
func (f *ForkCheck) Step() {
	if f.Node.HaltCause() != nil {
		return
	}
	own := f.unconfirmed.Load()
	isLeaderless := f.Peers.Leaderless()
	switch {
	case isLeaderless && own == nil:
		f.unconfirmed.Store(f.lastStamp())
	case !isLeaderless && own != nil:
		f.confirm(*own)
	}
}

func (f *ForkCheck) confirm(own entryStamp) {
	leader, _ := f.Node.Leader()
	if leader.ID == f.Node.Self.ID {
		f.unconfirmed.Store(nil) // Its followers ask it in turn.
		return
	}

	ctx, cancel := context.WithTimeout(f.Node.Life.Context(), limits.RaftTimeout)
	defer cancel()
	theirs, err := stampMethod.Call(ctx, f.Node.Network, leader, own.Index)
	// A leader of the first release answers that it does not know the call.
	_, hasAnswered := errors.AsType[peer.RemoteError](err)
	if err != nil && !hasAnswered {
		return
	}

	// An entry of another term is Raft's own business: this node's may never have been committed.
	isOfSameTerm := theirs != nil && theirs.Term == own.Term
	if isOfSameTerm && theirs.AppendedAt != own.AppendedAt {
		f.Node.Diverge(fmt.Sprintf("the leader has another entry at index %d, although of the same term", own.Index))
	}
	f.unconfirmed.Store(nil)
}
