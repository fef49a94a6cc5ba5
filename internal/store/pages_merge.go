package store

import (
	"slices"

	"github.com/skiff/skiff/internal/link"
)

// MergePages makes one page of those that each shard has given for the same filter and bookmark.
//
// A bookmark is a place in the order of creation, and knows nothing of shards. So it stays good while links move.
func MergePages(pages []Page, from Bookmark, limit int) Page {
	if from == (Bookmark{}) {
		from = Bookmark{Owned: newestEnd, Ownerless: newestEnd}
	}

	// Known is as far as every shard has got. Links beyond that have to wait, as one of the shards may have newer ones.
	var merged Page
	known := Bookmark{Owned: oldestEnd, Ownerless: oldestEnd}
	for _, page := range pages {
		merged.Links = append(merged.Links, page.Links...)
		merged.Unfinished = merged.Unfinished || page.Unfinished
		if page.Next != nil {
			known = known.notPast(*page.Next)
		}
	}
	merged.Links = slices.DeleteFunc(merged.Links, known.isAhead)
	slices.SortFunc(merged.Links, newestFirst)

	next := known
	if count := countThatFit(merged.Links, limit); count < len(merged.Links) {
		firstLeftOut := positionOf(merged.Links[count]).justNewer()
		next = next.notPast(Bookmark{Owned: firstLeftOut, Ownerless: firstLeftOut})
		merged.Links = merged.Links[:count]
	}

	next = Bookmark{Owned: older(next.Owned, from.Owned), Ownerless: older(next.Ownerless, from.Ownerless)}
	if next != (Bookmark{Owned: oldestEnd, Ownerless: oldestEnd}) {
		merged.Next = &next
	}
	return merged
}

// notPast gives the bookmark that has got no further than either.
func (b Bookmark) notPast(other Bookmark) Bookmark {
	return Bookmark{Owned: newer(b.Owned, other.Owned), Ownerless: newer(b.Ownerless, other.Ownerless)}
}

func newestFirst(a, b link.Record) int {
	return positionOf(b).compare(positionOf(a))
}
