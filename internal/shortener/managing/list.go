package managing

import (
	"cmp"
	"context"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/shard/reading"
	"github.com/skiff/skiff/internal/shortener/usecase"
	"github.com/skiff/skiff/internal/store"
	"github.com/skiff/skiff/internal/support/lists"
)

// Query asks for a page of links.
type Query struct {
	usecase.Selection
	Limit  int
	Cursor string
}

// Page is some links, in the order that was asked for.
type Page struct {
	Links []usecase.Detail
	// Next is the cursor of the next page, or empty at the end. A search through many links without an owner gives a
	// cursor with few links, or with none.
	Next string
}

// List gives a page of the links that the caller sees. It stops working when the context ends.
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
	selected, err := r.selector.Select(by, query.Selection)
	if err != nil {
		return Page{}, err
	}
	if selected.Named != nil {
		return r.describePage(by, []link.Record{*selected.Named}, "")
	}

	request := reading.PageRequest{Filter: selected.Filter, From: cursor.bookmark, Limit: limit}
	page, err := r.state.Links.List(ctx, request, freshness)
	if err != nil {
		return Page{}, err
	}

	// Whoever searches for a whole alias should not have to page through millions of newer links. So a first page that
	// is unfinished shows that link ahead of its turn, and the later pages leave it out.
	exactKey := exactKeyFor(selected.Filter)
	isExactMatch := func(record link.Record) bool { return record.Key() == exactKey }
	if cursor.exactMatchShown {
		page.Links = slices.DeleteFunc(page.Links, isExactMatch)
	}
	mayAddExactMatch := query.Cursor == "" && page.Unfinished && len(page.Links) < limit
	if mayAddExactMatch && !slices.ContainsFunc(page.Links, isExactMatch) {
		match, err := r.selector.ListedLink(by, exactKey, selected.Filter)
		if err != nil {
			return Page{}, err
		}
		if match != nil && isExactMatch(*match) {
			page.Links = append(page.Links, *match)
			cursor.exactMatchShown = true
		}
	}

	if page.Next == nil {
		return r.describePage(by, page.Links, "")
	}
	cursor.bookmark = *page.Next
	return r.describePage(by, page.Links, cursor.String())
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

// Refs names all the links of a selection, and refuses one that has more than limit.
func (r *Reader) Refs(ctx context.Context, by usecase.Caller, selection usecase.Selection, limit int) ([]usecase.Ref, error) {
	var refs []usecase.Ref
	selection.Sort = "" // In the order of visits, a link could move from one page to another.
	query := Query{Selection: selection, Limit: usecase.MaxPageSize}
	for {
		page, err := r.List(ctx, by, query)
		if err != nil {
			return nil, err
		}
		refs = append(refs, lists.Convert(page.Links, usecase.Detail.Ref)...)
		if len(refs) > limit {
			return nil, usecase.Invalidf("filter: it picks more than %s links; narrow it, such as by a tag", humanize.Comma(int64(limit)))
		}
		if page.Next == "" {
			return refs, nil
		}
		query.Cursor = page.Next
	}
}

// Count is how many links a selection has.
type Count = store.Count

// Count counts the links that a list would have. It is quick however many there are, and may be partial for that reason.
// It is meant to follow a List, and so does not wait for the leader.
func (r *Reader) Count(ctx context.Context, by usecase.Caller, selection usecase.Selection) (Count, error) {
	selected, err := r.selector.Select(by, selection)
	if err != nil {
		return Count{}, err
	}
	if selected.Named != nil {
		return Count{Links: 1}, nil
	}
	return r.state.Links.Count(ctx, selected.Filter, reading.AsHeld)
}

// TagCount is a tag, and how many of the caller's links have it.
type TagCount = store.TagCount

// Tags gives the tags of the links that the caller sees, in the order of their names.
func (r *Reader) Tags(ctx context.Context, by usecase.Caller) ([]TagCount, error) {
	return r.state.Links.Tags(ctx, by.Sight())
}
