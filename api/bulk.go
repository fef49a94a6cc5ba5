package api

import (
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/skiff/skiff/client"
	"github.com/skiff/skiff/internal/history"
	"github.com/skiff/skiff/internal/shortener"
	"github.com/skiff/skiff/internal/shortener/managing"
	"github.com/skiff/skiff/internal/shortener/usecase"
	"github.com/skiff/skiff/internal/support/lists"
)

// bulkRoutes serves the routes that change many links at once, those of tags included.
type bulkRoutes struct {
	useCases *shortener.Service
}

func addBulkRoutes(rest *restAPI, config Config) {
	routes := bulkRoutes{useCases: config.Links}

	route(rest, writers, strict(huma.Operation{
		Method:      http.MethodPost,
		Path:        "links/bulk",
		OperationID: "link_bulk",
		Summary:     "Change, delete, restore or purge many links",
		Tags:        []string{changesTag},
		Errors:      []int{http.StatusConflict},
	}), routes.change)

	route(rest, writers, strict(huma.Operation{
		Method:      http.MethodGet,
		Path:        "bulk/{id}",
		OperationID: "bulk_progress",
		Summary:     "See how far a change in bulk is",
		Tags:        []string{changesTag},
	}), routes.progress)

	route(rest, writers, strict(huma.Operation{
		Method:      http.MethodPost,
		Path:        "bulk/{id}/undo",
		OperationID: "bulk_undo",
		Summary:     "Undo a change in bulk, but for the links that have changed since",
		Tags:        []string{changesTag},
		Errors:      []int{http.StatusNotFound, http.StatusConflict},
	}), routes.undo)

	route(rest, readers, strict(huma.Operation{
		Method:      http.MethodGet,
		Path:        "tags",
		OperationID: "tag_list",
		Summary:     "List the tags, with how many links have each",
		Tags:        []string{linksTag},
	}), routes.listTags)

	route(rest, writers, strict(huma.Operation{
		Method:      http.MethodPatch,
		Path:        "tags/{tag}",
		OperationID: "tag_edit",
		Summary:     "Rename or merge a tag",
		Tags:        []string{changesTag},
		Errors:      []int{http.StatusNotFound, http.StatusConflict},
	}), routes.renameTag)

	route(rest, writers, strict(huma.Operation{
		Method:      http.MethodDelete,
		Path:        "tags/{tag}",
		OperationID: "tag_delete",
		Summary:     "Take a tag off all links",
		Tags:        []string{changesTag},
		Errors:      []int{http.StatusNotFound, http.StatusConflict},
	}), routes.deleteTag)
}

type bulkInput struct {
	Key  string `header:"Idempotency-Key" doc:"Any unique text. A repeat of the request with it has the same id, and changes no link again."`
	Body client.Bulk
}

func (b bulkRoutes) change(c call, in *bulkInput) (*body[client.BulkResult], error) {
	request, err := b.requestOf(c, in.Body)
	if err != nil {
		return nil, err
	}
	run := b.useCases.Bulks.Run
	if in.Body.DryRun {
		run = b.useCases.Bulks.Preview
	}

	c.allowLongAnswer()
	return answerBulk(run(c.ctx, c.by, in.Key, request))
}

func (b bulkRoutes) requestOf(c call, asked client.Bulk) (managing.BulkRequest, error) {
	if (asked.Filter == nil) == (asked.Aliases == nil) {
		return managing.BulkRequest{}, usecase.InvalidField("filter", "choice: give either a filter or aliases")
	}
	if asked.Filter != nil && asked.Domain != "" {
		return managing.BulkRequest{}, usecase.InvalidField("domain", "choice: it goes with aliases, and a filter has its own")
	}
	action, err := actionOf(asked)
	if err != nil {
		return managing.BulkRequest{}, err
	}

	request := managing.BulkRequest{Action: action, Replace: asked.Replace}
	if asked.Filter != nil {
		request.Selection = new(usecase.SelectionOf(*asked.Filter))
	}
	for _, alias := range asked.Aliases {
		request.Refs = append(request.Refs, refIn(b.useCases, c, Named{Alias: alias, Domain: asked.Domain}))
	}
	if asked.Change == nil {
		return request, nil
	}

	request.AddTags = asked.Change.AddTags
	request.RemoveTags = asked.Change.RemoveTags
	request.Fields, err = fieldsOf(asked.Change.LinkChange)
	return request, err
}

