package reading

import (
	"context"
	"fmt"
	"iter"
	"slices"

	"github.com/skiff/skiff/internal/frozen"
	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/store"
	"github.com/skiff/skiff/internal/support/lists"
)

// PageRequest asks for up to Limit of a filter's links.
type PageRequest struct {
	Filter store.Filter
	From   store.Bookmark
	Limit  int
}

// List is store.Reader.List over all shards.
func (r *Reader) List(ctx context.Context, request PageRequest, freshness Freshness) (store.Page, error) {
	pages, err := r.pageOfEach(ctx, request, freshness)
	if err != nil {
		return store.Page{}, err
	}
	if len(pages) == 1 {
		return pages[0], nil
	}
	return store.MergePages(pages, request.Filter.Order(), request.From, request.Limit), nil
}

func (r *Reader) pageOfEach(ctx context.Context, request PageRequest, freshness Freshness) ([]store.Page, error) {
	question := pageQuestion{
		Filter: sentFilterOf(request.Filter),
		From:   sentBookmarkOf(request.From),
		Limit:  request.Limit,
	}
	answers, err := r.pages.fromAll(ctx, question, freshness)
	return lists.Convert(answers, pageAnswer.toPage), err
}

// AllPages goes through all of a filter's links, and has every one that exists from its start to its end. Each shard gives
// up to limit links for a page, and nearly all that they give are used.
func (r *Reader) AllPages(ctx context.Context, filter store.Filter, limit int) iter.Seq2[[]link.Record, error] {
	return func(yield func([]link.Record, error) bool) {
		freshness := Confirmed
		for from := (&store.Bookmark{}); from != nil; {
			pages, err := r.pageOfEach(ctx, PageRequest{Filter: filter, From: *from, Limit: limit}, freshness)
			if err != nil {
				yield(nil, err)
				return
			}
			page := store.MergePages(pages, filter.Order(), *from, limit*len(pages))
			if !yield(page.Links, nil) {
				return
			}

			from = page.Next
			// With shards, a page may come from another replica than the last, so each has to catch up.
			if !r.router.IsSharded() {
				freshness = AsHeld
			}
		}
	}
}

type pageQuestion struct {
	Filter sentFilter   `cbor:"1,keyasint"`
	From   sentBookmark `cbor:"2,keyasint"`
	Limit  int          `cbor:"3,keyasint"`
}

type pageAnswer struct {
	Links      []frozen.Record `cbor:"1,keyasint,omitempty"`
	Next       *sentBookmark   `cbor:"2,keyasint,omitzero"`
	Unfinished bool            `cbor:"3,keyasint,omitempty"`
}

// sentBookmark is a store.Bookmark on its way.
type sentBookmark struct {
	Owned     sentPosition `cbor:"1,keyasint"`
	Ownerless sentPosition `cbor:"2,keyasint"`
}

type sentPosition struct {
	Rank int64    `cbor:"1,keyasint"`
	Key  link.Key `cbor:"2,keyasint"`
}

func sentBookmarkOf(b store.Bookmark) sentBookmark {
	return sentBookmark{Owned: sentPosition(b.Owned), Ownerless: sentPosition(b.Ownerless)}
}

func (b sentBookmark) toBookmark() store.Bookmark {
	return store.Bookmark{Owned: store.Position(b.Owned), Ownerless: store.Position(b.Ownerless)}
}

func (a pageAnswer) toPage() store.Page {
	page := store.Page{Links: lists.ConvertOrNil(a.Links, frozen.Record.ToRecord), Unfinished: a.Unfinished}
	if a.Next != nil {
		page.Next = new(a.Next.toBookmark())
	}
	return page
}

func (r *Reader) readPage(ctx context.Context, state store.State, question pageQuestion) (pageAnswer, error) {
	page, err := r.replica.List(ctx, question.Filter.toFilter(state), question.From.toBookmark(), question.Limit)
	if err != nil {
		return pageAnswer{}, fmt.Errorf("list links: %w", err)
	}

	answer := pageAnswer{Links: lists.Convert(page.Links, frozen.FromRecord), Unfinished: page.Unfinished}
	if page.Next != nil {
		answer.Next = new(sentBookmarkOf(*page.Next))
	}
	return answer, nil
}

// KeysAround is store.Reader.KeysAround in each shard.
func (r *Reader) KeysAround(ctx context.Context, key link.Key, limit int) ([]link.Key, error) {
	answers, err := r.neighbours.fromAll(ctx, neighboursQuestion{Key: key, Limit: limit}, AsHeld)
	return slices.Concat(answers...), err
}

type neighboursQuestion struct {
	Key   link.Key `cbor:"1,keyasint"`
	Limit int      `cbor:"2,keyasint"`
}

func (r *Reader) readNeighbours(_ context.Context, state store.State, q neighboursQuestion) ([]link.Key, error) {
	keys, err := r.replica.KeysAround(q.Key, q.Limit)
	if err != nil {
		return nil, fmt.Errorf("read aliases: %w", err)
	}
	return slices.DeleteFunc(keys, func(key link.Key) bool { return !state.Holding.Owns(key) }), nil
}
