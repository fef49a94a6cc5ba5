package shard

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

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
	// IsLastResort is set while the shard has no leader and no ready node, as when one has just come back alone.
	IsLastResort bool `cbor:"3,keyasint,omitempty"`
}

// Link finds a link in any shard, without a leader. It may be out of date, and a miss proves nothing.
func (r *Router) Link(alias string) (link.Link, bool, error) {
	if r.config.Machine.IsWithheld() {
		// Its cache and its domains are no better than its database. A leader settles the whole path.
		return link.Link{}, false, nil
	}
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
	return r.lookUpIn(other, alias)
}

// lookUpIn finds a link that a node of another shard holds.
func (r *Router) lookUpIn(other *remote, alias string) (link.Link, bool, error) {
	began := time.Now()
	for {
		found, err := r.lookUpOnEach(other, alias)
		if found != nil {
			return *found, true, nil
		}

		// A shard's last node notices that the others are frozen a moment before this node's polls do. Until they have noticed
		// too, that node either declines, or has told the polls that it has no leader and is not even asked.
		const untilNoticed = followerPauseFactor*shortestPollPause + pollTimeout
		mayHaveLastNode := errors.Is(err, errDeclined) || errors.Is(err, errPassedOver)
		isWorthRetrying := errors.Is(err, errSilent) && mayHaveLastNode
		if !isWorthRetrying || time.Since(began) > untilNoticed {
			return link.Link{}, false, err
		}
	}
}

// lookUpOnEach goes on to another node if one has died, is silent or declines. Otherwise the last node of a shard would not
// be asked for a link that it holds, and the visitor would wait for a leader who is gone.
func (r *Router) lookUpOnEach(other *remote, alias string) (*link.Link, error) {
	// A node that has declined while there seemed to be a leader is worth asking again without one.
	type attempt struct {
		node        *contact
		needsLeader bool
	}
	var failed []attempt
	var failures []error

	for {
		terms := other.lookupTerms()
		hasFailed := func(c *contact) bool { return slices.Contains(failed, attempt{c, terms.NeedsLeader}) }
		node := other.cacheOwnerOf(alias, terms, hasFailed)
		if node == nil {
			if other.passesOverAny(terms) {
				failures = append(failures, errPassedOver)
			}
			return nil, errors.Join(failures...)
		}

		r.forwards.lookups.Inc()
		const noWeight = 0 // A batch is bounded by its number of aliases alone.
		found, err := node.lookups.Do(alias, noWeight)
		if err == nil {
			return found, nil
		}
		if errors.Is(err, batch.ErrFull) {
			// A shard that is overloaded would gain nothing from more requests.
			return nil, err
		}
		failed = append(failed, attempt{node, terms.NeedsLeader})
		failures = append(failures, explainFailedLookup(err))
	}
}

var (
	errSilent     = errors.New("a node was silent")
	errDeclined   = errors.New("a node declined")
	errPassedOver = errors.New("a node was not asked, as it is not ready or has no leader")
)

func explainFailedLookup(err error) error {
	if _, hasArrived := errors.AsType[peer.RemoteError](err); hasArrived {
		return fmt.Errorf("%w: %w", errDeclined, err)
	}
	if peer.IsTimeout(err) {
		return fmt.Errorf("%w: %w", errSilent, err)
	}
	return err
}

// lookupTerms gives a request without its aliases, as the shard's state calls for.
func (o *remote) lookupTerms() lookupRequest {
	var answering, ready, leading int
	for _, c := range *o.contacts.Load() {
		answer := c.latest.Load()
		if answer == nil {
			continue
		}
		answering++
		if answer.Ready {
			ready++
		}
		if answer.Leading {
			leading++
		}
	}
	return lookupRequest{
		// A leader that has outlived its followers goes on leading until its lease ends, and is a lone node all the same.
		NeedsLeader:  leading > 0 && answering > 1,
		IsLastResort: leading == 0 && ready == 0,
	}
}

// cacheOwnerOf gives the node that caches an alias, or the next best if that one can't answer. It gives nil if none can.
func (o *remote) cacheOwnerOf(alias string, terms lookupRequest, hasFailed func(*contact) bool) *contact {
	aliasHash := rendezvous.Hash(alias)

	var best *contact
	var bestScore uint64
	for _, c := range *o.contacts.Load() {
		if !terms.mayGoTo(c.latest.Load()) || hasFailed(c) {
			continue
		}
		if score := rendezvous.Score(aliasHash, c.seed); best == nil || score > bestScore {
			best, bestScore = c, score
		}
	}
	return best
}

// passesOverAny reports whether the terms rule out a node that answers its polls.
func (o *remote) passesOverAny(terms lookupRequest) bool {
	return slices.ContainsFunc(*o.contacts.Load(), func(c *contact) bool {
		answer := c.latest.Load()
		return answer != nil && !terms.mayGoTo(answer)
	})
}

// mayGoTo takes a node's last answer to a poll, which is nil if it gave none.
func (request lookupRequest) mayGoTo(answer *pollAnswer) bool {
	if answer == nil {
		return false
	}
	return request.IsLastResort || (answer.Ready && (answer.HasLeader || !request.NeedsLeader))
}

func (r *Router) newLookups(other *remote, c *contact) *batch.Batcher[string, *link.Link] {
	limits := batch.Limits{
		Items:   maxBatchLookups,
		Running: 1, // While one batch is under way, the next gathers all that arrives during its round trip.
		Waiting: maxWaitingBatches,
		Timeout: r.config.LookupTimeout,
	}
	return batch.New(limits, func(ctx context.Context, aliases []string) ([]*link.Link, error) {
		request := other.lookupTerms()
		request.Aliases = aliases
		found, err := lookupMethod.Call(ctx, r.config.Node.Network(), c.node, request)
		if err != nil {
			if _, hasArrived := errors.AsType[peer.RemoteError](err); !hasArrived && !peer.IsTimeout(err) {
				other.note(c, nil)
			}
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
	if err := r.checkFitFor(request); err != nil {
		return nil, err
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

// checkFitFor says why another shard must not take this node's word for its links, or gives nil.
func (r *Router) checkFitFor(request lookupRequest) error {
	node := r.config.Node
	if node.HasJustMissedEdit() || (request.NeedsLeader && !node.IsCurrent()) {
		return cluster.ErrNoQuorum
	}
	if request.IsLastResort && node.ServesAlone() {
		return r.Ready()
	}
	return node.Ready()
}
