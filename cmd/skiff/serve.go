package main

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/skiff/skiff/cluster"
	"github.com/skiff/skiff/internal/node"
	"github.com/skiff/skiff/internal/node/settings"
	"github.com/skiff/skiff/internal/support/crashpoint"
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
	c.addHTTPSFlags(flags)
	c.addSignInFlags(flags)
	c.addCacheFlags(flags)
	c.addOperationFlags(flags)
	c.addBackupFlags(flags)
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
	c.settings.OIDC.ClientSecret, err = settings.OIDCClientSecret.Read()
	if err != nil {
		return err
	}

	c.settings.ClockShift = crashpoint.ClockShift()

	go keepHeapHeadroom(command.Context())
	server, err := node.Start(c.settings, logger)
	if err != nil {
		return err
	}
	err = server.Run(command.Context())
	if errors.Is(err, cluster.ErrRestart) && command.Context().Err() == nil {
		return errors.Join(err, restartProcess())
	}
	return err
}

// restartProcess keeps the process's id, so that it works with or without a supervisor. It only returns if it fails.
func restartProcess() error {
	program, err := os.Executable()
	if err != nil {
		return err
	}
	return syscall.Exec(program, os.Args, os.Environ()) //nolint:gosec // It is this same program, as it was started.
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
	flags.StringSliceVar(&s.TrustedProxies, "trusted-proxies", nil,
		"`addresses` or ranges whose X-Forwarded-* and country headers count")
	flags.StringSliceVar(&s.CountryHeaders, "country-headers", s.CountryHeaders,
		"`headers` in which a trusted proxy names the visitor's country")
	flags.StringVar(&s.GeoIP, "geoip", "", ".mmdb `file` that gives the countries and cities of visitors")
	flags.StringSliceVar(&s.Compat, "compat", nil, "also serve the APIs of these `shorteners`: any of yourls, shlink and kutt")
	flags.StringSliceVar(&s.CORSOrigins, "cors-origins", nil,
		"`sites` whose pages may call the API, such as https://app.example, or *")
	flags.StringSliceVar(&s.WebhookNetworks, "webhook-networks", nil,
		"private or loopback `ranges` that a webhook may reach, such as 10.0.0.0/8")
}

func (c *serveCommand) addHTTPSFlags(flags *pflag.FlagSet) {
	s := &c.settings
	flags.StringVar(&s.ACME.Email, "acme-email", "",
		"order certificates for --public-url and every domain under this `address`, and agree to the authority's terms")
	flags.StringVar(&s.ACME.Directory, "acme-directory", s.ACME.Directory, "`URL` of the authority's ACME directory")
	flags.StringVar(&s.ACME.CA, "acme-ca", "", "PEM `file` by which to trust that directory's server")
	flags.StringVar(&s.HTTPListen, "http-listen", s.HTTPListen,
		"`address` of a port that answers the authority's challenges, and redirects plain HTTP to HTTPS")
	flags.StringVar(&s.TLSCert, "tls-cert", "",
		"PEM `file` of the web port's certificate; it is read again when it changes")
	flags.StringVar(&s.TLSKey, "tls-key", "", "PEM `file` of that certificate's key")
}

func (c *serveCommand) addSignInFlags(flags *pflag.FlagSet) {
	s := &c.settings
	flags.StringVar(&s.OIDC.Issuer, "oidc-issuer", "", "`URL` of the company's provider of OpenID Connect")
	flags.StringVar(&s.OIDC.ClientID, "oidc-client-id", "", "Skiff's `id` there; its secret comes from SKIFF_OIDC_CLIENT_SECRET")
	flags.StringSliceVar(&s.OIDC.Scopes, "oidc-scopes", nil, "`scopes` to ask for besides the usual ones")
	flags.StringVar(&s.OIDC.GroupsClaim, "oidc-groups-claim", s.OIDC.GroupsClaim,
		"`claim` whose groups become teams and give roles; an empty one ignores groups")
	flags.StringSliceVar(&s.OIDC.Roles, "oidc-roles", nil, "roles as `GROUP=ROLE,...`, with * for those who are in none of the groups")
	flags.StringSliceVar(&s.OIDC.AllowedGroups, "oidc-allowed-groups", nil, "`groups` whose members alone may sign in")
	flags.Var(finiteLifetime{&s.OIDC.Lifetime}, "oidc-sign-in-ttl", "how long a sign-in through the provider lasts")
	flags.StringVar(&s.AuthHeader, "auth-header", "", "`header` in which a trusted proxy names the user")
	flags.Var(&s.Passwords, "passwords", "let users sign in with a password")
	flags.StringVar(&s.EmergencyAdmin, "emergency-admin", s.EmergencyAdmin, "`name` of the user who still may with --passwords off")
}

func (c *serveCommand) addBackupFlags(flags *pflag.FlagSet) {
	s := &c.settings.Backups
	flags.StringVar(&s.To, "backup-to", "", "`folder`, or s3://BUCKET/PREFIX, for scheduled backups")
	flags.Var(finiteLifetime{&s.Every}, "backup-every", "time between two backups")
	flags.IntVar(&s.Keep, "backup-keep", s.Keep, "how many backups to keep")
}

func (c *serveCommand) addCacheFlags(flags *pflag.FlagSet) {
	s := &c.settings
	flags.Var(&s.Cache, "cache", "partitioned: each alias is cached by its owner; local: by whoever is asked; off")
	flags.Var(&s.CacheSize, "cache-size", "memory for cached links")
	flags.DurationVar(&s.SlowRead, "slow-read", s.SlowRead,
		"while reads of its database are quicker than this, a busy node forwards few lookups; 0 forwards all")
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
	flags.Var(finiteLifetime{&s.ScrubEvery}, "scrub-every",
		"least time between two passes of the checks for damage, which keep to a hundredth of a core")
	flags.BoolVar(&s.RotateSecret, "rotate-secret", false, "accept a cluster secret other than the one last used")
}
