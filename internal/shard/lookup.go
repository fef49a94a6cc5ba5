package shard

import (
	"context"

	"github.com/skiff/skiff/cluster"
	"github.com/skiff/skiff/internal/frozen"
	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/peer"
	"github.com/skiff/skiff/internal/shard/directory"
	"github.com/skiff/skiff/internal/shard/slot"
	"github.com/skiff/skiff/internal/support/batch"
	"github.com/skiff/skiff/internal/support/rendezvous"
)

// A redirect for another shard's link is looked up on the node there that caches it. This node keeps no copy, because it
// would not hear of an edit.

const (
	maxBatchLookups   = 256
	maxWaitingBatches = 4
)

var lookupMethod = peer.Method[lookupRequest, []*frozen.Link]{Name: "shard lookup", AcrossShards: true}

type lookupRequest struct {
	Aliases []string `cbor:"1,keyasint"`
	// NeedsLeader is set while the shard has one. A node that can't reach it may have missed an edit.
	NeedsLeader bool `cbor:"2,keyasint,omitempty"`
}

// Link finds a link in any shard, without a leader. It may be out of date, and a miss proves nothing.
func (r *Router) Link(alias string) (link.Link, bool, error) {
	holding := r.config.Machine.Holding()
	if holding == nil && r.own == directory.Main {
		return r.config.Cache.Link(alias)
	}

	v := r.current()
	if err := r.CheckAccepted(); err != nil {
		return link.Link{}, false, err
	}
	if v.isOutcast {
		// No change of a domain waits for this node, so it may have the wrong key. A leader settles the whole path.
		return link.Link{}, false, nil
	}

	// The cache may have links of a slot that the shard has just released, so the slot is checked first.
	linkSlot := slot.Of(link.Key(alias))
	if holding != nil && holding.Slots.Has(linkSlot) {
		return r.config.Cache.Link(alias)
	}

	if v.shards == nil {
		return link.Link{}, false, nil
	}
	other := v.remotes[v.owners[linkSlot]]
	if other == nil {
		return link.Link{}, false, nil
	}
	node := other.cacheOwnerOf(alias)
	if node == nil {
		return link.Link{}, false, nil
	}

	r.forwards.lookups.Inc()
	const noWeight = 0 // A batch is bounded by its number of aliases alone.
	found, err := node.lookups.Do(alias, noWeight)
	if err != nil || found == nil {
		return link.Link{}, false, err
	}
	return *found, true, nil
}

// cacheOwnerOf gives the node that caches an alias, or the next best if that one can't answer. It gives nil if none can.
func (o *remote) cacheOwnerOf(alias string) *contact {
	aliasHash := rendezvous.Hash(alias)
	needsLeader := o.leader() != nil

	var best *contact
	var bestScore uint64
	for _, c := range *o.contacts.Load() {
		answer := c.latest.Load()
		if answer == nil || !answer.Ready || (needsLeader && !answer.HasLeader) {
			continue
		}
		if score := rendezvous.Score(aliasHash, c.seed); best == nil || score > bestScore {
			best, bestScore = c, score
		}
	}
	return best
}

func (r *Router) newLookups(other *remote, c *contact) *batch.Batcher[string, *link.Link] {
	limits := batch.Limits{
		Items:   maxBatchLookups,
		Running: 1, // While one batch is under way, the next gathers all that arrives during its round trip.
		Waiting: maxWaitingBatches,
		Timeout: r.config.LookupTimeout,
	}
	return batch.New(limits, func(ctx context.Context, aliases []string) ([]*link.Link, error) {
		request := lookupRequest{Aliases: aliases, NeedsLeader: other.leader() != nil}
		found, err := lookupMethod.Call(ctx, r.config.Node.Network(), c.node, request)
		if err != nil {
			return nil, err
		}

		links := make([]*link.Link, len(found))
		for i, l := range found {
			if l != nil {
				links[i] = new(l.ToLink())
			}
		}
		return links, nil
	})
}

func (r *Router) serveLookups(_ context.Context, request lookupRequest) ([]*frozen.Link, error) {
	node := r.config.Node
	if err := node.Ready(); err != nil {
		return nil, err
	}
	if request.NeedsLeader && !node.IsCurrent() {
		return nil, cluster.ErrNoQuorum
	}

	holding := r.config.Machine.Holding()
	links := make([]*frozen.Link, len(request.Aliases))
	for i, alias := range request.Aliases {
		if !holding.Owns(link.Key(alias)) {
			continue
		}
		l, found, err := r.config.Cache.LinkForPeer(alias)
		if err != nil {
			return nil, err
		}
		if found {
			links[i] = new(frozen.FromLink(l))
		}
	}
	return links, nil
}
