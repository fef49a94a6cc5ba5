package api

import (
	"log/slog"
	"net/http"
	"strconv"

	"github.com/danielgtaylor/huma/v2"

	"github.com/skiff/skiff/client"
	"github.com/skiff/skiff/internal/node/eventlog"
	"github.com/skiff/skiff/internal/shortener"
	"github.com/skiff/skiff/internal/shortener/managing"
	"github.com/skiff/skiff/internal/shortener/usecase"
	"github.com/skiff/skiff/internal/support/lists"
	"github.com/skiff/skiff/internal/web/problem"
)

// Once is embedded in the requests that honour an Idempotency-Key. Huma only looks into exported types.
type Once struct {
	Key string `header:"Idempotency-Key" doc:"Any unique text. For 24 hours, a repeat of the request with it gets the same links."`
}

// Named is embedded in the requests about one link.
type Named struct {
	Alias  string `path:"alias" doc:"The alias, or the whole short URL, percent-encoded."`
	Domain string `query:"domain" doc:"The host of the alias's domain. The default domain unless given."`
}

// linkRoutes serves the routes that manage links.
type linkRoutes struct {
	useCases *shortener.Service
	events   *eventlog.Log
	logger   *slog.Logger
}

func addLinkRoutes(rest *restAPI, config Config) {
	links := &linkRoutes{useCases: config.Links, events: config.Events, logger: config.Logger}
	route(rest, creators, huma.Operation{
		Method:        http.MethodPost,
		Path:          "links",
		OperationID:   "link_create",
		Summary:       "Make a link",
		Tags:          []string{linksTag},
		DefaultStatus: http.StatusCreated,
		Errors:        []int{http.StatusConflict, http.StatusRequestEntityTooLarge},
	}, links.create)
	route(rest, readers, huma.Operation{
		Method:      http.MethodGet,
		Path:        "links",
		OperationID: "link_list",
		Summary:     "List, filter and search links",
		Tags:        []string{linksTag},
	}, links.list)
	route(rest, readers, huma.Operation{
		Method:      http.MethodGet,
		Path:        "links/{alias}",
		OperationID: "link_get",
		Summary:     "Read a link",
		Tags:        []string{linksTag},
		Errors:      []int{http.StatusNotFound},
	}, links.get)
	route(rest, writers, huma.Operation{
		Method:      http.MethodPatch,
		Path:        "links/{alias}",
		OperationID: "link_edit",
		Summary:     "Change or renew a link",
		Tags:        []string{linksTag},
		Errors:      []int{http.StatusNotFound},
	}, links.edit)
	route(rest, writers, huma.Operation{
		Method:      http.MethodDelete,
		Path:        "links/{alias}",
		OperationID: "link_delete",
		Summary:     "Put a link into the bin, or purge it",
		Tags:        []string{linksTag},
		Errors:      []int{http.StatusNotFound},
	}, links.delete)
	route(rest, readers, huma.Operation{
		Method:      http.MethodGet,
		Path:        "links/{alias}/stats",
		OperationID: "link_stats",
		Summary:     "Read a link's visits",
		Tags:        []string{linksTag},
		Errors:      []int{http.StatusNotFound},
	}, links.statistics)
	route(rest, readers, huma.Operation{
		Method:      http.MethodGet,
		Path:        "links/{alias}/destination",
		OperationID: "link_destination",
		Summary:     "See where a sort of visitor would land",
		Tags:        []string{linksTag},
		Errors:      []int{http.StatusNotFound},
		// A misspelt parameter would give the answer for another visitor.
		RejectUnknownQueryParameters: true,
	}, links.destination)
}

// refIn gives the link that a request names, by its alias and domain or by its whole short URL.
func refIn(useCases *shortener.Service, c call, named Named) usecase.Ref {
	if ref, isShortURL := useCases.Targets.FromShortURL(named.Alias, c.by.Host); isShortURL {
		return ref
	}
	return usecase.Ref{Domain: named.Domain, Alias: named.Alias}
}

type createLinkInput struct {
	Once
	Body client.NewLink
}

func (l *linkRoutes) create(c call, in *createLinkInput) (*body[client.Link], error) {
	draft := draftOf(in.Body)
	requestID := l.events.RequestReceived(http.MethodPost, draft.LoggedURL())
	made, err := l.useCases.Creator.Create(c.ctx, c.by, in.Key, draft)
	if err != nil {
		// The event log needs the status. Passing on the explained error keeps a failure from being logged twice.
		explained := problem.Of(err, l.logger)
		l.events.ResponseSent(requestID, http.MethodPost, strconv.Itoa(explained.Status))
		return nil, explained
	}
	l.events.ResponseSent(requestID, http.MethodPost, made.Alias)
	return answer(c.present(made)), nil
}

type listLinksInput struct {
	client.LinkFilter
	Limit  int    `query:"limit" minimum:"1" maximum:"1000" doc:"50 unless given."`
	Cursor string `query:"cursor" doc:"The next of the page before."`
}

func (l *linkRoutes) list(c call, in *listLinksInput) (*body[client.LinkPage], error) {
	query := managing.Query{Selection: usecase.SelectionOf(in.LinkFilter), Limit: in.Limit, Cursor: in.Cursor}
	found, err := l.useCases.Reader.List(c.ctx, c.by, query)
	if err != nil {
		return nil, err
	}
	links := lists.Convert(found.Links, c.present)
	return answer(client.LinkPage{Links: links, Next: client.Cursor(found.Next)}), nil
}

func (l *linkRoutes) get(c call, in *Named) (*body[client.Link], error) {
	found, err := l.useCases.Reader.Get(c.by, refIn(l.useCases, c, *in))
	if err != nil {
		return nil, err
	}
	return answer(c.present(found)), nil
}

type editLinkInput struct {
	Named
	Body client.LinkChange
}

func (l *linkRoutes) edit(c call, in *editLinkInput) (*body[client.Link], error) {
	fields, err := fieldsOf(in.Body)
	if err != nil {
		return nil, err
	}
	edited, err := l.useCases.Editor.Edit(c.ctx, c.by, refIn(l.useCases, c, in.Named), fields)
	if err != nil {
		return nil, err
	}
	return answer(c.present(edited)), nil
}

type deleteLinkInput struct {
	Named
	Purge bool `query:"purge" doc:"Removes the link for good, whether or not it is in the bin."`
}

func (l *linkRoutes) delete(c call, in *deleteLinkInput) (*body[client.Message], error) {
	remove := l.useCases.Editor.Delete
	if in.Purge {
		remove = l.useCases.Editor.Purge
	}
	if err := remove(c.ctx, c.by, refIn(l.useCases, c, in.Named)); err != nil {
		return nil, err
	}
	return answer(client.Message{Message: "URL Removed"}), nil
}

func (l *linkRoutes) statistics(c call, in *Named) (*body[client.Stats], error) {
	found, err := l.useCases.Reader.Statistics(c.by, refIn(l.useCases, c, *in))
	if err != nil {
		return nil, err
	}
	return answer(presentStatistics(found)), nil
}

type destinationInput struct {
	Named
	client.Visitor
}

func (l *linkRoutes) destination(c call, in *destinationInput) (*body[client.Destination], error) {
	found, err := l.useCases.Reader.Destination(c.by, refIn(l.useCases, c, in.Named), in.Visitor)
	if err != nil {
		return nil, err
	}
	return answer(found), nil
}
