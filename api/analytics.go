package api

import (
	"encoding/json"
	"net/http"
	"reflect"

	"github.com/danielgtaylor/huma/v2"

	"github.com/skiff/skiff/client"
	"github.com/skiff/skiff/internal/shortener"
	"github.com/skiff/skiff/internal/shortener/analytics"
)

// analyticsRoute serves the visits of a range of time.
type analyticsRoute struct {
	useCases *shortener.Service
}

func addAnalyticsRoute(rest *restAPI, config Config) {
	const mayBeReference = true
	schema := rest.operations.OpenAPI().Components.Schemas.Schema(reflect.TypeFor[client.Analytics](), mayBeReference, "")
	responses := fileResponses(analytics.CSVType)
	responses["200"].Content["application/json"] = &huma.MediaType{Schema: schema}

	route(rest, readers, strict(huma.Operation{
		Method:      http.MethodGet,
		Path:        "analytics",
		OperationID: "analytics",
		Summary:     "Add up the visits of a range of time",
		Tags:        []string{analyticsTag},
		Errors:      []int{http.StatusNotFound},
		Responses:   responses,
	}), analyticsRoute{useCases: config.Links}.serve)
}

type analyticsInput struct {
	client.AnalyticsQuery
	Format string `query:"format" enum:"json,csv" default:"json"`
}

func (a analyticsRoute) serve(c call, in *analyticsInput) (*file, error) {
	query := in.AnalyticsQuery
	ref := refIn(a.useCases, c, Named{Alias: query.Alias, Domain: query.Domain})
	query.Alias = ref.Alias
	query.Domain = ref.Domain

	c.allowLongAnswer()
	result, err := a.useCases.Analyst.Analyze(c.ctx, c.by, analytics.Query{AnalyticsQuery: query})
	if err != nil {
		return nil, err
	}
	if in.Format == string(client.CSV) {
		c.w.Header().Set("Content-Disposition", result.Disposition(query))
		return &file{ContentType: analytics.CSVType, Body: result.CSV(query)}, nil
	}

	encoded, err := json.Marshal(presentAnalytics(result, query))
	if err != nil {
		return nil, err
	}
	return &file{ContentType: "application/json", Body: encoded}, nil
}

func presentAnalytics(result analytics.Result, query client.AnalyticsQuery) client.Analytics {
	shown := client.Analytics{
		Visits:       result.Visits,
		BotVisits:    result.Bots,
		Rows:         []client.AnalyticsRow{},
		Start:        result.Range.TimeOf(result.Range.Start),
		End:          result.Range.TimeOf(result.Range.End),
		CoarseVisits: result.Coarse,
	}
	if query.Compare {
		shown.PreviousVisits = &result.Previous
	}
	if result.Coarse > 0 {
		shown.CoarseUntil = result.CoarseUntil.String()
	}

	for _, row := range result.Tables[query.By] {
		shownRow := client.AnalyticsRow{Name: row.Name, Visits: row.Visits}
		if query.Compare && analytics.IsOfTime(query.By) {
			shownRow.PreviousVisits = &row.Previous
		}
		shown.Rows = append(shown.Rows, shownRow)
	}
	return shown
}
