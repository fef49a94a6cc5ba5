package node

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/skiff/skiff/cache"
	"github.com/skiff/skiff/cluster"
	"github.com/skiff/skiff/internal/account"
	"github.com/skiff/skiff/internal/backups"
	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/node/datadir"
	"github.com/skiff/skiff/internal/node/settings"
	"github.com/skiff/skiff/internal/shard/directory"
	"github.com/skiff/skiff/internal/web/certificates"
	"github.com/skiff/skiff/internal/web/sso"
)

const (
	// Off closes a port that is optional.
	Off = "off"

	minSecretLength = 32
	minCacheBytes   = 4 << 10
	minSegmentBytes = 64 << 10
)

// Settings is all that a node is started with. The flags of `skiff serve` describe each.
type Settings struct {
	ID   string
	Data datadir.Dir

	Listen        string
	PlainListen   string
	PeerListen    string
	MetricsListen string
	HTTPListen    string
	Advertise     string

	PublicURL       string
	RootRedirect    string
	TLSCert, TLSKey string
	TrustedProxies  []string
	CountryHeaders  []string
	GeoIP           string
	CORSOrigins     []string
	Compat          []string
	ACME            certificates.Settings

	OIDC           sso.Settings
	AuthHeader     string
	Passwords      settings.Switch
	EmergencyAdmin string

	WebhookNetworks []string
	Backups         backups.Settings

	Schemes        []string
	BlockedDomains []string
	KeepExpired    link.Lifetime
	KeepDeleted    link.Lifetime
	KeepVisits     link.Lifetime
	Visits         settings.Switch

	Join            []string
	Shard           string
	BootstrapExpect int
	NonVoter        bool
	HoldUpgrade     bool

	Secret       string
	RotateSecret bool
	AdminKey     string

	Cache          cache.Mode
	CacheSize      settings.Bytes
	ForwardTimeout time.Duration
	SlowRead       time.Duration

	DefaultTTL  link.Lifetime
	EventLog    string
	Drain       time.Duration
	DiskReserve settings.Bytes
	LogSegment  settings.Bytes
	ScrubEvery  link.Lifetime

	// ClockShift has no flag. With it, a test gives one node a wrong clock.
	ClockShift func() time.Duration
}

// Defaults are the settings of a complete shortener on one machine.
func Defaults() Settings {
	return Settings{
		Data: datadir.Default,

		Listen:        "127.0.0.1:8080",
		PlainListen:   "127.0.0.1:8001",
		PeerListen:    "127.0.0.1:7420",
		MetricsListen: Off,
		HTTPListen:    Off,

		ACME:           certificates.Settings{Directory: certificates.DefaultDirectory},
		OIDC:           sso.Settings{GroupsClaim: sso.DefaultGroupsClaim, Lifetime: sso.DefaultLifetime},
		Passwords:      true,
		EmergencyAdmin: account.FirstAdmin,
		Backups:        backups.Settings{Every: backups.DefaultEvery, Keep: backups.DefaultKeep},

		CountryHeaders: []string{"CF-IPCountry", "CloudFront-Viewer-Country", "X-Country-Code"},
		Schemes:        []string{"http", "https"},
		KeepExpired:    link.DefaultKeep,
		KeepDeleted:    link.DefaultKeepDeleted,
		KeepVisits:     link.DefaultKeepVisits,
		Visits:         true,

		Cache:          cache.Partitioned,
		CacheSize:      128 << 20,
		ForwardTimeout: 100 * time.Millisecond,
		SlowRead:       100 * time.Microsecond,

		DefaultTTL:  link.DefaultLifetime,
		Drain:       2 * time.Second,
		DiskReserve: 256 << 20,
		LogSegment:  cluster.DefaultSegmentBytes,
		ScrubEvery:  link.Lifetime(cluster.DefaultScrubInterval),
	}
}

// check refuses settings that can't work together, and trims the addresses of --join.
func (s *Settings) check() error {
	for i := range s.Join {
		s.Join[i] = strings.TrimSpace(s.Join[i])
		if err := checkPeerAddress("--join", s.Join[i]); err != nil {
			return err
		}
	}
	if s.Shard != "" {
		if err := directory.CheckName(s.Shard); err != nil {
			return fmt.Errorf("--shard: %w", err)
		}
	}
	if s.Advertise != "" {
		if err := checkPeerAddress("--advertise", s.Advertise); err != nil {
			return err
		}
	}
	switch {
	case s.Secret != "" && len(s.Secret) < minSecretLength:
		return fmt.Errorf("SKIFF_SECRET has %d characters and needs %d or more; `openssl rand -hex 32` makes a good one",
			len(s.Secret), minSecretLength)
	case (s.TLSCert == "") != (s.TLSKey == ""):
		return errors.New("--tls-cert and --tls-key go together")
	case s.BootstrapExpect < 0:
		return errors.New("--bootstrap-expect can't be negative")
	case s.BootstrapExpect > len(s.Join)+1:
		return fmt.Errorf("--bootstrap-expect %d needs --join to list those nodes, but it lists %d", s.BootstrapExpect, len(s.Join))
	case s.CacheSize < minCacheBytes:
		return fmt.Errorf("--cache-size must be at least %v, with its unit; --cache off does without one", settings.Bytes(minCacheBytes))
	case s.SlowRead < 0:
		return errors.New("--slow-read must not be below zero; 0 forwards every lookup")
	case s.ForwardTimeout <= 0:
		return errors.New("--forward-timeout must be above zero; --cache local never forwards")
	case s.ScrubEvery <= 0 || s.ScrubEvery == link.Forever:
		return errors.New("--scrub-every: write a time such as 10m or 1d; the checks can't be turned off")
	case s.LogSegment < minSegmentBytes:
		return fmt.Errorf("--log-segment must be at least %v", settings.Bytes(minSegmentBytes))
	}
	return nil
}

func checkPeerAddress(flag, address string) error {
	if !canBeDialled(address) {
		return fmt.Errorf("%s %q: write the address of a peer port as HOST:PORT, such as 10.0.0.1:7420", flag, address)
	}
	return nil
}

func canBeDialled(address string) bool {
	host, port, err := net.SplitHostPort(address)
	if err != nil || port == "" || isWildcard(host) {
		return false
	}
	_, err = net.LookupPort("tcp", port)
	return err == nil
}

func isWildcard(host string) bool {
	if host == "" {
		return true
	}
	ip, err := netip.ParseAddr(host)
	return err == nil && ip.IsUnspecified()
}

// peerAddress is where other nodes are told to find this one.
func (s *Settings) peerAddress(bound *net.TCPAddr) (string, error) {
	if s.Advertise != "" {
		return s.Advertise, nil
	}
	host, _, err := net.SplitHostPort(s.PeerListen)
	if err != nil {
		return "", err
	}
	if isWildcard(host) {
		host, err = os.Hostname()
		if err != nil {
			return "", err
		}
	}
	return net.JoinHostPort(host, strconv.Itoa(bound.Port)), nil
}
