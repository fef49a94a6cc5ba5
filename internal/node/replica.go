package node

import (
	"errors"
	"fmt"

	"github.com/skiff/skiff/cluster"
	"github.com/skiff/skiff/fsm"
	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/node/datadir"
	"github.com/skiff/skiff/internal/node/settings"
	"github.com/skiff/skiff/internal/statemachine"
	"github.com/skiff/skiff/internal/store"
)

// replica is the state machine, with its database and the disk that they are on.
type replica struct {
	*fsm.Machine
	db      *store.Store
	dir     datadir.Dir
	reserve settings.Bytes
}

// Package cluster looks for these methods when it starts, and would do without a cluster version and the checks for
// damage if they were missing.
var (
	_ statemachine.Versioned = replica{}
	_ statemachine.Checked   = replica{}
)

func (r replica) Link(alias string) (link.Link, bool, error) {
	l, found, err := r.Machine.Link(link.Key(alias))
	if errors.Is(err, fsm.ErrNotMine) {
		return link.Link{}, false, nil // A miss proves nothing here, and is confirmed with the right shard.
	}
	return l, found, err
}

func (r replica) family() string {
	if shards := r.Directory(); shards != nil {
		return shards.Family
	}
	return ""
}

func (r replica) diskLow() bool {
	return r.freeIsBelow(r.reserve)
}

// hasRoomForCopies lets a backup take half of the reserve, as checkRoomForCopy does.
func (r replica) hasRoomForCopies() bool {
	return !r.freeIsBelow(r.reserve / 2)
}

// freeIsBelow is false if the free space can't be measured, so that such a file system does not stop all writes.
func (r replica) freeIsBelow(needed settings.Bytes) bool {
	free, err := r.dir.FreeBytes()
	return err == nil && free < uint64(needed)
}

// checkRoomForCopy refuses to fill the disk, which would take this node out of Raft for the sake of a backup or a follower.
func (r replica) checkRoomForCopy() error {
	size, wal := r.db.FileSizes()
	needed := settings.Bytes(size+wal) + r.reserve/2
	if r.freeIsBelow(needed) {
		return fmt.Errorf("%w: a copy of the database needs %v free", cluster.ErrDiskLow, needed)
	}
	return nil
}
