package fsm

import (
	"fmt"

	"github.com/skiff/skiff/internal/account"
	"github.com/skiff/skiff/internal/link"
)

// maxSignIns is how many sign-ins a user has at once. One more ends the oldest.
const maxSignIns = 50

// SignIn starts a session in the dashboard, if the key or the password that its node has checked is still the user's.
type SignIn struct {
	// Session is the hash of the browser's cookie.
	Session account.KeyHash `cbor:"1,keyasint"`
	EndsAt  link.Time       `cbor:"2,keyasint"`
	User    account.UserID  `cbor:"3,keyasint"`
	// One of Key and Password is set.
	Key      *account.KeyHash  `cbor:"4,keyasint,omitempty"`
	Password link.PasswordHash `cbor:"5,keyasint,omitempty"`
	// Replaces is the session that the browser had, if any. It ends, as nobody could sign out of it any more.
	Replaces account.KeyHash `cbor:"6,keyasint,omitzero"`
}

func (SignIn) kind() kind { return kindSignIn }

func (c SignIn) apply(a *application) (struct{}, error) {
	return struct{}{}, c.startSession(a)
}

func (c SignIn) startSession(a *application) error {
	user, found, err := a.tx.User(c.User)
	if err != nil {
		return fmt.Errorf("read user: %w", err)
	}
	if !found || user.Disabled {
		return ErrKeyRefused
	}
	if err := c.checkCredential(a, user); err != nil {
		return err
	}

	user.LastLogin = a.now
	if err := a.tx.PutUser(user); err != nil {
		return fmt.Errorf("store user: %w", err)
	}
	if err := a.tx.RemoveSession(c.Replaces); err != nil {
		return fmt.Errorf("end earlier sign-in: %w", err)
	}
	return a.tx.AddSession(c.Session, c.User, c.Key, c.EndsAt, maxSignIns)
}

func (c SignIn) checkCredential(a *application, user account.User) error {
	if c.Key == nil {
		if c.Password == "" || c.Password != user.Password {
			return ErrKeyRefused
		}
		return nil
	}
	key, found, err := a.tx.Key(c.Key.ID())
	if err != nil {
		return fmt.Errorf("read key: %w", err)
	}
	if !found || key.Hash != *c.Key || key.User != user.ID {
		return ErrKeyRefused
	}
	// A sign-in has no scopes, and must not outlast its key.
	outlastsKey := key.ExpiresAt != 0 && c.EndsAt > key.ExpiresAt
	if key.Scopes != account.NoScopes || outlastsKey {
		return ErrOutOfScope
	}
	return nil
}

// SignOut ends a session in the dashboard. It is safe to repeat.
type SignOut struct {
	Session account.KeyHash `cbor:"1,keyasint"`
}

func (SignOut) kind() kind { return kindSignOut }

func (c SignOut) apply(a *application) (struct{}, error) {
	return struct{}{}, a.tx.RemoveSession(c.Session)
}
