package reading

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/skiff/skiff/internal/frozen"
	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/store"
	"github.com/skiff/skiff/internal/support/lists"
)

// List is store.Reader.List over all shards.
func (r *Reader) List(
	ctx context.Context, filter store.Filter, from store.Bookmark, limit int, freshness Freshness,
) (store.Page, error) {
	question := pageQuestion{
		Owner:  filter.Owner,
		Tag:    filter.Tag,
		Text:   filter.Text,
		Domain: filter.Domain,
		Viewer: filter.Viewer,
		From:   sentBookmarkOf(from),
		Limit:  limit,
	}
	answers, err := r.pages.fromAll(ctx, question, freshness)
	if err != nil {
		return store.Page{}, err
	}

	pages := lists.Convert(answers, pageAnswer.toPage)
	if len(pages) == 1 {
		return pages[0], nil
	}
	return store.MergePages(pages, from, limit), nil
}

// NextOfAll is List for a reader who goes through all pages, and does not mind how long each is. Each shard gives up to
// limit links, and nearly all that they give are used.
func (r *Reader) NextOfAll(ctx context.Context, owner link.UserID, from store.Bookmark, limit int) (store.Page, error) {
	// A page may come from another replica than the last, so each has to catch up.
	freshness := Confirmed
	if from != (store.Bookmark{}) && !r.router.IsSharded() {
		freshness = AsHeld
	}
	answers, err := r.pages.fromAll(ctx, pageQuestion{Owner: owner, From: sentBookmarkOf(from), Limit: limit}, freshness)
	if err != nil {
		return store.Page{}, err
	}
	return store.MergePages(lists.Convert(answers, pageAnswer.toPage), from, limit*len(answers)), nil
}

type pageQuestion struct {
	Owner  link.UserID    `cbor:"1,keyasint,omitempty"`
	Tag    string         `cbor:"2,keyasint,omitempty"`
	Text   string         `cbor:"3,keyasint,omitempty"`
	Domain *link.DomainID `cbor:"4,keyasint,omitzero"`
	Viewer link.UserID    `cbor:"5,keyasint,omitempty"`
	From   sentBookmark   `cbor:"6,keyasint"`
	Limit  int            `cbor:"7,keyasint"`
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
	CreatedAt link.Time `cbor:"1,keyasint"`
	Key       link.Key  `cbor:"2,keyasint"`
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
	filter := store.Filter{
		Owner:  question.Owner,
		Tag:    question.Tag,
		Text:   question.Text,
		Domain: question.Domain,
		Viewer: question.Viewer,
	}
	if state.Holding != nil {
		filter.Slots = &state.Holding.Slots
	}
	page, err := r.replica.List(ctx, filter, question.From.toBookmark(), question.Limit)
	if err != nil {
		return pageAnswer{}, fmt.Errorf("list links: %w", err)
	}

	answer := pageAnswer{Links: lists.Convert(page.Links, frozen.FromRecord), Unfinished: page.Unfinished}
	if page.Next != nil {
		answer.Next = new(sentBookmarkOf(*page.Next))
	}
	return answer, nil
}

// MostVisited is store.Reader.MostVisited over all shards.
func (r *Reader) MostVisited(ctx context.Context, owner link.UserID, limit int) ([]link.Record, error) {
	answers, err := r.mostVisited.fromAll(ctx, mostVisitedQuestion{Owner: owner, Limit: limit}, AsHeld)
	if err != nil {
		return nil, err
	}
	records := lists.Convert(slices.Concat(answers...), frozen.Record.ToRecord)
	slices.SortFunc(records, func(a, b link.Record) int {
		return cmp.Or(cmp.Compare(b.Visits, a.Visits), cmp.Compare(b.Key(), a.Key()))
	})
	return records[:min(len(records), limit)], nil
}

type mostVisitedQuestion struct {
	Owner link.UserID `cbor:"1,keyasint,omitempty"`
	Limit int         `cbor:"2,keyasint"`
}

func (r *Reader) readMostVisited(_ context.Context, state store.State, q mostVisitedQuestion) ([]frozen.Record, error) {
	// During a move, some of these may be another shard's. That one gives them, so dropping them leaves no gap.
	records, err := r.replica.MostVisited(q.Owner, q.Limit)
	if err != nil {
		return nil, fmt.Errorf("list most visited links: %w", err)
	}

	records = slices.DeleteFunc(records, func(record link.Record) bool { return !state.Holding.Owns(record.Key()) })
	return lists.Convert(records, frozen.FromRecord), nil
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
