package dashboard

import (
	"net/http"
	"net/url"
	"slices"
	"strconv"

	"github.com/skiff/skiff/internal/account"
	"github.com/skiff/skiff/internal/shortener/accounts"
	"github.com/skiff/skiff/internal/shortener/usecase"
	"github.com/skiff/skiff/internal/support/lists"
	"github.com/skiff/skiff/internal/web/problem"
)

var (
	usersPage = newPage[usersView]("users", "users")
	userPage  = newPage[userEditView]("user", "users")

	// userFields are the fields of a user's form that a mistake can be shown beside.
	userFields = []string{"name", "email", "role", "quota_per_day", "password", "disabled"}

	// errOwnPassword sends admins to their account's page, which asks for the current password and keeps them
	// signed in.
	errOwnPassword = problem.New(http.StatusForbidden,
		"nothing was saved: to change your own password, click your name above")
)

// userView is a user as the templates need them.
type userView struct {
	account.User
	Today quotaView
}

func (req *request) viewUser(user account.User) userView {
	return userView{User: user, Today: viewTodaysQuota(user, req.UseCases.Now())}
}

// usersView is a page of users, with the form for a new one.
type usersView struct {
	Form  form
	Users []userView
	// More is the address of the next page, if there is one.
	More string
}

func showUsers(req *request) error {
	return renderUsers(req, newForm(nil))
}

func renderUsers(req *request, f form) error {
	found, err := req.UseCases.Users.List(req.by, usecase.DefaultPageSize, req.input.text("cursor"))
	if err != nil {
		return err
	}
	view := usersView{Form: f, Users: lists.Convert(found.Users, req.viewUser)}
	if found.Next != "" {
		view.More = address("/-/users", "cursor", found.Next)
	}
	return usersPage.show(req, f.status, view)
}

// typedUserFields gives what the visitor has changed in a user's form.
func typedUserFields(in input) (accounts.UserFields, error) {
	quota, err := in.number("quota_per_day", 0, account.Unlimited)
	if err != nil {
		return accounts.UserFields{}, err
	}
	return accounts.UserFields{
		Email:    ifChanged(in, "email", in.text("email")),
		Password: in.newPassword(),
		Role:     ifChanged(in, "role", account.Role(in.text("role"))),
		Quota:    ifChanged(in, "quota_per_day", quota),
		Disabled: ifChanged(in, "disabled", in.checked("disabled")),
	}, nil
}

func addUser(req *request) error {
	fields, err := typedUserFields(req.input)
	if err != nil {
		return refuseNewUser(req, err)
	}
	fields.Disabled = nil
	added, err := req.UseCases.Users.Add(req.ctx, req.by, req.input.text("name"), fields)
	if err != nil {
		return refuseNewUser(req, err)
	}
	if req.input.checked("invite") && added.Password == "" {
		return inviteUser(req)
	}
	req.redirect("/-/users", "done", "added")
	return nil
}

func refuseNewUser(req *request, refusal error) error {
	refused, err := refusedForm(req, refusal, userFields...)
	if err != nil {
		return err
	}
	return renderUsers(req, refused)
}

// userEditView is one user, with the form that changes them.
type userEditView struct {
	Form form
	User userView
	// Teams has the names of those that the user is in.
	Teams []string
}

func showUser(req *request) error {
	user, err := req.UseCases.Users.Get(req.by, req.input.text("name"))
	if err != nil {
		return err
	}
	values := url.Values{"email": {user.Email}, "role": {string(user.Role)}}
	tickIf(values, "disabled", user.Disabled)
	if user.Quota != account.Unlimited {
		values.Set("quota_per_day", strconv.FormatInt(user.Quota, 10))
	}
	return renderUser(req, user, newEditForm(values))
}

func renderUser(req *request, user account.User, f form) error {
	teams, err := req.UseCases.Teams.Known(req.by)
	if err != nil {
		return err
	}
	view := userEditView{Form: f, User: req.viewUser(user)}
	for _, team := range teams {
		if user.Teams.Has(team.ID) {
			view.Teams = append(view.Teams, team.Name)
		}
	}
	return userPage.show(req, f.status, view)
}

func editUser(req *request) error {
	user, err := req.UseCases.Users.Get(req.by, req.input.text("name"))
	if err != nil {
		return err
	}
	isOwnAccount := user.ID == req.by.ID
	if isOwnAccount && req.input.newPassword() != nil {
		return errOwnPassword
	}
	fields, err := typedUserFields(req.input)
	if err != nil {
		return refuseUserEdit(req, user, err)
	}
	edited, err := req.UseCases.Users.Edit(req.ctx, req.by, user.Name, fields)
	if err != nil {
		return refuseUserEdit(req, user, err)
	}

	if isOwnAccount && !edited.IsAdmin() {
		// The visitor may no longer see the list of users.
		req.redirect("/-/", "done", "demoted")
		return nil
	}
	req.redirect("/-/users", "done", "saved")
	return nil
}

func refuseUserEdit(req *request, user account.User, refusal error) error {
	refused, err := refusedForm(req, refusal, userFields...)
	if err != nil {
		return err
	}
	return renderUser(req, user, refused)
}

func removeUser(req *request) error {
	user, err := req.UseCases.Users.Get(req.by, req.input.text("name"))
	if err != nil {
		return err
	}
	if !isConfirmed(req) {
		return askForHeir(req, user)
	}
	if err := req.UseCases.Users.Remove(req.ctx, req.by, user.Name, req.input.text("heir")); err != nil {
		return err
	}
	req.redirect("/-/users", "done", "removed")
	return nil
}

func askForHeir(req *request, leaver account.User) error {
	names, err := req.UseCases.Users.Names(req.by)
	if err != nil {
		return err
	}
	names = slices.DeleteFunc(names, func(name string) bool { return name == leaver.Name || name == req.by.Name })
	heir := newForm(nil).OptionalSelect("heir", "Who gets the links", "You", lists.Convert(names, choiceOfName))

	return askToConfirm(req, question{
		Title: "Remove " + leaver.Name + "?",
		Text: "Their keys and sign-ins end at once, and their " + countOf(leaver.Links, "link") + " go on working. " +
			"To keep the account, disable it instead.",
		Field:  &heir,
		Button: "Remove the user",
		Back:   "/-/users",
	})
}
