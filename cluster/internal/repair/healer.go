package repair

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/skiff/skiff/cluster/internal/limits"
	"github.com/skiff/skiff/cluster/internal/roster"
	"github.com/skiff/skiff/internal/peer"
	"github.com/skiff/skiff/internal/statemachine"
)

const (
	// On a stream with this purpose, the callee sends a line, and then a copy of its database. If the line is not empty, it says
	// why no copy follows.
	purposeHeal peer.Purpose = "heal"
	// stallTimeout is how long a copy that has begun to arrive may stand still.
	stallTimeout = 2 * time.Minute

	// The pause between two attempts doubles, because each costs a sound node a copy, and may leave a database aside.
	shortestPause = 500 * time.Millisecond
	longestPause  = 10 * time.Minute

	// If the others elect no leader within successionTimeout, a damaged node may lead for damagedLeaderTime.
	successionTimeout = 2 * time.Second
	damagedLeaderTime = time.Minute
)

// Healer mends this node's database.
type Healer struct {
	Parts
	forks *ForkCheck

	// Only Step uses these.
	pause       time.Duration
	lastAttempt time.Time

	// Only Review uses these.
	lastHadLeader time.Time
	mayLeadUntil  time.Time
}

// NewHealer also gives copies to the other nodes.
func NewHealer(parts Parts, forks *ForkCheck) *Healer {
	promauto.With(parts.Metrics).NewCounterFunc(prometheus.CounterOpts{
		Name: "skiff_heals_total",
		Help: "Times that this node has replaced a damaged database with a copy.",
	}, func() float64 { return float64(parts.Node.Applier.Replacements()) })
	h := &Healer{Parts: parts, forks: forks, lastHadLeader: time.Now()}
	parts.Node.Network.HandleStream(purposeHeal, h.serveCopy)
	return h
}

// Review decides how far the node steps back. It must be called at each tick.
//
// With nobody better at hand, a damaged node goes on with all that passes its checksums.
func (h *Healer) Review() {
	hasLeader := !h.Peers.Leaderless()
	hasBetter := h.Node.IsDamaged() && len(h.Peers.Sound()) > 0
	h.reviewSuccession(hasLeader, hasBetter)
	makesWay := hasBetter && time.Now().After(h.mayLeadUntil)
	canAskBetter := hasBetter && hasLeader && !h.Node.Leading()

	isDistrusted := h.Node.IsDistrusted()
	isStuck := h.Node.Applier.IsStuck()
	h.Node.SetUnfit(isDistrusted || isStuck || makesWay)
	h.Node.SetWithheld(isDistrusted || canAskBetter)

	if isStuck && h.areAllOthersDamaged() {
		h.Node.Halt(errors.New("an entry can't be applied to its damaged database, and no other node has a sound one"))
	}
}

// reviewSuccession lets a damaged node lead for a while if no sound one has taken over, as when those are far behind or have no vote.
func (h *Healer) reviewSuccession(hasLeader, hasBetter bool) {
	if hasLeader || !hasBetter {
		h.lastHadLeader = time.Now()
		return
	}
	if time.Since(h.lastHadLeader) > successionTimeout {
		h.mayLeadUntil = time.Now().Add(damagedLeaderTime)
	}
}

func (h *Healer) areAllOthersDamaged() bool {
	// A node that has lost its log does not know its members until a leader has sent them.
	if len(h.Node.Members()) == 0 {
		return false
	}
	_, mayBeSound := h.Node.Others().Find(func(member roster.Member) bool {
		seen := h.Peers.Last(member.ID)
		return !seen.Reachable() || seen.Findings == 0
	})
	return !mayBeSound
}

// Step replaces the database, if it is damaged and a sound node can give a copy. It must be called at each tick, from one goroutine.
func (h *Healer) Step() {
	if !h.Node.IsDamaged() || h.Node.HaltCause() != nil || time.Since(h.lastAttempt) < h.pause {
		return
	}
	// A fork looks like damage to the others, and its database has the only copy of some writes. Without a leader there is nobody
	// to ask, and this node may be needed to elect one.
	if h.forks.IsPending() && !h.Peers.Leaderless() {
		return
	}
	sources := slices.DeleteFunc(h.Peers.Sound(), func(member roster.Member) bool {
		return h.Peers.Last(member.ID).Applied < h.Node.Applier.OldestUsable()
	})
	if len(sources) == 0 {
		return
	}
	h.lengthenPause()
	defer func() { h.lastAttempt = time.Now() }()

	source := sources[rand.IntN(len(sources))] //nolint:gosec // It only keeps one bad source from being tried for ever.
	logger := h.Node.Logger.With("from", source.ID.Name())
	logger.Warn("replacing the damaged database")
	if err := h.healFrom(source.Target); err != nil && !h.Node.Life.Ended() {
		logger.Error("could not replace the damaged database; will try again", "error", err, "in", h.pause)
	}
}

// lengthenPause starts from the shortest again if the last attempt is long past.
func (h *Healer) lengthenPause() {
	if time.Since(h.lastAttempt) > 4*h.pause {
		h.pause = 0
	}
	h.pause = min(max(2*h.pause, shortestPause), longestPause)
}

func (h *Healer) healFrom(source peer.Target) error {
	// The copy must not fill the disk, which would take the node out of Raft.
	if err := h.Panel.CheckRoom(); err != nil {
		return err
	}
	sound, err := h.fetch(source)
	if err != nil {
		return err
	}
	defer sound.Discard()
	return h.Node.Applier.Replace(sound)
}

func (h *Healer) fetch(source peer.Target) (statemachine.Replacement, error) {
	life := h.Node.Life.Context()
	ctx, cancel := h.Peers.WhileReachable(life, source.ID)
	defer cancel()

	dialing, stopDialing := context.WithTimeout(ctx, limits.RPCTimeout)
	defer stopDialing()
	conn, err := h.Node.Network.Dial(dialing, source, purposeHeal)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	stopWatching := context.AfterFunc(ctx, func() { _ = conn.Close() })
	defer stopWatching()

	line, err := conn.ReadLine()
	if err != nil {
		return nil, err
	}
	if refusal := strings.TrimSpace(string(line)); refusal != "" {
		return nil, fmt.Errorf("it gave no copy: %s", refusal)
	}
	return h.Node.Checks.Receive(life, peer.WithIdleTimeout(conn, stallTimeout))
}

// serveCopy reports no failure to send, as the other node notices that itself.
func (h *Healer) serveCopy(conn *peer.Conn, _ string) {
	defer conn.Close()
	ctx, cancel := h.Peers.WhileReachable(h.Node.Life.Context(), conn.Remote.ID)
	defer cancel()

	archive, err := h.Panel.CopyFor(ctx, conn.Remote)
	if err != nil {
		_, _ = fmt.Fprintf(conn, "%.1000q\n", err.Error())
		return
	}
	defer archive.Close()
	_, _ = io.Copy(peer.WithIdleTimeout(conn, stallTimeout), io.MultiReader(strings.NewReader("\n"), archive))
}
