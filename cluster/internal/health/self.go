package health

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/skiff/skiff/cluster/internal/fault"
	"github.com/skiff/skiff/cluster/internal/instance"
	"github.com/skiff/skiff/cluster/internal/limits"
	"github.com/skiff/skiff/cluster/internal/storage"
)

var (
	errLeaving   = errors.New("this node is stopping")
	errJustWoke  = errors.New("this node stood still, and is catching up")
	errDamaged   = errors.New("this node's data is damaged, and is being replaced; see `skiff cluster status`")
	errAhead     = errors.New("this node has applied more than its leader has in its log")
	errNoCluster = errors.New("this node is waiting to bootstrap or join a cluster")
)

// Settings is what a node reports that it does not know from Raft. Package cluster describes each.
type Settings struct {
	WebAddress  string
	Release     string
	NonVoter    bool
	HoldUpgrade bool
	DiskLow     func() bool
	CacheCounts func() (hits, lookups int64)
	ClockShift  func() time.Duration
	AlsoReady   func() error
}

// Self judges this node's own health.
type Self struct {
	Clock Clock

	node     *instance.Instance
	peers    *Monitor
	settings Settings

	started        time.Time
	appliedAtStart uint64

	readiness *readiness
	// The leader does not make edits wait for a silent node. So for a moment after a pause, the node may serve links that have
	// changed, and must not count as ready.
	pauses   pauseDetector
	currency currency
	leaving  atomic.Bool
	// clockWarnings keeps a wrong clock from filling the log.
	clockWarnings rate.Sometimes
}

// NewSelf also answers the other nodes' polls.
func NewSelf(node *instance.Instance, peers *Monitor, settings Settings) *Self {
	s := &Self{node: node, peers: peers, settings: settings, readiness: newReadiness(time.Now())}
	s.pauses.longestGap = limits.Silence
	s.started = time.Now()
	s.appliedAtStart = node.Machine.AppliedIndex()
	s.Clock.shift = settings.ClockShift
	s.clockWarnings.Interval = time.Minute
	reportMethod.Handle(node.Network, func(context.Context, struct{}) (Report, error) {
		return s.Report(), nil
	})
	return s
}

// Ready returns nil if a balancer should send requests to this node, and otherwise the reason why not.
func (s *Self) Ready() error {
	switch {
	case s.leaving.Load():
		return errLeaving
	case !s.node.InCluster():
		return errNoCluster
	case s.pauses.justWoke(time.Now()):
		return errJustWoke
	case errors.Is(s.node.HaltCause(), fault.ErrDiverged):
		return s.node.HaltCause()
	case s.node.IsWithheld():
		return errDamaged
	case s.peers.LeaderIsShortOf(s.appliedAtStart, s.started):
		return errAhead
	}
	if err := s.readiness.check(); err != nil {
		return err
	}
	if s.settings.AlsoReady == nil {
		return nil
	}
	return s.settings.AlsoReady()
}

// ServesAlone reports whether the node has links to serve, and no leader to catch up with. That holds from its start,
// while it only turns ready once it has looked for a leader for some seconds.
func (s *Self) ServesAlone() bool {
	isRunning := !s.leaving.Load() && !s.pauses.justWoke(time.Now())
	return isRunning && !s.node.IsWithheld() && s.node.Store.Identity.Get().Established && s.peers.Leaderless()
}

// HasLostLog reports whether the node has kept its database but not its log, and no leader has taken it in again yet.
func (s *Self) HasLostLog() bool {
	return s.appliedAtStart > 0 && len(s.node.Members()) == 0
}

// IsSound reports whether others may compare their replicas with this one, and heal from it.
func (s *Self) IsSound() bool {
	node := s.node
	return node.Checks != nil && node.Store.Identity.Get().Established && !node.IsDamaged() && node.HaltCause() == nil
}

// KeepsUp is the part of Ready that is about the node's data: it has caught up once, and does not lag far.
func (s *Self) KeepsUp() bool {
	return s.readiness.check() == nil
}

// NoteMissedEdit keeps the node from becoming ready before it has applied an edit that did not wait for it. Being close
// behind the leader is not enough: the other shards take a ready node's word for its links.
func (s *Self) NoteMissedEdit(index uint64) {
	s.readiness.noteMissedEdit(index)
}

// CaughtUp reports whether the node is close behind the leader.
func (s *Self) CaughtUp() bool {
	return s.readiness.caughtUp()
}

// Leave makes the node not ready for good.
func (s *Self) Leave() {
	s.leaving.Store(true)
}

// CutOff says why waiting for a leader is pointless just now, if it is.
func (s *Self) CutOff() error {
	switch {
	case errors.Is(s.node.HaltCause(), fault.ErrDiverged):
		return errors.New("this node has diverged from its leader; see `skiff cluster status`")
	case s.node.HaltCause() != nil:
		return errors.New("this node has left it after a fault; see its log")
	case s.node.Life.Ended():
		return errLeaving
	case !s.readiness.alone():
		return nil
	case len(s.node.Members()) == 0:
		return errors.New("this node has not joined one yet")
	}
	return errors.New("this node can't reach a majority of the voters")
}

// NoteRunning must be called at each tick, from a goroutine that does nothing else. A gap shows that the process stood
// still.
func (s *Self) NoteRunning() {
	s.pauses.noteRunning(time.Now())
	s.peers.pauses.noteRunning(time.Now())
}

// Review must be called at each tick. It brings the node's time and readiness up to date.
func (s *Self) Review() {
	s.ReviewClock()
	s.reviewCurrency()
	established := s.node.Store.Identity.Get().Established
	s.readiness.observe(s.currentSituation(established))

	_, isMember := s.node.Members().WithID(s.node.Self.ID)
	if established || !isMember || !s.CaughtUp() {
		return
	}
	err := s.node.Store.Identity.Update(func(id *storage.Identity) { id.Established = true })
	if err != nil {
		s.node.Halt(err)
	}
}

// ReviewClock learns the cluster's time from the last polls.
func (s *Self) ReviewClock() {
	s.Clock.review(s.readClocks())
	if offset := s.Clock.Offset(); offset != 0 {
		s.clockWarnings.Do(func() {
			s.node.Logger.Warn("this machine's clock is wrong, so the node goes by the others' time",
				"ahead_by", offset.Round(time.Second))
		})
	}
}

// ClockAgrees reports whether a majority of the voters keep about the same time as this machine.
func (s *Self) ClockAgrees() bool {
	return s.readClocks().hasMajority(s.node.Self.ID)
}

func (s *Self) readClocks() clockReadings {
	return s.Clock.read(s.node.Self.ID, s.node.Members(), s.peers.Last)
}

func (s *Self) currentSituation(established bool) situation {
	members := s.node.Members()
	hasData := established || s.HasLostLog()
	current := situation{now: time.Now(), hasData: hasData, seesMajority: members.Majority(s.peers.Reaches)}

	// The leader's progress comes from the polls, and not from Raft. So a node that has left Raft still sees the leader
	// move on, and drops out of the balancer.
	for _, member := range members {
		seen := s.peers.Last(member.ID)
		if seen.Reachable() && seen.Leading {
			current.knowsLeader = true
			current.leader = milestone{index: seen.Applied, at: seen.Asked}
		}
	}
	current.applied = s.node.Machine.AppliedIndex()
	if s.node.Leading() {
		current.leader = milestone{index: current.applied, at: current.now}
	}
	if !s.peers.Leaderless() {
		current.knowsLeader = true
		current.seesMajority = true
	}
	return current
}
