// Package visits counts visits in memory and sends the counts through the log, so that serving a link never waits for a
// disk or a peer. Nothing is counted twice. A crash loses what was not sent yet, and a clean stop loses nothing.
//
// A visit takes three steps. Each node's [Recorder] adds it to a tally in memory. Every few seconds the Recorder
// appends its tallies to the log, and the state machine stores them as pending. The leader's [Aggregate] then has the
// pending tallies added to their links.
package visits

import (
	"iter"
	"strings"
	"sync"

	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/visits/stats"
	"github.com/skiff/skiff/internal/visits/timeline"
)

// These bound the memory of the tallies, however long the log accepts nothing.
const (
	// Past maxVisitors different kinds of visitor, new referrers count as stats.Other.
	maxVisitors = 4096
	// Past maxDestinations different sets of UTM values and target, new ones count as timeline.OtherOfUsers.
	maxDestinations = 16_384
	// Past maxDetailed tallies, visits are counted without their sources. Bots are still told apart.
	maxDetailed = 150_000
	// Past maxTallies, a visit that would need a new tally is dropped.
	maxTallies = 250_000
)

// sendEarlyAt is how many tallies are worth sending before their time.
const sendEarlyAt = 50_000

// tallyKey is what the visits of one tally have in common.
type tallyKey struct {
	link      link.Key
	createdAt link.Time
	day       link.Day
	quarter   link.Quarter
	// source comes from intern, so equal sources are the same pointer.
	source *stats.Source
}

// tallySet has the visits between two sends.
type tallySet struct {
	visits  map[tallyKey]int64
	sources map[stats.Source]*stats.Source
	// The two halves of the sources are bounded apart, so that many campaigns take no room from the referrers.
	visitors     map[visitor]visitor
	destinations map[destination]destination
}

func newTallySet(expectedTallies int) tallySet {
	return tallySet{
		visits:       make(map[tallyKey]int64, expectedTallies),
		sources:      map[stats.Source]*stats.Source{},
		visitors:     map[visitor]visitor{},
		destinations: map[destination]destination{},
	}
}

// intern gives the set's one copy of a source. It gives nil if nothing is known of the source, or nothing can be kept.
func (s tallySet) intern(source stats.Source) *stats.Source {
	if source == (stats.Source{}) {
		return nil
	}
	if len(s.visits) >= maxDetailed && !source.Bot {
		return nil
	}
	if known, found := s.sources[source]; found {
		return known
	}

	who := s.keepVisitor(visitor{referrer: source.Referrer, browser: source.Browser, system: source.System, country: source.Country})
	where := s.keepDestination(destination{source.UTMSource, source.UTMMedium, source.UTMCampaign, source.Target})
	kept := stats.Source{
		Bot:         source.Bot,
		Referrer:    who.referrer,
		Browser:     who.browser,
		System:      who.system,
		Country:     who.country,
		UTMSource:   where[0],
		UTMMedium:   where[1],
		UTMCampaign: where[2],
		Target:      where[3],
		IsSecret:    source.IsSecret,
	}
	if s.sources[kept] == nil {
		s.sources[kept] = &kept
	}
	return s.sources[kept]
}

// visitor is the half of a source that says who came.
type visitor struct {
	referrer, browser, system, country string
}

func (s tallySet) keepVisitor(who visitor) visitor {
	if _, isKnown := s.visitors[who]; !isKnown && who.referrer != "" && len(s.visitors) >= maxVisitors {
		who.referrer = stats.Other
	}
	if known, isKnown := s.visitors[who]; isKnown {
		return known
	}
	// These two strings are cut from a request's headers, and would keep those alive.
	who.referrer = strings.Clone(who.referrer)
	who.country = strings.Clone(who.country)
	s.visitors[who] = who
	return who
}

// destination is the other half: the UTM source, medium and campaign, and the target.
type destination [4]string

func (s tallySet) keepDestination(where destination) destination {
	if known, isKnown := s.destinations[where]; isKnown {
		return known
	}
	isFull := len(s.destinations) >= maxDestinations
	for i, name := range where {
		if isFull && name != "" {
			name = timeline.OtherOfUsers
		}
		where[i] = strings.Clone(name) // It may be cut from a long URL.
	}
	s.destinations[where] = where
	return where
}

// all yields the tallies, in no order.
func (s tallySet) all(yield func(stats.Tally) bool) {
	for key, visits := range s.visits {
		tally := stats.Tally{
			Key:       key.link,
			CreatedAt: key.createdAt,
			Day:       key.day,
			Quarter:   key.quarter,
			Visits:    visits,
			Source:    key.source,
		}
		if !yield(tally) {
			return
		}
	}
}

// counter adds visits to tallies. It is safe for concurrent use.
type counter struct {
	mu      sync.Mutex
	current tallySet
	// undelivered counts the tallies that have been taken, and are not in the log yet.
	undelivered int
	// dropped counts the visits that found no room.
	dropped int64
	// sendEarly gets a signal when there are sendEarlyAt tallies.
	sendEarly chan struct{}
}

// Count notes one visit.
func (c *counter) Count(l link.Link, source stats.Source, now link.Time) {
	c.add(tallyKey{link: l.Key(), createdAt: l.CreatedAt, day: now.Day(), quarter: now.Quarter()}, source, 1)
}

// putBack takes tallies that could not be sent.
func (c *counter) putBack(tallies []stats.Tally) {
	for _, tally := range tallies {
		var source stats.Source
		link.Assign(&source, tally.Source)
		c.add(tallyKey{link: tally.Key, createdAt: tally.CreatedAt, day: tally.Day, quarter: tally.Quarter}, source, tally.Visits)
	}
}

func (c *counter) add(key tallyKey, source stats.Source, count int64) {
	c.mu.Lock()
	defer c.mu.Unlock()

	key.source = c.current.intern(source)
	visits := c.current.visits
	if len(visits) >= maxTallies && visits[key] == 0 {
		c.dropped += count
		return
	}
	visits[key] += count

	if len(visits) == sendEarlyAt {
		select {
		case c.sendEarly <- struct{}{}:
		default:
		}
	}
}

// take gives all that was counted since the last call.
func (c *counter) take() iter.Seq[stats.Tally] {
	c.mu.Lock()
	defer c.mu.Unlock()

	size := len(c.current.visits)
	if size == 0 {
		// The current set stays in use, so it must not be read outside the lock.
		return tallySet{}.all
	}
	taken := c.current
	c.current = newTallySet(min(size, sendEarlyAt))
	c.undelivered += size
	return taken.all
}

// setUndelivered notes how many of the tallies that have been taken are not in a log yet.
func (c *counter) setUndelivered(tallies int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.undelivered = tallies
}

// unsentTallies counts the tallies that are not in the log yet, whether or not they have been taken.
func (c *counter) unsentTallies() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return len(c.current.visits) + c.undelivered
}

func (c *counter) droppedVisits() int64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.dropped
}
