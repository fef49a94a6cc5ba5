// Package cluster makes one process a member of a Raft cluster. It forms and joins clusters, keeps the log, and carries
// writes and questions to the leader across elections. The entries of the log are opaque to it.
//
// Node is a facade over the packages in cluster/internal. Each of those builds only on the ones above it here:
//
//	storage      the log, the vote, snapshots and the node's identity, on disk
//	instance     this node's Raft: starting it, applying entries, knowing the leader, halting
//	health       polls of the other members, readiness, fast failover and status
//	witness      several replicas looking at one state, and their vote on it
//	transport    Raft's messages over the peer port, copies of the database, and trimming the log
//	leader       the way to the leader, and its work: writes, confirmed reads, transfers and verification
//	membership   bootstrapping, joining, removing, and raising the cluster version
//	repair       looking for damage, and mending it
//
// The package is wiring for the skiff command; other programs use package client.
package cluster

import (
	"errors"
	"fmt"
	"net"
	"regexp"

	"github.com/skiff/skiff/cluster/internal/health"
	"github.com/skiff/skiff/cluster/internal/instance"
	"github.com/skiff/skiff/cluster/internal/leader"
	"github.com/skiff/skiff/cluster/internal/limits"
	"github.com/skiff/skiff/cluster/internal/membership"
	"github.com/skiff/skiff/cluster/internal/repair"
	"github.com/skiff/skiff/cluster/internal/storage"
	"github.com/skiff/skiff/cluster/internal/transport"
	"github.com/skiff/skiff/cluster/internal/witness"
	"github.com/skiff/skiff/cluster/status"
	"github.com/skiff/skiff/internal/peer"
	"github.com/skiff/skiff/internal/statemachine"
)

// Node is this process's membership of a cluster.
type Node struct {
	config Config

	instance  *instance.Instance
	peers     *health.Monitor
	self      *health.Self
	transport *transport.Transport

	writes    *leader.Writes
	reads     *leader.Reads
	transfers *leader.Transfers
	verifier  *leader.Verifier

	bootstrapper *membership.Bootstrapper
	joiner       *membership.Joiner
	manager      *membership.Manager

	panel *witness.Panel
	// comparer is nil for a state machine that has no checks.
	comparer *repair.Comparer
	// repairSteps are to be called at each tick.
	repairSteps []func()
}

var validName = regexp.MustCompile(`^[\w.:\[\]%-]{1,255}$`)

// Open reads the node's log and identity. Nothing runs until Start, so that others can first add to Network.
func Open(config Config) (*Node, error) {
	if config.Name != "" && !validName.MatchString(config.Name) {
		return nil, fmt.Errorf("--id %q may only have letters, digits, dots, colons, hyphens and underscores", config.Name)
	}
	hasOtherShards := config.Family != nil && config.Family() != ""
	store, err := storage.OpenOrReplace(config.LogPath, storage.Starter{
		Machine:       config.Machine,
		MayBeginAlone: len(config.Join) == 0 && !hasOtherShards,
		Logger:        config.Logger,
	})
	if err != nil {
		return nil, err
	}
	raftInstance, err := newInstance(config, store)
	if err != nil {
		return nil, errors.Join(err, store.Close())
	}
	n := assemble(config, raftInstance)
	n.registerGauges()
	return n, nil
}

func newInstance(config Config, store *storage.Store) (*instance.Instance, error) {
	if err := claimStore(config, store); err != nil {
		return nil, err
	}
	self := peer.Target{ID: store.Identity.Get().ID, Address: config.Address}
	versions := versionsOf(config.Machine)
	network, err := peer.NewNetwork(peer.Config{
		Self:           self,
		Secret:         config.Secret,
		Cluster:        func() string { return store.Identity.Get().Cluster },
		Family:         config.Family,
		NewestVersion:  versions.NewestVersion(),
		ClusterVersion: versions.ClusterVersion,
		Logger:         config.Logger,
	})
	if err != nil {
		return nil, err
	}
	checks, _ := config.Machine.(statemachine.Checked)
	return instance.New(instance.Config{
		Checks:   checks,
		Self:     self,
		Machine:  config.Machine,
		Versions: versions,
		Store:    store,
		Network:  network,
		Logger:   config.Logger,
	}), nil
}

// claimStore checks that the data folder is this node's. It first finishes a restore or a recovery, if one is marked.
func claimStore(config Config, store *storage.Store) error {
	node := storage.Claimant{
		Name:         config.Name,
		Address:      config.Address,
		Shard:        config.Shard,
		Secret:       config.Secret,
		RotateSecret: config.RotateSecret,
	}
	if store.Identity.Get().ForceNewCluster {
		if config.NonVoter {
			return errors.New("this data folder is to begin a new cluster, which needs a voter: leave out --non-voter")
		}
		if err := store.ForceNewCluster(node, config.Machine); err != nil {
			return err
		}
		config.Logger.Info("founding a new cluster around this node's database", "links", config.Machine.Links())
	}
	if err := checkDatabase(config.Machine, store); err != nil {
		return err
	}
	if store.Identity.Get().Established && config.Machine.AppliedIndex() == 0 {
		config.Logger.Warn("the database is empty although the node has run before, and is filled anew; check the disk")
	}
	return store.Claim(node)
}

