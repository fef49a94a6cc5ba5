package fsm

import (
	"fmt"
	"slices"

	"github.com/skiff/skiff/internal/account"
)

// makers are the users who make the claims of one Create. Each is read once and stored once, however many claims they make.
type makers struct {
	actors map[account.KeyHash]account.Actor
	// users has one record for each user, even if they use several keys. Its count of the day's links is the current one.
	users map[account.UserID]*account.User
	// counted lists those whose count has risen.
	counted []*account.User
}

func newMakers() *makers {
	return &makers{actors: map[account.KeyHash]account.Actor{}, users: map[account.UserID]*account.User{}}
}

// authenticate finds the user of a credential, if that may create links.
func (m *makers) authenticate(a *application, credential account.KeyHash) (*account.User, error) {
	actor, isKnown := m.actors[credential]
	if !isKnown {
		var err error
		actor, err = findActor(a, credential)
		if err != nil {
			return nil, err
		}
		m.actors[credential] = actor
	}
	if err := CheckWork(actor, account.CreateScope); err != nil {
		return nil, err
	}

	if m.users[actor.ID] == nil {
		m.users[actor.ID] = new(actor.User)
	}
	return m.users[actor.ID], nil
}

// charge counts a new link against the quota of a user whom authenticate has given, unless it would pass that.
func (m *makers) charge(a *application, maker *account.User) error {
	if !isWithinQuota(a, *maker, 1) {
		return ErrOverQuota
	}
	*maker = withLinksMade(a, *maker, 1)
	if !slices.Contains(m.counted, maker) {
		m.counted = append(m.counted, maker)
	}
	return nil
}

func (m *makers) storeCounts(a *application) error {
	for _, maker := range m.counted {
		if err := a.tx.PutUser(*maker); err != nil {
			return fmt.Errorf("count links against quota: %w", err)
		}
	}
	return nil
}
