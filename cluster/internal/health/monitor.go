package health

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/hashicorp/raft"

	"github.com/skiff/skiff/cluster/internal/instance"
	"github.com/skiff/skiff/cluster/internal/limits"
	"github.com/skiff/skiff/cluster/internal/roster"
	"github.com/skiff/skiff/internal/peer"
	"github.com/skiff/skiff/internal/support/notify"
)

// Monitor polls the other members for their reports, ten times a second.
type Monitor struct {
	node    *instance.Instance
	life    context.Context
	stop    context.CancelFunc
	polling sync.WaitGroup

	// failed fires at each poll that fails.
	failed notify.Signal
	pauses pauseDetector

	mu      sync.Mutex
	watches map[peer.ID]*watch
}

// watch is the polling of one member.
type watch struct {
	member peer.Target
	stop   context.CancelFunc
	latest Sighting
	// answered is when the latest report arrived.
	answered time.Time
}

// Sighting is the last that was heard of a member.
type Sighting struct {
	Report
	// Asked is when the report was asked for. It is zero if there has been none.
	Asked time.Time
	// Failure is that of the latest poll. The report is then an earlier one.
	Failure error
}

// Reachable reports whether the latest poll was answered.
func (s Sighting) Reachable() bool {
	return !s.Asked.IsZero() && s.Failure == nil
}

// NewMonitor returns a Monitor that polls nobody yet.
func NewMonitor(node *instance.Instance) *Monitor {
	life, stop := context.WithCancel(node.Life.Context())
	m := &Monitor{node: node, life: life, stop: stop, watches: map[peer.ID]*watch{}}
	m.pauses.longestGap = limits.LeaderSilence - limits.Tick
	return m
}

// FollowMembers makes the present members those that are polled.
func (m *Monitor) FollowMembers() {
	others := m.node.Others()
	m.mu.Lock()
	defer m.mu.Unlock()

	for id, w := range m.watches {
		member, isMember := others.WithID(id)
		if !isMember || member.Target != w.member {
			w.stop()
			delete(m.watches, id)
		}
	}
	for _, member := range others {
		if m.watches[member.ID] != nil {
			continue
		}
		ctx, stop := context.WithCancel(m.life)
		w := &watch{member: member.Target, stop: stop}
		m.watches[member.ID] = w
		m.polling.Go(func() { m.keepPolling(ctx, w) })
	}
}

func (m *Monitor) keepPolling(ctx context.Context, w *watch) {
	m.poll(ctx, w)
	for notify.Pause(ctx, m.Pace()) {
		m.poll(ctx, w)
	}
}

// Pace is the time between two polls, and between two steps of failover. It is short once the leader's messages have stopped: an
// election needs news from several nodes in turn, and each could add a tick to the pause in writes.
func (m *Monitor) Pace() time.Duration {
	r := m.node.Raft()
	if r == nil {
		return limits.Tick
	}
	// Raft sends a follower something at least once a tick. After RaftTimeout, there is no majority to hurry for.
	silence := time.Since(r.LastContact())
	if silence > limits.Tick && silence < limits.RaftTimeout {
		return limits.QuickTick
	}
	return limits.Tick
}

func (m *Monitor) poll(ctx context.Context, w *watch) {
	asked := time.Now()
	report, err := m.ask(ctx, w.member, limits.Silence)
	if ctx.Err() != nil {
		return
	}
	if errors.Is(err, context.DeadlineExceeded) {
		// A timeout that fired late means that this process stood still, which says nothing about the member.
		if time.Since(asked) > limits.Silence+2*limits.Tick {
			return
		}
		// The other connections to a silent member may be dead too, and each would cost a call its whole timeout.
		m.node.Network.CloseIdle(w.member.ID)
	}

	m.mu.Lock()
	wasFailing := w.latest.Failure != nil
	w.latest.Failure = err
	if err == nil {
		w.latest.Report = report
		w.latest.Asked = asked
		w.answered = time.Now()
	}
	m.mu.Unlock()

	if err != nil {
		m.failed.Fire()
	}
	name := w.member.ID.Name()
	if err != nil && !wasFailing {
		m.node.Logger.Warn("a node is unreachable", "node", name, "error", err)
	}
	if err == nil && wasFailing {
		m.node.Logger.Info("a node is reachable again", "node", name)
	}
}

func (m *Monitor) ask(ctx context.Context, node peer.Target, timeout time.Duration) (Report, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	return reportMethod.Call(ctx, m.node.Network, node, struct{}{})
}

