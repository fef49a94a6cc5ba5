package dashboard

import (
	"cmp"
	"fmt"
	"net/url"
	"strconv"
	"strings"

	"github.com/skiff/skiff/client"
	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/shortener/analytics"
	"github.com/skiff/skiff/internal/visits/calendar"
)

// zoneCookie has the browser's time zone. The page's script sets it. A zone in the address goes first, so that an address
// that has one shows everybody the same.
const zoneCookie = "skiff_zone"

// periodParameters say which time a report is of, and how its chart is cut. Dates go before a number of days.
var periodParameters = []string{"days", "from", "to", "tz", "by"}

// spans are the numbers of days that a report offers.
var spans = []int{1, 7, 30, 90, 365}

// periodIn never gives nil.
func periodIn(query url.Values) url.Values {
	period := url.Values{}
	for _, name := range periodParameters {
		if value := strings.TrimSpace(query.Get(name)); value != "" {
			period.Set(name, value)
		}
	}
	return period
}

// spanIn gives the number of days up to today that a period has, or 0 if it has dates.
func spanIn(period url.Values) (int, error) {
	const mostDays = 3660
	if period.Has("from") || period.Has("to") {
		return 0, nil
	}
	if !period.Has("days") {
		return analytics.DefaultDays, nil
	}
	days, err := strconv.Atoi(period.Get("days"))
	if err != nil || days < 1 || days > mostDays {
		return 0, mistake("days", fmt.Sprintf("write a number of days from 1 to %d", mostDays))
	}
	return days, nil
}

// browserZone gives UTC if the browser has not named its zone, or has one that is not known here.
func (req *request) browserZone() string {
	cookie, err := req.r.Cookie(zoneCookie)
	if err != nil {
		return "UTC"
	}
	zone, err := calendar.ZoneNamed(cookie.Value)
	if err != nil {
		return "UTC"
	}
	return zone.String()
}

// analyticsQueryOf reads which links and which time an address is about.
func analyticsQueryOf(req *request, parameters url.Values) (client.AnalyticsQuery, error) {
	filter := analyticsFilterIn(parameters)
	query := client.AnalyticsQuery{
		From:   client.Date(filter.period.Get("from")),
		To:     client.Date(filter.period.Get("to")),
		Zone:   cmp.Or(filter.period.Get("tz"), req.browserZone()),
		Alias:  parameters.Get("alias"),
		Tags:   filter.Tags,
		Domain: filter.Domain,
		Owner:  filter.Owner,
		Team:   filter.Team,
	}
	days, err := spanIn(filter.period)
	if err != nil || days == 0 {
		return query, err
	}

	untilToday, err := req.UseCases.Analyst.RangeOf(query)
	if err != nil {
		return query, err
	}
	today := untilToday.LastDate()
	query.From = client.Date((today - link.Day(days-1)).String())
	query.To = client.Date(today.String())
	return query, nil
}

// unitsFor gives the units in which a range has neither too few bars nor too many, and the one that suits it best.
func unitsFor(within calendar.Range) (offered []calendar.Unit, best calendar.Unit) {
	switch dates := within.Dates(); {
	case dates <= 2:
		return []calendar.Unit{calendar.Hour, calendar.Day}, calendar.Hour
	case dates <= 14:
		return []calendar.Unit{calendar.Hour, calendar.Day}, calendar.Day
	case dates <= 120:
		return []calendar.Unit{calendar.Day, calendar.Week, calendar.Month}, calendar.Day
	case dates <= 731:
		return []calendar.Unit{calendar.Day, calendar.Week, calendar.Month}, calendar.Week
	default:
		return []calendar.Unit{calendar.Month}, calendar.Month
	}
}
