package leader

import (
	"context"
	"sync"
	"time"

	"github.com/skiff/skiff/cluster/internal/fault"
	"github.com/skiff/skiff/cluster/internal/limits"
	"github.com/skiff/skiff/internal/peer"
)

const (
	// followerTimeout is how long an edit waits for a node that is slow to apply it.
	followerTimeout = time.Second
	// farBehind is how many entries a node that is not ready may lack, and still be waited for.
	farBehind = 4 * limits.AppendEntries
)

// appliedMethod returns once the node has applied an index, or at once if it is not about to.
var appliedMethod = peer.Method[uint64, struct{}]{Name: "applied"}

// Followers lets the leader wait until the other nodes have applied an edit.
type Followers struct {
	Parts
}

// NewFollowers also answers the leader's wait, on a follower.
func NewFollowers(parts Parts) *Followers {
	f := &Followers{Parts: parts}
	appliedMethod.Handle(parts.Node.Network, f.serveApplied)
	return f
}

// Await returns once every node that answers has applied the index, and so has dropped from its cache what that changed.
func (f *Followers) Await(ctx context.Context, index uint64) error {
	waiting, cancel := context.WithTimeout(ctx, followerTimeout)
	defer cancel()
	var followers sync.WaitGroup
	for _, member := range f.Node.Others() {
		// A hung node would cost each edit the whole timeout. A dead one refuses at once, and may be back since its last
		// poll, so it is asked.
		if f.Peers.IsSilent(member.ID) {
			continue
		}
		go f.announceCommit(member.Target, index)
		followers.Go(func() {
			// A frozen leader is replaced before its poll has timed out. The first edits must not wait a whole second for it.
			waiting, cancel := f.Peers.UntilSilent(waiting, member.ID)
			defer cancel()
			// A node that fails here is one that an edit does not have to reach.
			_, _ = appliedMethod.Call(waiting, f.Node.Network, member.Target, index)
		})
	}
	followers.Wait()
	if ctx.Err() != nil {
		return fault.TryAgain(ctx.Err()) // The next leader does the waiting.
	}
	return nil
}

func (f *Followers) announceCommit(follower peer.Target, index uint64) {
	ctx, cancel := context.WithTimeout(f.Node.Life.Context(), followerTimeout)
	defer cancel()
	f.Transport.AnnounceCommit(ctx, follower, index)
}

func (f *Followers) serveApplied(ctx context.Context, index uint64) (struct{}, error) {
	err := f.Node.Applier.Progressed.Until(ctx, func() bool {
		applied := f.Node.Machine.AppliedIndex()
		if applied >= index {
			return true
		}
		if f.Node.Muted() {
			f.Self.NotePassedOver(index)
			return true
		}
		isFarBehind := applied+farBehind < index && !f.Self.KeepsUp()
		isPassedOver := isFarBehind || f.Node.IsWithheld()
		if isPassedOver {
			f.Self.NoteMissedEdit(index)
			f.Self.NotePassedOver(index)
		}
		return isPassedOver
	})
	return struct{}{}, err
}
