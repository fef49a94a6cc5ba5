// Package instance runs this node's instance of Raft: it starts it, feeds the state machine from it, knows who leads,
// and takes the node out of Raft when its disk fails. The other parts of a node are built on it.
package instance

import (
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"sync"
	"sync/atomic"

	"github.com/hashicorp/raft"

	"github.com/skiff/skiff/cluster/internal/fault"
	"github.com/skiff/skiff/cluster/internal/limits"
	"github.com/skiff/skiff/cluster/internal/roster"
	"github.com/skiff/skiff/cluster/internal/storage"
	"github.com/skiff/skiff/internal/damage"
	"github.com/skiff/skiff/internal/peer"
	"github.com/skiff/skiff/internal/statemachine"
)

// Config is what an Instance works with.
type Config struct {
	Self     peer.Target
	Machine  statemachine.Machine
	Versions statemachine.Versioned
	// Checks is nil for a machine that has none.
	Checks  statemachine.Checked
	Store   *storage.Store
	Network *peer.Network
	Logger  *slog.Logger
}

// Instance is one node's Raft.
type Instance struct {
	Config
	// Process is random. It tells this node from one that runs on a copy of its data folder.
	Process string
	Life    *Lifetime
	Applier *Applier
	// Damage has what is known to be wrong with the state machine.
	Damage *damage.Record

	transport raft.Transport
	// starting makes bootstrapping, joining and stopping take turns.
	starting sync.Mutex
	// raft is nil until the node has a cluster.
	raft       atomic.Pointer[raft.Raft]
	leadership leadership
	haltCause  atomic.Pointer[error]
	standing   standing
}

// New returns an Instance that does not run yet.
func New(config Config) *Instance {
	i := &Instance{Config: config, Process: rand.Text(), Life: newLifetime()}
	i.Applier = newApplier(i)
	i.Store.Log.OnFailure(i.Halt)
	i.watchForDamage()
	return i
}

// UseTransport must come before Start. The transport is not part of Config, because it needs the Instance itself.
func (i *Instance) UseTransport(transport raft.Transport) {
	i.transport = transport
}

// Start starts Raft, once prepare has made the data folder part of a cluster. It refuses if Raft is running already.
func (i *Instance) Start(prepare func() error) error {
	i.starting.Lock()
	defer i.starting.Unlock()
	if i.Raft() != nil || i.Life.Ended() {
		return fmt.Errorf("%w: node %s is in a cluster already", fault.ErrRefused, i.Self.ID.Name())
	}
	if err := prepare(); err != nil {
		return err
	}
	return i.startRaft()
}

// Resume starts Raft on a data folder that has a cluster, unless a call from its leader has done that already.
func (i *Instance) Resume() error {
	i.starting.Lock()
	defer i.starting.Unlock()
	if i.Raft() != nil {
		return nil
	}
	return i.startRaft()
}

func (i *Instance) startRaft() error {
	log := i.Store.Log
	r, err := raft.NewRaft(i.raftConfig(), i.Applier, raftLog{Log: log, node: i}, log, i.Store.Snapshots(i.Machine), i.transport)
	if err != nil {
		return fmt.Errorf("start Raft: %w", err)
	}
	i.raft.Store(r)
	i.Life.Go(func() { i.followLeadership(r) })
	return nil
}

func (i *Instance) raftConfig() *raft.Config {
	config := raft.DefaultConfig()
	config.LocalID = raft.ServerID(i.Self.ID)
	config.Logger = NewRaftLogger(i.Logger)
	config.HeartbeatTimeout = limits.RaftTimeout
	config.ElectionTimeout = limits.RaftTimeout
	config.LeaderLeaseTimeout = limits.RaftTimeout
	config.MaxAppendEntries = limits.AppendEntries
	config.BatchApplyCh = true
	config.ShutdownOnRemove = false
	config.NoSnapshotRestoreOnStart = true
	config.NoLegacyTelemetry = true
	// Raft would take snapshots and trim the log by a number of entries. Package transport does that by bytes.
	config.SnapshotThreshold = math.MaxUint64
	config.TrailingLogs = math.MaxUint64
	return config
}

// Adopt makes a node without a cluster part of the one whose leader is calling. It reports whether Raft is running for
// that cluster. A leader only calls a data folder that has asked to join, or has offered itself for a bootstrap.
func (i *Instance) Adopt(cluster string) bool {
	err := i.Start(func() error {
		if i.InCluster() {
			return nil
		}
		// A log without a cluster is what a crash has left of a bootstrap.
		if err := i.Store.Log.Clear(); err != nil {
			return err
		}
		return i.Store.Identity.Update(func(id *storage.Identity) { id.Cluster = cluster })
	})
	if err != nil && !errors.Is(err, fault.ErrRefused) {
		i.Life.Fail(err)
	}
	return i.Raft() != nil && i.Store.Identity.Get().Cluster == cluster
}

// Halt takes the node out of Raft for good, because it can't keep its log or its replica. It goes on as a node that is
// cut off, and serves the links that it holds.
func (i *Instance) Halt(cause error) {
	i.leaveRaft(cause, "this node has left Raft and only serves the links that it holds; remove the cause and restart it")
}

func (i *Instance) leaveRaft(cause error, logMessage string) {
	if !i.haltCause.CompareAndSwap(nil, &cause) {
		return
	}
	i.Logger.Error(logMessage, "cause", cause)
	i.Applier.Progressed.Fire() // That ends any wait for a sound database.
	if r := i.Raft(); r != nil {
		// Only the future of the first Shutdown waits for Raft's goroutines, so Stop relies on this one.
		stopping := r.Shutdown()
		i.Life.Go(func() { _ = stopping.Error() })
	}
}

// HaltCause is nil unless the node has halted.
func (i *Instance) HaltCause() error {
	cause := i.haltCause.Load()
	if cause == nil {
		return nil
	}
	return *cause
}

// Muted reports whether the node must not take part in Raft just now: it has halted, or a write to its log hangs.
func (i *Instance) Muted() bool {
	return i.HaltCause() != nil || i.Store.Log.Stalled()
}

// Stop ends the node's connections, Raft and all background work.
func (i *Instance) Stop() error {
	i.starting.Lock()
	i.Life.end()
	i.starting.Unlock()

	i.Network.Close()
	defer i.Life.workers.Wait()
	r := i.Raft()
	if r == nil {
		return nil
	}
	return r.Shutdown().Error()
}

// Raft is nil until the node has a cluster.
func (i *Instance) Raft() *raft.Raft {
	return i.raft.Load()
}

// InCluster reports whether the node has bootstrapped or joined a cluster.
func (i *Instance) InCluster() bool {
	return i.Store.Identity.Get().Cluster != ""
}

// Shard is the name of the shard that the node belongs to.
func (i *Instance) Shard() string {
	return i.Store.Identity.Get().ShardName()
}

// Term is 0 until the node has a cluster.
func (i *Instance) Term() uint64 {
	r := i.Raft()
	if r == nil {
		return 0
	}
	return r.CurrentTerm()
}

// Members is the latest configuration that this node knows, which may not be committed yet.
func (i *Instance) Members() roster.Members {
	r := i.Raft()
	if r == nil {
		return nil
	}
	return roster.Of(r.GetConfiguration().Configuration())
}

// Others is Members without this node.
func (i *Instance) Others() roster.Members {
	return i.Members().Without(i.Self.ID)
}
