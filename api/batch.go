package api

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"reflect"

	"github.com/danielgtaylor/huma/v2"

	"github.com/skiff/skiff/client"
	"github.com/skiff/skiff/internal/shortener"
	"github.com/skiff/skiff/internal/shortener/managing"
	"github.com/skiff/skiff/internal/support/lists"
	"github.com/skiff/skiff/internal/web/problem"
)

// batchRoute makes many links in one request. A link that is wrong is refused by itself, and the others are made.
type batchRoute struct {
	useCases *shortener.Service
	schemas  huma.Registry
	logger   *slog.Logger
}

func addBatchRoute(rest *restAPI, config Config) {
	batches := &batchRoute{
		useCases: config.Links,
		schemas:  rest.operations.OpenAPI().Components.Schemas,
		logger:   config.Logger,
	}
	route(rest, creators, huma.Operation{
		Method:      http.MethodPost,
		Path:        "links/batch",
		OperationID: "link_batch",
		Summary:     "Make up to 1,000 links, with a result for each",
		Tags:        []string{linksTag},
		Errors:      []int{http.StatusRequestEntityTooLarge},
		// Huma would refuse the whole batch for one wrong link, so readDraft validates each by itself.
		SkipValidateBody: true,
	}, batches.create)
}

type batchInput struct {
	Once
	Body batch
}

// batch is the request's body. The OpenAPI document names its schema after this type.
type batch struct {
	Links []batchItem `json:"links" nullable:"false" maxItems:"1000"`
}

// batchItem is a client.NewLink that has not been read yet.
type batchItem struct{ json.RawMessage }

// Schema has huma document the item as the link that it should be.
func (batchItem) Schema(schemas huma.Registry) *huma.Schema {
	return schemas.Schema(reflect.TypeFor[client.NewLink](), true, "")
}

func (b *batchRoute) create(c call, in *batchInput) (*body[client.BatchResults], error) {
	items := in.Body.Links
	if items == nil {
		return nil, problem.InField(http.StatusUnprocessableEntity, "links", "the list is missing")
	}
	if len(items) > managing.MaxBatch {
		cause := fmt.Sprintf("there are %d, and the limit is %d", len(items), managing.MaxBatch)
		return nil, problem.InField(http.StatusRequestEntityTooLarge, "links", cause)
	}

	drafts := lists.Convert(items, b.readDraft)
	outcomes, err := b.useCases.Creator.CreateAll(c.ctx, c.by, in.Key, drafts)
	if err != nil {
		return nil, err
	}
	results := make([]client.BatchResult, len(outcomes))
	for i, outcome := range outcomes {
		results[i] = b.presentOutcome(c, outcome)
	}
	return answer(client.BatchResults{Results: results}), nil
}

// readDraft gives an unreadable draft for an item that is no valid link.
func (b *batchRoute) readDraft(item batchItem) managing.Draft {
	if err := b.validate(item); err != nil {
		return managing.Draft{Unreadable: err}
	}
	var asked client.NewLink
	if err := unmarshalStrictly(item.RawMessage, &asked); err != nil {
		return managing.Draft{Unreadable: problem.New(http.StatusUnprocessableEntity, err.Error())}
	}
	return draftOf(asked)
}

// validate checks an item as huma checks the body of a single create, and gives the first finding.
func (b *batchRoute) validate(item batchItem) error {
	if _, err := measureJSON(item.RawMessage, usualLimits); err != nil {
		return err
	}
	var untyped any
	_ = json.Unmarshal(item.RawMessage, &untyped) // It is a part of a body that was read as JSON.

	const root = "link" // It is blamed if the item is wrong as a whole.
	location := huma.NewPathBuffer([]byte(root), len(root))
	var findings huma.ValidateResult
	huma.Validate(b.schemas, item.Schema(b.schemas), location, huma.ModeWriteToServer, untyped, &findings)

	fields := fieldProblemsOf(findings.Errors)
	if len(fields) == 0 {
		return nil
	}
	return problem.InField(http.StatusUnprocessableEntity, fields[0].Field, fields[0].Message)
}

func (b *batchRoute) presentOutcome(c call, outcome managing.Outcome) client.BatchResult {
	if outcome.Err != nil {
		explained := problem.Of(outcome.Err, b.logger)
		return client.BatchResult{Status: explained.Status, Error: presentProblem(explained)}
	}
	return client.BatchResult{Status: http.StatusCreated, Link: new(c.present(outcome.Link))}
}
