package node

import (
	"context"
	"io"
	"net"

	"github.com/skiff/skiff/api"
	"github.com/skiff/skiff/cache"
	"github.com/skiff/skiff/internal/account"
	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/shard"
	"github.com/skiff/skiff/internal/shard/backup"
	"github.com/skiff/skiff/internal/shard/fleet"
	"github.com/skiff/skiff/internal/shard/move"
	"github.com/skiff/skiff/internal/shard/reading"
	"github.com/skiff/skiff/internal/shortener"
	"github.com/skiff/skiff/internal/shortener/accounts"
	"github.com/skiff/skiff/internal/shortener/backfill"
	"github.com/skiff/skiff/internal/shortener/merging"
	"github.com/skiff/skiff/internal/visits"
	"github.com/skiff/skiff/sweeper"
)

// serve puts the use cases and their handlers on top of the node, and starts all. They stop in the reverse order, so
// requests end first, then their visits are sent, and the cluster goes last.
func (s *Server) serve() error {
	s.cache = s.newCache()
	s.replica.Watch(s.cache)
	s.router = s.newRouter()
	s.closers.add(s.router.Close)
	mover := move.NewDriver(s.router, s.replica.db.Reader, s.logger)
	recorder := visits.Open(s.settings.Data.UnsentVisits(), s.router, s.metrics, s.logger)
	useCases, err := s.newUseCases(recorder)
	if err != nil {
		return err
	}
	nodeHost, _, _ := net.SplitHostPort(s.advertisedWeb()) // It always has a port.
	s.web.front = s.web.front.WithDomains(s.replica.Domains, nodeHost)
	shardBackups := backup.NewMaker(s.router)
	if err := s.openCompany(useCases, shardBackups); err != nil {
		return err
	}
	handlers := s.newHandlers(useCases, fleet.New(s.router, mover), shardBackups)

	if err := s.ports.openForPeers(s.settings); err != nil {
		return err
	}
	if err := s.cluster.Start(s.ports.peer); err != nil {
		return err
	}
	if err := s.ports.openForClients(s.settings); err != nil {
		return err
	}
	s.startBackgroundWork(recorder, mover)
	webListener := s.webListener()
	s.serveHTTP(bounded(s.ports.metrics), handlers.Metrics, nil)
	s.serveHTTP(bounded(s.ports.plain), handlers.Plain, handlers.LeanPlain)
	if s.hasTLS() {
		// Browsers speak HTTP/2 there, which the lean front does not.
		handlers.LeanWeb = nil
	}
	s.serveHTTP(webListener, handlers.Web, handlers.LeanWeb)
	s.serveHTTP(bounded(s.ports.http), handlers.ToHTTPS, nil)
	// This comes last and so ends first, as an order needs the ports.
	s.startCompanyWork()
	return nil
}

func (s *Server) newCache() *cache.Cache {
	return cache.New(cache.Config{
		Mode:           s.settings.Cache,
		Bytes:          int64(s.settings.CacheSize),
		ForwardTimeout: s.settings.ForwardTimeout,
		SlowRead:       s.settings.SlowRead,
		Replica:        s.replica,
		Cluster:        s.cluster,
		Now:            s.cluster.Now,
		Events:         s.events,
		Metrics:        s.metrics,
		Logger:         s.logger,
	})
}

func (s *Server) newRouter() *shard.Router {
	return shard.NewRouter(shard.Config{
		Node:          s.cluster,
		Machine:       s.replica.Machine,
		Replica:       s.replica.db.Reader,
		Cache:         s.cache,
		Seeds:         s.settings.Join,
		WebAddress:    s.advertisedWeb(),
		LookupTimeout: s.settings.ForwardTimeout,
		Metrics:       s.metrics,
		Logger:        s.logger,
	})
}

func (s *Server) newUseCases(recorder *visits.Recorder) (*shortener.Service, error) {
	webhooksConfig, err := s.webhooksConfig()
	if err != nil {
		return nil, err
	}
	config := shortener.Config{
		Shards:          s.router,
		Versions:        s.cluster,
		Links:           s.router,
		Machine:         s.replica,
		Replica:         s.replica.db.Reader,
		Reads:           reading.New(s.router, s.replica.db.Reader),
		Events:          s.events,
		Targets:         s.web.targets,
		OwnSites:        func() []link.Site { return *s.web.ownSites.Load() },
		DefaultLifetime: s.settings.DefaultTTL,
		Keep:            s.settings.KeepExpired,
		KeepDeleted:     s.settings.KeepDeleted,
		Now:             s.cluster.Now,
		Passwords:       accounts.PasswordPolicy{AreOff: !bool(s.settings.Passwords), EmergencyAdmin: s.settings.EmergencyAdmin},
		Webhooks:        webhooksConfig,
	}
	// With counting off, the recorder still runs, to send what an earlier start has left.
	if s.settings.Visits {
		config.Visits = recorder
	}
	return shortener.New(config), nil
}

func (s *Server) newHandlers(useCases *shortener.Service, all *fleet.Fleet, shardBackups *backup.Maker) api.Handlers {
	return api.New(api.Config{
		Links:         useCases,
		Cluster:       fleetWithBackups{Fleet: all, backups: s.company.backups},
		Rebalance:     all.Rebalance,
		ShardBackups:  shardBackups,
		Front:         s.web.front,
		SignIn:        s.company.signIn,
		Certificates:  s.company.certificates,
		RootRedirect:  s.settings.RootRedirect,
		CORSOrigins:   s.settings.CORSOrigins,
		Compat:        s.web.compat,
		Scratch:       string(s.settings.Data),
		Copy:          func() (io.ReadCloser, error) { return s.cluster.Copy(context.Background()) },
		OperatorToken: account.OperatorToken(s.settings.Secret),
		FoundingKey:   s.settings.AdminKey,
		Events:        s.events,
		Metrics:       s.metrics,
		Logger:        s.logger,
	})
}

func (s *Server) startBackgroundWork(recorder *visits.Recorder, mover *move.Driver) {
	s.closers.runInBackground(s.router.Run)
	s.closers.runInBackground(mover.Run)
	s.noteOwnSites()
	s.closers.runInBackground(s.followOwnSites)
	s.closers.runInBackground(func(ctx context.Context) {
		sweeper.Run(ctx, s.cluster, s.replica.db, s.logger)
	})
	s.closers.runInBackground(func(ctx context.Context) {
		visits.Aggregate(ctx, s.cluster, s.replica.PendingVisitBytes, s.logger)
	})
	s.closers.runInBackground(func(ctx context.Context) {
		visits.RollUp(ctx, s.cluster, s.replica.db, s.settings.KeepVisits, s.logger)
	})
	s.closers.runInBackground(func(ctx context.Context) {
		backfill.Run(ctx, s.cluster, s.replica.db, s.logger)
	})
	s.closers.runInBackground(func(ctx context.Context) {
		backfill.RunChecksums(ctx, s.cluster, s.replica.db, s.logger)
	})
	s.closers.runInBackground(func(ctx context.Context) {
		merging.Run(ctx, s.cluster, s.replica.db.PendingLinks, s.logger)
	})
	s.closers.runInBackground(recorder.Run)
	s.closers.runInBackground(s.cache.Run)
}
