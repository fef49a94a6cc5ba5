package transport

import (
	"errors"

	"github.com/hashicorp/raft"

	"github.com/skiff/skiff/cluster/internal/instance"
	"github.com/skiff/skiff/cluster/internal/limits"
)

const (
	// maxHeldSegments bounds how far the log grows for the sake of a follower that is catching up.
	maxHeldSegments = 16
	// minKeptEntries is more than a deposed leader can have appended in vain. On a follower whose own, wrong entries
	// reach past a snapshot, Raft would reject the entries after that snapshot for ever.
	minKeptEntries = limits.LeaderBacklog + limits.AppendEntries
)

// Compactor bounds the log. It takes a snapshot after each segment, and keeps the segment before it for followers that
// were away. So the log holds one to two segments.
type Compactor struct {
	Node         *instance.Instance
	Progress     *Progress
	SegmentBytes int64
}

// Step compacts the log if that is due.
func (c *Compactor) Step() {
	if c.Node.Raft() == nil || c.Node.Muted() {
		return
	}
	appended := c.Node.Store.Log.AppendedBytes.Load()
	if appended < c.SegmentBytes {
		return
	}
	previousSnapshot := c.Node.Store.Identity.Get().SnapshotIndex()
	// Cutting the log under a follower that is catching up would send it back to another copy, perhaps for ever
	// (hashicorp/raft#697).
	isNeeded := c.Progress.neededFrom() <= previousSnapshot
	// The copy that replaces a damaged database may be older than that, and then needs the log too.
	isHealing := c.Node.IsDamaged() && c.Node.IsUnfit()
	if (isNeeded || isHealing) && appended < maxHeldSegments*c.SegmentBytes {
		return
	}

	err := c.compact(previousSnapshot, appended)
	if err != nil && !errors.Is(err, raft.ErrNothingNewToSnapshot) && !c.Node.Life.Ended() {
		c.Node.Logger.Warn("could not trim the Raft log", "error", err)
	}
}

func (c *Compactor) compact(previousSnapshot uint64, appended int64) error {
	if err := instance.Await(c.Node.Life.Context(), c.Node.Raft().Snapshot()); err != nil {
		return err
	}
	log := c.Node.Store.Log
	log.AppendedBytes.Add(-appended)

	snapshot := c.Node.Store.Identity.Get().SnapshotIndex()
	if previousSnapshot == 0 || snapshot <= minKeptEntries {
		return nil
	}
	keepFrom := min(previousSnapshot, snapshot-minKeptEntries)
	return log.TrimThrough(keepFrom - 1)
}
