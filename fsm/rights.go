package fsm

import (
	"fmt"

	"github.com/skiff/skiff/internal/account"
	"github.com/skiff/skiff/internal/link"
)

// A command's credential, rights and quota are checked when it is applied, and not only when it is sent. So nothing is
// done with a key that has been revoked meanwhile, and no two nodes can spend the same part of a quota.

// findActor finds the user whose key or sign-in this is, if that is still good.
func findActor(a *application, credential account.KeyHash) (account.Actor, error) {
	actor, found, err := a.tx.Actor(credential)
	if err != nil {
		return account.Actor{}, fmt.Errorf("read credential: %w", err)
	}
	if !found || !actor.IsValidAt(a.now) {
		return account.Actor{}, ErrKeyRefused
	}
	return actor, nil
}

// authenticate is findActor for a change to the catalogue, which no key with scopes may make.
func authenticate(a *application, credential account.KeyHash) (account.User, error) {
	actor, err := findActor(a, credential)
	if err != nil {
		return account.User{}, err
	}
	if actor.Scopes != account.NoScopes {
		return account.User{}, ErrOutOfScope
	}
	return actor.User, nil
}

// authenticateFor is findActor for some kind of work on links.
func authenticateFor(a *application, credential account.KeyHash, work account.Scopes) (account.User, error) {
	actor, err := findActor(a, credential)
	if err != nil {
		return account.User{}, err
	}
	return actor.User, CheckWork(actor, work)
}

// CheckWork says why an actor may not do that kind of work on any link, or gives nil.
func CheckWork(actor account.Actor, work account.Scopes) error {
	switch {
	case actor.May(work):
		return nil
	case actor.Role == account.Viewer && work != account.ReadScope:
		return ErrOnlyViewer
	default:
		return ErrOutOfScope
	}
}

// authenticateAdmin refuses any credential but an admin's.
func authenticateAdmin(a *application, credential account.KeyHash) (account.User, error) {
	actor, err := authenticate(a, credential)
	if err != nil {
		return account.User{}, err
	}
	if !actor.IsAdmin() {
		return account.User{}, ErrForbidden
	}
	return actor, nil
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
	if !found || !record.HoldsAliasAt(a.now) || record.IsPointer() {
		return link.Record{}, ErrNoLink
	}
	if !actor.Manages(record.Link) {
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

// checkTeam lets users give a link to a team that they are in, and editors and admins to any.
func checkTeam(a *application, actor account.User, usual, wanted link.TeamID) error {
	if wanted == usual || wanted == link.NoTeam {
		return nil
	}
	if !actor.MayGiveTo(wanted) {
		return ErrNotInTeam
	}
	_, found, err := a.tx.Team(wanted)
	if err != nil {
		return fmt.Errorf("read team: %w", err)
	}
	if !found {
		return ErrNoTeam
	}
	return nil
}

// checkHandOver checks the owner and the team that a change gives a link.
func checkHandOver(a *application, actor account.User, before link.Record, change link.Change) error {
	after := before.With(change)
	if err := checkOwner(a, actor, before.Owner, after.Owner); err != nil {
		return err
	}
	return checkTeam(a, actor, before.Team(), after.Team())
}

// checkDomainIsOpenTo refuses a new alias on a domain that is kept for other teams than the maker's.
func checkDomainIsOpenTo(a *application, maker account.User, id link.DomainID) error {
	if d, found := a.domains.WithID(id); found && !d.IsOpenTo(maker) {
		return ErrDomainKept
	}
	return nil
}
