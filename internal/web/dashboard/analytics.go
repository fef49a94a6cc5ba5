package dashboard

import (
	"net/http"
	"net/url"
	"time"

	"github.com/skiff/skiff/client"
	"github.com/skiff/skiff/internal/shortener/analytics"
	"github.com/skiff/skiff/internal/transfer/exporter"
	"github.com/skiff/skiff/internal/web/intake"
)

const analyticsPath = "/-/analytics"

var analyticsPage = newPage[analyticsView]("analytics", "analytics")

// analyticsView is the visits of many links.
type analyticsView struct {
	Filter listFilter
	Chips  []chip
	Report reportView
}

// analyticsFilterIn is filterIn for the analytics, which know no search, state or order.
func analyticsFilterIn(query url.Values) listFilter {
	asked := filterIn(query)
	return listFilter{
		LinkFilter: client.LinkFilter{Tags: asked.Tags, Domain: asked.Domain, Owner: asked.Owner, Team: asked.Team},
		period:     periodIn(query),
	}
}

// AllLinks is this page without its filter.
func (v analyticsView) AllLinks() string {
	return addressWith(analyticsPath, v.Filter.period)
}

// List is the list of the same links.
func (v analyticsView) List() string {
	return addressWith(linksPath, v.Filter.LinkFilter.Query())
}

// Narrows reports whether the page leaves any link out.
func (v analyticsView) Narrows() bool {
	return len(v.Filter.LinkFilter.Query()) > 0
}

func showAnalytics(req *request) error {
	query := req.r.URL.Query()
	if query.Get("alias") != "" {
		req.redirect(addressWith(linkPath, query))
		return nil
	}

	filter := analyticsFilterIn(query)
	chips, err := chipsFor(req, filter)
	if err != nil {
		return err
	}
	subject := reportSubject{path: analyticsPath, links: filter.LinkFilter.Query(), cards: cardsOfLinks}
	shown := newReportView(req, subject)
	return analyticsPage.show(req, shown.status, analyticsView{Filter: filter, Chips: chips, Report: shown})
}

// downloadTable serves one table of a report, with as many rows as a table may have.
func downloadTable(req *request) error {
	query, err := analyticsQueryOf(req, req.r.URL.Query())
	if err != nil {
		return err
	}
	query.By = client.Dimension(req.input.text("table"))
	query.Compare = analytics.IsOfTime(query.By)
	query.Limit = analytics.MaxLimit
	result, err := analyze(req, analytics.Query{AnalyticsQuery: query})
	if err != nil {
		return err
	}

	req.w.Header().Set("Content-Type", analytics.CSVType)
	req.w.Header().Set("Content-Disposition", result.Disposition(query))
	// A spreadsheet needs the mark to take the file for UTF-8. A browser that has gone needs no answer.
	_, _ = req.w.Write(append([]byte(exporter.ByteOrderMark), result.CSV(query)...))
	return nil
}

// reportTimeout allows for a report that has to read millions of links.
const reportTimeout = 3 * time.Minute

func analyze(req *request, query analytics.Query) (analytics.Result, error) {
	endWork, err := req.Intake.StartWork(req.ctx, req.by.ID, intake.ReportBytes)
	if err != nil {
		return analytics.Result{}, err
	}
	defer endWork()
	_ = http.NewResponseController(req.w).SetWriteDeadline(time.Now().Add(reportTimeout)) // Only a closed connection refuses.
	return req.UseCases.Analyst.Analyze(req.ctx, req.by, query)
}