// checkDatabase refuses a database that is behind the log's start, unless the node can get a copy from another.
func checkDatabase(machine StateMachine, store *storage.Store) error {
	lost := store.CheckDatabase(machine.AppliedIndex())
	if lost == nil {
		return nil
	}
	hasOthers, err := store.HasOthers()
	if err != nil {
		return err
	}
	if _, canHeal := machine.(statemachine.Checked); canHeal && hasOthers {
		return nil
	}
	return fmt.Errorf("%w: empty the data folder and start with --join, or restore a backup", lost)
}

// assemble makes the parts of a node. Each registers its own calls on the peer port.
func assemble(config Config, raftInstance *instance.Instance) *Node {
	n := &Node{config: config, instance: raftInstance}
	n.peers = health.NewMonitor(raftInstance)
	n.self = health.NewSelf(raftInstance, n.peers, health.Settings{
		WebAddress:  config.WebAddress,
		Release:     config.Version,
		NonVoter:    config.NonVoter,
		HoldUpgrade: config.HoldUpgrade,
		DiskLow:     config.DiskLow,
		CacheCounts: config.CacheCounts,
		ClockShift:  config.ClockShift,
		AlsoReady:   config.AlsoReady,
	})
	n.panel = witness.NewPanel(raftInstance, n.peers, n.checkRoomForCopy)
	n.transport = transport.New(raftInstance, n.peers, n.panel, config.Observer)
	raftInstance.UseTransport(n.transport)

	parts := leader.Parts{Node: raftInstance, Peers: n.peers, Self: n.self, Transport: n.transport}
	followers := leader.NewFollowers(parts)
	n.reads = leader.NewReads(parts, followers)
	n.transfers = leader.NewTransfers(parts, n.reads)
	n.writes = leader.NewWrites(parts, followers, n.transfers, newCommitHistogram(config.Metrics))
	n.verifier = leader.NewVerifier(parts)

	wanted := membership.Settings{
		NonVoter:        config.NonVoter,
		Join:            config.Join,
		BootstrapExpect: config.BootstrapExpect,
		FirstEntry:      config.FirstEntry,
		Locate:          config.Locate,
	}
	n.bootstrapper = &membership.Bootstrapper{Parts: parts, Settings: wanted}
	n.joiner = membership.NewJoiner(parts, wanted, n.bootstrapper)
	n.manager = membership.NewManager(parts, n.reads, n.writes, n.transfers, config.CheckNewcomer)
	n.assembleRepair()
	return n
}

// Start answers the peer port, and resumes, bootstraps or looks for the node's cluster.
func (n *Node) Start(listener net.Listener) error {
	n.instance.Network.Serve(listener)
	if err := n.enterCluster(); err != nil {
		return err
	}
	n.startBackgroundWork()
	return nil
}

func (n *Node) enterCluster() error {
	switch {
	case n.InCluster():
		n.instance.Life.Go(n.joiner.WarnOfOtherClusters)
		return n.instance.Resume()
	case n.config.FoundAlone && n.Shard() == status.MainShard:
		return n.Bootstrap()
	case len(n.config.Join) == 0 && n.Shard() != status.MainShard:
		n.config.Logger.Info("waiting for `skiff cluster join PEER` on this machine")
	case len(n.config.Join) == 0:
		n.config.Logger.Info("waiting for `skiff cluster bootstrap` or `skiff cluster join PEER` on this machine")
	}
	return nil
}

// startBackgroundWork gives each step that may block a goroutine of its own.
func (n *Node) startBackgroundWork() {
	life := n.instance.Life
	life.Every(limits.Tick, func() {
		n.instance.Leader() // This ends the leader context if the leader has changed.
		n.peers.FollowMembers()
		n.self.Review()
	})
	failover := health.NewFailover(n.instance, n.peers, n.self, n.transport.StandForElection)
	life.Go(failover.Run)
	life.Every(limits.Tick, n.self.NoteRunning)
	life.Every(limits.Tick, n.joiner.Step)
	life.Every(limits.Tick, (&membership.Recorder{Node: n.instance}).Step)
	life.Every(limits.Tick, n.instance.OpenTerm)
	life.Every(limits.Tick, n.transfers.YieldIfUncallable)
	life.Every(limits.Tick, n.manager.RaiseVersion)

	compactor := &transport.Compactor{Node: n.instance, Progress: n.transport.Progress, SegmentBytes: n.config.SegmentBytes}
	life.Every(5*limits.Tick, compactor.Step)
	for _, step := range n.repairSteps {
		life.Every(limits.Tick, step)
	}
	disk := &health.DiskWatch{IsLow: n.config.DiskLow, Logger: n.config.Logger}
	life.Every(10*limits.Tick, disk.Step)
}

// Failed yields the reason if the node can never be a member as it is set up.
func (n *Node) Failed() <-chan error {
	return n.instance.Life.Failed()
}

// Fail makes Failed yield the reason.
func (n *Node) Fail(reason error) {
	n.instance.Life.Fail(reason)
}

// Close stops the node at once.
func (n *Node) Close() error {
	err := n.instance.Stop()
	n.peers.Stop()
	return errors.Join(err, n.transport.Close(), n.instance.Store.Close())
}

// Network is the peer port, for other packages' calls.
func (n *Node) Network() *peer.Network {
	return n.instance.Network
}
