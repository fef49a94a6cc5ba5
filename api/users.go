package api

import (
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/skiff/skiff/client"
	"github.com/skiff/skiff/internal/account"
	"github.com/skiff/skiff/internal/shortener"
	"github.com/skiff/skiff/internal/shortener/accounts"
	"github.com/skiff/skiff/internal/support/lists"
)

// Account is embedded in the requests about one user.
type Account struct {
	Name string `path:"name"`
}

// userRoutes serves the routes that manage accounts.
type userRoutes struct {
	useCases *shortener.Service
}

func addUserRoutes(rest *restAPI, config Config) {
	routes := userRoutes{useCases: config.Links}
	route(rest, admins, huma.Operation{
		Method:        http.MethodPost,
		Path:          "users",
		OperationID:   "user_create",
		Summary:       "Make an account, as an admin",
		Tags:          []string{usersTag},
		DefaultStatus: http.StatusCreated,
		Errors:        []int{http.StatusConflict},
	}, routes.create)
	route(rest, admins, huma.Operation{
		Method:      http.MethodGet,
		Path:        "users",
		OperationID: "user_list",
		Summary:     "List the accounts, as an admin",
		Tags:        []string{usersTag},
	}, routes.list)
	route(rest, users, huma.Operation{
		Method:      http.MethodGet,
		Path:        "users/{name}",
		OperationID: "user_get",
		Summary:     "Read your account, or as an admin any",
		Tags:        []string{usersTag},
		Errors:      []int{http.StatusNotFound},
	}, routes.get)
	route(rest, users, huma.Operation{
		Method:      http.MethodPatch,
		Path:        "users/{name}",
		OperationID: "user_edit",
		Summary:     "Change your account, or as an admin any",
		Tags:        []string{usersTag},
		Errors:      []int{http.StatusNotFound, http.StatusConflict},
	}, routes.edit)
	route(rest, admins, huma.Operation{
		Method:      http.MethodDelete,
		Path:        "users/{name}",
		OperationID: "user_delete",
		Summary:     "Remove an account and pass its links on, as an admin",
		Tags:        []string{usersTag},
		Errors:      []int{http.StatusNotFound, http.StatusConflict},
	}, routes.delete)

	route(rest, admins, strict(huma.Operation{
		Method:        http.MethodPost,
		Path:          "users/{name}/invitation",
		OperationID:   "user_invite",
		Summary:       "Make a link with which a user chooses their password, as an admin",
		Tags:          []string{usersTag},
		DefaultStatus: http.StatusCreated,
		Errors:        []int{http.StatusNotFound, http.StatusConflict},
	}), routes.invite)
}

func (u userRoutes) create(c call, in *body[client.NewUser]) (*body[client.User], error) {
	fields := accounts.UserFields{
		Email:    &in.Body.Email,
		Password: &in.Body.Password,
		Role:     nilIf(account.Role(in.Body.Role), ""),
		Quota:    in.Body.QuotaPerDay,
	}
	user, err := u.useCases.Users.Add(c.ctx, c.by, in.Body.Name, fields)
	if err != nil {
		return nil, err
	}
	return answer(u.present(user)), nil
}

type listUsersInput struct {
	Limit  int    `query:"limit" minimum:"1" maximum:"1000" doc:"1,000 unless given."`
	Cursor string `query:"cursor" doc:"The next of the page before."`
}

func (u userRoutes) list(c call, in *listUsersInput) (*body[client.UserPage], error) {
	found, err := u.useCases.Users.List(c.by, in.Limit, in.Cursor)
	if err != nil {
		return nil, err
	}
	return answer(client.UserPage{Users: lists.Convert(found.Users, u.present), Next: client.Cursor(found.Next)}), nil
}

func (u userRoutes) get(c call, in *Account) (*body[client.User], error) {
	user, err := u.useCases.Users.Get(c.by, in.Name)
	if err != nil {
		return nil, err
	}
	return answer(u.present(user)), nil
}

type editUserInput struct {
	Account
	Body client.UserChange
}

func (u userRoutes) edit(c call, in *editUserInput) (*body[client.User], error) {
	// Or gives nil for a field that is left out, and its argument for a null.
	fields := accounts.UserFields{
		Email:    in.Body.Email.Or(""),
		Password: in.Body.Password.Or(""),
		Role:     (*account.Role)(in.Body.Role.Or("")),
		Quota:    in.Body.QuotaPerDay.Or(account.Unlimited),
		Disabled: in.Body.Disabled.Or(false),
	}
	user, err := u.useCases.Users.Edit(c.ctx, c.by, in.Name, fields)
	if err != nil {
		return nil, err
	}
	return answer(u.present(user)), nil
}

func (u userRoutes) invite(c call, in *Account) (*body[client.Invitation], error) {
	invitation, err := u.useCases.Users.Invite(c.ctx, c.by, in.Name)
	if err != nil {
		return nil, err
	}
	return answer(client.Invitation{
		User:       invitation.UserName,
		URL:        string(c.origin) + invitation.Path(),
		ExpireDate: invitation.Until.UTC(),
	}), nil
}

type deleteUserInput struct {
	Account
	Heir string `query:"heir" doc:"Who gets the links. The caller unless given."`
}

func (u userRoutes) delete(c call, in *deleteUserInput) (*body[client.Message], error) {
	if err := u.useCases.Users.Remove(c.ctx, c.by, in.Name, in.Heir); err != nil {
		return nil, err
	}
	return answer(client.Message{Message: "User Removed"}), nil
}

func (u userRoutes) present(user account.User) client.User {
	return presentUser(user, u.useCases.Now())
}
