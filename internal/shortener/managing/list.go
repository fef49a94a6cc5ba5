package managing

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/skiff/skiff/fsm"
	"github.com/skiff/skiff/internal/domain"
	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/link/search"
	"github.com/skiff/skiff/internal/shard/reading"
	"github.com/skiff/skiff/internal/shortener/usecase"
	"github.com/skiff/skiff/internal/store"
)

const maxSearchLength = 255

// Query asks for a page of links. The zero Query asks for the newest of all that the caller manages.
type Query struct {
	Text string
	Tag  string
	// Domain is a host or domain.DefaultName. If that domain shares its links, the page also has other users'.
	Domain string
	Limit  int
	Cursor string
}

// Page is some links, the newest first.
type Page struct {
	Links []usecase.Detail
	// Next is the cursor of the next page, or empty at the end. A search through many links without an owner gives a
	// cursor with few links, or with none.
	Next string
}

// List gives a page of the links that the caller manages. It stops working when the context ends.
func (r *Reader) List(ctx context.Context, by usecase.Caller, query Query) (Page, error) {
	cursor, err := parseListCursor(query.Cursor)
	if err != nil {
		return Page{}, err
	}
	if err := usecase.CheckPageSize(query.Limit); err != nil {
		return Page{}, err
	}
	limit := cmp.Or(query.Limit, usecase.DefaultPageSize)
	freshness := reading.AsHeld
	if query.Cursor == "" {
		r.state.CatchUpIfPossible()
		freshness = r.state.FreshnessAfterCatchUp()
	}

	onDomain, err := r.domainOf(query)
	if err != nil {
		return Page{}, err
	}

	// A short URL may be longer than a search, so it comes before the check.
	named, found, err := r.linkWithShortURL(by, query, onDomain)
	if err != nil {
		return Page{}, err
	}
	if found {
		return r.describePage(by, []link.Record{named}, "")
	}

	filter, err := filterFor(by, query, onDomain)
	if err != nil {
		return Page{}, err
	}
	page, err := r.state.Links.List(ctx, filter, cursor.bookmark, limit, freshness)
	if err != nil {
		return Page{}, err
	}

	// Whoever searches for a whole alias should not have to page through millions of newer links. So a first page that
	// is unfinished shows that link ahead of its turn, and the later pages leave it out.
	exactKey := exactKeyFor(filter)
	isExactMatch := func(record link.Record) bool { return record.Key() == exactKey }
	if cursor.exactMatchShown {
		page.Links = slices.DeleteFunc(page.Links, isExactMatch)
	}
	mayAddExactMatch := query.Cursor == "" && page.Unfinished && len(page.Links) < limit
	if mayAddExactMatch && !slices.ContainsFunc(page.Links, isExactMatch) {
		match, found, err := r.listedLink(by, exactKey, filter.Tag)
		if err != nil {
			return Page{}, err
		}
		if found {
			page.Links = append(page.Links, match)
			cursor.exactMatchShown = true
		}
	}

	if page.Next == nil {
		return r.describePage(by, page.Links, "")
	}
	cursor.bookmark = *page.Next
	return r.describePage(by, page.Links, cursor.String())
}

// linkWithShortURL finds the link whose short URL is the text of a search, with or without its scheme.
func (r *Reader) linkWithShortURL(by usecase.Caller, query Query, onDomain *domain.Domain) (link.Record, bool, error) {
	shortURL := strings.TrimSpace(query.Text)
	if !strings.Contains(shortURL, "://") {
		shortURL = "https://" + shortURL
	}
	ref, isShortURL := r.targets.FromShortURL(shortURL, by.Host)
	if !isShortURL {
		return link.Record{}, false, nil
	}
	named := r.state.Machine.Domains().Serving(ref.Domain)
	if onDomain != nil && onDomain.ID != named.ID {
		return link.Record{}, false, nil
	}

	tag := composed(query.Tag)
	record, found, err := r.listedLink(by, link.KeyOf(named.ID, link.StoredAlias(ref.Alias)), tag)
	if err != nil || found {
		return record, found, err
	}
	// A visitor would get there without the punctuation too.
	trimmed := link.StoredAlias(link.TrimPunctuation(ref.Alias))
	return r.listedLink(by, link.KeyOf(named.ID, trimmed), tag)
}

// listedLink finds a link, if the caller may see it and it has the tag. The tag may be empty.
func (r *Reader) listedLink(by usecase.Caller, key link.Key, tag string) (link.Record, bool, error) {
	found, err := r.state.Links.Link(key, r.state.FreshnessAfterCatchUp())
	if err != nil || found.Record == nil {
		return link.Record{}, false, err
	}
	record := *found.Record
	hasTag := tag == "" || search.HasTag(record, tag)
	return record, hasTag && r.mayShow(by, record.Link), nil
}

// domainOf gives the domain that a query picks, or nil if it is for all.
func (r *Reader) domainOf(query Query) (*domain.Domain, error) {
	if query.Domain == "" {
		return nil, nil
	}
	named, err := usecase.DomainNamed(r.state, query.Domain)
	return named, usecase.BlameIf("domain", err, fsm.ErrNoDomain)
}

// exactKeyFor gives the key of the link whose alias is all of a filter's text.
func exactKeyFor(filter store.Filter) link.Key {
	onDomain := link.DefaultDomain
	link.Assign(&onDomain, filter.Domain)
	return link.KeyOf(onDomain, link.StoredAlias(filter.Text))
}

func (r *Reader) describePage(by usecase.Caller, records []link.Record, next string) (Page, error) {
	// An expired link without an owner is as good as gone, though it may not have been swept yet.
	now := r.state.Now()
	records = slices.DeleteFunc(records, func(record link.Record) bool { return !record.HoldsAliasAt(now) })
	details, err := usecase.NewDescriber(r.state, by).DescribeAll(records)
	if err != nil {
		return Page{}, err
	}
	return Page{Links: details, Next: next}, nil
}

// filterFor checks a query's texts. The domain may be nil.
func filterFor(by usecase.Caller, query Query, onDomain *domain.Domain) (store.Filter, error) {
	text := composed(query.Text)
	if err := link.CheckText("search", text, maxSearchLength); err != nil {
		return store.Filter{}, usecase.BlameIfInvalid("q", err)
	}
	tag := composed(query.Tag)
	if err := link.CheckText("tag", tag, link.MaxTagLength); err != nil {
		return store.Filter{}, usecase.BlameIfInvalid("tag", err)
	}

	filter := store.Filter{Owner: by.OwnerFilter(), Text: text, Tag: tag}
	if onDomain == nil {
		return filter, nil
	}
	filter.Domain = &onDomain.ID
	if onDomain.SharedLinks && !by.ManagesAll() {
		filter.Owner = link.Nobody
		filter.Viewer = by.ID
	}
	return filter, nil
}

// composed trims a text, and composes its accents as those of stored links are.
func composed(text string) string {
	return norm.NFC.String(strings.TrimSpace(text))
}
