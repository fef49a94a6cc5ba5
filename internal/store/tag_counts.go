package store

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/skiff/skiff/internal/support/lists"
	"github.com/skiff/skiff/internal/support/pace"
)

// MaxTagCounts bounds a list of tags.
const MaxTagCounts = 10_000

// tagPageLinks is how many links are in memory while their tags are counted.
const tagPageLinks = 1000

// TagCount is a tag, and how many links have it.
type TagCount struct {
	Name  string
	Links int64
}

// TagCounts adds up tags in any letter case. It keeps the first MaxTagCounts that it is given.
type TagCounts map[string]TagCount

// Add counts more links for a tag.
func (c TagCounts) Add(added TagCount) {
	key := strings.ToLower(added.Name)
	known, isKnown := c[key]
	if isKnown {
		added = TagCount{Name: min(known.Name, added.Name), Links: known.Links + added.Links}
	}
	if isKnown || len(c) < MaxTagCounts {
		c[key] = added
	}
}

// Sorted gives the tags in the order of their names.
func (c TagCounts) Sorted() []TagCount {
	return lists.Convert(slices.Sorted(maps.Keys(c)), func(key string) TagCount { return c[key] })
}

// Tags counts the tags of the links that a user sees, of the slots that the state owns. The sight is nil for all links.
func (r Reader) Tags(ctx context.Context, state State, sight *Sight) ([]TagCount, error) {
	if sight == nil {
		return r.allTags(ctx, state)
	}

	filter := Filter{Sight: sight}
	if state.Holding != nil {
		filter.Slots = &state.Holding.Slots
	}
	counts := TagCounts{}
	for bookmark := (&Bookmark{}); bookmark != nil; {
		page, err := r.List(ctx, filter, *bookmark, tagPageLinks)
		if err != nil {
			return nil, err
		}
		for _, record := range page.Links {
			for _, tag := range record.Tags {
				counts.Add(TagCount{Name: tag, Links: 1})
			}
		}
		bookmark = page.Next
	}
	return counts.Sorted(), nil
}

// allTags takes one tag at a time, so that it never holds a connection for long.
func (r Reader) allTags(ctx context.Context, state State) ([]TagCount, error) {
	heavy := pace.Heavy{Party: "tags"}
	defer heavy.End()

	query := `
		SELECT next.tag, (SELECT count(*) FROM tagged w WHERE w.tag = next.tag AND ` + isInSlots(LinksTable, "w.alias", "?2") + `)
		FROM (SELECT tag FROM tagged WHERE tag > ?1 ORDER BY tag LIMIT 1) next`
	scanCount := func(r row) (TagCount, error) {
		var count TagCount
		err := r.Scan(&count.Name, &count.Links)
		return count, err
	}

	counts := TagCounts{}
	slots := ownSlotsOf(state)
	for last := ""; len(counts) < MaxTagCounts; {
		if err := heavy.Await(ctx); err != nil {
			return nil, err
		}
		count, found, err := queryOne(r, scanCount, query, last, slots)
		if err != nil {
			return nil, err
		}
		if !found {
			break
		}
		if count.Links > 0 {
			counts.Add(count)
		}
		last = count.Name
	}
	return counts.Sorted(), nil
}
