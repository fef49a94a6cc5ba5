package leader

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/hashicorp/raft"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/skiff/skiff/cluster/internal/fault"
	"github.com/skiff/skiff/cluster/internal/instance"
	"github.com/skiff/skiff/cluster/internal/limits"
	"github.com/skiff/skiff/internal/damage"
	"github.com/skiff/skiff/internal/support/notify"
)

// Class says how the leader admits an entry. Package cluster describes each. The numbers travel between nodes.
type Class uint8

// The classes.
const (
	Upkeep Class = 0
	Growth Class = 1
	Bulk   Class = 2
	Edit   Class = 3
	Burst  Class = 4
)

const (
	// maxBulkLead is how many entries an import may be ahead of the slowest follower.
	maxBulkLead = 4
	// maxBulkWait keeps a crawling follower from stopping an import altogether.
	maxBulkWait = time.Second

	// While a follower is far behind, a burst rests this many times as long as a commit takes, up to maxBurstRest. The follower
	// has the same work to do as the leader, and could otherwise only catch up after the burst.
	burstRestFactor = 2
	maxBurstRest    = 50 * time.Millisecond
)

type proposal struct {
	Class Class  `cbor:"1,keyasint"`
	Entry []byte `cbor:"2,keyasint"`
}

// Writes appends entries to the log.
type Writes struct {
	Parts
	followers *Followers
	transfers *Transfers
	bursts    convoy
	// lastCommitTook is a time.Duration.
	lastCommitTook atomic.Int64
	commitSeconds  prometheus.Observer
	call           *Call[proposal, []byte]
}

// NewWrites also serves the proposals of other nodes.
func NewWrites(parts Parts, followers *Followers, transfers *Transfers, commitSeconds prometheus.Observer) *Writes {
	w := &Writes{Parts: parts, followers: followers, transfers: transfers, commitSeconds: commitSeconds}
	w.call = NewCall(parts, "propose", w.serve)
	return w
}

// Propose takes an entry to the leader, and returns the state machine's result.
func (w *Writes) Propose(ctx context.Context, class Class, entry []byte) ([]byte, error) {
	if len(entry) > limits.EntryBytes {
		return nil, fmt.Errorf("an entry of %d bytes is over the limit of %d", len(entry), limits.EntryBytes)
	}
	if err := w.Self.Clock.CheckSettled(); err != nil {
		return nil, err
	}
	return w.call.Do(ctx, func() proposal { return proposal{Class: class, Entry: entry} })
}

func (w *Writes) serve(ctx context.Context, p proposal) ([]byte, error) {
	if err := w.admit(ctx, p); err != nil {
		return nil, err
	}
	if p.Class == Burst {
		leave := w.bursts.join()
		defer leave()
	}
	started := time.Now()
	result, index, err := w.Commit(ctx, p.Entry)
	if err != nil {
		return nil, err
	}
	took := time.Since(started)
	w.commitSeconds.Observe(took.Seconds())
	w.lastCommitTook.Store(int64(took))

	if p.Class == Edit {
		if err := w.followers.Await(ctx, index); err != nil {
			return nil, err
		}
	}
	return result, nil
}

// Commit appends an entry on the leader, with no check, and returns once it has been applied there.
func (w *Writes) Commit(ctx context.Context, entry []byte) (result []byte, index uint64, err error) {
	future := w.Node.Raft().Apply(entry, limits.RaftTimeout)
	err = instance.Await(ctx, future)
	if errors.Is(err, raft.ErrLeadershipTransferInProgress) {
		w.transfers.haltIfHung()
	}
	if err != nil {
		return nil, 0, fault.TryAgain(err)
	}
	response := future.Response().(instance.Response)
	if damage.Is(response.Err) {
		return nil, 0, response.Err // A node without others has refused the entry.
	}
	if response.Err != nil {
		return nil, 0, fault.TryAgain(response.Err)
	}
	return response.Result, future.Index(), nil
}

// admit refuses an entry that must not go into the log, and holds back one that would go in too soon.
func (w *Writes) admit(ctx context.Context, p proposal) error {
	if err := w.checkEntry(ctx, p.Entry); err != nil {
		return err
	}
	if err := w.checkTime(p.Entry); err != nil {
		return err
	}
	takesSpace := p.Class == Growth || p.Class == Bulk || p.Class == Burst
	if takesSpace && w.Self.CommitNeedsLowDisk() {
		return fmt.Errorf("%w, so no links are made until there is more", fault.ErrDiskLow)
	}
	if p.Class == Bulk {
		w.awaitSlowestFollower(ctx)
	}
	if p.Class == Burst {
		w.restForFollowers(ctx)
	}
	return w.awaitRoomInBacklog(ctx)
}

// checkEntry keeps out what any replica would stop at: an entry that can't be decoded, or one that needs a later version.
func (w *Writes) checkEntry(ctx context.Context, entry []byte) error {
	if len(entry) == 0 {
		return nil
	}
	version, err := w.Node.Versions.CheckEntry(entry)
	if err != nil {
		return fmt.Errorf("%w: %w", fault.ErrRefused, err)
	}
	if version <= w.Node.Versions.ClusterVersion() {
		return nil
	}
	// A new leader may not yet have applied the rise that its predecessor committed.
	if err := w.Node.Applier.Progressed.Until(ctx, w.Node.Leading); err != nil {
		return fault.TryAgain(err)
	}
	return w.Self.RequireVersion(version)
}

// checkTime keeps out an entry that was stamped by a wrong clock.
func (w *Writes) checkTime(entry []byte) error {
	if len(entry) == 0 {
		return nil
	}
	clock := &w.Self.Clock
	if !clock.IsKnown() {
		w.Self.ReviewClock() // A node that has just started need not wait for its next tick.
	}
	if !clock.IsKnown() {
		if !w.Node.Members().Majority(w.Peers.Reaches) {
			return fault.ErrTryAgain
		}
		return fmt.Errorf("%w: no majority keeps one time, so set them right", fault.ErrClock)
	}
	if err := w.Node.Versions.CheckTime(entry, clock.Now()); err != nil {
		return fmt.Errorf("%w: %w", fault.ErrClock, err)
	}
	return nil
}

func (w *Writes) awaitSlowestFollower(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, maxBulkWait)
	defer cancel()
	progress := w.Transport.Progress
	// After the timeout, the entry goes ahead all the same.
	_ = progress.Advanced.Until(ctx, func() bool {
		last := w.Node.Raft().LastIndex()
		return last <= maxBulkLead || last-maxBulkLead <= progress.Slowest()
	})
}

func (w *Writes) restForFollowers(ctx context.Context) {
	last := w.Node.Raft().LastIndex()
	isAnyFarBehind := last > farBehind && w.Transport.Progress.Slowest() < last-farBehind
	if !isAnyFarBehind {
		return
	}
	commitTime := time.Duration(w.lastCommitTook.Load())
	rest := min(burstRestFactor*commitTime, maxBurstRest)
	notify.Pause(ctx, rest)
}

func (w *Writes) awaitRoomInBacklog(ctx context.Context) error {
	waiting, cancel := context.WithTimeout(ctx, limits.RaftTimeout)
	defer cancel()
	err := w.Node.Applier.Progressed.Until(waiting, func() bool {
		return w.Node.Raft().LastIndex() < w.Node.Machine.AppliedIndex()+limits.LeaderBacklog
	})
	if ctx.Err() != nil {
		return fault.TryAgain(ctx.Err())
	}
	if err != nil {
		return fault.ErrOverloaded
	}
	return nil
}
