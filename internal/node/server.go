// Package node assembles one node from its parts, and starts and stops them in the right order.
package node

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"slices"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"

	"github.com/skiff/skiff/cache"
	"github.com/skiff/skiff/cluster"
	"github.com/skiff/skiff/fsm"
	"github.com/skiff/skiff/internal/damage"
	"github.com/skiff/skiff/internal/node/eventlog"
	"github.com/skiff/skiff/internal/node/version"
	"github.com/skiff/skiff/internal/shard"
	"github.com/skiff/skiff/internal/store"
)

// finishTimeout lets every request under way run to its own deadline.
const finishTimeout = 5 * time.Second

// Server is a running node.
type Server struct {
	settings Settings
	// madeSecret means that the cluster secret is this node's own making, and has to be kept in its data folder.
	madeSecret bool
	logger     *slog.Logger
	metrics    *prometheus.Registry
	ports      ports
	web        web
	company    company

	events  *eventlog.Log
	replica replica
	cluster *cluster.Node
	cache   *cache.Cache
	router  *shard.Router

	draining atomic.Bool
	closers  closers
}

// Start returns once the node answers on its ports. It may not be ready yet.
func Start(settings Settings, logger *slog.Logger) (*Server, error) {
	// The check tidies this list, which the caller must not see.
	settings.Join = slices.Clone(settings.Join)
	s := &Server{settings: settings, logger: logger, metrics: newRegistry()}

	steps := []func() error{
		s.settings.check,
		s.prepareWeb,
		s.checkCompany,
		s.claimFolderAndPorts,
		s.loadSecret,
		s.openEventLog,
		s.openReplica,
		s.openCluster,
		s.writeNotes,
		s.serve,
	}
	for _, step := range steps {
		if err := step(); err != nil {
			return nil, errors.Join(err, s.Close())
		}
	}

	logger.Info("serving", "id", s.cluster.Name(), "web", s.WebAddress(), "plain", s.PlainAddress(),
		"peer", s.settings.Advertise, "data", settings.Data, "links", s.replica.Links())
	s.warnOfGuessedOrigin()
	return s, nil
}

func newRegistry() *prometheus.Registry {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector())
	registry.MustRegister(collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return registry
}

// claimFolderAndPorts comes before anything is read or written, so that a second process harms nothing.
func (s *Server) claimFolderAndPorts() error {
	unlock, err := s.settings.Data.Lock()
	if err != nil {
		return err
	}
	s.closers.add(unlock)

	s.closers.add(s.ports.close)
	return s.ports.tryOut(s.settings)
}

func (s *Server) openEventLog() error {
	if s.settings.EventLog == "" {
		return nil
	}
	events, err := eventlog.Open(s.settings.EventLog, s.logger)
	if err != nil {
		return err
	}
	s.events = events
	s.closers.add(events.Close)
	return nil
}

// openReplica begins with an empty database if its own is too damaged to be opened, and the node can get all of it back.
func (s *Server) openReplica() error {
	unusable := s.tryReplica()
	if !damage.Is(unusable) {
		return unusable
	}
	path := s.settings.Data.Database()
	canRefill, err := cluster.CanRefill(s.settings.Data.RaftLog())
	if err != nil {
		return errors.Join(unusable, err)
	}
	if !canRefill {
		return fmt.Errorf("%s is too damaged to be opened, and this node knows no other: restore a backup into another folder: %w",
			path, unusable)
	}

	aside, err := store.SetAside(path)
	if err != nil {
		return errors.Join(unusable, err)
	}
	s.logger.Error("the database is too damaged to be opened, and will be replaced; the old one stays until you delete it",
		"reason", unusable, "file", aside)
	return s.tryReplica()
}

func (s *Server) tryReplica() error {
	db, err := store.Open(s.settings.Data.Database(), s.logger)
	if err != nil {
		return store.SuspectDamage(err)
	}
	machine, err := fsm.New(db, s.events, s.metrics)
	if err != nil {
		return errors.Join(store.SuspectDamage(err), db.Close())
	}
	s.closers.add(db.Close)
	s.replica = replica{Machine: machine, db: db, dir: s.settings.Data, reserve: s.settings.DiskReserve}
	return nil
}

