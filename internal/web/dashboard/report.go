package dashboard

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"net/http"
	"net/url"
	"slices"
	"strconv"

	"github.com/dustin/go-humanize"

	"github.com/skiff/skiff/client"
	"github.com/skiff/skiff/internal/domain"
	"github.com/skiff/skiff/internal/shortener/analytics"
	"github.com/skiff/skiff/internal/support/lists"
	"github.com/skiff/skiff/internal/visits/calendar"
)

// The analytics and a link's page show the same report, of many links or of one.

const (
	// rowsPerCard is how many names a card shows at once, and mostRowsPerCard how many on request. Its CSV has the rest.
	rowsPerCard     = 8
	mostRowsPerCard = 50
)

// reportSubject is which links a report is of.
type reportSubject struct {
	// path is that of the page, and links has its parameters that pick the links.
	path  string
	links url.Values
	cards []card
}

// card is one table of a report.
type card struct {
	Dimension client.Dimension
	Title     string
	// isOptional leaves the card out if none of its rows has a name.
	isOptional bool

	Total int64
	// First is shown at once, and Rest on request.
	First []cardRow
	Rest  []cardRow
	CSV   string
}

type cardRow struct {
	analytics.Row
	// Address narrows the report to the row. It is empty if nothing does.
	Address string
}

var (
	cardsOfVisitors = []card{
		{Dimension: client.ByChannel, Title: "Channels"},
		{Dimension: client.ByCountry, Title: "Countries"},
		{Dimension: client.ByDevice, Title: "Devices"},
		{Dimension: client.ByUTMCampaign, Title: "UTM campaigns", isOptional: true},
		{Dimension: client.ByUTMSource, Title: "UTM sources", isOptional: true},
		{Dimension: client.ByUTMMedium, Title: "UTM media", isOptional: true},
		{Dimension: client.ByReferrer, Title: "Referrers"},
		{Dimension: client.ByBrowser, Title: "Browsers"},
		{Dimension: client.BySystem, Title: "Systems"},
	}
	cardsOfLinks = slices.Concat(
		[]card{{Dimension: client.ByLink, Title: "Links"}, {Dimension: client.ByTag, Title: "Tags"}},
		cardsOfVisitors,
		[]card{{Dimension: client.ByDomain, Title: "Domains"}},
	)
	cardsOfOneLink = slices.Concat(
		[]card{{Dimension: client.ByTarget, Title: "Rules and splits", isOptional: true}},
		cardsOfVisitors,
	)
)

// OfCountries has the page's script replace codes by names.
func (c card) OfCountries() bool {
	return c.Dimension == client.ByCountry
}

// Showing returns a copy of the card that lists those rows.
func (c card) Showing(rows []cardRow) card {
	c.First = rows
	return c
}

// Share words a row's part of the total.
func (c card) Share(row cardRow) string {
	percent := 100 * float64(row.Visits) / float64(max(1, c.Total))
	if percent < 1 {
		return "<1%"
	}
	return fmt.Sprintf("%.0f%%", percent)
}

// reportView is the visits of a range of time.
type reportView struct {
	subject reportSubject
	period  url.Values
	status  int

	// From, To and Zone fill the form for another range.
	From string
	To   string
	Zone string
	// FollowsBrowser means that the address names no zone.
	FollowsBrowser bool
	Spans          []option
	Units          []option

	// Failure says why there are no figures, if there are none.
	Failure string
	analytics.Result
	Chart chart
	Cards []card
}

// newReportView shows a failure in place of the figures, so that the form stays for another try.
func newReportView(req *request, subject reportSubject) reportView {
	period := periodIn(req.r.URL.Query())
	view := reportView{
		subject:        subject,
		period:         period,
		status:         http.StatusOK,
		From:           period.Get("from"),
		To:             period.Get("to"),
		Zone:           cmp.Or(period.Get("tz"), req.browserZone()),
		FollowsBrowser: !period.Has("tz"),
	}
	view.offerSpans()
	if err := view.fill(req); err != nil {
		explained := explain(req, err)
		view.Failure = sentence(explained)
		view.status = explained.Status
	}
	return view
}

// Path is where the form for another range leads, and Links are the parameters that stay then.
func (v reportView) Path() string      { return v.subject.path }
func (v reportView) Links() url.Values { return v.subject.links }

// parameters gives a copy of the page's own.
func (v reportView) parameters() url.Values {
	query := maps.Clone(v.period)
	maps.Copy(query, v.subject.links)
	return query
}

