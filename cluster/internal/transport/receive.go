package transport

import (
	"context"
	"errors"
	"time"

	"github.com/hashicorp/raft"

	"github.com/skiff/skiff/cluster/internal/limits"
	"github.com/skiff/skiff/internal/peer"
)

var errBacklog = errors.New("this node is still applying earlier entries")

// SetHeartbeatHandler declines Raft's fast path for heartbeats. It runs beside Raft's loop, and lets a deposed leader
// append under the new term (hashicorp/raft#695).
func (t *Transport) SetHeartbeatHandler(func(raft.RPC)) {}

// Consumer is where Raft's loop takes its messages from.
func (t *Transport) Consumer() <-chan raft.RPC {
	return t.inbox
}

// StandForElection gives this node's Raft the message with which a leader hands over.
func (t *Transport) StandForElection() {
	t.deliver(raft.RPC{
		Command:  &raft.TimeoutNowRequest{RPCHeader: raft.RPCHeader{ProtocolVersion: raft.ProtocolVersionMax}},
		RespChan: make(chan raft.RPCResponse, 1),
	})
}

// endCandidacy makes this node a follower, because a candidate ignores the message to stand.
//
// Only a higher term ends a candidacy early. So this gives Raft a request for its vote in the next term. The request claims an
// empty log, so Raft refuses the vote but takes the term.
func (t *Transport) endCandidacy() {
	request := &raft.RequestVoteRequest{
		RPCHeader: raft.RPCHeader{ProtocolVersion: raft.ProtocolVersionMax},
		Term:      t.node.Term() + 1,
		// Otherwise a node that knows a leader would not even look at the term.
		LeadershipTransfer: true,
	}
	t.deliver(raft.RPC{Command: request, RespChan: make(chan raft.RPCResponse, 1)})
}

func (t *Transport) receive() {
	for {
		select {
		case rpc := <-t.NetworkTransport.Consumer():
			request, isAppend := rpc.Command.(*raft.AppendEntriesRequest)
			if isAppend && len(request.Entries) > 0 {
				// Entries may have to wait, and heartbeats and votes must not wait behind them.
				go t.deliverEntries(rpc, request)
			} else {
				t.deliver(rpc)
			}
		case <-t.node.Life.Context().Done():
			return
		}
	}
}

// deliverEntries holds entries back while the state machine is behind. Raft would queue thousands of them in memory.
func (t *Transport) deliverEntries(rpc raft.RPC, request *raft.AppendEntriesRequest) {
	ctx, cancel := context.WithTimeout(t.node.Life.Context(), limits.RPCTimeout/2)
	defer cancel()
	err := t.node.Applier.Progressed.Until(ctx, func() bool {
		queuedUpTo := t.node.Raft().AppliedIndex()
		return t.node.Muted() || queuedUpTo <= t.node.Machine.AppliedIndex()+limits.FollowerBacklog
	})
	if err != nil {
		rpc.Respond(nil, errBacklog)
		return
	}
	t.observe(Observer.Received, peer.ID(request.ID), request.Entries)
	t.deliver(rpc)
}

func (t *Transport) deliver(rpc raft.RPC) {
	_, isAskedToLead := rpc.Command.(*raft.TimeoutNowRequest)
	if t.node.Muted() || (isAskedToLead && t.node.IsUnfit()) {
		rpc.Respond(nil, errMuted)
		return
	}
	if isAskedToLead && t.node.IsBeatenCandidate() {
		t.endCandidacy()
	}

	select {
	case t.inbox <- rpc:
	case <-time.After(limits.RPCTimeout):
		rpc.Respond(nil, errMuted)
	case <-t.node.Life.Context().Done():
	}
}
