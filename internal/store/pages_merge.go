package store

import (
	"slices"

	"github.com/skiff/skiff/internal/link"
)

// MergePages makes one page of those that each shard, or each part of a filter, has given for the same bookmark.
//
// A bookmark is a place in an order, and knows nothing of shards. So it stays good while links move.
func MergePages(pages []Page, order Order, from Bookmark, limit int) Page {
	if from == (Bookmark{}) {
		from = bothAt(newestEnd)
	}

	// Known is as far as every shard has got. Links beyond that have to wait, as one of the shards may have newer ones.
	var merged Page
	known := bothAt(oldestEnd)
	for _, page := range pages {
		merged.Links = append(merged.Links, page.Links...)
		merged.Unfinished = merged.Unfinished || page.Unfinished
		if page.Next != nil {
			known = known.notPast(*page.Next)
		}
	}
	merged.Links = slices.DeleteFunc(merged.Links, func(record link.Record) bool { return known.isAhead(record, order) })
	slices.SortFunc(merged.Links, order.highestFirst)

	next := known
	if count := countThatFit(merged.Links, limit); count < len(merged.Links) {
		firstLeftOut := order.positionOf(merged.Links[count]).justNewer()
		next = next.notPast(bothAt(firstLeftOut))
		merged.Links = merged.Links[:count]
	}

	next = Bookmark{Owned: older(next.Owned, from.Owned), Ownerless: older(next.Ownerless, from.Ownerless)}
	if next != bothAt(oldestEnd) {
		merged.Next = &next
	}
	return merged
}

// notPast gives the bookmark that has got no further than either.
func (b Bookmark) notPast(other Bookmark) Bookmark {
	return Bookmark{Owned: newer(b.Owned, other.Owned), Ownerless: newer(b.Ownerless, other.Ownerless)}
}
