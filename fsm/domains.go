package fsm

import (
	"fmt"

	"github.com/skiff/skiff/internal/account"
	"github.com/skiff/skiff/internal/domain"
	"github.com/skiff/skiff/internal/frozen"
	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/store"
	"github.com/skiff/skiff/internal/support/lists"
)

// DomainsVersion is the cluster version that domains need.
const DomainsVersion = 2

// AddDomain registers a host, and returns its domain.
type AddDomain struct {
	By account.KeyHash `cbor:"1,keyasint"`
	// Host is as domain.StoredHost gives it.
	Host     string                `cbor:"2,keyasint"`
	Settings frozen.DomainSettings `cbor:"3,keyasint"`
}

func (AddDomain) kind() kind         { return kindAddDomain }
func (AddDomain) neededVersion() int { return DomainsVersion }

func (c AddDomain) apply(a *application) (frozen.Domain, error) {
	admin, err := authenticateAdmin(a, c.By)
	if err != nil {
		return frozen.Domain{}, err
	}
	// The empty host is the default domain's.
	if _, taken := a.domains.Registered(c.Host); taken || c.Host == "" {
		return frozen.Domain{}, ErrHostTaken
	}
	if a.domains.CountRegistered() >= domain.MaxDomains {
		return frozen.Domain{}, ErrTooManyDomains
	}

	added := domain.Domain{Host: c.Host, CreatedAt: a.now, Settings: domain.Settings(c.Settings)}
	id, err := a.tx.AddDomain(added)
	if err != nil {
		return frozen.Domain{}, fmt.Errorf("add domain: %w", err)
	}
	added.ID = id
	if err := a.reloadDomains(); err != nil {
		return frozen.Domain{}, err
	}
	return frozen.FromDomain(added), a.rememberDomain(admin, nil, &added)
}

// EditDomain changes the settings of a domain, which may be the default one, and returns it.
type EditDomain struct {
	By     account.KeyHash     `cbor:"1,keyasint"`
	ID     link.DomainID       `cbor:"2,keyasint"`
	Change frozen.DomainChange `cbor:"3,keyasint"`
}

func (EditDomain) kind() kind         { return kindEditDomain }
func (EditDomain) neededVersion() int { return DomainsVersion }

func (c EditDomain) apply(a *application) (frozen.Domain, error) {
	admin, err := authenticateAdmin(a, c.By)
	if err != nil {
		return frozen.Domain{}, err
	}
	before, found := a.domains.WithID(c.ID)
	if !found {
		return frozen.Domain{}, ErrNoDomain
	}

	after := *before
	after.Settings = before.With(domain.Change(c.Change))
	if err := a.tx.SetDomainSettings(after); err != nil {
		return frozen.Domain{}, fmt.Errorf("change domain: %w", err)
	}
	if err := a.reloadDomains(); err != nil {
		return frozen.Domain{}, err
	}
	return frozen.FromDomain(after), a.rememberDomain(admin, before, &after)
}

// RemoveDomain removes a domain that has no links. Its host then serves the default domain.
type RemoveDomain struct {
	By account.KeyHash `cbor:"1,keyasint"`
	ID link.DomainID   `cbor:"2,keyasint"`
}

func (RemoveDomain) kind() kind         { return kindRemoveDomain }
func (RemoveDomain) neededVersion() int { return DomainsVersion }

func (c RemoveDomain) apply(a *application) (struct{}, error) {
	return struct{}{}, c.remove(a)
}

func (c RemoveDomain) remove(a *application) error {
	admin, err := authenticateAdmin(a, c.By)
	if err != nil {
		return err
	}
	if c.ID == link.DefaultDomain {
		return ErrDefaultDomain
	}
	stored, found, err := a.tx.Domain(c.ID)
	if err != nil {
		return fmt.Errorf("read domain: %w", err)
	}
	if !found {
		return ErrNoDomain
	}
	if stored.Links > 0 {
		return ErrDomainHasLinks
	}
	if a.isSharded() {
		closed, err := a.tx.IsDomainClosed(c.ID)
		if err != nil {
			return fmt.Errorf("read domain: %w", err)
		}
		if !closed {
			return ErrDomainHasLinks // Nobody has made sure that the other shards have none.
		}
	}

	if err := a.tx.RemoveDomain(c.ID); err != nil {
		return fmt.Errorf("remove domain: %w", err)
	}
	if err := a.rememberDomain(admin, &stored.Domain, nil); err != nil {
		return err
	}
	return a.reloadDomains()
}

// CloseDomain stops new links on a domain, or lets them in again. It is safe to repeat.
//
// With shards, a domain is closed before it is removed. Once every shard knows that, and none has a link on it, none will.
type CloseDomain struct {
	ofShards
	By     account.KeyHash `cbor:"1,keyasint"`
	ID     link.DomainID   `cbor:"2,keyasint"`
	Closed bool            `cbor:"3,keyasint,omitempty"`
}

func (CloseDomain) kind() kind { return kindCloseDomain }

func (c CloseDomain) apply(a *application) (struct{}, error) {
	if _, err := authenticateAdmin(a, c.By); err != nil {
		return struct{}{}, err
	}
	if c.ID == link.DefaultDomain {
		return struct{}{}, ErrDefaultDomain
	}
	return struct{}{}, a.tx.SetDomainClosed(c.ID, c.Closed)
}

// checkOpen refuses a domain on which no link may be made.
func (a *application) checkOpen(id link.DomainID) error {
	if _, found := a.domains.WithID(id); !found {
		return ErrNoDomain
	}
	if id == link.DefaultDomain || !a.isSharded() {
		return nil
	}

	closed, err := a.tx.IsDomainClosed(id)
	if err != nil {
		return fmt.Errorf("read domain: %w", err)
	}
	if closed {
		return ErrDomainClosed
	}
	return nil
}

// reloadDomains must follow each change to a domain.
func (a *application) reloadDomains() error {
	domains, err := readDomains(a.tx.Reader)
	if err != nil {
		return err
	}
	a.domains = domains
	return nil
}

func readDomains(db store.Reader) (*domain.Set, error) {
	counted, err := db.Domains()
	if err != nil {
		return nil, fmt.Errorf("read domains: %w", err)
	}
	domains := lists.Convert(counted, func(d store.CountedDomain) domain.Domain { return d.Domain })
	return domain.NewSet(domains), nil
}

// Domains gives the domains as the applied entries have left them.
func (m *Machine) Domains() *domain.Set {
	return m.domains.Load()
}
