package main

import (
	"fmt"
	"log/slog"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/skiff/skiff/internal/node"
)

// serveCommand is `skiff serve`.
type serveCommand struct {
	settings node.Settings
	logLevel string
}

func newServeCommand() *cobra.Command {
	c := &serveCommand{settings: node.Defaults(), logLevel: "info"}
	command := &cobra.Command{
		Use:   "serve",
		Short: "Run one node",
		Long: `Run one node. With no settings it is a complete shortener on this machine.

SKIFF_SECRET (32 characters or more) admits the node to a cluster, and SKIFF_ADMIN_KEY
becomes a new cluster's admin key. SKIFF_SECRET_FILE and SKIFF_ADMIN_KEY_FILE name files
that hold them. A node that bootstraps a cluster makes those that are not given, and keeps
them in its data folder.`,
		Args: argsAsInUsage,
		RunE: c.run,
	}

	// The help lists the flags in the order in which they are added.
	flags := command.Flags()
	flags.SortFlags = false
	c.addNodeFlags(flags)
	c.addClusterFlags(flags)
	c.addLinkFlags(flags)
	c.addWebFlags(flags)
	c.addCacheFlags(flags)
	c.addOperationFlags(flags)
	return command
}

func (c *serveCommand) run(command *cobra.Command, _ []string) error {
	var level slog.Level
	if err := level.UnmarshalText([]byte(c.logLevel)); err != nil {
		return fmt.Errorf("--log-level %q: write debug, info, warn or error", c.logLevel)
	}
	logger := slog.New(slog.NewTextHandler(command.ErrOrStderr(), &slog.HandlerOptions{Level: level}))

	secret, adminKey, err := readSecrets()
	if err != nil {
		return err
	}
	c.settings.Secret = secret
	c.settings.AdminKey = adminKey

	go keepHeapHeadroom(command.Context())
	server, err := node.Start(c.settings, logger)
	if err != nil {
		return err
	}
	return server.Run(command.Context())
}

func (c *serveCommand) addNodeFlags(flags *pflag.FlagSet) {
	s := &c.settings
	flags.StringVar(&s.ID, "id", "", "the node's `name` in its cluster (default: its first peer address)")
	flags.StringVar((*string)(&s.Data), "data", string(s.Data), "data `folder`")
	flags.StringVar(&s.Listen, "listen", s.Listen, "`address` of the web port: redirects and the API")
	flags.StringVar(&s.PlainListen, "plain-listen", s.PlainListen,
		"`address` of the plain port, which needs no key, or off")
	flags.StringVar(&s.PeerListen, "peer-listen", s.PeerListen, "`address` of the port for other nodes")
	flags.StringVar(&s.MetricsListen, "metrics-listen", s.MetricsListen,
		"`address` of a port for /metrics and pprof alone")
}

func (c *serveCommand) addClusterFlags(flags *pflag.FlagSet) {
	s := &c.settings
	flags.StringVar(&s.Advertise, "advertise", "",
		"`address` at which other nodes reach this one (default: --peer-listen)")
	flags.StringSliceVar(&s.Join, "join", nil,
		"peer `addresses` of the cluster to join; this node's own may be among them")
	flags.StringVar(&s.Shard, "shard", "",
		"`name` of the shard that the node belongs to; with --join, a new name makes an empty one (default: main)")
	flags.IntVar(&s.BootstrapExpect, "bootstrap-expect", 0,
		"found the cluster once these `N` nodes of --join are reachable and empty")
	flags.BoolVar(&s.NonVoter, "non-voter", false,
		"hold a replica and serve requests, but take no part in elections or commits")
	flags.BoolVar(&s.HoldUpgrade, "hold-upgrade", false,
		"keep the cluster version from rising, so that every node can go back; give it to each upgraded node")
}

func (c *serveCommand) addLinkFlags(flags *pflag.FlagSet) {
	s := &c.settings
	flags.Var(&s.DefaultTTL, "default-ttl", "how long a new link lasts, such as 30d, or never")
	flags.Var(&s.KeepExpired, "keep-expired", "how long an owner can still renew a link after it expires")
	flags.Var(&s.KeepDeleted, "keep-deleted", "how long a deleted link can be restored")
	flags.Var(&s.KeepVisits, "keep-visits", "how long visits keep their time of day and their sources; counts by day stay")
	flags.StringVar(&s.PublicURL, "public-url", "",
		"`URL` that short links start with, such as https://s.example (default: the request's host)")
	flags.StringVar(&s.RootRedirect, "root-redirect", "",
		"`URL` that / leads to on the default domain, unless that has its own (default: the dashboard)")
	flags.StringSliceVar(&s.Schemes, "schemes", s.Schemes, "`schemes` that a target may have")
	flags.StringSliceVar(&s.BlockedDomains, "blocked-domains", nil,
		"`domains` that no link may lead to, with all below them")
	flags.Var(&s.Visits, "visits", "count visits")
}

func (c *serveCommand) addWebFlags(flags *pflag.FlagSet) {
	s := &c.settings
	flags.StringVar(&s.TLSCert, "tls-cert", "",
		"PEM `file` of the web port's certificate; it is read again when it changes")
	flags.StringVar(&s.TLSKey, "tls-key", "", "PEM `file` of that certificate's key")
	flags.StringSliceVar(&s.TrustedProxies, "trusted-proxies", nil,
		"`addresses` or ranges whose X-Forwarded-* and country headers count")
	flags.StringSliceVar(&s.CountryHeaders, "country-headers", s.CountryHeaders,
		"`headers` in which a trusted proxy names the visitor's country")
	flags.StringVar(&s.GeoIP, "geoip", "", ".mmdb `file` that gives the countries and cities of visitors")
	flags.StringSliceVar(&s.CORSOrigins, "cors-origins", nil,
		"`sites` whose pages may call the API, such as https://app.example, or *")
}

func (c *serveCommand) addCacheFlags(flags *pflag.FlagSet) {
	s := &c.settings
	flags.Var(&s.Cache, "cache", "partitioned: each alias is cached by its owner; local: by whoever is asked; off")
	flags.Var(&s.CacheSize, "cache-size", "memory for cached links")
	flags.DurationVar(&s.ForwardTimeout, "forward-timeout", s.ForwardTimeout,
		"how long to wait for an alias's owner before reading this node's database")
}

func (c *serveCommand) addOperationFlags(flags *pflag.FlagSet) {
	s := &c.settings
	flags.StringVar(&s.EventLog, "event-log", "", "`file` to append each request's events to")
	flags.StringVar(&c.logLevel, "log-level", c.logLevel, "least `level` to log: debug, info, warn or error")
	flags.DurationVar(&s.Drain, "drain", s.Drain, "how long to go on serving after SIGTERM, while balancers notice")
	flags.Var(&s.DiskReserve, "disk-reserve", "free space below which no links are made")
	flags.Var(&s.LogSegment, "log-segment", "Raft log written between snapshots; one to two segments are kept")
	flags.BoolVar(&s.RotateSecret, "rotate-secret", false, "accept a cluster secret other than the one last used")
}
