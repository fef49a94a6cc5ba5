// Package cache is the read path in front of a node's database.
//
// Each alias has an owner among the members, which caches it, so that the cluster's caches add up and do not repeat
// each other. The cache never serves a link that has expired, or that an entry applied on this node has changed. It
// never makes a read fail: whatever goes wrong with an owner, the node's own database answers.
//
// What the package calls an alias is the text of a link.Key, so one alias on two domains counts as two.
//
// The package is wiring for the skiff command.
package cache

import (
	"sync/atomic"
	"time"

	"github.com/skiff/skiff/internal/link"
)

// Cache finds links.
type Cache struct {
	config Config
	memory *memory
	thrift *thrift
	owners atomic.Pointer[owners]

	metrics       forwardMetrics
	clientLookups lookupCounts
	peerLookups   lookupCounts
}

// New makes a cache. It must be called before the node starts to apply entries or answer its peers. Until Run, the node
// owns every alias.
func New(config Config) *Cache {
	c := &Cache{
		config: config,
		memory: newMemory(config.Bytes, config.Replica.AppliedIndex()),
		thrift: newThrift(config.SlowRead),
	}
	c.owners.Store(&owners{})
	c.registerMetrics()
	if config.Mode == Partitioned {
		lookupMethod.Handle(config.Cluster.Network(), c.serveLookups)
	}
	return c
}

// Link finds the link that holds an alias. One that has expired comes only from this node's database, as does a miss.
func (c *Cache) Link(alias string) (link.Link, bool, error) {
	if c.config.Mode == Off {
		return c.readDatabase(alias)
	}
	owner := c.owners.Load().of(alias)
	if l, hit := c.readMemory(alias, partFor(owner), &c.clientLookups); hit {
		return l, true, nil
	}
	if owner == nil {
		return c.readThrough(alias, ownedPart)
	}
	if !c.thrift.allowsForward() {
		// The node then stands in for the owner, and so keeps the link among its own.
		c.metrics.spared.Inc()
		return c.readThrough(alias, ownedPart)
	}
	if l, found := c.forward(owner, alias); found {
		return l, true, nil
	}
	return c.readThrough(alias, borrowedPart)
}

// LinkForPeer is Link without forwarding, for a lookup that another node has passed on. A lookup is never passed on twice,
// even if two nodes disagree about its owner.
func (c *Cache) LinkForPeer(alias string) (link.Link, bool, error) {
	if c.config.Mode == Off {
		return c.readDatabase(alias)
	}
	part := partFor(c.owners.Load().of(alias))
	if l, hit := c.readMemory(alias, part, &c.peerLookups); hit {
		return l, true, nil
	}
	return c.readThrough(alias, part)
}

// Changed drops the aliases that the entries up to index have changed or removed.
func (c *Cache) Changed(index uint64, aliases []string) { c.memory.evict(index, aliases) }

// Replaced drops everything, because the database is now a copy that was made at index.
func (c *Cache) Replaced(index uint64) { c.memory.clear(index) }

func (c *Cache) isLive(l link.Link) bool { return l.LiveAt(link.At(c.config.Now())) }

// partFor gives the part of the memory for an alias of that owner, where nil is this node.
func partFor(o *owner) part {
	if o == nil {
		return ownedPart
	}
	return borrowedPart
}

// readMemory finds a live link in memory, and counts the hit or miss.
func (c *Cache) readMemory(alias string, part part, counts *lookupCounts) (link.Link, bool) {
	l, held := c.memory.get(alias, part)
	if !held && part == borrowedPart {
		l, held = c.memory.get(alias, ownedPart)
	}
	if !held || !c.isLive(l) {
		counts.misses.Add(1)
		return link.Link{}, false
	}
	counts.hits.Add(1)
	c.config.Events.FoundInCache(alias)
	return l, true
}

// readThrough reads the database, and keeps the link in memory if it is live.
func (c *Cache) readThrough(alias string, part part) (link.Link, bool, error) {
	// The index is taken before the read, so the link is as it was at that index or a later one.
	asOf := c.config.Replica.AppliedIndex()
	started := time.Now()
	l, found, err := c.readDatabase(alias)
	if err != nil {
		return link.Link{}, false, err
	}
	c.thrift.noteRead(time.Since(started))

	if found && c.isLive(l) {
		c.memory.put(l, asOf, part)
	}
	return l, found, nil
}

func (c *Cache) readDatabase(alias string) (link.Link, bool, error) {
	l, found, err := c.config.Replica.Link(alias)
	if err != nil {
		return link.Link{}, false, err
	}
	if found {
		c.config.Events.FoundInStorage(alias)
	}
	return l, found, nil
}
