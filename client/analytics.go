package client

import (
	"context"
	"net/http"
	"net/url"
	"strconv"
	"time"
)

// analyticsTimeout is longer than answerTimeout, because a report may have to read millions of links.
const analyticsTimeout = 3 * time.Minute

// Dimension is what visits are broken down by.
type Dimension string

// The dimensions of time give their rows in order, with the empty ones.
const (
	ByHour  Dimension = "hour"
	ByDay   Dimension = "day"
	ByWeek  Dimension = "week"
	ByMonth Dimension = "month"
)

// The other dimensions give the most visited first.
const (
	ByLink        Dimension = "link"
	ByTag         Dimension = "tag"
	ByDomain      Dimension = "domain"
	ByChannel     Dimension = "channel"
	ByReferrer    Dimension = "referrer"
	ByCountry     Dimension = "country"
	ByDevice      Dimension = "device"
	ByBrowser     Dimension = "browser"
	BySystem      Dimension = "system"
	ByUTMSource   Dimension = "utm_source"
	ByUTMMedium   Dimension = "utm_medium"
	ByUTMCampaign Dimension = "utm_campaign"
	ByTarget      Dimension = "target"
)

// AnalyticsQuery asks for the visits of some links in a range of time. The zero AnalyticsQuery asks for the totals of the last
// 30 days in UTC, of all the links that the key sees.
type AnalyticsQuery struct {
	From Date   `query:"from" doc:"A date, or a time in RFC 3339, which is rounded down to a quarter of an hour. 29 days before to unless given."`
	To   Date   `query:"to" doc:"A date, which is included, or a time, which is rounded up. Today unless given."`
	Zone string `query:"tz" doc:"An IANA time zone, such as America/Los_Angeles. UTC unless given."`

	By      Dimension `query:"by" doc:"hour, day, week, month, link, tag, domain, channel, referrer, country, device, browser, system, utm_source, utm_medium, utm_campaign or target. Without it there are no rows."`
	Limit   int       `query:"limit" minimum:"1" maximum:"5000" doc:"How many names get a row, unless the rows are times. One more row has the rest. 1,000 unless given."`
	Compare bool      `query:"compare" doc:"Adds the visits of as many days before the range."`

	Alias  string   `query:"alias" doc:"Only this link, on the domain. Its short URL will do too."`
	Tags   []string `query:"tag,explode" doc:"Only the links that have them all."`
	Domain string   `query:"domain" doc:"Only the links of this host, or of default."`
	Owner  string   `query:"owner" doc:"Only this user's links."`
	Team   string   `query:"team" doc:"Only this team's links."`
}

// Query gives the parameters of the request.
func (q AnalyticsQuery) Query() url.Values {
	query := url.Values{
		"from":   {string(q.From)},
		"to":     {string(q.To)},
		"tz":     {q.Zone},
		"by":     {string(q.By)},
		"alias":  {q.Alias},
		"tag":    q.Tags,
		"domain": {q.Domain},
		"owner":  {q.Owner},
		"team":   {q.Team},
	}
	if q.Limit != 0 {
		query.Set("limit", strconv.Itoa(q.Limit))
	}
	if q.Compare {
		query.Set("compare", "true")
	}
	return withoutEmpty(query)
}

// Analytics is the visits of a range. Only BotVisits includes those of bots.
type Analytics struct {
	Visits    int64          `json:"visits"`
	BotVisits int64          `json:"bot_visits"`
	Rows      []AnalyticsRow `json:"rows" nullable:"false" doc:"They add up to visits, except that a link counts under each of its tags."`

	Start          time.Time `json:"start" doc:"The first instant of the range."`
	End            time.Time `json:"end" doc:"The first instant after it."`
	PreviousVisits *int64    `json:"previous_visits,omitempty" doc:"Only with compare."`
	CoarseVisits   int64     `json:"coarse_visits" doc:"Of the visits, those of which only the day in UTC is known. They are shown under that date."`
	CoarseUntil    string    `json:"coarse_until,omitempty" format:"date" doc:"The last date that has any."`
}

// AnalyticsRow is the visits that share a time or a name.
type AnalyticsRow struct {
	Name           string `json:"name"`
	Visits         int64  `json:"visits"`
	PreviousVisits *int64 `json:"previous_visits,omitempty" doc:"Only with compare, and by a time."`
}

// Analytics returns the visits of a range of time.
func (c *Client) Analytics(ctx context.Context, q AnalyticsQuery) (Analytics, error) {
	r := request{method: http.MethodGet, path: "analytics?" + q.Query().Encode(), timeout: analyticsTimeout}
	return call[struct{}, Analytics](ctx, c, r, nil)
}

// AnalyticsCSV returns the rows of Analytics as a file for a spreadsheet.
func (c *Client) AnalyticsCSV(ctx context.Context, q AnalyticsQuery) ([]byte, error) {
	query := q.Query()
	query.Set("format", string(CSV))
	return c.fetch(ctx, request{method: http.MethodGet, path: "analytics?" + query.Encode(), timeout: analyticsTimeout})
}
