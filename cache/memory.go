package cache

import (
	"hash/maphash"
	"sync"

	"github.com/maypok86/otter/v2"

	"github.com/skiff/skiff/internal/link"
)

const (
	// entryOverhead is what an entry takes on the heap besides its alias and URL. A test holds it to that.
	entryOverhead = 170
	// rulesOverhead is what a link's rules take besides their password, their users and their routing.
	rulesOverhead = 160
	userIDBytes   = 8

	// One byte in borrowedShare is set aside for the hottest aliases of other nodes.
	borrowedShare = 8
	stripeCount   = 4096
)

// part names one of the two parts of the memory. Each has a bound of its own, so that the aliases of other nodes can't
// push out those that this node owns.
type part int

const (
	ownedPart part = iota
	borrowedPart
)

// memory holds links within a bound in bytes, and refuses any that is older than a change it has been told of.
//
// Eviction is by frequency as well as recency (W-TinyLFU), so that a stream of links that are read once does not push
// out those that are read often.
type memory struct {
	maxBytes uint64
	owned    *otter.Cache[string, link.Link]
	borrowed *otter.Cache[string, link.Link]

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
	m := &memory{
		maxBytes: uint64(maxBytes),
		owned:    newLinkCache(),
		borrowed: newLinkCache(),
		seed:     maphash.MakeSeed(),
	}
	m.divide(false)
	m.clear(applied)
	return m
}

func newLinkCache() *otter.Cache[string, link.Link] {
	return otter.Must(&otter.Options[string, link.Link]{
		MaximumWeight: 1, // The real bound is set by divide.
		Weigher:       func(_ string, l link.Link) uint32 { return uint32(weigh(l)) },
		// By default each put starts a goroutine for the cache's upkeep. That sends the request which made the put to
		// the back of the scheduler's queue, so the upkeep runs in place.
		Executor: func(upkeep func()) { upkeep() },
	})
}

// weigh estimates the bytes that a cached link takes.
func weigh(l link.Link) int {
	weight := len(l.Alias) + len(l.URL) + entryOverhead
	if rules := l.Rules; rules != nil {
		weight += rulesOverhead + len(rules.Password) + userIDBytes*len(rules.Allowed) + rules.Size()
		for _, alias := range rules.LaterAliases {
			weight += len(alias)
		}
		if rules.Pointer != nil {
			weight += rulesOverhead + len(rules.Pointer.To)
		}
	}
	if l.Domain != link.DefaultDomain {
		// The key is then a text of its own.
		weight += len(l.Key())
	}
	return weight
}

// divide sets aside the share for other nodes' aliases, if there are other nodes.
func (m *memory) divide(hasPeers bool) {
	var borrowed uint64
	if hasPeers {
		borrowed = m.maxBytes / borrowedShare
	}
	m.owned.SetMaximum(m.maxBytes - borrowed)
	m.borrowed.SetMaximum(borrowed)
}

func (m *memory) linksIn(p part) *otter.Cache[string, link.Link] {
	if p == ownedPart {
		return m.owned
	}
	return m.borrowed
}

func (m *memory) stripeOf(alias string) *stripe {
	return &m.stripes[maphash.String(m.seed, alias)%stripeCount]
}

func (m *memory) get(alias string, p part) (link.Link, bool) {
	return m.linksIn(p).GetIfPresent(alias)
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
	m.linksIn(p).Set(key, l)
	return true
}

// evict drops aliases that were changed at an index. It looks in both parts, because an alias may have got another
// owner since it was put.
func (m *memory) evict(index uint64, aliases []string) {
	for _, alias := range aliases {
		m.stripeOf(alias).markChanged(index)
		m.owned.Invalidate(alias)
		m.borrowed.Invalidate(alias)
	}
}

// clear is evict for every alias.
func (m *memory) clear(index uint64) {
	for i := range m.stripes {
		m.stripes[i].markChanged(index)
	}
	m.owned.InvalidateAll()
	m.borrowed.InvalidateAll()
}

func (m *memory) usedBytes() uint64 { return m.owned.WeightedSize() + m.borrowed.WeightedSize() }

func (m *memory) entries() int { return m.owned.EstimatedSize() + m.borrowed.EstimatedSize() }
