package node

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"strings"
	"time"

	"github.com/skiff/skiff/api"
	"github.com/skiff/skiff/client"
	"github.com/skiff/skiff/cluster/status"
	"github.com/skiff/skiff/internal/account"
	"github.com/skiff/skiff/internal/backups"
	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/shard/backup"
	"github.com/skiff/skiff/internal/shard/fleet"
	"github.com/skiff/skiff/internal/shortener"
	"github.com/skiff/skiff/internal/shortener/usecase"
	"github.com/skiff/skiff/internal/shortener/webhooks"
	"github.com/skiff/skiff/internal/support/notify"
	"github.com/skiff/skiff/internal/support/seal"
	"github.com/skiff/skiff/internal/web/certificates"
	"github.com/skiff/skiff/internal/web/front"
	"github.com/skiff/skiff/internal/web/sso"
)

// company has the parts that talk to a company's other services. Each pointer is nil while its part is off.
type company struct {
	reach        webhooks.Reach
	dispatcher   *webhooks.Dispatcher
	signIn       *sso.Flow
	certificates *certificates.Manager
	backups      *backups.Scheduler
}

// checkCompany refuses wrong settings of those parts, before the node has touched its data.
func (s *Server) checkCompany() error {
	settings := &s.settings
	var err error
	s.company.reach, err = webhooks.ParseReach(settings.WebhookNetworks)
	if err != nil {
		return fmt.Errorf("--webhook-networks: %w", err)
	}
	if err := s.checkSignIn(); err != nil {
		return err
	}
	if err := settings.ACME.Check(settings.PublicURL); err != nil {
		return err
	}
	leadsToHTTPS := s.hasTLS() && strings.HasPrefix(string(s.web.front.PublicOrigin()), "https://")
	if !isOff(settings.HTTPListen) && !leadsToHTTPS {
		return errors.New("--http-listen leads to HTTPS, so it needs --acme-email or --tls-cert, and a --public-url with https://")
	}
	return settings.Backups.Check()
}

func (s *Server) checkSignIn() error {
	settings := &s.settings
	if err := settings.OIDC.Check(); err != nil {
		return err
	}
	if !bool(settings.Passwords) && !settings.OIDC.IsOn() && settings.AuthHeader == "" {
		return errors.New("--passwords off needs another way to sign in: --oidc-issuer or --auth-header")
	}
	settings.EmergencyAdmin = account.StoredName(settings.EmergencyAdmin)
	if err := account.CheckName(settings.EmergencyAdmin); err != nil {
		return fmt.Errorf("--emergency-admin: %w", err)
	}
	if settings.AuthHeader == "" {
		return nil
	}
	// People choose their names at a provider, and so could wait in the account that the proxy will give to somebody else.
	if settings.OIDC.IsOn() {
		return errors.New("--auth-header and --oidc-issuer can't be used together: keep one")
	}
	var err error
	s.web.front, err = s.web.front.WithAuthHeader(settings.AuthHeader)
	return err
}

func (s *Server) webhooksConfig() (webhooks.Config, error) {
	sealer, err := seal.New(s.settings.Secret, "webhooks")
	if err != nil {
		return webhooks.Config{}, err
	}
	origin := cmp.Or(s.web.front.PublicOrigin(), front.Origin(s.webScheme()+"://"+s.advertisedWeb()))
	present := func(detail usecase.Detail, at link.Time) client.Link { return api.PresentLink(detail, origin, at) }
	return webhooks.Config{Reach: s.company.reach, Sealer: sealer, Present: present}, nil
}

// openCompany builds the parts that are on.
func (s *Server) openCompany(useCases *shortener.Service, shardBackups *backup.Maker) error {
	s.company.dispatcher = webhooks.NewDispatcher(useCases.Webhooks, s.cluster, s.metrics, s.logger)
	if err := s.openSignIn(useCases); err != nil {
		return err
	}
	if err := s.openBackups(useCases.State, shardBackups); err != nil {
		return err
	}
	return s.openCertificates(useCases.State)
}

func (s *Server) openSignIn(useCases *shortener.Service) error {
	if !s.settings.OIDC.IsOn() {
		return nil
	}
	sealer, err := seal.New(s.settings.Secret, "sign-in")
	if err != nil {
		return err
	}
	config := sso.Config{Settings: s.settings.OIDC, UseCases: useCases, Front: s.web.front, Sealer: sealer, Logger: s.logger}
	s.company.signIn, err = sso.New(config)
	return err
}

func (s *Server) openCertificates(state *usecase.State) error {
	if !s.settings.ACME.IsOn() {
		return nil
	}
	sealer, err := seal.New(s.settings.Secret, "certificates")
	if err != nil {
		return err
	}
	public := url.URL{Host: s.web.front.PublicHost()}
	config := certificates.Config{
		Settings:   s.settings.ACME,
		PublicHost: strings.TrimSuffix(strings.ToLower(public.Hostname()), "."),
		WebPort:    tcpAddress(s.ports.web),
		State:      state,
		Sealer:     sealer,
		Metrics:    s.metrics,
		Logger:     s.logger,
	}
	if s.ports.http != nil {
		config.HTTPPort = tcpAddress(s.ports.http)
	}
	s.company.certificates, err = certificates.New(config)
	return err
}

func (s *Server) openBackups(state *usecase.State, shardBackups *backup.Maker) error {
	if !s.settings.Backups.IsOn() {
		return nil
	}
	makeBackup := func(ctx context.Context) (io.ReadCloser, error) {
		if !shardBackups.IsSharded() {
			return s.cluster.Copy(ctx)
		}
		const allowUnconfirmed = false
		made, _, err := shardBackups.Make(ctx, allowUnconfirmed)
		return made, err
	}
	source := backups.Source{
		Name: s.cluster.Name(),
		Make: makeBackup,
		Check: func(ctx context.Context, stored io.Reader) error {
			return backup.Verify(ctx, stored, s.settings.Data.Database())
		},
		HasRoom: s.replica.hasRoomForCopies,
	}
	var err error
	config := backups.Config{Settings: s.settings.Backups, Source: source, State: state, Metrics: s.metrics, Logger: s.logger}
	s.company.backups, err = backups.New(config)
	return err
}

func (s *Server) startCompanyWork() {
	s.closers.runInBackground(s.company.dispatcher.Run)
	if !s.settings.Passwords {
		s.closers.runInBackground(s.checkEmergencyAdmin)
	}
	if s.company.certificates != nil {
		s.closers.runInBackground(s.company.certificates.Run)
	}
	if s.company.backups != nil {
		s.closers.runInBackground(s.company.backups.Run)
	}
}

// checkEmergencyAdmin warns once, as soon as the node is ready. Otherwise a typo would only show when the provider is down.
func (s *Server) checkEmergencyAdmin(ctx context.Context) {
	for s.cluster.Ready() != nil {
		if !notify.Pause(ctx, time.Second) {
			return
		}
	}
	user, _, err := s.replica.db.UserNamed(s.settings.EmergencyAdmin)
	if err == nil && (!user.IsAdmin() || user.Password == "") {
		s.logger.Warn("passwords are off, and --emergency-admin names no admin who has one", "name", s.settings.EmergencyAdmin)
	}
}

// fleetWithBackups adds the scheduled backups, if there are any, to the cluster's status.
type fleetWithBackups struct {
	*fleet.Fleet
	backups *backups.Scheduler
}

func (f fleetWithBackups) Status(ctx context.Context) status.ClusterStatus {
	whole := f.Fleet.Status(ctx)
	if f.backups != nil {
		whole.Backup = new(f.backups.Status())
	}
	return whole
}
