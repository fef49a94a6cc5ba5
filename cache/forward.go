package cache

import (
	"context"
	"sync/atomic"

	"github.com/skiff/skiff/internal/frozen"
	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/peer"
	"github.com/skiff/skiff/internal/support/batch"
)

const (
	maxBatchAliases   = 256
	maxWaitingBatches = 4
	// probeTimeoutFactor gives a probe more time than a lookup. It may have to connect, which takes several round trips.
	probeTimeoutFactor = 5
)

// lookupMethod carries a batch of aliases to their owner. An empty batch is a probe.
var lookupMethod = peer.Method[[]string, lookupAnswer]{Name: "lookup"}

type lookupAnswer struct {
	// AsOf is an index that the owner had applied before it looked.
	AsOf uint64 `cbor:"1,keyasint"`
	// Links has one element for each alias, which is nil if the alias has no live link.
	Links []*frozen.Link `cbor:"2,keyasint"`
}

// lookupResult is the part of a lookupAnswer that is about one alias.
type lookupResult struct {
	link *frozen.Link
	asOf uint64
}

// owner is another member, as the cache sees it.
type owner struct {
	node peer.Target
	// seed stands for the member in rendezvous hashing.
	seed    uint64
	lookups *batch.Batcher[string, lookupResult]

	// answering is false from a failure until the next good probe. So a dead owner costs one timeout, and not one for
	// each request. It is false at first too, so that a node that restarts alone waits for nobody.
	answering atomic.Bool
	// probing is true while a probe is under way.
	probing atomic.Bool
}

func (c *Cache) newOwner(node peer.Target) *owner {
	o := &owner{node: node, seed: seedOf(node.ID)}
	limits := batch.Limits{
		Items:   maxBatchAliases,
		Running: 1, // While one batch is under way, the next gathers all that arrives during its round trip.
		Waiting: maxWaitingBatches,
		Timeout: c.config.ForwardTimeout,
	}
	o.lookups = batch.New(limits, func(ctx context.Context, aliases []string) ([]lookupResult, error) {
		return c.sendLookups(ctx, o, aliases)
	})
	return o
}

// sendLookups takes one batch to its owner.
func (c *Cache) sendLookups(ctx context.Context, o *owner, aliases []string) ([]lookupResult, error) {
	c.metrics.batches.Inc()
	answer, err := lookupMethod.Call(ctx, c.config.Cluster.Network(), o.node, aliases)
	if err != nil {
		wasAnswering := o.answering.Swap(false)
		if wasAnswering {
			c.config.Logger.Debug("not forwarding lookups to a node until it answers",
				"node", o.node.ID.Name(), "error", err)
		}
		return nil, err
	}

	results := make([]lookupResult, len(answer.Links))
	for i, l := range answer.Links {
		results[i] = lookupResult{link: l, asOf: answer.AsOf}
	}
	return results, nil
}

// probe finds out whether an owner answers.
func (c *Cache) probe(ctx context.Context, o *owner) {
	ctx, cancel := context.WithTimeout(ctx, probeTimeoutFactor*c.config.ForwardTimeout)
	defer cancel()
	_, err := lookupMethod.Call(ctx, c.config.Cluster.Network(), o.node, nil)
	o.answering.Store(err == nil)
}

// forward asks an alias's owner for its link. It reports false if this node has to read its own database after all.
func (c *Cache) forward(o *owner, alias string) (link.Link, bool) {
	if !o.answering.Load() {
		c.metrics.ownerDown.Inc()
		return link.Link{}, false
	}
	c.metrics.forwards.Inc()
	c.config.Events.ReadForwarded(o.node.ID.Name(), alias)
	const noWeight = 0 // A batch is bounded by its number of aliases alone.
	result, err := o.lookups.Do(alias, noWeight)
	if err != nil {
		c.metrics.ownerSlow.Inc()
		return link.Link{}, false
	}

	// That the owner has no live link proves nothing, because this node may be ahead of it.
	if result.link == nil {
		return link.Link{}, false
	}
	l := result.link.ToLink()
	if !c.isLive(l) {
		return link.Link{}, false
	}

	current := c.memory.put(l, result.asOf, borrowedPart)
	if !current {
		c.metrics.ownerBehind.Inc()
		return link.Link{}, false
	}
	return l, true
}

// serveLookups answers another node's batch.
func (c *Cache) serveLookups(_ context.Context, aliases []string) (lookupAnswer, error) {
	if err := c.config.Cluster.Ready(); err != nil {
		return lookupAnswer{}, err
	}
	answer := lookupAnswer{AsOf: c.config.Replica.AppliedIndex(), Links: make([]*frozen.Link, len(aliases))}
	for i, alias := range aliases {
		l, found, err := c.LinkForPeer(alias)
		if err != nil {
			return lookupAnswer{}, err
		}
		if found && c.isLive(l) {
			answer.Links[i] = new(frozen.FromLink(l))
		}
	}
	return answer, nil
}