func actionOf(asked client.Bulk) (managing.BulkAction, error) {
	choices := []struct {
		isAsked bool
		action  managing.BulkAction
	}{
		{asked.Change != nil, managing.BulkEdit},
		{asked.Replace != nil, managing.BulkEdit},
		{asked.Delete, managing.BulkDelete},
		{asked.Restore, managing.BulkRestore},
		{asked.Purge, managing.BulkPurge},
	}

	var actions []managing.BulkAction
	for _, choice := range choices {
		if choice.isAsked {
			actions = append(actions, choice.action)
		}
	}
	if len(actions) != 1 {
		return 0, usecase.InvalidField("change", "choice: give exactly one of change, replace, delete, restore and purge")
	}
	return actions[0], nil
}

// NamedBulk is the request about one change in bulk.
type NamedBulk struct {
	ID history.BulkID `path:"id" maxLength:"64"`
}

func (b bulkRoutes) progress(c call, in *NamedBulk) (*body[client.BulkProgress], error) {
	changed, err := b.useCases.Bulks.Progress(c.ctx, c.by, in.ID)
	if err != nil {
		return nil, err
	}
	return answer(client.BulkProgress{ID: string(in.ID), Changed: changed, UndoID: string(managing.UndoID(in.ID))}), nil
}

func (b bulkRoutes) undo(c call, in *NamedBulk) (*body[client.BulkResult], error) {
	c.allowLongAnswer()
	return answerBulk(b.useCases.Bulks.Undo(c.ctx, c.by, in.ID))
}

func (b bulkRoutes) listTags(c call, _ *noInput) (*body[client.TagList], error) {
	counts, err := b.useCases.Reader.Tags(c.ctx, c.by)
	if err != nil {
		return nil, err
	}
	tags := lists.Convert(counts, func(count managing.TagCount) client.Tag { return client.Tag(count) })
	return answer(client.TagList{Tags: tags}), nil
}

// NamedTag is embedded in the requests about one tag.
type NamedTag struct {
	Tag string `path:"tag"`
}

type renameTagInput struct {
	NamedTag
	Body client.TagChange
}

func (b bulkRoutes) renameTag(c call, in *renameTagInput) (*body[client.BulkResult], error) {
	if strings.TrimSpace(in.Body.Name) == "" {
		return nil, usecase.InvalidField("name", "tag: it is empty")
	}
	c.allowLongAnswer()
	return answerBulk(b.useCases.Bulks.RenameTag(c.ctx, c.by, in.Tag, in.Body.Name))
}

func (b bulkRoutes) deleteTag(c call, in *NamedTag) (*body[client.BulkResult], error) {
	c.allowLongAnswer()
	return answerBulk(b.useCases.Bulks.RenameTag(c.ctx, c.by, in.Tag, ""))
}

func answerBulk(result managing.BulkResult, err error) (*body[client.BulkResult], error) {
	if err != nil {
		return nil, err
	}
	presentFailure := func(failure managing.BulkFailure) client.BulkFailure {
		return client.BulkFailure{Alias: failure.Link.Alias, Domain: nilIf(failure.Link.Domain, ""), Reason: failure.Err.Error()}
	}
	presentSample := func(sample managing.BulkSample) client.BulkSample {
		differences := presentDifferences(sample.Differences)
		return client.BulkSample{Alias: sample.Link.Alias, Domain: nilIf(sample.Link.Domain, ""), Differences: differences}
	}
	return answer(client.BulkResult{
		ID:       string(result.ID),
		Matched:  result.Matched,
		Changed:  result.Changed,
		Failed:   result.Failed,
		Failures: lists.Convert(result.Failures, presentFailure),
		Samples:  lists.ConvertOrNil(result.Samples, presentSample),
	}), nil
}