func (s *Server) openCluster() error {
	bound := tcpAddress(s.ports.peer)
	address, err := s.settings.peerAddress(bound)
	if err != nil {
		return fmt.Errorf("find this machine's name, or set --advertise: %w", err)
	}
	s.settings.Advertise = address

	s.cluster, err = cluster.Open(s.clusterConfig(bound))
	if err != nil {
		return err
	}
	s.closers.add(s.cluster.Close)
	return nil
}

func (s *Server) clusterConfig(bound *net.TCPAddr) cluster.Config {
	settings := s.settings
	// A node that other machines can reach may be meant to join them, so it waits to be told.
	isMeantToBeAlone := len(settings.Join) == 0 && (bound.IP.IsLoopback() || settings.BootstrapExpect == 1)
	config := cluster.Config{
		Name:         settings.ID,
		Address:      settings.Advertise,
		WebAddress:   s.advertisedWeb(),
		LogPath:      settings.Data.RaftLog(),
		Secret:       settings.Secret,
		RotateSecret: settings.RotateSecret,
		NonVoter:     settings.NonVoter,
		HoldUpgrade:  settings.HoldUpgrade,

		Join:            settings.Join,
		BootstrapExpect: settings.BootstrapExpect,
		FoundAlone:      isMeantToBeAlone,
		FirstEntry:      s.firstEntry,
		ClockShift:      settings.ClockShift,

		Machine:          s.replica,
		DiskLow:          s.replica.diskLow,
		SegmentBytes:     int64(settings.LogSegment),
		ScrubInterval:    time.Duration(settings.ScrubEvery),
		CheckRoomForCopy: s.replica.checkRoomForCopy,

		Shard:  settings.Shard,
		Family: s.replica.family,

		// The cache and the router are made later, so they have to be looked up at each call.
		CheckNewcomer: func(name string) error { return s.router.CheckNewcomer(name) },
		AlsoReady:     func() error { return s.router.Ready() },
		Locate: func(ctx context.Context, address string) (cluster.Location, error) {
			return s.router.Locate(ctx, address)
		},
		CacheCounts: func() (hits, lookups int64) { return s.cache.Counts() },
		Version:     version.String(),
		Logger:      s.logger,
		Metrics:     s.metrics,
	}
	if s.events != nil {
		config.Observer = replicationEvents{log: s.events}
	}
	return config
}

// WebAddress is where a client on this machine reaches the web port.
func (s *Server) WebAddress() string {
	return localAddress(s.ports.web)
}

// PlainAddress is where a client on this machine reaches the plain port.
func (s *Server) PlainAddress() string {
	return localAddress(s.ports.plain)
}

// Run serves until the context ends or the node can't go on, and then closes it. After cluster.ErrRestart, the node is to be
// started again, in a new process.
func (s *Server) Run(ctx context.Context) error {
	select {
	case <-ctx.Done():
		s.logger.Info("stopping")
		s.drain()
		return s.Close()
	case err := <-s.cluster.Failed():
		if errors.Is(err, cluster.ErrRestart) {
			s.closeIfPossible()
			return err
		}
		if errors.Is(err, cluster.ErrRemoved) {
			s.drain()
		}
		return errors.Join(err, s.Close())
	}
}

// drain hands over leadership, and goes on serving while balancers notice that the node is no longer ready.
func (s *Server) drain() {
	s.draining.Store(true)
	balancersHaveNoticed := time.After(s.settings.Drain)
	ctx, cancel := context.WithTimeout(context.Background(), finishTimeout)
	defer cancel()
	s.cluster.Leave(ctx)

	// With no other node to send requests to, waiting would gain nothing.
	if _, others := s.cluster.Peers(); len(others) > 0 || s.router.IsSharded() {
		<-balancersHaveNoticed
	}
}

// closeIfPossible does not wait for ever. A panic on a damaged file may have left one of bbolt's locks held.
func (s *Server) closeIfPossible() {
	closed := make(chan error, 1)
	go func() { closed <- s.Close() }()
	select {
	case err := <-closed:
		if err != nil {
			s.logger.Warn("could not stop cleanly", "error", err)
		}
	case <-time.After(finishTimeout / 2):
		s.logger.Warn("could not stop in time")
	}
}

// Close lets the requests under way finish, and stops the node.
func (s *Server) Close() error {
	return s.closers.closeAll()
}
