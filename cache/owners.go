package cache

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/skiff/skiff/internal/peer"
	"github.com/skiff/skiff/internal/support/notify"
	"github.com/skiff/skiff/internal/support/rendezvous"
)

// reviewInterval is how often the cache looks at the membership, and probes the owners that it has stopped asking.
const reviewInterval = 100 * time.Millisecond

// owners maps aliases to members, by rendezvous hashing.
//
// Lookups read it without a lock, so it is replaced and never changed.
type owners struct {
	ownSeed uint64
	others  []*owner
}

// seedOf hashes a member's name and not its whole id, so that a wiped node takes up the aliases that it had.
func seedOf(id peer.ID) uint64 {
	return rendezvous.Hash(id.Name())
}

// of gives an alias's owner, or nil if that is this node.
func (o *owners) of(alias string) *owner {
	if len(o.others) == 0 {
		return nil
	}
	aliasHash := rendezvous.Hash(alias)
	var best *owner
	bestScore := rendezvous.Score(aliasHash, o.ownSeed)
	for _, other := range o.others {
		if otherScore := rendezvous.Score(aliasHash, other.seed); otherScore > bestScore {
			best = other
			bestScore = otherScore
		}
	}
	return best
}

// match reports whether the other owners are exactly these peers.
func (o *owners) match(peers []peer.Target) bool {
	return slices.EqualFunc(o.others, peers, func(other *owner, node peer.Target) bool { return other.node == node })
}

func (o *owners) find(node peer.Target) (*owner, bool) {
	for _, other := range o.others {
		if other.node == node {
			return other, true
		}
	}
	return nil, false
}

func (o *owners) countAnswering() int {
	count := 0
	for _, other := range o.others {
		if other.answering.Load() {
			count++
		}
	}
	return count
}

// Run keeps ownership in line with the membership, until the context ends.
func (c *Cache) Run(ctx context.Context) {
	if c.config.Mode != Partitioned {
		return
	}
	var probes sync.WaitGroup
	defer probes.Wait()
	for {
		c.followMembership()
		if !notify.Pause(ctx, reviewInterval) {
			return
		}
		c.startProbes(ctx, &probes)
	}
}

// followMembership gives each member its share of the aliases. One that was a member before keeps its state.
func (c *Cache) followMembership() {
	self, peers := c.config.Cluster.Peers()
	current := c.owners.Load()
	if current.match(peers) {
		return
	}

	next := &owners{ownSeed: seedOf(self)}
	for _, node := range peers {
		o, known := current.find(node)
		if !known {
			o = c.newOwner(node)
		}
		next.others = append(next.others, o)
	}
	c.memory.divide(len(peers) > 0)
	c.owners.Store(next)
}

// startProbes probes each owner that is not answering, unless its last probe is still under way.
func (c *Cache) startProbes(ctx context.Context, probes *sync.WaitGroup) {
	for _, o := range c.owners.Load().others {
		if o.answering.Load() {
			continue
		}
		if alreadyProbing := o.probing.Swap(true); alreadyProbing {
			continue
		}
		probes.Go(func() {
			defer o.probing.Store(false)
			c.probe(ctx, o)
		})
	}
}
