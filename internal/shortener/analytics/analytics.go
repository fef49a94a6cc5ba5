// Package analytics says how often links were visited in a range of time, and by whom. It reads the range in the reader's
// time zone, has each shard add up the links that the reader may see, and names the rows.
package analytics

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/skiff/skiff/client"
	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/shortener/usecase"
	"github.com/skiff/skiff/internal/store"
	"github.com/skiff/skiff/internal/support/lists"
	"github.com/skiff/skiff/internal/visits/calendar"
	"github.com/skiff/skiff/internal/visits/report"
)

// The limits of the names in a table.
const (
	DefaultLimit = 1000
	MaxLimit     = 5000
)

// Links finds a link for those who may see it.
type Links interface {
	Get(by usecase.Caller, ref usecase.Ref) (usecase.Detail, error)
}

// Analyst answers questions about visits.
type Analyst struct {
	state    *usecase.State
	selector *usecase.Selector
	links    Links
}

// NewAnalyst returns an Analyst.
func NewAnalyst(state *usecase.State, selector *usecase.Selector, links Links) *Analyst {
	return &Analyst{state: state, selector: selector, links: links}
}

// Query asks for the visits of a range, broken down in several ways at once.
type Query struct {
	// AnalyticsQuery has an alias, and never a short URL.
	client.AnalyticsQuery
	// AlsoBy has more dimensions than By. None of them may be one of time.
	AlsoBy []client.Dimension
}

func (q Query) has(dimension client.Dimension) bool {
	return q.By == dimension || slices.Contains(q.AlsoBy, dimension)
}

// Result is the answer to a Query.
type Result struct {
	Range calendar.Range
	// Visits leaves out those of bots.
	Visits int64
	Bots   int64
	// Previous is 0 unless the query compares.
	Previous int64
	// Coarse is how many of the visits are only known by their day in UTC. CoarseUntil is the last of those days.
	Coarse      int64
	CoarseUntil link.Day
	// PreviousIsCoarse means that Previous has such visits.
	PreviousIsCoarse bool
	Tables           map[client.Dimension][]Row
}

// Row is the visits that share a time or a name.
type Row struct {
	Name   string
	Visits int64
	// IsRest means that the row gathers what has no name, or one that is too rare to be listed.
	IsRest bool

	// Start and Previous are only set in a row of time.
	Start    time.Time
	Previous int64
	// Link and Title are only set in the row of a link.
	Link  usecase.Ref
	Title string
}

// Analyze reads the links once, however many tables are wanted. It stops working when the context ends.
func (a *Analyst) Analyze(ctx context.Context, by usecase.Caller, query Query) (Result, error) {
	within, err := a.RangeOf(query.AnalyticsQuery)
	if err != nil {
		return Result{}, err
	}
	query.Limit = cmp.Or(query.Limit, DefaultLimit)
	question, err := questionFor(query, within)
	if err != nil {
		return Result{}, err
	}
	found, err := a.readReport(ctx, by, query, question)
	if err != nil {
		return Result{}, err
	}

	result := Result{
		Range:       within,
		Visits:      found.Visits,
		Bots:        found.Bots,
		Coarse:      found.Coarse,
		CoarseUntil: found.LastCoarseDay,
		Tables:      map[client.Dimension][]Row{},

		PreviousIsCoarse: found.EarlierIsCoarse,
	}
	for _, visits := range found.Earlier {
		result.Previous += visits
	}

	named := tables{report: found, domains: a.state.Machine.Domains(), limit: query.Limit}
	for _, dimension := range slices.Concat([]client.Dimension{query.By}, query.AlsoBy) {
		if IsOfTime(dimension) {
			result.Tables[dimension] = named.byTime(within, question.Range, calendar.Unit(dimension))
		} else {
			result.Tables[dimension] = named.byName(dimension)
		}
	}
	return result, nil
}

// IsOfTime reports whether a dimension cuts the range into parts.
func IsOfTime(dimension client.Dimension) bool {
	return slices.Contains(calendar.Units, calendar.Unit(dimension))
}

func questionFor(query Query, within calendar.Range) (report.Question, error) {
	if query.By != "" && !IsOfTime(query.By) && !slices.Contains(NamedDimensions, query.By) {
		names := lists.Convert(NamedDimensions, func(dimension client.Dimension) string { return string(dimension) })
		return report.Question{}, usecase.InvalidField("by", "choice %.40q: write hour, day, week, month, %s", query.By, strings.Join(names, ", "))
	}

	starts := []link.Quarter{within.Start}
	if IsOfTime(query.By) {
		var fits bool
		starts, fits = within.Cut(calendar.Unit(query.By))
		if !fits {
			return report.Question{}, usecase.InvalidField("by", "range: it has more than %s %ss; shorten it, or choose a longer unit",
				humanize.Comma(calendar.MaxParts), query.By)
		}
	}

	question := report.Question{Range: within.Edges(starts), WithTags: query.has(client.ByTag)}
	if query.Compare {
		question.Earlier = within.Earlier(question.Range)
	}
	if query.has(client.ByLink) {
		question.TopLinks = query.Limit
	}
	for dimension := range labelledDimensions {
		question.WithLabels = question.WithLabels || query.has(dimension)
	}
	return question, nil
}

func (a *Analyst) readReport(ctx context.Context, by usecase.Caller, query Query, question report.Question) (report.Report, error) {
	a.state.CatchUpIfPossible()
	selection := usecase.Selection{Tags: query.Tags, Domain: query.Domain, Owner: query.Owner, Team: query.Team}
	selected, err := a.selector.Select(by, selection)
	if err != nil {
		return report.Report{}, err
	}
	if !by.ManagesAll() {
		selected.Filter.Secrets = &store.Sight{User: by.ID, Teams: by.Teams}
	}
	if query.Alias == "" {
		return a.state.Links.Report(ctx, selected.Filter, question, a.state.FreshnessAfterCatchUp())
	}

	only, err := a.findLink(by, usecase.Ref{Domain: query.Domain, Alias: query.Alias})
	if err != nil {
		return report.Report{}, err
	}
	// findLink has checked the access, which includes the links that a domain shares.
	selected.Filter.Sight = nil
	return a.state.Links.ReportOfLink(ctx, only.Key(), selected.Filter, question)
}

// findLink also takes the name that a link has in a table, which is host/alias on a registered domain.
func (a *Analyst) findLink(by usecase.Caller, ref usecase.Ref) (usecase.Detail, error) {
	found, err := a.links.Get(by, ref)
	host, alias, _ := strings.Cut(ref.Alias, "/")
	_, isRegistered := a.state.Machine.Domains().Registered(host)
	if errors.Is(err, usecase.ErrNotFound) && ref.Domain == "" && isRegistered {
		return a.links.Get(by, usecase.Ref{Domain: host, Alias: alias})
	}
	return found, err
}
