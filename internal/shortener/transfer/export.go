package transfer

import (
	"context"
	"fmt"
	"iter"

	"github.com/skiff/skiff/client"
	"github.com/skiff/skiff/internal/account"
	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/shard/reading"
	"github.com/skiff/skiff/internal/shortener/routing"
	"github.com/skiff/skiff/internal/shortener/usecase"
)

// exportPageSize is how many links of each shard an export holds in memory at a time.
const exportPageSize = 250

// Exporter gives links in the form that an Importer takes.
type Exporter struct {
	state    *usecase.State
	selector *usecase.Selector
}

// NewExporter returns an Exporter.
func NewExporter(state *usecase.State, selector *usecase.Selector) *Exporter {
	return &Exporter{state: state, selector: selector}
}

// Export gives the links that a list would, but for those whose targets the caller may not read.
//
// An export has every link that exists from its start to its end, and so it needs a quorum.
func (e *Exporter) Export(
	ctx context.Context, by usecase.Caller, selection usecase.Selection,
) (iter.Seq2[client.ImportLink, error], error) {
	// Someone who sees nobody else's links does not learn whether that user exists.
	seesOthers := by.SeesAll() || by.Teams != "" || selection.Domain != ""
	if !seesOthers && selection.Owner != "" && account.StoredName(selection.Owner) != by.Name {
		return nil, usecase.FieldError{Field: "owner", Err: usecase.ErrForbidden}
	}
	if err := e.state.CatchUp(); err != nil {
		return nil, err
	}
	selected, err := e.selector.Select(by, selection)
	if err != nil {
		return nil, err
	}
	// Visits go on meanwhile, so in their order a link could be missed.
	selected.Filter.ByVisits = false

	// A shard that is down is then known before the answer has begun.
	if _, err := e.state.Links.TotalsOfUsers(nil, reading.Confirmed); err != nil {
		return nil, err
	}

	return func(yield func(client.ImportLink, error) bool) {
		run := exportRun{
			state:            e.state,
			describer:        usecase.NewDescriber(e.state, by),
			describedDomains: map[link.DomainID]bool{link.DefaultDomain: true},
		}
		for records, err := range e.selector.AllPages(ctx, selected, exportPageSize) {
			var rows []client.ImportLink
			if err == nil {
				rows, err = run.rowsFor(records)
			}
			if err != nil {
				yield(client.ImportLink{}, err)
				return
			}
			for _, row := range rows {
				if !yield(row, nil) {
					return
				}
			}
		}
	}, nil
}

// exportRun is one export on its way out.
type exportRun struct {
	state     *usecase.State
	describer usecase.Describer
	// describedDomains has those whose settings an earlier row has carried.
	describedDomains map[link.DomainID]bool
}

func (r exportRun) rowsFor(records []link.Record) ([]client.ImportLink, error) {
	details, err := r.describer.DescribeAll(records)
	if err != nil {
		return nil, err
	}

	rows := make([]client.ImportLink, 0, len(details))
	for _, detail := range details {
		if detail.HidesTargets || !detail.HoldsAliasAt(r.state.Now()) {
			continue
		}
		row := exported(detail)
		if !r.describedDomains[detail.Domain] {
			r.describedDomains[detail.Domain] = true
			row.DomainSettings, err = r.settingsOf(detail.Domain)
			if err != nil {
				return nil, err
			}
		}
		rows = append(rows, row)
	}
	return rows, nil
}

// settingsOf gives what it takes to register a domain anew, or nil if it has just been removed.
func (r exportRun) settingsOf(id link.DomainID) (*client.DomainChange, error) {
	d, found := r.state.Machine.Domains().WithID(id)
	if !found {
		return nil, nil
	}
	teams, err := r.state.Replica.TeamNames(d.Teams)
	if err != nil {
		return nil, fmt.Errorf("read teams: %w", err)
	}

	settings := &client.DomainChange{
		RootRedirect:     absentIfZero(d.RootRedirect),
		NotFoundRedirect: absentIfZero(d.NotFoundRedirect),
		ExpiredRedirect:  absentIfZero(d.ExpiredRedirect),
		LooseAliases:     absentIfZero(d.LooseAliases),
		FallBack:         absentIfZero(d.FallBack),
		AliasLength:      absentIfZero(d.AliasLength),
		SharedLinks:      absentIfZero(d.SharedLinks),
		Dashboard:        client.Set(d.Dashboard), // Its default depends on the host.
	}
	if !d.HoldDeleted {
		settings.HoldDeleted = client.Set(false)
	}
	if len(teams) > 0 {
		settings.Teams = client.Set(teams)
	}
	return settings, nil
}

func absentIfZero[T comparable](value T) client.Optional[T] {
	var zero T
	if value == zero {
		return client.Optional[T]{}
	}
	return client.Set(value)
}

func exported(detail usecase.Detail) client.ImportLink {
	rules := detail.RulesOrDefault()
	row := client.ImportLink{
		Alias:          detail.Record.Alias,
		OriginalURL:    detail.URL,
		Title:          detail.Title,
		Tags:           detail.Tags,
		CreationDate:   detail.CreatedAt.UTC(),
		Visits:         detail.Visits,
		Owner:          detail.OwnerName,
		Visibility:     usecase.VisibilityOf(detail.Link),
		AllowedUsers:   detail.AllowedNames,
		PasswordHash:   string(rules.Password),
		MaxVisits:      rules.MaxVisits,
		VisitsUsed:     rules.Used,
		RedirectStatus: rules.Status,
		ForwardQuery:   rules.ForwardQuery,
		Strategy:       client.Strategy(detail.Strategy),
		UserName:       detail.Salt,
		Domain:         detail.Host,
		FallbackURL:    rules.Fallback,
		ForwardPath:    rules.ForwardPath,
		OverrideQuery:  rules.OverrideQuery,
		Rules:          routing.ShowRules(rules.Routes),
		Split:          routing.ShowSplit(rules.Split),
		Team:           detail.TeamName,
		RenamedTo:      rules.LaterAliases,
	}
	if rules.StartsAt != 0 {
		row.StartDate = rules.StartsAt.UTC()
	}
	if detail.ExpiresAt != link.Never {
		row.ExpireDate = detail.ExpiresAt.UTC()
	}
	return row
}
