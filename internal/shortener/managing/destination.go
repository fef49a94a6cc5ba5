package managing

import (
	"context"
	"fmt"
	"strings"

	"github.com/skiff/skiff/client"
	"github.com/skiff/skiff/fsm"
	"github.com/skiff/skiff/internal/domain"
	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/shortener/routing"
	"github.com/skiff/skiff/internal/shortener/usecase"
)

// Destination says where a link would lead a visitor who may open it. It counts no visit.
func (r *Reader) Destination(by usecase.Caller, ref usecase.Ref, visitor client.Visitor) (client.Destination, error) {
	found, err := r.Get(by, ref)
	if err != nil {
		return client.Destination{}, err
	}
	if found.HidesTargets {
		return client.Destination{}, usecase.ErrForbidden
	}
	return r.destinationOf(by, found.Link, r.state.Machine.Domains().Serving(found.Host), visitor)
}

// DestinationOfDraft is Destination for a link that is not saved. It heeds the draft's domain, its alias, its targets,
// its dates and what it forwards, and checks those as a create would.
func (r *Reader) DestinationOfDraft(
	ctx context.Context, by usecase.Caller, draft Draft, visitor client.Visitor,
) (client.Destination, error) {
	onDomain, err := usecase.DomainNamed(r.state, draft.Domain)
	if err != nil {
		return client.Destination{}, err
	}
	if draft.URL == nil {
		return client.Destination{}, errNoURL
	}
	heeded := Fields{
		URL:           draft.URL,
		ExpiresAt:     draft.ExpiresAt,
		ForwardQuery:  draft.ForwardQuery,
		RoutingFields: draft.RoutingFields,
		UTM:           draft.UTM,
	}
	change, err := r.fields.changeFor(ctx, by, heeded)
	if err != nil {
		return client.Destination{}, err
	}
	unsaved := link.Record{Link: link.Link{Alias: draft.Alias, ExpiresAt: link.Never}}.With(change)
	return r.destinationOf(by, unsaved.Link, onDomain, visitor)
}

func (r *Reader) destinationOf(
	by usecase.Caller, l link.Link, onDomain *domain.Domain, given client.Visitor,
) (client.Destination, error) {
	given.Query = strings.TrimPrefix(strings.TrimSpace(given.Query), "?")
	visitor, err := routing.ReadVisitor(given, r.state.Now())
	if err != nil {
		return client.Destination{}, err
	}
	rest := strings.TrimPrefix(given.Path, "/")
	isForwarded := l.Routing().ForwardPath && link.CanForward(rest)
	if rest != "" && !isForwarded {
		return client.Destination{}, usecase.InvalidField("path", "path: the link does not forward it")
	}

	if err := r.checkPathIsOwn(l, onDomain, rest, visitor.Time); err != nil {
		return client.Destination{}, err
	}

	trial := trial{targets: r.targets, host: by.Host, link: l, rest: rest, query: given.Query}
	if !l.LiveAt(visitor.Time) {
		return trial.whileNotLive(onDomain), nil
	}
	return trial.whileLive(&visitor), nil
}

// checkPathIsOwn refuses a path below a link's alias that a link with a longer alias serves.
func (r *Reader) checkPathIsOwn(l link.Link, onDomain *domain.Domain, rest string, at link.Time) error {
	if rest == "" {
		return nil
	}
	match, err := r.state.FindHeld(fsm.PathRequest{Host: onDomain.Host, Path: l.Alias + "/" + rest, Now: at})
	if err != nil {
		return fmt.Errorf("read link: %w", err)
	}
	if match.Link != nil && match.Link.Domain == onDomain.ID && len(match.Rest) < len(rest) {
		return usecase.InvalidField("path", "path: the link %q serves it", match.Link.Alias)
	}
	return nil
}

// trial is one visit that is only imagined.
type trial struct {
	targets *usecase.Targets
	host    string
	link    link.Link
	rest    string
	query   string
}

func (t trial) whileLive(visitor *link.Visitor) client.Destination {
	linkRouting := t.link.Routing()
	if position, found := linkRouting.RouteFor(visitor); found {
		target := linkRouting.Routes[position].URL
		return client.Destination{Reason: client.ByRule, Rule: &position, URL: t.forwardedTo(target)}
	}
	if len(linkRouting.Split) == 0 {
		return client.Destination{Reason: client.ByOriginalURL, URL: t.forwardedTo(t.link.URL)}
	}
	split := routing.ShowSplit(linkRouting.Split)
	for i := range split {
		split[i].URL = t.forwardedTo(split[i].URL)
	}
	return client.Destination{Reason: client.BySplit, Split: split}
}

func (t trial) whileNotLive(onDomain *domain.Domain) client.Destination {
	if fallback := t.link.Routing().Fallback; fallback != "" {
		location := t.link.PassOnToFallback(t.locationOf(fallback), t.rest)
		return client.Destination{Reason: client.ByFallbackURL, URL: location}
	}
	if onDomain.ExpiredRedirect == "" {
		return client.Destination{Reason: client.NotLive}
	}
	path := t.link.Alias
	if t.rest != "" {
		path += "/" + t.rest
	}
	location := link.FillPath(t.locationOf(onDomain.ExpiredRedirect), path)
	return client.Destination{Reason: client.ByExpiredRedirect, URL: location}
}

func (t trial) forwardedTo(target string) string {
	return t.link.PassOn(t.locationOf(target), t.rest, t.query)
}

// locationOf gives a text that is no allowed target as it is, as a visitor would be shown it.
func (t trial) locationOf(target string) string {
	location, err := t.targets.Location(target, t.host)
	if err != nil {
		return target
	}
	return location
}
