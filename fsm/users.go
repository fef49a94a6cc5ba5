package fsm

import (
	"cmp"
	"fmt"

	"github.com/skiff/skiff/internal/account"
	"github.com/skiff/skiff/internal/frozen"
	"github.com/skiff/skiff/internal/history"
	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/store"
)

// AddUser makes an account, and returns it.
type AddUser struct {
	By   account.KeyHash `cbor:"1,keyasint"`
	User frozen.User     `cbor:"2,keyasint"`
}

func (AddUser) kind() kind { return kindAddUser }

func (c AddUser) neededVersion() int { return peopleVersionIf(c.User.Role == account.Viewer) }

func (c AddUser) apply(a *application) (frozen.User, error) {
	admin, err := authenticateAdmin(a, c.By)
	if err != nil {
		return frozen.User{}, err
	}
	_, taken, err := a.tx.UserNamed(c.User.Name)
	if err != nil {
		return frozen.User{}, fmt.Errorf("read user: %w", err)
	}
	if taken {
		return frozen.User{}, ErrNameTaken
	}

	user := c.User.ToUser()
	user.CreatedAt = a.now
	user.ID, err = a.tx.AddUser(user)
	if err != nil {
		return frozen.User{}, fmt.Errorf("store user: %w", err)
	}
	return frozen.FromUser(user), a.rememberEvent(admin, userEvent(nil, &user))
}

// EditUser changes an account, and returns it. What is nil stays as it is. A new password ends every sign-in and
// any invitation, and so does disabling the user.
type EditUser struct {
	By       account.KeyHash    `cbor:"1,keyasint"`
	Name     string             `cbor:"2,keyasint"`
	Email    *string            `cbor:"3,keyasint,omitzero"`
	Password *link.PasswordHash `cbor:"4,keyasint,omitzero"`
	Role     *account.Role      `cbor:"5,keyasint,omitzero"`
	Quota    *int64             `cbor:"6,keyasint,omitzero"`
	Disabled *bool              `cbor:"7,keyasint,omitzero"`
}

// Onto gives a user as the edit leaves them.
func (c EditUser) Onto(user account.User) account.User {
	link.Assign(&user.Email, c.Email)
	link.Assign(&user.Password, c.Password)
	link.Assign(&user.Role, c.Role)
	link.Assign(&user.Quota, c.Quota)
	link.Assign(&user.Disabled, c.Disabled)
	return user
}

func (EditUser) kind() kind { return kindEditUser }

func (c EditUser) neededVersion() int {
	makesViewer := c.Role != nil && *c.Role == account.Viewer
	return peopleVersionIf(makesViewer || c.Disabled != nil)
}

func (c EditUser) apply(a *application) (frozen.User, error) {
	actor, err := authenticate(a, c.By)
	if err != nil {
		return frozen.User{}, err
	}
	before, err := findManagedUser(a, actor, c.Name)
	if err != nil {
		return frozen.User{}, err
	}
	after := c.Onto(before)
	if err := checkNewRights(a, actor, before, after); err != nil {
		return frozen.User{}, err
	}

	if c.Password != nil || after.Disabled {
		if err := shutOut(a, after); err != nil {
			return frozen.User{}, err
		}
		after.InvitedUntil = 0
	}
	if after.Disabled != before.Disabled {
		if err := a.tx.SetDisabled(after.ID, after.Disabled); err != nil {
			return frozen.User{}, fmt.Errorf("store user: %w", err)
		}
	}
	if err := a.tx.PutUser(after); err != nil {
		return frozen.User{}, fmt.Errorf("store user: %w", err)
	}
	return frozen.FromUser(after), a.rememberEvent(actor, userEvent(&before, &after))
}

func checkNewRights(a *application, actor, before, after account.User) error {
	changesRights := after.Role != before.Role || after.Quota != before.Quota || after.Disabled != before.Disabled
	if changesRights && !actor.IsAdmin() {
		return ErrForbidden
	}
	// So there is always an admin left who is not disabled: the one who asks.
	if after.Disabled && after.ID == actor.ID {
		return ErrDisablesSelf
	}
	if before.IsAdmin() && !after.IsAdmin() {
		return checkOtherAdminExists(a, before.ID)
	}
	return nil
}

// shutOut ends a user's sign-ins and their invitation.
func shutOut(a *application, user account.User) error {
	if err := a.tx.RemoveSessionsOf(user.ID); err != nil {
		return fmt.Errorf("end sign-ins: %w", err)
	}
	if user.InvitedUntil == 0 {
		return nil
	}
	if err := a.tx.EndInvitation(user.ID); err != nil {
		return fmt.Errorf("end invitation: %w", err)
	}
	return nil
}

func checkOtherAdminExists(a *application, except account.UserID) error {
	_, found, err := a.tx.OldestAdmin(except)
	if err != nil {
		return fmt.Errorf("find admin: %w", err)
	}
	if !found {
		return ErrLastAdmin
	}
	return nil
}

// transferredAtOnce is how many of a removed user's links get their new owner with the removal. The sweeper transfers
// the rest, so that no one entry takes long.
const transferredAtOnce = 1000

// RemoveUser ends an account and its keys, and transfers its links to an heir.
type RemoveUser struct {
	By   account.KeyHash `cbor:"1,keyasint"`
	Name string          `cbor:"2,keyasint"`
	// Heir is a name, or empty for the admin who asks.
	Heir string `cbor:"3,keyasint,omitempty"`
}

func (RemoveUser) kind() kind { return kindRemoveUser }

func (c RemoveUser) neededVersion() int { return peopleVersionIf(c.Heir != "") }

func (c RemoveUser) apply(a *application) (struct{}, error) {
	return struct{}{}, c.remove(a)
}

func (c RemoveUser) remove(a *application) error {
	actor, err := authenticate(a, c.By)
	if err != nil {
		return err
	}
	user, err := findManagedUser(a, actor, c.Name)
	if err != nil {
		return err
	}
	if !actor.IsAdmin() {
		return ErrForbidden
	}
	if actor.ID == user.ID {
		return ErrOwnAccount
	}

	heir, found, err := a.tx.UserNamed(cmp.Or(c.Heir, actor.Name))
	if err != nil {
		return fmt.Errorf("read heir: %w", err)
	}
	if !found || heir.ID == user.ID {
		return ErrNoHeir
	}

	removal := store.Removal{Owner: user.ID, Heir: heir.ID, Name: user.Name, RemovedBy: actor.Name}
	if err := a.tx.RemoveUser(removal); err != nil {
		return fmt.Errorf("remove user: %w", err)
	}
	event := userEvent(&user, nil)
	event.Differences = append(event.Differences, history.Difference{Field: "heir", After: heir.Name})
	if err := a.rememberEvent(actor, event); err != nil {
		return err
	}
	_, err = a.transferLinks(transferredAtOnce)
	return err
}
