package api

import (
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/skiff/skiff/client"
	"github.com/skiff/skiff/internal/shortener"
	"github.com/skiff/skiff/internal/shortener/usecase"
	"github.com/skiff/skiff/internal/transfer/exporter"
)

// transferRoutes serves imports and exports.
type transferRoutes struct {
	useCases *shortener.Service
}

func addTransferRoutes(rest *restAPI, config Config) {
	transfers := transferRoutes{useCases: config.Links}
	route(rest, creators, huma.Operation{
		Method:      http.MethodPost,
		Path:        "import",
		OperationID: "import",
		Summary:     "Store links that come from elsewhere",
		Tags:        []string{linksTag},
		Errors:      []int{http.StatusRequestEntityTooLarge},
		// Validating would read each of a large import's millions of rows twice.
		SkipValidateBody: true,
	}, transfers.importLinks)
	route(rest, readers, huma.Operation{
		Method:      http.MethodGet,
		Path:        "export",
		OperationID: "export",
		Summary:     "Download links, with their protections",
		Tags:        []string{linksTag},
		Responses:   fileResponses(exporter.ContentType(client.CSV), exporter.ContentType(client.JSONLines)),
	}, transfers.exportLinks)
}

func (t transferRoutes) importLinks(c call, in *body[client.ImportRequest]) (*body[client.ImportResult], error) {
	result, err := t.useCases.Importer.Import(c.ctx, c.by, in.Body)
	if err != nil {
		return nil, err
	}
	result.Origin = string(c.origin)
	return answer(result), nil
}

type exportInput struct {
	Format client.ExportFormat `query:"format" enum:"csv,jsonl" default:"csv"`
	client.LinkFilter
}

func (t transferRoutes) exportLinks(c call, in *exportInput) (*huma.StreamResponse, error) {
	links, err := t.useCases.Exporter.Export(c.ctx, c.by, usecase.SelectionOf(in.LinkFilter))
	if err != nil {
		return nil, err
	}
	stream := func(ctx huma.Context) {
		exporter.SetHeaders(c.w.Header(), in.Format)
		ctx.SetStatus(http.StatusOK)
		if c.wantsBody() {
			exporter.Serve(c.w, in.Format, c.origin, links)
		}
	}
	return &huma.StreamResponse{Body: stream}, nil
}
