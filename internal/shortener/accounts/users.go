package accounts

import (
	"cmp"
	"context"
	"fmt"
	"unicode/utf8"

	"github.com/skiff/skiff/cluster"
	"github.com/skiff/skiff/fsm"
	"github.com/skiff/skiff/internal/account"
	"github.com/skiff/skiff/internal/account/password"
	"github.com/skiff/skiff/internal/frozen"
	"github.com/skiff/skiff/internal/shard/directory"
	"github.com/skiff/skiff/internal/shortener/usecase"
)

const minPasswordLength = 8

// Users manages accounts. Admins manage all of them, and other users their own.
type Users struct {
	state     *usecase.State
	passwords *password.Hasher
}

// NewUsers returns a Users.
func NewUsers(state *usecase.State, passwords *password.Hasher) *Users {
	return &Users{state: state, passwords: passwords}
}

// UserFields is what is said of an account, new or old. A field that is nil keeps its default, or stays as it is.
type UserFields struct {
	Email *string
	// Password, if it points to an empty text, leaves the user with keys alone.
	Password *string
	Role     *account.Role
	Quota    *int64
	// Disabled is only for an account that exists.
	Disabled *bool
}

// UserPage is some accounts, by name.
type UserPage struct {
	Users []account.User
	// Next is the cursor of the next page, or empty at the end.
	Next string
}

// Add makes an account.
func (u *Users) Add(ctx context.Context, by usecase.Caller, name string, fields UserFields) (account.User, error) {
	if !by.IsAdmin() {
		return account.User{}, usecase.ErrForbidden
	}
	name = account.StoredName(name)
	if err := account.CheckName(name); err != nil {
		return account.User{}, usecase.FieldError{Field: "name", Err: err}
	}
	edit, err := u.editFor(ctx, fields)
	if err != nil {
		return account.User{}, err
	}

	defaults := account.User{Name: name, Role: account.Member, Quota: account.Unlimited}
	command := fsm.AddUser{By: by.Credential, User: frozen.FromUser(edit.Onto(defaults))}
	added, err := usecase.AddToCatalogue(ctx, u.state, command)
	if err != nil {
		return account.User{}, usecase.BlameIf("name", err, fsm.ErrNameTaken)
	}
	return added.ToUser(), nil
}

// Get shows an account to its user, or to an admin.
func (u *Users) Get(by usecase.Caller, name string) (account.User, error) {
	user, err := u.find(by, name)
	if err != nil {
		return account.User{}, err
	}
	return u.WithTotals(user)
}

// WithTotals gives a user with the links, visits and used quota of all shards.
func (u *Users) WithTotals(user account.User) (account.User, error) {
	summed, err := u.state.Links.WithTotals(user)
	if err != nil {
		return account.User{}, err
	}
	return summed[0], nil
}

// find is Get without the totals, and so needs no other shard.
func (u *Users) find(by usecase.Caller, name string) (account.User, error) {
	name = account.StoredName(name)
	if !canManageUser(by, name) {
		return account.User{}, usecase.ErrForbidden
	}
	// A node that can't catch up still shows a user that it holds. But it can't be sure that another does not exist.
	catchUpErr := u.state.CatchUp()

	user, found, err := u.state.Replica.UserNamed(name)
	if err != nil {
		return account.User{}, fmt.Errorf("read user: %w", err)
	}
	if found {
		return user, nil
	}
	if catchUpErr != nil {
		return account.User{}, catchUpErr
	}
	return account.User{}, fsm.ErrNoUser
}

// List gives an admin a page of the accounts. A limit of 0 asks for the largest page.
func (u *Users) List(by usecase.Caller, limit int, cursor string) (UserPage, error) {
	page, err := u.page(by, limit, cursor)
	if err != nil {
		return UserPage{}, err
	}
	page.Users, err = u.state.Links.WithTotals(page.Users...)
	return page, err
}

// page is List without the totals.
func (u *Users) page(by usecase.Caller, limit int, cursor string) (UserPage, error) {
	if !by.IsAdmin() {
		return UserPage{}, usecase.ErrForbidden
	}
	if err := usecase.CheckPageSize(limit); err != nil {
		return UserPage{}, err
	}
	limit = cmp.Or(limit, usecase.MaxPageSize)
	after, err := usecase.ParseCursor(cursor)
	if err != nil {
		return UserPage{}, err
	}

	u.state.CatchUpIfPossible()
	// One user more than the limit shows whether there is another page.
	users, err := u.state.Replica.Users(after.Name, limit+1)
	if err != nil {
		return UserPage{}, fmt.Errorf("list users: %w", err)
	}
	if len(users) <= limit {
		return UserPage{Users: users}, nil
	}
	end := usecase.Cursor{Name: users[limit-1].Name}
	return UserPage{Users: users[:limit], Next: end.String()}, nil
}

