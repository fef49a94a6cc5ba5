package transfer

import (
	"context"
	"iter"

	"github.com/skiff/skiff/client"
	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/shard/reading"
	"github.com/skiff/skiff/internal/shortener/routing"
	"github.com/skiff/skiff/internal/shortener/usecase"
	"github.com/skiff/skiff/internal/store"
)

// exportPageSize is how many links of each shard an export holds in memory at a time.
const exportPageSize = 250

// Exporter gives links in the form that an Importer takes.
type Exporter struct {
	state *usecase.State
}

// NewExporter returns an Exporter.
func NewExporter(state *usecase.State) *Exporter {
	return &Exporter{state: state}
}

// Export gives the links that the caller manages, the newest first. If an owner is named, it gives only theirs.
//
// An export has every link that exists from its start to its end, and so it needs a quorum.
func (e *Exporter) Export(
	ctx context.Context, by usecase.Caller, ownerName string,
) (iter.Seq2[client.ImportLink, error], error) {
	filter, err := e.filterFor(by, ownerName)
	if err != nil {
		return nil, err
	}
	if err := e.state.CatchUp(); err != nil {
		return nil, err
	}
	// A shard that is down is then known before the answer has begun.
	if _, err := e.state.Links.TotalsOfUsers(nil, reading.Confirmed); err != nil {
		return nil, err
	}

	describer := usecase.NewDescriber(e.state, by)
	return func(yield func(client.ImportLink, error) bool) {
		describedDomains := map[link.DomainID]bool{link.DefaultDomain: true}
		bookmark := &store.Bookmark{}
		for bookmark != nil {
			details, next, err := e.readPage(ctx, describer, filter, *bookmark)
			if err != nil {
				yield(client.ImportLink{}, err)
				return
			}
			for _, detail := range details {
				if !detail.HoldsAliasAt(e.state.Now()) {
					continue
				}
				row := exported(detail)
				if !describedDomains[detail.Domain] {
					describedDomains[detail.Domain] = true
					row.DomainSettings = e.settingsOf(detail.Domain)
				}
				if !yield(row, nil) {
					return
				}
			}
			bookmark = next
		}
	}, nil
}

func (e *Exporter) filterFor(by usecase.Caller, ownerName string) (store.Filter, error) {
	if ownerName == "" {
		return store.Filter{Owner: by.OwnerFilter()}, nil
	}
	owner, err := usecase.UserIDOf(e.state, ownerName)
	// The right is checked before the error, so that a caller without it does not learn whether the user exists.
	if !by.Manages(owner) {
		return store.Filter{}, usecase.FieldError{Field: "owner", Err: usecase.ErrForbidden}
	}
	if err != nil {
		return store.Filter{}, usecase.BlameIfInvalid("owner", err)
	}
	return store.Filter{Owner: owner}, nil
}

// readPage gives the links after a bookmark, and the bookmark of the next page, which is nil at the end.
func (e *Exporter) readPage(
	ctx context.Context, describer usecase.Describer, filter store.Filter, from store.Bookmark,
) ([]usecase.Detail, *store.Bookmark, error) {
	page, err := e.state.Links.NextOfAll(ctx, filter.Owner, from, exportPageSize)
	if err != nil {
		return nil, nil, err
	}
	details, err := describer.DescribeAll(page.Links)
	if err != nil {
		return nil, nil, err
	}
	return details, page.Next, nil
}

// settingsOf gives what it takes to register a domain anew, or nil if it has just been removed.
func (e *Exporter) settingsOf(id link.DomainID) *client.DomainChange {
	d, found := e.state.Machine.Domains().WithID(id)
	if !found {
		return nil
	}
	return &client.DomainChange{
		RootRedirect:     absentIfZero(d.RootRedirect),
		NotFoundRedirect: absentIfZero(d.NotFoundRedirect),
		ExpiredRedirect:  absentIfZero(d.ExpiredRedirect),
		LooseAliases:     absentIfZero(d.LooseAliases),
		FallBack:         absentIfZero(d.FallBack),
		AliasLength:      absentIfZero(d.AliasLength),
		SharedLinks:      absentIfZero(d.SharedLinks),
		Dashboard:        client.Set(d.Dashboard), // Its default depends on the host.
	}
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
		Alias:          detail.Alias,
		OriginalURL:    detail.URL,
		Title:          detail.Title,
		Tags:           detail.Tags,
		CreationDate:   detail.CreatedAt.UTC(),
		Visits:         detail.Visits,
		Owner:          detail.OwnerName,
		Visibility:     client.Public,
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
	}
	if rules.StartsAt != 0 {
		row.StartDate = rules.StartsAt.UTC()
	}
	if detail.ExpiresAt != link.Never {
		row.ExpireDate = detail.ExpiresAt.UTC()
	}
	if rules.Private {
		row.Visibility = client.Private
	}
	return row
}
