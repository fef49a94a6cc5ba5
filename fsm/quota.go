package fsm

import (
	"fmt"

	"github.com/skiff/skiff/internal/account"
	"github.com/skiff/skiff/internal/link"
)

// Only the shard main counts links against a quota. With shards, a link is made for a user who has one only if the sender
// says that it has been paid for, with a Charge. If it has not, the answer says so, and the sender pays and asks again.
//
// The links of users without a quota need none of that. Each shard counts those for itself, only to show the sum.

// chargeQuota counts new links against a user's quota, unless they would pass it.
func chargeQuota(a *application, user account.User, links int64) error {
	if !isWithinQuota(a, user, links) {
		return ErrOverQuota
	}
	return countAsMade(a, user, links)
}

func isWithinQuota(a *application, user account.User, links int64) bool {
	return links <= user.Quota-user.MadeToday(a.now)
}

func countAsMade(a *application, user account.User, links int64) error {
	return a.tx.PutUser(withLinksMade(a, user, links))
}

func withLinksMade(a *application, user account.User, links int64) account.User {
	user.Made = user.MadeToday(a.now) + links
	user.MadeOn = max(user.MadeOn, a.now.Day())
	return user
}

// needsPrepayment is true in main too. So a quota that runs out goes to the first links of a request, wherever they lie.
func (a *application) needsPrepayment(user account.User) bool {
	return a.isSharded() && user.Quota != account.Unlimited
}

func findUser(a *application, id account.UserID) (account.User, error) {
	user, found, err := a.tx.User(id)
	if err != nil {
		return account.User{}, fmt.Errorf("read user: %w", err)
	}
	if !found {
		return account.User{}, ErrNoUser
	}
	return user, nil
}

// Payment is some of a user's quota of one day.
type Payment struct {
	User  account.UserID `cbor:"1,keyasint"`
	Links int64          `cbor:"2,keyasint"`
	Day   link.Day       `cbor:"3,keyasint"`
}

// Charge takes as much of a user's quota as it asks for, or all that is left, and returns what it has taken.
type Charge struct {
	ofShards
	User  account.UserID `cbor:"1,keyasint"`
	Links int64          `cbor:"2,keyasint"`
	// AreMade takes all that it asks for, because those links exist already.
	AreMade bool `cbor:"3,keyasint,omitempty"`
}

func (Charge) kind() kind { return kindCharge }

func (c Charge) apply(a *application) (Payment, error) {
	user, err := findUser(a, c.User)
	if err != nil {
		return Payment{}, err
	}
	paid := Payment{User: user.ID, Links: c.Links, Day: max(user.MadeOn, a.now.Day())}
	if !c.AreMade {
		left := max(0, user.Quota-user.MadeToday(a.now))
		paid.Links = min(c.Links, left)
	}
	return paid, countAsMade(a, user, paid.Links)
}

// Refund gives back quota that was charged for links which were not made.
type Refund struct {
	ofShards
	Unused Payment `cbor:"1,keyasint"`
}

func (Refund) kind() kind { return kindRefund }

func (c Refund) apply(a *application) (struct{}, error) {
	user, err := findUser(a, c.Unused.User)
	if err != nil {
		return struct{}{}, err
	}
	if user.MadeOn != c.Unused.Day {
		return struct{}{}, nil // The quota has been renewed since.
	}
	user.Made = max(0, user.Made-c.Unused.Links)
	return struct{}{}, a.tx.PutUser(user)
}

// HandOverMade takes links off what a shard other than main has counted for a user today, and returns how many are left.
// When a user gets a quota, main is charged for those, and then they are taken off here.
type HandOverMade struct {
	ofShards
	User  account.UserID `cbor:"1,keyasint"`
	Links int64          `cbor:"2,keyasint,omitempty"`
}

func (HandOverMade) kind() kind { return kindHandOverMade }

func (c HandOverMade) apply(a *application) (int64, error) {
	if a.tx.Holding().KeepsCatalogue() {
		return 0, ErrNotMine
	}
	user, err := findUser(a, c.User)
	if err != nil {
		return 0, err
	}
	user.Made = max(0, user.MadeToday(a.now)-c.Links)
	return user.Made, a.tx.PutUser(user)
}
