package managing

import (
	"context"

	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/shard/reading"
	"github.com/skiff/skiff/internal/shortener/usecase"
	"github.com/skiff/skiff/internal/store"
)

// overviewLinks is the length of each list in an overview.
const overviewLinks = 5

// Overview sums up the links that a user manages.
type Overview struct {
	Links  int64
	Visits int64
	// MadeToday is how much of the user's quota is used.
	MadeToday int64

	MostVisited []usecase.Detail
	Newest      []usecase.Detail
}

// Overview sums up the caller's links. It reads only stored totals and the ends of indexes, so it is fast however many
// links there are.
func (r *Reader) Overview(ctx context.Context, by usecase.Caller) (Overview, error) {
	overview, err := r.totals(by)
	if err != nil {
		return Overview{}, err
	}

	owner := by.OwnerFilter()
	mostVisited, err := r.state.Links.MostVisited(ctx, owner, overviewLinks)
	if err != nil {
		return Overview{}, err
	}
	newest, err := r.state.Links.List(ctx, store.Filter{Owner: owner}, store.Bookmark{}, overviewLinks, reading.AsHeld)
	if err != nil {
		return Overview{}, err
	}

	describer := usecase.NewDescriber(r.state, by)
	overview.MostVisited, err = describer.DescribeAll(mostVisited)
	if err != nil {
		return Overview{}, err
	}
	overview.Newest, err = describer.DescribeAll(newest.Links)
	if err != nil {
		return Overview{}, err
	}
	return overview, nil
}

// totals gives an overview without its lists.
func (r *Reader) totals(by usecase.Caller) (Overview, error) {
	// This also has each shard catch up, for the lists that follow.
	totals, err := r.state.Links.TotalsOfUsers([]link.UserID{by.ID}, reading.IfPossible)
	if err != nil {
		return Overview{}, err
	}

	own := totals.Users[by.ID]
	shown := own
	if by.ManagesAll() {
		shown = totals.All
	}
	return Overview{Links: shown.Links, Visits: shown.Visits, MadeToday: own.MadeToday}, nil
}
