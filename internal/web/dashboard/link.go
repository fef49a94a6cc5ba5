package dashboard

import (
	"errors"
	"slices"
	"strconv"

	"github.com/skiff/skiff/internal/shortener/managing"
	"github.com/skiff/skiff/internal/shortener/usecase"
	"github.com/skiff/skiff/internal/visits/stats"
	"github.com/skiff/skiff/internal/web/qr"
)

const (
	// rowsPerBreakdown is how many names are shown before the rest are collapsed.
	rowsPerBreakdown = 6
	// defaultSpan is one of spans.
	defaultSpan = 30
)

var (
	linkPage = newPage[statisticsView]("link", "links")
	// spans are the numbers of days that the chart can show.
	spans = []int{7, 30, 90, 365}
)

// statisticsView is one link with its visits.
type statisticsView struct {
	Link linkView
	// Renewal is nil if the link has no use for one.
	Renewal *renewal
	Trial   trialView
	// History is nil for a visitor who only sees the link because its domain shares it.
	History *historyView
	Bots    int64
	// Span is the one of Spans that Chart shows.
	Span       int
	Spans      []int
	Chart      chart
	Breakdowns []breakdown
}

// breakdown is a link's visits by one kind of source.
type breakdown struct {
	Title string
	Total int64
	// First is shown at once, and Rest on request.
	First stats.Counts
	Rest  stats.Counts
	// OfCountries has the page's script replace codes by names.
	OfCountries bool
}

func newBreakdown(title string, total int64, counts stats.Counts) breakdown {
	shown := min(len(counts), rowsPerBreakdown)
	return breakdown{Title: title, Total: total, First: counts[:shown], Rest: counts[shown:]}
}

// Showing gives the breakdown with those counts as its First, which are the ones that the template "shares" lists.
func (b breakdown) Showing(counts stats.Counts) breakdown {
	b.First = counts
	return b
}

func showLink(req *request) error {
	statistics, err := req.UseCases.Reader.Statistics(req.by, req.input.linkRef())
	if errors.Is(err, usecase.ErrNotFound) {
		return showDeletedLink(req)
	}
	if err != nil {
		return err
	}
	var past *historyView
	if req.by.SeesAll() || req.by.HasShareIn(statistics.Link.Link) {
		found, err := historyOf(req, statistics.Link.Ref())
		if err != nil {
			return err
		}
		past = &found
	}
	trial, err := trialOfSavedLink(req, statistics.Link.Ref())
	if err != nil {
		return err
	}
	shown := viewLink(req, statistics.Link)
	span := chosenSpan(req.input)
	today := req.UseCases.Now().Day()

	return linkPage.show(req, trial.Form.status, statisticsView{
		Link:       shown,
		Renewal:    renewalOf(req, shown),
		Trial:      trial,
		History:    past,
		Bots:       statistics.Bots,
		Span:       span,
		Spans:      spans,
		Chart:      newChart(statistics.Days, today, span),
		Breakdowns: breakdownsOf(statistics),
	})
}

func chosenSpan(in input) int {
	span, err := strconv.Atoi(in.text("days"))
	if err != nil || !slices.Contains(spans, span) {
		return defaultSpan
	}
	return span
}

func breakdownsOf(statistics managing.Statistics) []breakdown {
	total := statistics.Link.Visits
	countries := newBreakdown("Countries", total, statistics.Countries)
	countries.OfCountries = true
	return []breakdown{
		newBreakdown("Referrers", total, statistics.Referrers),
		newBreakdown("Browsers", total, statistics.Browsers),
		newBreakdown("Systems", total, statistics.Systems),
		countries,
	}
}

func showQRCode(req *request) error {
	found, err := req.UseCases.Reader.Get(req.by, req.input.linkRef())
	if err != nil {
		return err
	}
	return serveQRCode(req, found.Host, found.Alias)
}

func serveQRCode(req *request, host, alias string) error {
	draw := qr.SVG
	if req.input.text("format") == "png" {
		draw = qr.PNG
	}
	image, err := draw(req.Front.Origin(req.r).On(host).ShortURL(alias))
	if err != nil {
		return err
	}
	req.w.Header().Set("Content-Type", image.ContentType)
	_, _ = req.w.Write(image.Data) // A browser that has gone needs no answer.
	return nil
}
