// Package transport carries Raft's messages over the peer port, and brings followers up to date: from the log, which it
// keeps for as long as they need it, or else with a copy of the database.
//
// It wraps the library's network transport with the corrections that it needs. Each method gives its reason.
package transport

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/hashicorp/raft"

	"github.com/skiff/skiff/cluster/internal/health"
	"github.com/skiff/skiff/cluster/internal/instance"
	"github.com/skiff/skiff/cluster/internal/limits"
	"github.com/skiff/skiff/cluster/internal/roster"
	"github.com/skiff/skiff/cluster/internal/witness"
	"github.com/skiff/skiff/internal/peer"
	"github.com/skiff/skiff/internal/support/notify"
)

const (
	// pooledConns is one connection for entries, one for heartbeats and two for AnnounceCommit.
	pooledConns = 4
	// copyRetryPause spares a follower that could not take a copy, which is costly, from getting another at once.
	copyRetryPause = time.Second
)

var (
	// ErrNotLeading ends the attempts to reach a follower.
	ErrNotLeading = errors.New("this node no longer leads that follower")

	errMuted = errors.New("this node is not taking part in Raft")
)

// Observer is told of each entry as it passes between this node and the named one.
type Observer interface {
	Sending(node string, entry []byte)
	Received(node string, entry []byte)
	Confirmed(node string, entry []byte)
}

// Transport is Raft's Transport.
type Transport struct {
	*raft.NetworkTransport
	// Progress is how far this node, as the leader, has brought each follower.
	Progress *Progress

	node  *instance.Instance
	peers *health.Monitor
	// observer may be nil.
	observer Observer
	copier   *copier
	// inbox has the messages that have passed this package's checks, for Raft's loop.
	inbox chan raft.RPC
}

// New also takes the peer port's streams for Raft and for copies.
func New(node *instance.Instance, peers *health.Monitor, panel *witness.Panel, observer Observer) *Transport {
	progress := newProgress()
	t := &Transport{
		Progress: progress,
		node:     node,
		peers:    peers,
		observer: observer,
		copier:   newCopier(node, peers, panel, progress),
		inbox:    make(chan raft.RPC),
	}
	t.NetworkTransport = raft.NewNetworkTransportWithConfig(&raft.NetworkTransportConfig{
		Stream:                  newStreamLayer(node),
		Logger:                  instance.NewRaftLogger(node.Logger),
		MaxPool:                 pooledConns,
		Timeout:                 limits.RPCTimeout,
		MsgpackUseNewTimeFormat: true,
		// A pipeline can leave a follower that looks healthy without entries (hashicorp/raft#612).
		MaxRPCsInFlight: 1,
	})
	node.Life.Go(t.receive)
	return t
}

// AppendEntries bounds a request in bytes, and hides a follower's absence from Raft.
func (t *Transport) AppendEntries(id raft.ServerID, address raft.ServerAddress,
	request *raft.AppendEntriesRequest, response *raft.AppendEntriesResponse,
) error {
	send := func() error { return t.NetworkTransport.AppendEntries(id, address, request, response) }
	if isHeartbeat(request) {
		return t.attempt(send)
	}

	follower := peer.ID(id)
	limitRequest(request)
	err := t.RetryWhileLeading(follower, request.Term, func(context.Context) error {
		t.observe(Observer.Sending, follower, request.Entries)
		return t.attempt(send)
	})
	if err != nil {
		return err
	}
	if response.Success {
		t.Progress.matched(follower, lastIndexOf(request))
		t.observe(Observer.Confirmed, follower, request.Entries)
	}
	return nil
}

func isHeartbeat(request *raft.AppendEntriesRequest) bool {
	return len(request.Entries) == 0 && request.PrevLogEntry == 0 && request.LeaderCommitIndex == 0
}

func lastIndexOf(request *raft.AppendEntriesRequest) uint64 {
	return request.PrevLogEntry + uint64(len(request.Entries))
}

// limitRequest cuts a request to its limit in bytes. Raft goes on from the last entry that it finds there afterwards.
func limitRequest(request *raft.AppendEntriesRequest) {
	size := 0
	for i, entry := range request.Entries {
		size += len(entry.Data)
		if size > limits.AppendBytes && i > 0 {
			request.Entries = request.Entries[:i]
			break
		}
	}
	// A follower would take the commit index to cover entries of its own that this request has not vouched for.
	request.LeaderCommitIndex = min(request.LeaderCommitIndex, lastIndexOf(request))
}

