package analytics

import (
	"cmp"
	"slices"

	"github.com/skiff/skiff/client"
	"github.com/skiff/skiff/internal/domain"
	"github.com/skiff/skiff/internal/shortener/usecase"
	"github.com/skiff/skiff/internal/visits/calendar"
	"github.com/skiff/skiff/internal/visits/channel"
	"github.com/skiff/skiff/internal/visits/report"
	"github.com/skiff/skiff/internal/visits/stats"
	"github.com/skiff/skiff/internal/visits/timeline"
)

// NamedDimensions are all but those of time.
var NamedDimensions = []client.Dimension{
	client.ByLink, client.ByTag, client.ByDomain, client.ByChannel, client.ByReferrer, client.ByCountry, client.ByDevice,
	client.ByBrowser, client.BySystem, client.ByUTMSource, client.ByUTMMedium, client.ByUTMCampaign, client.ByTarget,
}

// The names of the visits that have none. Where users choose the names, brackets tell these from theirs.
const (
	direct         = "direct"
	unknown        = "unknown"
	noneOfUsers    = "(none)"
	unknownOfUsers = "(unknown)"
)

// labelled says how a dimension is read from a report's labels.
type labelled struct {
	trait timeline.Trait
	// group gives the row that a label's name belongs to. It is nil if each name has its own.
	group func(name string) string
	// missing names the visits that have no such label, and coarse those that have lost all their labels.
	missing string
	coarse  string
}

var labelledDimensions = map[client.Dimension]labelled{
	client.ByChannel:     {trait: timeline.Referrer, group: channel.Of, missing: direct, coarse: unknown},
	client.ByReferrer:    {trait: timeline.Referrer, missing: direct, coarse: unknown},
	client.ByCountry:     {trait: timeline.Country, missing: unknown, coarse: unknown},
	client.ByDevice:      {trait: timeline.System, group: deviceOf, missing: unknown, coarse: unknown},
	client.ByBrowser:     {trait: timeline.Browser, missing: unknown, coarse: unknown},
	client.BySystem:      {trait: timeline.System, missing: unknown, coarse: unknown},
	client.ByUTMSource:   {trait: timeline.UTMSource, missing: noneOfUsers, coarse: unknownOfUsers},
	client.ByUTMMedium:   {trait: timeline.UTMMedium, missing: noneOfUsers, coarse: unknownOfUsers},
	client.ByUTMCampaign: {trait: timeline.UTMCampaign, missing: noneOfUsers, coarse: unknownOfUsers},
	client.ByTarget:      {trait: timeline.Target, missing: "original_url", coarse: unknownOfUsers},
}

// deviceOf divides the systems as the rules of links do.
func deviceOf(system string) string {
	switch system {
	case "iOS", "Android":
		return "mobile"
	case "Windows", "MacOS", "Linux", "ChromeOS":
		return "desktop"
	default:
		return stats.Other
	}
}

// tables turns a report into rows.
type tables struct {
	report  report.Report
	domains *domain.Set
	limit   int
}

func (t tables) byTime(within calendar.Range, edges report.Edges, unit calendar.Unit) []Row {
	rows := make([]Row, len(t.report.Series))
	for part, visits := range t.report.Series {
		start := edges[part].Quarter
		rows[part] = Row{Name: within.NameOf(start, unit), Visits: visits, Start: within.TimeOf(start)}
	}
	for part, visits := range t.report.Earlier {
		rows[part].Previous = visits
	}
	return rows
}

// byName gives no rows for the empty dimension.
func (t tables) byName(dimension client.Dimension) []Row {
	switch dimension {
	case "":
		return nil
	case client.ByLink:
		return t.byLink()
	case client.ByTag:
		return t.byTag()
	case client.ByDomain:
		return t.byDomain()
	default:
		return t.byLabel(labelledDimensions[dimension])
	}
}

func (t tables) byLink() []Row {
	var rows []Row
	rest := t.report.Visits
	for _, top := range t.report.Links {
		id, alias := top.Key.Split()
		onDomain, isKnown := t.domains.WithID(id)
		if !isKnown {
			continue
		}
		row := Row{Name: alias, Visits: top.Visits, Link: usecase.Ref{Domain: onDomain.Host, Alias: alias}, Title: top.Title}
		if !onDomain.IsDefault() {
			row.Name = onDomain.Host + "/" + alias
		}
		rows = append(rows, row)
		rest -= top.Visits
	}
	return t.ranked(rows, Row{Name: timeline.OtherOfUsers, Visits: rest})
}

func (t tables) byTag() []Row {
	rows := []Row{{Name: noneOfUsers, Visits: t.report.Visits - t.report.Tagged, IsRest: true}}
	for _, tag := range t.report.Tags {
		rows = append(rows, Row{Name: tag.Name, Visits: tag.Visits})
	}
	return t.ranked(rows, Row{Name: timeline.OtherOfUsers})
}

func (t tables) byDomain() []Row {
	var rows []Row
	other := Row{Name: timeline.OtherOfUsers}
	for id, visits := range t.report.Domains {
		known, isKnown := t.domains.WithID(id)
		if !isKnown {
			other.Visits += visits
			continue
		}
		rows = append(rows, Row{Name: known.Name(), Visits: visits})
	}
	return t.ranked(rows, other)
}

func (t tables) byLabel(dimension labelled) []Row {
	visits := map[string]int64{}
	unlabelled := t.report.Visits - t.report.Coarse
	for _, count := range t.report.Labels {
		if count.Trait != dimension.trait {
			continue
		}
		name := count.Name
		if dimension.group != nil {
			name = dimension.group(name)
		}
		visits[name] += count.Visits
		unlabelled -= count.Visits
	}
	visits[dimension.missing] += unlabelled
	visits[dimension.coarse] += t.report.Coarse

	var rows []Row
	for name, count := range visits {
		rows = append(rows, Row{Name: name, Visits: count, IsRest: name == dimension.missing || name == dimension.coarse})
	}
	return t.ranked(rows, Row{Name: dimension.trait.Other().Name})
}

// ranked puts the most visited first, and leaves out the empty rows. Those past the limit are added to other, which comes last.
func (t tables) ranked(rows []Row, other Row) []Row {
	slices.SortFunc(rows, func(a, b Row) int { return cmp.Or(cmp.Compare(b.Visits, a.Visits), cmp.Compare(a.Name, b.Name)) })

	var listed []Row
	for _, row := range rows {
		switch {
		case row.Visits <= 0:
		case len(listed) == t.limit || (row.Name == other.Name && row.Link.Alias == ""):
			other.Visits += row.Visits
		default:
			listed = append(listed, row)
		}
	}
	if other.Visits <= 0 {
		return listed
	}
	other.IsRest = true
	return append(listed, other)
}
