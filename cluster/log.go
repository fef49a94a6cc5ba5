package cluster

import (
	"context"

	"github.com/skiff/skiff/cluster/internal/leader"
	"github.com/skiff/skiff/cluster/internal/limits"
	"github.com/skiff/skiff/cluster/status"
)

// MaxEntryBytes is the largest entry that Propose takes.
const MaxEntryBytes = limits.EntryBytes

// Class says how the leader admits an entry.
type Class = leader.Class

const (
	// Upkeep takes no lasting space, and is admitted even on a nearly full disk.
	Upkeep = leader.Upkeep
	// Growth is refused below the reserve of free space.
	Growth = leader.Growth
	// Bulk is Growth that also waits for the slowest connected follower, which an import would otherwise drown.
	Bulk = leader.Bulk
	// Burst is Growth from a node whose clients are queueing. It waits a moment for the like entries of other nodes, so that
	// they share their syncs, and is slowed down while a follower catches up. It needs cluster version 2, as a leader of the first
	// release does not know it.
	Burst = leader.Burst
	// Edit is admitted like Upkeep, and returns only once every ready node that answers within a second has applied it.
	Edit = leader.Edit
)

// Propose appends an entry to the log, from any node. It returns the state machine's result once a majority holds the
// entry and the leader has applied it.
//
// When a leader fails, nobody knows whether it appended the entry, and Propose sends it to the next. So the entry must
// be safe to repeat, and after ErrNoQuorum it may still be applied.
func (n *Node) Propose(ctx context.Context, class Class, entry []byte) ([]byte, error) {
	return n.writes.Propose(ctx, class, entry)
}

// Query has the leader's state machine answer, from a state that holds every write acknowledged before the call. It
// writes nothing to any disk.
func (n *Node) Query(ctx context.Context, questions []byte) ([]byte, error) {
	return n.reads.Query(ctx, questions)
}

// CatchUp returns once this node's own state machine holds every write acknowledged before the call.
func (n *Node) CatchUp(ctx context.Context) error {
	return n.reads.CatchUp(ctx)
}

// RequireVersion returns nil if this node has seen the cluster reach the version. Otherwise its error wraps ErrRefused,
// and names the members that hold the version up. For an answer that does not lag, call CatchUp first.
func (n *Node) RequireVersion(version int) error {
	return n.self.RequireVersion(version)
}

// Verify compares all replicas at one index of the log. If they differ, the nodes go on to find out which is damaged, and mend it.
func (n *Node) Verify(ctx context.Context) (status.Verification, error) {
	verification, err := n.verifier.Verify(ctx)
	if err == nil && !verification.Identical && n.comparer != nil {
		n.comparer.HurryLeader(ctx)
	}
	return verification, err
}
