package frozen

import (
	"github.com/skiff/skiff/internal/domain"
	"github.com/skiff/skiff/internal/link"
)

// Domain is a domain.Domain.
type Domain struct {
	ID        link.DomainID  `cbor:"1,keyasint,omitempty"`
	Host      string         `cbor:"2,keyasint,omitempty"`
	CreatedAt link.Time      `cbor:"3,keyasint,omitempty"`
	Settings  DomainSettings `cbor:"4,keyasint"`
}

// FromDomain gives the form in which a domain is sent.
func FromDomain(d domain.Domain) Domain {
	return Domain{ID: d.ID, Host: d.Host, CreatedAt: d.CreatedAt, Settings: DomainSettings(d.Settings)}
}

// ToDomain is the reverse of FromDomain.
func (d Domain) ToDomain() domain.Domain {
	return domain.Domain{ID: d.ID, Host: d.Host, CreatedAt: d.CreatedAt, Settings: domain.Settings(d.Settings)}
}

// DomainSettings is a domain.Settings.
type DomainSettings struct {
	RootRedirect     string       `cbor:"1,keyasint,omitempty"`
	NotFoundRedirect string       `cbor:"2,keyasint,omitempty"`
	ExpiredRedirect  string       `cbor:"3,keyasint,omitempty"`
	LooseAliases     bool         `cbor:"4,keyasint,omitempty"`
	FallBack         bool         `cbor:"5,keyasint,omitempty"`
	AliasLength      int          `cbor:"6,keyasint,omitempty"`
	SharedLinks      bool         `cbor:"7,keyasint,omitempty"`
	Dashboard        bool         `cbor:"8,keyasint,omitempty"`
	HoldDeleted      bool         `cbor:"9,keyasint,omitempty"`
	Teams            link.TeamSet `cbor:"10,keyasint,omitempty"`
}

// DomainChange is a domain.Change.
type DomainChange struct {
	RootRedirect     *string       `cbor:"1,keyasint,omitzero"`
	NotFoundRedirect *string       `cbor:"2,keyasint,omitzero"`
	ExpiredRedirect  *string       `cbor:"3,keyasint,omitzero"`
	LooseAliases     *bool         `cbor:"4,keyasint,omitzero"`
	FallBack         *bool         `cbor:"5,keyasint,omitzero"`
	AliasLength      *int          `cbor:"6,keyasint,omitzero"`
	SharedLinks      *bool         `cbor:"7,keyasint,omitzero"`
	Dashboard        *bool         `cbor:"8,keyasint,omitzero"`
	HoldDeleted      *bool         `cbor:"9,keyasint,omitzero"`
	Teams            *link.TeamSet `cbor:"10,keyasint,omitzero"`
}
