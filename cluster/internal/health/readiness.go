package health

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/skiff/skiff/cluster/internal/limits"
)

const (
	// leaderWait is how long a node with data looks for a leader before it serves without one.
	leaderWait = 3 * time.Second
	// maxLag is how far behind the leader a ready node may be.
	maxLag = 5 * time.Second
	// aloneAfter is how long requests wait for a majority that can't be reached. After that they fail at once.
	aloneAfter = 2 * time.Second
)

var (
	errNeverCaughtUp = errors.New("this node has not caught up with a leader yet")
	errLagging       = fmt.Errorf("this node is more than %v behind the leader", maxLag)
	errMissedEdit    = errors.New("this node lacks an edit that was acknowledged while it was catching up")
)

// milestone is an index that the leader had applied at some time.
type milestone struct {
	index uint64
	at    time.Time
}

// situation is what readiness is judged from.
type situation struct {
	now          time.Time
	applied      uint64
	hasData      bool
	knowsLeader  bool
	seesMajority bool
	// leader is zero if the leader has not reported.
	leader milestone
}

// readiness measures a node's lag as the age of the oldest index of the leader's that it has not applied. The time of
// the last contact would say nothing, because heartbeats also reach a follower that gets no entries.
//
// It reads no clock: time comes with each situation.
type readiness struct {
	mu  sync.Mutex
	now time.Time
	// settled means that the node has caught up once, or has given up looking for a leader.
	settled bool
	// ahead has the milestones that the node has not reached yet, the oldest first.
	ahead []milestone
	// reached is the time of the newest milestone that it has reached.
	reached      time.Time
	leaderSeen   time.Time
	majoritySeen time.Time

	// applied and knowsLeader are those of the last situation.
	applied     uint64
	knowsLeader bool
	// missedEdit is the index of the newest edit that did not wait for this node.
	missedEdit uint64
}

func newReadiness(now time.Time) *readiness {
	return &readiness{now: now, leaderSeen: now, majoritySeen: now}
}

func (r *readiness) observe(s situation) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.now = s.now
	r.applied = s.applied
	r.knowsLeader = s.knowsLeader
	if s.seesMajority {
		r.majoritySeen = s.now
	}

	if !s.knowsLeader {
		// Without a leader there is nobody to lag behind, and a node with data is worth asking.
		r.ahead = nil
		if s.hasData && s.now.Sub(r.leaderSeen) >= leaderWait {
			r.settled = true
		}
		return
	}

	r.leaderSeen = s.now
	if !s.leader.at.IsZero() {
		r.ahead = append(r.ahead, s.leader)
	}
	r.passMilestones(s.applied)
	if r.isClose() {
		r.settled = true
	}
}

func (r *readiness) noteMissedEdit(index uint64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.missedEdit = max(r.missedEdit, index)
}

func (r *readiness) passMilestones(applied uint64) {
	for len(r.ahead) > 0 && r.ahead[0].index <= applied {
		r.reached = r.ahead[0].at
		r.ahead = r.ahead[1:]
	}
	// One milestone that is too old is enough to show that the node lags. Dropping those before it bounds the list.
	firstRecent := slices.IndexFunc(r.ahead, func(m milestone) bool { return r.now.Sub(m.at) <= maxLag })
	if firstRecent > 1 {
		r.ahead = r.ahead[firstRecent-1:]
	}
}

func (r *readiness) isClose() bool {
	return r.now.Sub(r.reached) < limits.CloseLag
}

func (r *readiness) caughtUp() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.isClose()
}

func (r *readiness) check() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.settled {
		return errNeverCaughtUp
	}
	if len(r.ahead) > 0 && r.now.Sub(r.ahead[0].at) > maxLag {
		return errLagging
	}
	// Without a leader the edit can't arrive, and what the node holds is better than nothing.
	if r.knowsLeader && r.applied < r.missedEdit {
		return errMissedEdit
	}
	return nil
}

func (r *readiness) alone() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.now.Sub(r.majoritySeen) > aloneAfter
}