func (v *reportView) offerSpans() {
	chosen, _ := spanIn(v.period) // A wrong number chooses none.
	for _, days := range spans {
		query := v.parameters()
		for _, name := range []string{"from", "to", "by"} {
			query.Del(name)
		}
		query.Set("days", strconv.Itoa(days))

		label := fmt.Sprintf("%d days", days)
		if days == 1 {
			label = "Today"
		}
		v.Spans = append(v.Spans, option{Label: label, Address: addressWith(v.subject.path, query), IsChosen: days == chosen})
	}
}

// chooseUnit takes the unit that the address asks for if it is on offer, and otherwise the best one.
func (v *reportView) chooseUnit(within calendar.Range) calendar.Unit {
	offered, chosen := unitsFor(within)
	if asked := calendar.Unit(v.period.Get("by")); slices.Contains(offered, asked) {
		chosen = asked
	}
	for _, unit := range offered {
		query := v.parameters()
		query.Set("by", string(unit))
		v.Units = append(v.Units, option{Label: string(unit), Address: addressWith(v.subject.path, query), IsChosen: unit == chosen})
	}
	return chosen
}

func (v *reportView) fill(req *request) error {
	asked, err := analyticsQueryOf(req, v.parameters())
	if err != nil {
		return err
	}
	within, err := req.UseCases.Analyst.RangeOf(asked)
	if err != nil {
		return err
	}
	v.From = within.FirstDate().String()
	v.To = within.LastDate().String()

	unit := v.chooseUnit(within)
	asked.By = client.Dimension(unit)
	asked.Compare = true
	asked.Limit = mostRowsPerCard
	dimensions := lists.Convert(v.subject.cards, func(c card) client.Dimension { return c.Dimension })
	v.Result, err = analyze(req, analytics.Query{AnalyticsQuery: asked, AlsoBy: dimensions})
	if err != nil {
		return err
	}

	v.Chart = newChart(v.Tables[asked.By], unit)
	v.Chart.CSV = v.addressOfCSV(asked.By)
	for _, next := range v.subject.cards {
		v.addCard(next)
	}
	return nil
}

func (v *reportView) addCard(next card) {
	rows := lists.Convert(v.Tables[next.Dimension], func(row analytics.Row) cardRow {
		return cardRow{Row: row, Address: v.narrowedTo(next.Dimension, row)}
	})
	hasName := slices.ContainsFunc(rows, func(row cardRow) bool { return !row.IsRest })
	isOnlyDefaultDomain := next.Dimension == client.ByDomain && len(rows) == 1 && rows[0].Name == domain.DefaultName
	if len(rows) == 0 || (next.isOptional && !hasName) || isOnlyDefaultDomain {
		return
	}

	shown := min(len(rows), rowsPerCard)
	next.Total = v.Visits
	next.First = rows[:shown]
	next.Rest = rows[shown:]
	next.CSV = v.addressOfCSV(next.Dimension)
	v.Cards = append(v.Cards, next)
}

func (v reportView) addressOfCSV(dimension client.Dimension) string {
	query := v.parameters()
	query.Del("by")
	query.Set("tz", v.Zone)
	query.Set("table", string(dimension))
	return addressWith(analyticsPath+"/csv", query)
}

// narrowedTo gives the address of the same range for the links of one row, or "".
func (v reportView) narrowedTo(dimension client.Dimension, row analytics.Row) string {
	switch {
	case row.IsRest:
		return ""
	case dimension == client.ByLink:
		query := maps.Clone(v.period)
		maps.Copy(query, parametersOfLink(row.Link))
		return addressWith(linkPath, query)
	case dimension == client.ByTag || dimension == client.ByDomain:
		return analyticsFilterIn(v.parameters()).With(string(dimension), row.Name)
	default:
		return ""
	}
}

// Before names the period that the range is compared with.
func (v reportView) Before() string {
	if v.Range.Dates() == 1 {
		return "The day before"
	}
	return "The " + countOf(int64(v.Range.Dates()), "day") + " before"
}

// Trend words the change since that period, such as +12%. It is empty if that had no visits.
func (v reportView) Trend() string {
	if v.Previous == 0 {
		return ""
	}
	percent := int64(math.Round(100 * float64(v.Visits-v.Previous) / float64(v.Previous)))
	if percent < 0 {
		return "−" + humanize.Comma(-percent) + "%"
	}
	return "+" + humanize.Comma(percent) + "%"
}
