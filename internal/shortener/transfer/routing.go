package transfer

import (
	"github.com/skiff/skiff/client"
	"github.com/skiff/skiff/internal/domain"
	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/shortener/routing"
	"github.com/skiff/skiff/internal/shortener/usecase"
)

// domainOf finds the domain that a link names.
func (r *rowReader) domainOf(given client.ImportLink) (link.DomainID, error) {
	if domain.NamesDefault(given.Domain) {
		return r.ifOpen(r.domains.Default())
	}
	host, err := domain.StoredHost(given.Domain)
	if err != nil {
		return 0, err
	}
	registered, found := r.domains.Registered(host)
	if !found {
		return 0, usecase.Invalidf("domain: %s is not registered", host)
	}
	return r.ifOpen(registered)
}

// ifOpen refuses one link on a domain that is kept for other teams. The state machine would refuse all of its request.
func (r *rowReader) ifOpen(d *domain.Domain) (link.DomainID, error) {
	if !d.IsOpenTo(r.teams.importer) {
		return 0, usecase.Invalidf("domain: %s is kept for teams that you are not in", d.Name())
	}
	return d.ID, nil
}

// routingOf checks when a link starts, and where else it leads.
func (r *rowReader) routingOf(given client.ImportLink, expiresAt link.Time) (link.Routing, error) {
	startsAt, err := timeOr(given.StartDate, 0)
	if err != nil {
		return link.Routing{}, err
	}
	// A start before 1970 is as good as none.
	read := link.Routing{StartsAt: max(0, startsAt), ForwardPath: given.ForwardPath, OverrideQuery: given.OverrideQuery}
	// An export is taken as it is, or the link would be lost.
	if !r.isExport {
		if err := routing.CheckStart(read.StartsAt, expiresAt); err != nil {
			return link.Routing{}, err
		}
	}

	if given.FallbackURL != "" {
		read.Fallback, err = routing.ReadTarget("fallback_url", given.FallbackURL, r.checkTarget)
		if err != nil {
			return link.Routing{}, err
		}
	}
	read.Routes, err = routing.ReadRules(given.Rules, r.checkTarget)
	if err != nil {
		return link.Routing{}, err
	}
	read.Split, err = routing.ReadSplit(given.Split, r.checkTarget)
	if err != nil {
		return link.Routing{}, err
	}
	return read, nil
}
