package leader

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/skiff/skiff/cluster/internal/fault"
	"github.com/skiff/skiff/cluster/internal/instance"
	"github.com/skiff/skiff/cluster/internal/limits"
	"github.com/skiff/skiff/cluster/internal/roster"
	"github.com/skiff/skiff/cluster/status"
	"github.com/skiff/skiff/internal/peer"
)

// checksumMethod sums up the view that a node has opened at the index of a mark.
var checksumMethod = peer.Method[uint64, checksum]{Name: "checksum"}

var errViewMissed = errors.New("it passed that index in a copy of the database, or restarted; try again")

type checksum struct {
	Sum   string `cbor:"1,keyasint"`
	Links int64  `cbor:"2,keyasint"`
}

// Verifier compares all replicas at one index of the log, while writes go on. See instance.Mark for how.
type Verifier struct {
	Parts
	markCall *Call[struct{}, uint64]
}

// NewVerifier also serves the requests of other nodes.
func NewVerifier(parts Parts) *Verifier {
	v := &Verifier{Parts: parts}
	v.markCall = NewCall(parts, "mark", v.serveMark)
	checksumMethod.Handle(parts.Node.Network, v.serveChecksum)
	return v
}

// Verify fails only if the mark can't be appended. What goes wrong on a node is in the result.
func (v *Verifier) Verify(ctx context.Context) (status.Verification, error) {
	marking, cancel := context.WithTimeout(ctx, instance.ViewLifetime/2)
	defer cancel()
	index, err := v.markCall.Do(marking, func() struct{} { return struct{}{} })
	if err != nil {
		return status.Verification{}, err
	}

	replicas := roster.AskAll(v.Node.Members(), func(member roster.Member) status.ReplicaChecksum {
		sum, err := v.checksumOf(ctx, member, index)
		if err != nil {
			return status.ReplicaChecksum{ID: member.ID.Name(), Problem: err.Error()}
		}
		return status.ReplicaChecksum{ID: member.ID.Name(), Checksum: sum.Sum, Links: sum.Links}
	})
	slices.SortFunc(replicas, func(a, b status.ReplicaChecksum) int { return strings.Compare(a.ID, b.ID) })
	return status.Verification{Index: index, Identical: areIdentical(replicas), Nodes: replicas}, nil
}

func areIdentical(replicas []status.ReplicaChecksum) bool {
	for _, replica := range replicas {
		if replica.Problem != "" || replica.Checksum != replicas[0].Checksum {
			return false
		}
	}
	return true
}

func (v *Verifier) checksumOf(ctx context.Context, member roster.Member, index uint64) (checksum, error) {
	if member.ID == v.Node.Self.ID {
		return v.serveChecksum(ctx, index)
	}
	// The sum of a large database takes long, so it is the polls that tell a slow node from a hung one.
	ctx, cancel := v.Peers.WhileReachable(ctx, member.ID)
	defer cancel()
	sum, err := checksumMethod.Call(ctx, v.Node.Network, member.Target, index)
	if ctx.Err() != nil {
		return checksum{}, context.Cause(ctx)
	}
	return sum, err
}

func (v *Verifier) serveMark(ctx context.Context, _ struct{}) (uint64, error) {
	future := v.Node.Raft().ApplyLog(instance.Mark(), limits.RaftTimeout)
	if err := instance.Await(ctx, future); err != nil {
		return 0, fault.TryAgain(err)
	}
	return future.Index(), nil
}

func (v *Verifier) serveChecksum(ctx context.Context, index uint64) (checksum, error) {
	if v.Node.HaltCause() != nil {
		return checksum{}, fault.ErrReplicaStopped
	}
	if v.Node.Applier.IsStuck() {
		return checksum{}, errors.New("it waits for its damaged database to be replaced")
	}
	waiting, cancel := context.WithTimeout(ctx, instance.ViewLifetime)
	defer cancel()
	if err := v.Node.Applier.AwaitMark(waiting, index); err != nil {
		return checksum{}, errors.New("it is still catching up")
	}

	view, found := v.Node.Applier.Views.Take(index)
	if !found {
		return checksum{}, errViewMissed
	}
	defer view.Close()
	sum, err := view.Checksum(ctx)
	if findings := v.Node.Damage.First(1); len(findings) > 0 {
		return checksum{}, fmt.Errorf("it is damaged: %w", findings[0])
	}
	if err != nil {
		return checksum{}, err
	}
	return checksum{Sum: sum, Links: view.Links()}, nil
}
