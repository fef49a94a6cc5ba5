package cache

import (
	"hash/maphash"
	"sync"

	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/support/bytecache"
)

const (
	// One byte in rulesShare is set aside for decoded rules.
	rulesShare = 16
	// One byte in borrowedShare is set aside for the hottest aliases of other nodes.
	borrowedShare = 8
	stripeCount   = 4096
)

// part names one of the two parts of the memory. Each has a bound of its own, so that the links that other nodes send can't
// push out those that this node answers for.
type part int

const (
	ownedPart part = iota
	borrowedPart
)

// memory holds links within a bound in bytes, and refuses any that is older than a change it has been told of.
type memory struct {
	// linkBytes is what the two parts have together.
	linkBytes int64
	owned     *bytecache.Cache
	borrowed  *bytecache.Cache
	codec     codec

	seed    maphash.Seed
	stripes [stripeCount]stripe
}

// stripe remembers the last change to any of the aliases that hash to it.
//
// A link can arrive after the eviction that should have dropped it, in two ways. A read of the database may have begun
// before the change, or an owner may answer that has not applied it yet. In both, the link comes with an index below
// changedAt, and is refused.
type stripe struct {
	mu        sync.Mutex
	changedAt uint64
}

func (s *stripe) markChanged(index uint64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.changedAt = index
}

// newMemory takes the index that the database has. For all that the memory knows, any alias was changed at that index.
func newMemory(maxBytes int64, applied uint64) *memory {
	rulesBytes := maxBytes / rulesShare
	linkBytes := maxBytes - rulesBytes
	m := &memory{
		linkBytes: linkBytes,
		owned:     bytecache.New(linkBytes),
		borrowed:  bytecache.New(linkBytes / borrowedShare),
		codec:     newCodec(rulesBytes),
		seed:      maphash.MakeSeed(),
	}
	m.divide(false)
	m.clear(applied)
	return m
}

// divide sets aside the share for other nodes' aliases, if there are other nodes.
func (m *memory) divide(hasPeers bool) {
	var borrowed int64
	if hasPeers {
		borrowed = m.linkBytes / borrowedShare
	}
	m.owned.Resize(m.linkBytes - borrowed)
	m.borrowed.Resize(borrowed)
}

func (m *memory) linksIn(p part) *bytecache.Cache {
	if p == ownedPart {
		return m.owned
	}
	return m.borrowed
}

func (m *memory) stripeOf(alias string) *stripe {
	return &m.stripes[maphash.String(m.seed, alias)%stripeCount]
}

func (m *memory) get(alias string, p part) (link.Link, bool) {
	data, held := m.linksIn(p).Get(alias)
	if !held {
		return link.Link{}, false
	}
	// A link that can't be decoded is read from the database, like any other that is missing.
	l, err := m.codec.decode(alias, data)
	return l, err == nil
}

// put keeps a link as it was at an index, unless it may have changed since. It reports whether it is current.
func (m *memory) put(l link.Link, asOf uint64, p part) (current bool) {
	key := string(l.Key())
	s := m.stripeOf(key)
	s.mu.Lock()
	defer s.mu.Unlock()
	if asOf < s.changedAt {
		return false
	}
	if data, err := m.codec.encode(l); err == nil {
		m.linksIn(p).Set(key, data)
	}
	return true
}

// evict drops aliases that were changed at an index. It looks in both parts, because an alias may have got another
// owner since it was put.
func (m *memory) evict(index uint64, aliases []string) {
	for _, alias := range aliases {
		m.stripeOf(alias).markChanged(index)
		m.owned.Delete(alias)
		m.borrowed.Delete(alias)
	}
}

// clear is evict for every alias.
func (m *memory) clear(index uint64) {
	for i := range m.stripes {
		m.stripes[i].markChanged(index)
	}
	m.owned.Clear()
	m.borrowed.Clear()
}

func (m *memory) usedBytes() int64 {
	_, owned := m.owned.Size()
	_, borrowed := m.borrowed.Size()
	return owned + borrowed + int64(m.codec.rules.WeightedSize())
}

func (m *memory) entries() int {
	owned, _ := m.owned.Size()
	borrowed, _ := m.borrowed.Size()
	return owned + borrowed
}
