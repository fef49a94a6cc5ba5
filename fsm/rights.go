package fsm

import (
	"fmt"

	"github.com/skiff/skiff/internal/account"
	"github.com/skiff/skiff/internal/link"
)

// A command's credential, rights and quota are checked when it is applied, and not only when it is sent. So nothing is
// done with a key that has been revoked meanwhile, and no two nodes can spend the same part of a quota.

// authenticate finds the user whose key or sign-in this is.
func authenticate(a *application, credential account.KeyHash) (account.User, error) {
	actor, found, err := a.tx.Actor(credential)
	if err != nil {
		return account.User{}, fmt.Errorf("read credential: %w", err)
	}
	if !found || actor.EndsAt <= a.now {
		return account.User{}, ErrKeyRefused
	}
	return actor.User, nil
}

// requireAdmin refuses any credential but an admin's.
func requireAdmin(a *application, credential account.KeyHash) error {
	actor, err := authenticate(a, credential)
	if err != nil {
		return err
	}
	if !actor.IsAdmin() {
		return ErrForbidden
	}
	return nil
}

// findManagedLink finds a link that the actor may change.
func findManagedLink(a *application, actor account.User, key link.Key) (link.Record, error) {
	if err := a.checkWritable(key); err != nil {
		return link.Record{}, err
	}
	record, found, err := a.tx.Record(key)
	if err != nil {
		return link.Record{}, fmt.Errorf("read link: %w", err)
	}
	if !found || !record.HoldsAliasAt(a.now) {
		return link.Record{}, ErrNoLink
	}
	if !actor.Manages(record.Owner) {
		return link.Record{}, ErrForbidden
	}
	return record, nil
}

// findManagedUser finds an account that the actor may change.
func findManagedUser(a *application, actor account.User, name string) (account.User, error) {
	user, found, err := a.tx.UserNamed(name)
	if err != nil {
		return account.User{}, fmt.Errorf("read user: %w", err)
	}
	// The rights come first, so that only admins learn which names exist.
	if !actor.CanManageUser(user.ID) {
		return account.User{}, ErrForbidden
	}
	if !found {
		return account.User{}, ErrNoUser
	}
	return user, nil
}

// checkOwner lets only admins give a link to someone other than its usual owner. That is the maker of a new link, or
// the present owner of an old one.
func checkOwner(a *application, actor account.User, usual, wanted link.UserID) error {
	if wanted == usual {
		return nil
	}
	if !actor.IsAdmin() {
		return ErrForbidden
	}
	_, found, err := a.tx.User(wanted)
	if err != nil {
		return fmt.Errorf("read owner: %w", err)
	}
	if !found {
		return ErrNoUser
	}
	return nil
}
