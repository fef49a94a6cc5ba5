package store

import (
	"context"
	"time"

	"github.com/skiff/skiff/internal/link"
)

// The bounds of a count for which no total is kept. They keep it to a few hundredths of a second.
const (
	mostCountedInIndex = 100_000
	mostCountedInFull  = 1000
	longestCount       = 25 * time.Millisecond
)

// Count is how many links a filter picks.
type Count struct {
	Links int64
	// IsPartial means that there may be more, which would have taken too long to count.
	IsPartial bool
}

// Plus adds the counts of two sets that have no link in common.
func (c Count) Plus(other Count) Count {
	return Count{Links: c.Links + other.Links, IsPartial: c.IsPartial || other.IsPartial}
}

// Count counts a filter's links, of the slots that the state owns.
func (r Reader) Count(ctx context.Context, state State, filter Filter) (Count, error) {
	filter.ByVisits = false
	parts := filter.parts()

	var sum Count
	for _, part := range parts {
		count, err := r.countPart(ctx, state, part, longestCount/time.Duration(len(parts)))
		if err != nil {
			return Count{}, err
		}
		sum = sum.Plus(count)
	}
	return sum, nil
}

func (r Reader) countPart(ctx context.Context, state State, filter Filter, patience time.Duration) (Count, error) {
	switch {
	case filter.isSearch() || filter.State != "":
		page, err := r.listWithin(ctx, filter, Bookmark{}, mostCountedInFull, patience)
		return Count{Links: int64(len(page.Links)), IsPartial: page.Next != nil}, err
	case filter.Owner != link.Nobody:
		user, _, err := r.User(filter.Owner)
		return Count{Links: user.Links}, err
	case filter.Domain != nil:
		domain, _, err := r.Domain(*filter.Domain)
		return Count{Links: domain.Links}, err
	case filter.countIndexes() == 0:
		return Count{Links: state.Links}, nil
	default:
		return r.countTagOrTeam(state, filter)
	}
}

func (r Reader) countTagOrTeam(state State, filter Filter) (Count, error) {
	indexes, err := r.indexesFor(filter)
	if err != nil {
		return Count{}, err
	}
	counted := indexes[0]

	limit := mostCountedInIndex
	if filter.otherThan != link.Nobody {
		// The other index is in the same order, so this is quicker than to read each link's owner.
		counted.within += ` AND NOT EXISTS (
			SELECT 1 FROM links own INDEXED BY links_by_owner
			WHERE own.owner = ?1 AND own.created_at = w.created_at AND own.alias = w.alias
		)`
		filter.Owner = filter.otherThan
		limit = slowSearchLinks
	}
	links, err := r.countIn(counted, filter, ownSlotsOf(state), limit)
	return Count{Links: links, IsPartial: links == int64(limit)}, err
}
