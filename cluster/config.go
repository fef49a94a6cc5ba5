package cluster

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/skiff/skiff/cluster/internal/membership"
	"github.com/skiff/skiff/cluster/internal/transport"
	"github.com/skiff/skiff/internal/statemachine"
)

// DefaultSegmentBytes lets a node be away for minutes of heavy writing, and still catch up from the log.
const DefaultSegmentBytes = 32 << 20

// DefaultScrubInterval is short, because the checks keep to their small share of a core anyway.
const DefaultScrubInterval = time.Minute

// Config is what a node is started with.
type Config struct {
	// Name is the node's id among operators. If it is empty, a data folder keeps its name and a new one takes Address.
	Name string
	// Address is where other nodes reach the peer port.
	Address string
	// WebAddress is where its web port is, for status reports.
	WebAddress string
	// LogPath is the file for the Raft log and the node's identity.
	LogPath string
	Secret  string
	// RotateSecret accepts a secret other than the one that the data folder last ran with.
	RotateSecret bool
	NonVoter     bool
	// HoldUpgrade keeps the cluster version where it is, so that every node can go back to an older binary.
	HoldUpgrade bool

	// Shard is the name of the shard that the node belongs to. If it is empty, a data folder keeps its shard, and a new one
	// is of main. Each shard is a Raft group of its own, and this package only deals with the node's own.
	Shard string
	// Family, if set, gives the id that all the shards share, or "" while there is only main.
	Family func() string
	// Locate, if set, asks a node of another shard where this node's shard is.
	Locate func(ctx context.Context, address string) (Location, error)
	// CheckNewcomer, if set, gives a reason why this node, as the leader, must not admit a node of that name, or nil.
	CheckNewcomer func(name string) error
	// AlsoReady, if set, gives a further reason why the node is not ready, or nil.
	AlsoReady func() error

	// Join lists peer addresses through which to find the cluster.
	Join []string
	// BootstrapExpect, if not zero, bootstraps a cluster once that many nodes of Join are reachable and empty.
	BootstrapExpect int
	// FoundAlone makes an empty node bootstrap a cluster of one at once.
	FoundAlone bool
	// FirstEntry is called on the node that bootstraps a cluster, for the first command of its log.
	FirstEntry func() ([]byte, error)

	Machine StateMachine
	// Observer, if set, is told of entries on their way between nodes.
	Observer Observer
	// DiskLow reports whether free space is below the reserve.
	DiskLow func() bool
	// SegmentBytes is how much is appended to the log between snapshots. The log holds one to two segments.
	SegmentBytes int64

	// ScrubInterval is the least time between two passes of each check for damage. If it is 0, that is DefaultScrubInterval.
	ScrubInterval time.Duration
	// CheckRoomForCopy, if set, says why the disk has no room for a copy of the database, or gives nil.
	CheckRoomForCopy func() error

	// ClockShift, if set, is added to the machine's time. With it, a test gives one node a wrong clock.
	ClockShift func() time.Duration

	// CacheCounts, if set, gives the cache's hits and lookups, for status reports.
	CacheCounts func() (hits, lookups int64)
	// Version is the release of Skiff, for status reports.
	Version string
	Logger  *slog.Logger
	Metrics prometheus.Registerer
}

// StateMachine is what the log is applied to. It is its own snapshot. If it is also a statemachine.Versioned, the leader
// checks each entry with it, and raises the cluster version. If it is a statemachine.Checked, the node looks for damage and mends it.
type StateMachine = statemachine.Machine

// Location says where a node that has no cluster yet finds its shard.
type Location = membership.Location

// Observer is told of each entry as it passes between this node and the named one.
type Observer = transport.Observer

func versionsOf(machine StateMachine) statemachine.Versioned {
	if versions, isVersioned := machine.(statemachine.Versioned); isVersioned {
		return versions
	}
	return unversioned{}
}

// unversioned stands in for a state machine that has only the first version, and takes any entry.
type unversioned struct{}

func (unversioned) ClusterVersion() int               { return statemachine.FirstVersion }
func (unversioned) NewestVersion() int                { return statemachine.FirstVersion }
func (unversioned) CheckEntry([]byte) (int, error)    { return statemachine.FirstVersion, nil }
func (unversioned) RaiseEntry(int) ([]byte, error)    { return nil, errors.ErrUnsupported }
func (unversioned) CheckTime([]byte, time.Time) error { return nil }