// InstallSnapshot sends a copy of the database first, and then Raft's empty snapshot.
func (t *Transport) InstallSnapshot(id raft.ServerID, address raft.ServerAddress,
	request *raft.InstallSnapshotRequest, response *raft.InstallSnapshotResponse, data io.Reader,
) error {
	return t.RetryWhileLeading(peer.ID(id), request.Term, func(ctx context.Context) error {
		started := time.Now()
		if err := t.copier.send(ctx, roster.TargetOf(address), request.LastLogIndex); err != nil {
			notify.Pause(ctx, max(copyRetryPause, time.Since(started)))
			return err
		}
		return t.attempt(func() error {
			return t.NetworkTransport.InstallSnapshot(id, address, request, response, data)
		})
	})
}

// RequestVote gets past dead connections.
func (t *Transport) RequestVote(id raft.ServerID, address raft.ServerAddress,
	request *raft.RequestVoteRequest, response *raft.RequestVoteResponse,
) error {
	return t.attempt(func() error { return t.NetworkTransport.RequestVote(id, address, request, response) })
}

// RequestPreVote gets past dead connections.
func (t *Transport) RequestPreVote(id raft.ServerID, address raft.ServerAddress,
	request *raft.RequestPreVoteRequest, response *raft.RequestPreVoteResponse,
) error {
	return t.attempt(func() error { return t.NetworkTransport.RequestPreVote(id, address, request, response) })
}

// TimeoutNow gets past dead connections.
func (t *Transport) TimeoutNow(id raft.ServerID, address raft.ServerAddress,
	request *raft.TimeoutNowRequest, response *raft.TimeoutNowResponse,
) error {
	return t.attempt(func() error { return t.NetworkTransport.TimeoutNow(id, address, request, response) })
}

// AnnounceCommit lets a follower apply a committed index at once. Raft would say so only with its next entry, or after 50
// to 100 ms. The message is Raft's own request without entries, which costs no write to any disk.
func (t *Transport) AnnounceCommit(ctx context.Context, follower peer.Target, index uint64) {
	// The term is read on both sides of the check, so that the message never speaks for a term that this node did not lead.
	term := t.node.Term()
	if !t.node.Leading() || t.node.Term() != term {
		return
	}
	if !t.peers.Reaches(follower.ID) {
		return
	}
	// The follower would reject a message about an entry that it does not have yet.
	if err := t.Progress.Advanced.Until(ctx, func() bool { return t.Progress.holds(follower.ID, index) }); err != nil {
		return
	}

	self := t.node.Self
	request := raft.AppendEntriesRequest{
		RPCHeader: raft.RPCHeader{
			ProtocolVersion: raft.ProtocolVersionMax,
			ID:              []byte(self.ID),
			Addr:            []byte(roster.RaftAddress(self)),
		},
		Term:              term,
		PrevLogEntry:      index,
		PrevLogTerm:       t.node.Store.TermAt(index),
		LeaderCommitIndex: index,
	}
	// If it is lost, Raft's own message follows.
	_ = t.attempt(func() error {
		var response raft.AppendEntriesResponse
		return t.NetworkTransport.AppendEntries(raft.ServerID(follower.ID), roster.RaftAddress(follower), &request, &response)
	})
}

// RetryWhileLeading repeats an exchange for as long as this node leads that follower in that term. Raft would count each
// failure, and leave a follower that has returned waiting for a back-off of up to 10 s.
func (t *Transport) RetryWhileLeading(follower peer.ID, term uint64, exchange func(context.Context) error) error {
	// The first attempt is made in any case, because that is how a member that is being removed learns of it.
	_, leaderContext := t.node.Leader()
	if err := exchange(leaderContext); err == nil {
		return nil
	}
	for t.node.Life.Pause(limits.Tick / 2) {
		_, leaderContext := t.node.Leader()
		if !t.leads(follower, term) {
			break
		}
		if !t.peers.Reaches(follower) {
			continue
		}
		if err := exchange(leaderContext); err == nil {
			return nil
		}
	}
	return ErrNotLeading
}

func (t *Transport) leads(follower peer.ID, term uint64) bool {
	_, isMember := t.node.Members().WithID(follower)
	return isMember && t.node.Term() == term && t.node.Raft().State() == raft.Leader
}

// attempt sends a message, and gets past the pooled connections that a peer's restart has left dead. Each of those could
// otherwise cost an election.
func (t *Transport) attempt(send func() error) error {
	var err error
	for range pooledConns + 1 {
		// Only leaders and candidates send anything, and a node that is unfit must be neither.
		if t.node.Muted() || t.node.IsUnfit() {
			return errMuted
		}
		err = send()
		if err == nil || peer.IsTimeout(err) {
			break
		}
	}
	return err
}

func (t *Transport) observe(event func(Observer, string, []byte), node peer.ID, entries []*raft.Log) {
	if t.observer == nil {
		return
	}
	for _, entry := range entries {
		if entry.Type == raft.LogCommand {
			event(t.observer, node.Name(), entry.Data)
		}
	}
}
