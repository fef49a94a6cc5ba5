package shard

import (
	"cmp"
	"context"
	"time"

	"github.com/skiff/skiff/internal/peer"
	"github.com/skiff/skiff/internal/shard/directory"
)

// Each node polls every node of the other shards. That shows who is alive and who leads, and spreads the directory both
// ways, even while main is down.

const (
	shortestPollPause = 100 * time.Millisecond
	// pollPausePerNode keeps a node in a large cluster to a hundred polls a second.
	pollPausePerNode    = 10 * time.Millisecond
	followerPauseFactor = 3
	// pollTimeout is how long a node may be silent before calls go to another.
	pollTimeout = 800 * time.Millisecond
)

var pollMethod = peer.Method[pollRequest, pollAnswer]{Name: "shard poll", AcrossShards: true}

type pollRequest struct {
	// Known says how new the asker's directory is. Directory is only set if the other's was older at the last poll.
	Known     directory.Stamp      `cbor:"1,keyasint"`
	Directory *directory.Directory `cbor:"2,keyasint,omitempty"`
}

type pollAnswer struct {
	// Directory is only set if the asker's is older.
	Known     directory.Stamp      `cbor:"1,keyasint"`
	Directory *directory.Directory `cbor:"2,keyasint,omitempty"`
	// GivenUp is the move whose slots the node's shard has last released.
	GivenUp   uint64          `cbor:"3,keyasint,omitempty"`
	Catalogue directory.Stamp `cbor:"4,keyasint"`

	Ready     bool   `cbor:"5,keyasint,omitempty"`
	HasLeader bool   `cbor:"6,keyasint,omitempty"`
	Leading   bool   `cbor:"7,keyasint,omitempty"`
	Term      uint64 `cbor:"8,keyasint,omitempty"`
	Web       string `cbor:"9,keyasint,omitempty"`
}

// compareUse is positive if calls had better go to this node than to the other, which may be nil.
func (a *pollAnswer) compareUse(other *pollAnswer) int {
	if other == nil {
		return 1
	}
	if a.Leading && other.Leading {
		return cmp.Compare(a.Term, other.Term)
	}
	return cmp.Or(
		compareBool(a.Leading, other.Leading),
		compareBool(a.HasLeader, other.HasLeader),
		compareBool(a.Ready, other.Ready),
	)
}

func compareBool(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return 1
	default:
		return -1
	}
}

func (r *Router) servePoll(_ context.Context, request pollRequest) (pollAnswer, error) {
	r.learn(request.Directory, 0)
	v := r.current()
	node := r.config.Node

	answer := pollAnswer{
		Known:     v.shards.Stamp(),
		Ready:     node.Ready() == nil,
		HasLeader: node.HasLeader(),
		Leading:   node.Leading(),
		Term:      node.Term(),
		Web:       r.config.WebAddress,
	}
	if answer.Known.IsAfter(request.Known) {
		answer.Directory = v.shards
	}
	if v.holding != nil {
		answer.Catalogue = v.holding.Catalogue
		if move := v.holding.Part.Move; v.holding.HasGivenUp(move) {
			answer.GivenUp = move.ID
		}
	}
	return answer, nil
}

func (r *Router) keepPolling(ctx context.Context, other *remote, c *contact) {
	for ctx.Err() == nil {
		soon := other.pollSoon.Next()
		answer, err := r.poll(ctx, c.node, c.latest.Load())
		if ctx.Err() != nil {
			return
		}
		if peer.IsTimeout(err) {
			// The other connections to a silent node may be dead too, and each would cost a call its whole timeout.
			r.config.Node.Network().CloseIdle(c.node.ID)
		}
		other.note(c, answer)

		pause := r.pollPause()
		if isFollower := answer != nil && answer.Ready && answer.HasLeader && !answer.Leading; isFollower {
			// Calls go to the leader, and it has the latest news.
			pause *= followerPauseFactor
			soon = nil
		}
		select {
		case <-time.After(pause):
		case <-soon:
		case <-ctx.Done():
		}
	}
}

// poll asks one node, which has last given that answer, if any.
func (r *Router) poll(ctx context.Context, node peer.Target, last *pollAnswer) (*pollAnswer, error) {
	ctx, cancel := context.WithTimeout(ctx, pollTimeout)
	defer cancel()

	shards := r.Directory()
	request := pollRequest{Known: shards.Stamp()}
	if last != nil && request.Known.IsAfter(last.Known) {
		request.Directory = shards
	}
	answer, err := pollMethod.Call(ctx, r.config.Node.Network(), node, request)
	if err != nil {
		return nil, err
	}

	r.learn(answer.Directory, answer.GivenUp)
	answer.Directory = nil
	return &answer, nil
}

func (r *Router) pollPause() time.Duration {
	nodes := 0
	for _, other := range r.current().remotes {
		if other != nil {
			nodes += len(*other.contacts.Load())
		}
	}
	return max(shortestPollPause, time.Duration(nodes)*pollPausePerNode)
}