// Stop ends the polling. The last sightings stay.
func (m *Monitor) Stop() {
	m.stop()
	m.polling.Wait()
}

// Probe asks any node for a report afresh, for decisions that the last poll is too old for.
func (m *Monitor) Probe(ctx context.Context, node peer.Target) (Report, error) {
	return m.ask(ctx, node, limits.RaftTimeout)
}

// Last is the zero Sighting for a node that is not polled, such as this one.
func (m *Monitor) Last(id peer.ID) Sighting {
	m.mu.Lock()
	defer m.mu.Unlock()
	w := m.watches[id]
	if w == nil {
		return Sighting{}
	}
	return w.latest
}

// Reaches reports whether a member is this node, or answered its latest poll.
func (m *Monitor) Reaches(id peer.ID) bool {
	return id == m.node.Self.ID || m.Last(id).Reachable()
}

// IsSilent reports whether a member's latest poll has timed out. One that has refused the connection is not silent.
func (m *Monitor) IsSilent(id peer.ID) bool {
	return peer.IsTimeout(m.Last(id).Failure)
}

// UntilSilent gives a context that ends once IsSilent holds for the member.
func (m *Monitor) UntilSilent(parent context.Context, id peer.ID) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(parent)
	go func() {
		defer cancel()
		_ = m.failed.Until(ctx, func() bool { return m.IsSilent(id) }) // It ends either way.
	}()
	return ctx, cancel
}

// unansweredFor gives the time since a member last answered a poll. It gives zero if this process has stood still itself, as
// that time then says nothing about the member.
func (m *Monitor) unansweredFor(id peer.ID) time.Duration {
	m.mu.Lock()
	defer m.mu.Unlock()
	w := m.watches[id]
	if w == nil || w.answered.IsZero() || m.pauses.justWoke(time.Now()) {
		return 0
	}
	return time.Since(w.answered)
}

func (m *Monitor) isOverdue(id peer.ID) bool {
	return m.unansweredFor(id) > limits.LeaderSilence
}

// isOutOfTouch reports whether no majority of the voters has answered this node for LeaderSilence.
func (m *Monitor) isOutOfTouch() bool {
	return !m.node.Members().Majority(func(id peer.ID) bool { return m.Reaches(id) && !m.isOverdue(id) })
}

// Leaderless reports whether this node knows no leader, or has seen the one that it knows die, hang or resign.
func (m *Monitor) Leaderless() bool {
	leader, _ := m.node.Leader()
	if leader.ID == "" {
		return true
	}
	if leader.ID == m.node.Self.ID {
		return false
	}

	seen := m.Last(leader.ID)
	lastContact := m.node.Raft().LastContact()
	// A leader that can send but not receive may still send one heartbeat. The wait must not start again at that.
	isLongOverdue := m.unansweredFor(leader.ID) > limits.LeaderSilence+limits.Tick
	if seen.Failure != nil || isLongOverdue {
		// Waiting until its entries have stopped coming also lets the logs stand still, which failover compares.
		return time.Since(lastContact) > 2*limits.Tick
	}
	if time.Since(lastContact) > limits.LeaderSilence && (m.isOverdue(leader.ID) || seen.OutOfTouch) {
		return true
	}
	if seen.Asked.After(lastContact) {
		return seen.Role != raft.Leader || seen.Alone
	}
	return false
}

// Sound lists the other members that answer, and know of no damage.
func (m *Monitor) Sound() roster.Members {
	return slices.DeleteFunc(m.node.Others(), func(member roster.Member) bool {
		seen := m.Last(member.ID)
		return !seen.Reachable() || !seen.Sound
	})
}

// LeaderIsShortOf reports whether the leader has said, since a time, that its log ends before an index.
func (m *Monitor) LeaderIsShortOf(index uint64, since time.Time) bool {
	leader, _ := m.node.Leader()
	seen := m.Last(leader.ID)
	return seen.Reachable() && seen.Leading && seen.Asked.After(since) && seen.LastIndex < index
}

// WhileReachable gives a context that ends once the member has not answered for a few seconds. It suits work that may
// rightly take long, and so can have no timeout.
func (m *Monitor) WhileReachable(parent context.Context, id peer.ID) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(parent)
	go func() {
		answered := time.Now()
		for notify.Pause(ctx, limits.Tick) {
			if m.Last(id).Reachable() {
				answered = time.Now()
			}
			if time.Since(answered) > limits.RPCTimeout {
				cancel(errors.New("it does not answer"))
			}
		}
	}()
	return ctx, func() { cancel(nil) }
}
