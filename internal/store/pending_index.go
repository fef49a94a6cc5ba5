package store

import (
	"hash/maphash"
	"sync"

	"github.com/skiff/skiff/internal/link"
)

// The table pending_links has no index of keys, as each new link would change a random page of that. The index is in
// memory instead, and is built when the database is opened.

// pendingFinder leads from the key of a pending link to its row.
type pendingFinder interface {
	createdAt(key link.Key) (createdAt link.Time, isPending bool)
	count() int
}

// fingerprint stands for a key, and gives the collector no pointer to follow. With 128 bits, no two keys share one.
type fingerprint [2]uint64

var fingerprintSeeds = [2]maphash.Seed{maphash.MakeSeed(), maphash.MakeSeed()}

func fingerprintOf(key link.Key) fingerprint {
	return fingerprint{maphash.String(fingerprintSeeds[0], string(key)), maphash.String(fingerprintSeeds[1], string(key))}
}

// pendingIndex has the pending links that are committed.
type pendingIndex struct {
	mu    sync.RWMutex
	times map[fingerprint]link.Time
}

func (p *pendingIndex) createdAt(key link.Key) (link.Time, bool) {
	p.mu.RLock()
	defer p.mu.RUnlock()
	if len(p.times) == 0 {
		return 0, false
	}
	createdAt, isPending := p.times[fingerprintOf(key)]
	return createdAt, isPending
}

func (p *pendingIndex) count() int {
	p.mu.RLock()
	defer p.mu.RUnlock()
	return len(p.times)
}

// load replaces the index with that of a database.
func (p *pendingIndex) load(r Reader, format int) error {
	times := map[fingerprint]link.Time{}
	note := func(next row) error {
		position, err := scanPosition(next)
		if err != nil {
			return err
		}
		times[fingerprintOf(position.Key)] = link.Time(position.Rank)
		return nil
	}
	if format >= pendingLinksFormat {
		if err := r.eachRow(note, `SELECT created_at, alias FROM pending_links`); err != nil {
			return err
		}
	}

	p.mu.Lock()
	defer p.mu.Unlock()
	p.times = times
	return nil
}

// pendingChanges is the index as one transaction sees it.
type pendingChanges struct {
	committed *pendingIndex
	// No key is in both of these.
	added   map[link.Key]link.Time
	removed map[link.Key]struct{}
	links   int
}

func newPendingChanges(committed *pendingIndex) *pendingChanges {
	return &pendingChanges{
		committed: committed,
		added:     map[link.Key]link.Time{},
		removed:   map[link.Key]struct{}{},
		links:     committed.count(),
	}
}

func (c *pendingChanges) createdAt(key link.Key) (link.Time, bool) {
	if createdAt, isAdded := c.added[key]; isAdded {
		return createdAt, true
	}
	if _, isRemoved := c.removed[key]; isRemoved {
		return 0, false
	}
	return c.committed.createdAt(key)
}

func (c *pendingChanges) count() int {
	return c.links
}

func (c *pendingChanges) add(key link.Key, createdAt link.Time) {
	delete(c.removed, key)
	c.added[key] = createdAt
	c.links++
}

func (c *pendingChanges) remove(key link.Key) {
	delete(c.added, key)
	c.removed[key] = struct{}{}
	c.links--
}

// publish must follow the commit, and come before anybody is told of that.
func (c *pendingChanges) publish() {
	index := c.committed
	index.mu.Lock()
	defer index.mu.Unlock()
	for key := range c.removed {
		delete(index.times, fingerprintOf(key))
	}
	for key, createdAt := range c.added {
		index.times[fingerprintOf(key)] = createdAt
	}
	if len(c.removed) > 0 && len(index.times) == 0 {
		index.times = map[fingerprint]link.Time{} // A map never shrinks.
	}
}
