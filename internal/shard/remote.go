package shard

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/peer"
	"github.com/skiff/skiff/internal/shard/directory"
	"github.com/skiff/skiff/internal/support/batch"
	"github.com/skiff/skiff/internal/support/notify"
	"github.com/skiff/skiff/internal/support/rendezvous"
)

// downAfter is how long requests wait for a shard of which no node answers. After that they fail at once.
const downAfter = 2 * time.Second

// remote is another shard, as this node's polls show it.
type remote struct {
	name string
	// pollSoon cuts short the pause before the next poll of the preferred node.
	pollSoon notify.Signal
	// contacts is replaced, and never changed, so that lookups can read it without a lock.
	contacts atomic.Pointer[[]*contact]

	mu sync.Mutex
	// preferred is the node that calls go to: the leader, if one is known. It is nil if no node answers.
	preferred *contact
	// preference ends when another node is preferred.
	preference    context.Context
	endPreference context.CancelFunc
	// silentSince is when the last node stopped answering.
	silentSince time.Time
}

// contact is one node of another shard.
type contact struct {
	node peer.Target
	// seed stands for the node in rendezvous hashing.
	seed uint64
	// latest is what it said at its last poll. It is nil if that failed, or a call has failed since.
	latest  atomic.Pointer[pollAnswer]
	lookups *batch.Batcher[string, *link.Link]
	// stop ends its polls.
	stop context.CancelFunc
}

func newRemote(name string) *remote {
	other := &remote{name: name, silentSince: time.Now()}
	other.contacts.Store(&[]*contact{})
	other.preference, other.endPreference = context.WithCancel(context.Background())
	return other
}

// remote finds another shard.
func (r *Router) remote(name string) (*remote, bool) {
	for _, other := range r.current().remotes {
		if other != nil && other.name == name {
			return other, true
		}
	}
	return nil, false
}

// followShards makes the other shards' nodes those that are polled, and gives the view's remotes. It must be called with
// the router's lock held.
func (r *Router) followShards(v *view) []*remote {
	remotes := make([]*remote, len(v.shards.Shards))
	for place, shard := range v.shards.Shards {
		if shard.Name == r.own && !v.isOutcast {
			continue
		}
		if r.remotes[shard.Name] == nil {
			r.remotes[shard.Name] = newRemote(shard.Name)
		}
		remotes[place] = r.remotes[shard.Name]
		r.followMembers(remotes[place], shard.Members)
	}

	for name, other := range r.remotes {
		if !slices.Contains(remotes, other) {
			r.followMembers(other, nil)
			delete(r.remotes, name)
		}
	}
	return remotes
}

func (r *Router) followMembers(other *remote, members []directory.Member) {
	before := *other.contacts.Load()
	var after []*contact
	for _, member := range members {
		node := TargetOf(member)
		known := slices.IndexFunc(before, func(c *contact) bool { return c.node == node })
		if known >= 0 {
			after = append(after, before[known])
		} else {
			after = append(after, r.startPolling(other, node))
		}
	}

	other.contacts.Store(&after)
	for _, c := range before {
		if !slices.Contains(after, c) {
			c.stop()
		}
	}
	other.reviewPreference()
}

func (r *Router) startPolling(other *remote, node peer.Target) *contact {
	ctx, stop := context.WithCancel(r.life)
	c := &contact{node: node, seed: rendezvous.Hash(node.ID.Name()), stop: stop}
	c.lookups = r.newLookups(other, c)
	if r.life.Err() == nil {
		r.polling.Go(func() { r.keepPolling(ctx, other, c) })
	}
	return c
}

// TargetOf gives the node that a member of the directory stands for.
func TargetOf(member directory.Member) peer.Target {
	return peer.Target{ID: peer.ID(member.ID), Address: member.Address}
}

// note records how a node has answered, or with nil that it has not.
func (o *remote) note(c *contact, answer *pollAnswer) {
	c.latest.Store(answer)
	o.reviewPreference()
}

func (o *remote) reviewPreference() {
	o.mu.Lock()
	defer o.mu.Unlock()

	// A node is only given up for a better one, because the calls that are under way start again.
	var best *contact
	var bestAnswer *pollAnswer
	for _, c := range *o.contacts.Load() {
		answer := c.latest.Load()
		if answer == nil {
			continue
		}
		order := answer.compareUse(bestAnswer)
		if order > 0 || (order == 0 && c == o.preferred) {
			best, bestAnswer = c, answer
		}
	}
	if best == o.preferred {
		return
	}

	if best == nil {
		o.silentSince = time.Now()
	}
	o.preferred = best
	o.endPreference()
	o.preference, o.endPreference = context.WithCancel(context.Background())
}

// choice gives the preferred node, which may be nil, and a context that ends when that changes.
func (o *remote) choice() (*contact, context.Context) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.preferred, o.preference
}

// choiceBesides is choice, but falls back on any node that answers if the preferred one is among these.
func (o *remote) choiceBesides(passedOver []*contact) (*contact, context.Context) {
	preferred, preference := o.choice()
	if !slices.Contains(passedOver, preferred) {
		return preferred, preference
	}
	for _, c := range *o.contacts.Load() {
		if c.latest.Load() != nil && !slices.Contains(passedOver, c) {
			return c, preference
		}
	}
	return nil, preference
}

func (o *remote) isDown() bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.preferred == nil && time.Since(o.silentSince) > downAfter
}

// isUnheard reports whether no node has answered, and it is too early to take the shard for down. It is false for nil.
func (o *remote) isUnheard() bool {
	if o == nil {
		return false
	}
	preferred, _ := o.choice()
	return preferred == nil && !o.isDown()
}

// leader gives what the shard's leader has last said, or nil if none is known.
func (o *remote) leader() *pollAnswer {
	for _, c := range *o.contacts.Load() {
		if answer := c.latest.Load(); answer != nil && answer.Leading {
			return answer
		}
	}
	return nil
}

// Health is how a shard is doing, as far as this node can tell without asking.
type Health struct {
	// IsReachable means that one of its nodes answers.
	IsReachable bool
	HasLeader   bool
}

// HealthOf goes by the last polls.
func (r *Router) HealthOf(name string) Health {
	if r.IsOwn(name) {
		return Health{IsReachable: true, HasLeader: r.config.Node.HasLeader()}
	}
	other, found := r.remote(name)
	if !found {
		return Health{}
	}

	var health Health
	for _, c := range *other.contacts.Load() {
		if answer := c.latest.Load(); answer != nil {
			health.IsReachable = true
			health.HasLeader = health.HasLeader || answer.HasLeader
		}
	}
	return health
}

// WebAddresses lists where the nodes of the other shards have their web ports.
func (r *Router) WebAddresses() []string {
	var addresses []string
	for _, other := range r.current().remotes {
		if other == nil {
			continue
		}
		for _, c := range *other.contacts.Load() {
			if answer := c.latest.Load(); answer != nil {
				addresses = append(addresses, answer.Web)
			}
		}
	}
	return addresses
}
