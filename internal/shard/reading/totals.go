package reading

import (
	"context"
	"fmt"

	"github.com/skiff/skiff/internal/account"
	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/store"
	"github.com/skiff/skiff/internal/support/lists"
)

// Totals are the sums that each shard keeps of its links, or those of all shards added up.
type Totals struct {
	All   Total                 `cbor:"1,keyasint"`
	Users map[link.UserID]Total `cbor:"2,keyasint,omitempty"`
	// DomainLinks counts the links of each domain.
	DomainLinks map[link.DomainID]int64 `cbor:"3,keyasint,omitempty"`
}

// Total is that of some links.
type Total struct {
	Links  int64 `cbor:"1,keyasint,omitempty"`
	Visits int64 `cbor:"2,keyasint,omitempty"`
	// MadeToday is only set for a user, and is how much of their quota is used.
	MadeToday int64 `cbor:"3,keyasint,omitempty"`
}

func (t Total) plus(other Total) Total {
	return Total{Links: t.Links + other.Links, Visits: t.Visits + other.Visits, MadeToday: t.MadeToday + other.MadeToday}
}

type totalsQuestion struct {
	Users       []link.UserID `cbor:"1,keyasint,omitempty"`
	WithDomains bool          `cbor:"2,keyasint,omitempty"`
	Now         link.Time     `cbor:"3,keyasint"`
}

// TotalsOfUsers gives the totals of all links, and those of some users.
func (r *Reader) TotalsOfUsers(users []link.UserID, freshness Freshness) (Totals, error) {
	return r.sum(totalsQuestion{Users: users}, freshness)
}

// TotalsOfDomains gives the totals of all links, and those of every domain.
func (r *Reader) TotalsOfDomains(freshness Freshness) (Totals, error) {
	return r.sum(totalsQuestion{WithDomains: true}, freshness)
}

func (r *Reader) sum(question totalsQuestion, freshness Freshness) (Totals, error) {
	question.Now = link.At(r.router.Node().Now())
	answers, err := r.totals.fromAll(context.Background(), question, freshness)
	if err != nil {
		return Totals{}, err
	}

	sum := Totals{Users: map[link.UserID]Total{}, DomainLinks: map[link.DomainID]int64{}}
	for _, answer := range answers {
		sum.All = sum.All.plus(answer.All)
		for id, total := range answer.Users {
			sum.Users[id] = sum.Users[id].plus(total)
		}
		for id, links := range answer.DomainLinks {
			sum.DomainLinks[id] += links
		}
	}
	return sum, nil
}

func (r *Reader) readTotals(_ context.Context, state store.State, question totalsQuestion) (Totals, error) {
	totals := Totals{
		All:         Total{Links: state.Links, Visits: state.Visits},
		Users:       map[link.UserID]Total{},
		DomainLinks: map[link.DomainID]int64{},
	}
	for _, id := range question.Users {
		user, _, err := r.replica.User(id)
		if err != nil {
			return Totals{}, fmt.Errorf("read user: %w", err)
		}
		totals.Users[id] = Total{Links: user.Links, Visits: user.Visits, MadeToday: user.MadeToday(question.Now)}
	}

	if !question.WithDomains {
		return totals, nil
	}
	domains, err := r.replica.Domains()
	if err != nil {
		return Totals{}, fmt.Errorf("read domains: %w", err)
	}
	for _, d := range domains {
		totals.DomainLinks[d.ID] = d.Links
	}
	return totals, nil
}

// WithTotals gives the users with the totals of all shards, in place of those of this node's own.
func (r *Reader) WithTotals(users ...account.User) ([]account.User, error) {
	if !r.router.IsSharded() {
		return users, nil
	}
	ids := lists.Convert(users, func(user account.User) link.UserID { return user.ID })
	totals, err := r.TotalsOfUsers(ids, IfPossible)
	if err != nil {
		return nil, err
	}

	today := link.At(r.router.Node().Now()).Day()
	return lists.Convert(users, func(user account.User) account.User {
		total := totals.Users[user.ID]
		user.Links = total.Links
		user.Visits = total.Visits
		user.Made = total.MadeToday
		user.MadeOn = today
		return user
	}), nil
}