// Edit changes an account. Users who are no admins may change their own email address and password.
func (u *Users) Edit(ctx context.Context, by usecase.Caller, name string, fields UserFields) (account.User, error) {
	name = account.StoredName(name)
	if !canManageUser(by, name) {
		return account.User{}, usecase.ErrForbidden
	}
	command, err := u.editFor(ctx, fields)
	if err != nil {
		return account.User{}, err
	}
	command.By = by.Credential
	command.Name = name
	edited, err := usecase.ChangeCatalogue(ctx, u.state, command)
	if err != nil {
		return account.User{}, usecase.BlameIf("role", err, fsm.ErrLastAdmin)
	}

	if fields.Quota != nil && edited.Quota != account.Unlimited {
		if err := u.countMadeInMain(ctx, edited.ID); err != nil {
			return account.User{}, err
		}
	}
	return u.WithTotals(edited.ToUser())
}

// countMadeInMain lets a new quota cover the links that the user has made today in other shards, while they had none.
func (u *Users) countMadeInMain(ctx context.Context, id account.UserID) error {
	for _, shard := range u.state.Shards.Names()[1:] {
		made, err := usecase.Submit(ctx, u.state, shard, cluster.Upkeep, fsm.HandOverMade{User: id})
		if err != nil {
			return err
		}
		if made == 0 {
			continue
		}

		// In this order, a failure can only count the links twice, and never let the quota be exceeded.
		charge := fsm.Charge{User: id, Links: made, AreMade: true}
		if _, err := usecase.Submit(ctx, u.state, directory.Main, cluster.Upkeep, charge); err != nil {
			return err
		}
		if _, err := usecase.Submit(ctx, u.state, shard, cluster.Upkeep, fsm.HandOverMade{User: id, Links: made}); err != nil {
			return err
		}
	}
	return nil
}

// Remove ends an account, and transfers its links to the named heir, or else to the caller.
func (u *Users) Remove(ctx context.Context, by usecase.Caller, name, heir string) error {
	if !by.IsAdmin() {
		return usecase.ErrForbidden
	}
	command := fsm.RemoveUser{By: by.Credential, Name: account.StoredName(name)}
	if heir = account.StoredName(heir); heir != by.Name {
		command.Heir = heir
	}
	_, err := usecase.ChangeCatalogue(ctx, u.state, command)
	return usecase.BlameIf("heir", err, fsm.ErrNoHeir)
}

// editFor gives the edit that the fields ask for, or blames the first field that is wrong.
func (u *Users) editFor(ctx context.Context, fields UserFields) (fsm.EditUser, error) {
	if err := fields.check(); err != nil {
		return fsm.EditUser{}, err
	}
	edit := fsm.EditUser{Email: fields.Email, Role: fields.Role, Quota: fields.Quota, Disabled: fields.Disabled}
	if fields.Password != nil {
		hash, err := u.passwords.Hash(ctx, *fields.Password)
		if err != nil {
			return fsm.EditUser{}, usecase.BlameIfInvalid("password", err)
		}
		edit.Password = &hash
	}
	return edit, nil
}

func (f UserFields) check() error {
	if f.Email != nil {
		if err := account.CheckEmail(*f.Email); err != nil {
			return usecase.BlameIfInvalid("email", err)
		}
	}
	if f.Role != nil {
		if err := f.Role.Check(); err != nil {
			return usecase.BlameIfInvalid("role", err)
		}
	}
	if f.Quota != nil && *f.Quota < 0 {
		return usecase.InvalidField("quota_per_day", "quota: it is negative")
	}
	setsPassword := f.Password != nil && *f.Password != ""
	if setsPassword && utf8.RuneCountInString(*f.Password) < minPasswordLength {
		return usecase.InvalidField("password", "password: it needs %d characters or more", minPasswordLength)
	}
	return nil
}

// canManageUser is account.User.CanManageUser by name. It takes no lookup, so a refusal does not tell whether the user
// exists.
func canManageUser(by usecase.Caller, storedName string) bool {
	return by.IsAdmin() || storedName == by.Name
}

// Names gives the names of the users, for suggestions. Anyone but an admin, an editor or a viewer gets only their own
// and those of their teams' members.
func (u *Users) Names(by usecase.Caller) ([]string, error) {
	users, err := u.state.Replica.Users("", usecase.MaxPageSize)
	if err != nil {
		return nil, fmt.Errorf("list users: %w", err)
	}
	var names []string
	for _, user := range users {
		if by.SeesAll() || user.ID == by.ID || user.Teams.Meets(by.Teams) {
			names = append(names, user.Name)
		}
	}
	return names, nil
}
