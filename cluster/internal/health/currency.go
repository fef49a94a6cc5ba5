package health

import (
	"slices"
	"sync"
	"time"

	"github.com/skiff/skiff/cluster/internal/limits"
	"github.com/skiff/skiff/internal/peer"
)

// An edit does not wait for a node that has been silent, so that node may be ready and yet lack the edit. Its own shard's
// nodes notice that by its index. A node of another shard can't, so it only takes the word of one that is current.

// freshFor is how long a report vouches for a node. It ends before the others would take the node for silent.
const freshFor = limits.Silence - limits.Tick

// currency follows whether this node has every edit that has been acknowledged. It reads no clock.
type currency struct {
	mu sync.Mutex
	// vouchedAt is when the newest report was asked for which shows that edits wait for this node.
	vouchedAt time.Time
	// owed is how far the leader had come when it was known to wait for this node again.
	owed uint64
	// missed is the newest edit that has asked this node and then not waited for it, at the time missedAt.
	missed   uint64
	missedAt time.Time
}

// vouch takes a report that was asked for at that time, by which the leader had applied that index.
func (c *currency) vouch(at time.Time, leaderApplied uint64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if at.Sub(c.vouchedAt) > freshFor {
		c.owed = leaderApplied
	}
	c.vouchedAt = at
}

func (c *currency) lapse() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.vouchedAt = time.Time{}
}

func (c *currency) holds(now time.Time, applied uint64) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return now.Sub(c.vouchedAt) < freshFor && applied >= max(c.owed, c.missed)
}

func (c *currency) noteMissed(index uint64, now time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.missed = max(c.missed, index)
	c.missedAt = now
}

// hasJustMissed reports whether a leader was there a moment ago, with an edit that the node lacks.
func (c *currency) hasJustMissed(now time.Time, applied uint64) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return applied < c.missed && now.Sub(c.missedAt) < limits.Silence
}

// NotePassedOver records an edit that does not wait for this node, although the node answers.
func (s *Self) NotePassedOver(index uint64) {
	s.currency.noteMissed(index, time.Now())
}

// HasJustMissedEdit is for a node of another shard that has not yet heard of a new leader, and so does not ask for IsCurrent.
func (s *Self) HasJustMissedEdit() bool {
	return s.currency.hasJustMissed(time.Now(), s.node.Machine.AppliedIndex())
}

// IsCurrent reports whether this node is in touch with its leader, and has the edits that did not wait for it.
func (s *Self) IsCurrent() bool {
	return !s.node.IsWithheld() && s.currency.holds(time.Now(), s.node.Machine.AppliedIndex())
}

func (s *Self) reviewCurrency() {
	if s.node.Leading() {
		s.reviewCurrencyOfLeader()
		return
	}

	leader, _ := s.node.Leader()
	seen := s.peers.Last(leader.ID)
	if !seen.Reachable() || !seen.Leading || slices.Contains(seen.Silent, s.node.Self.ID) {
		s.currency.lapse()
		return
	}
	s.currency.vouch(seen.Asked, seen.Applied)
}

// reviewCurrencyOfLeader makes sure that no other has been elected. Raft would tell a leader that only after its lease.
func (s *Self) reviewCurrencyOfLeader() {
	const oldestReport = freshFor / 2
	vouchedAt := time.Now().Add(-oldestReport)
	follows := func(id peer.ID) bool {
		seen := s.peers.Last(id)
		return id == s.node.Self.ID || (seen.Asked.After(vouchedAt) && seen.Term == s.node.Term())
	}
	if !s.node.Members().Majority(follows) {
		s.currency.lapse()
		return
	}
	s.currency.vouch(vouchedAt, 0)
}

// silentMembers lists those that an edit would not wait for.
func (s *Self) silentMembers() []peer.ID {
	var silent []peer.ID
	for _, member := range s.node.Others() {
		if s.peers.IsSilent(member.ID) {
			silent = append(silent, member.ID)
		}
	}
	return silent
}
