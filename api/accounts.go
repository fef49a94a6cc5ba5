package api

import (
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/skiff/skiff/client"
	"github.com/skiff/skiff/internal/account"
	"github.com/skiff/skiff/internal/shortener"
)

func (a *api) addAccountRoutes() {
	tag := "Users"
	op := func(method, path, id, summary string, errors ...int) huma.Operation {
		op := huma.Operation{Method: method, Path: path, OperationID: id, Summary: summary, Tags: []string{tag}, Errors: errors}
		if method == http.MethodPost {
			op.DefaultStatus = http.StatusCreated
		}
		return op
	}
	const missing, conflict = http.StatusNotFound, http.StatusConflict
	route(a, admins, op(http.MethodPost, "users", "user_create", "Make an account, as an admin", conflict), a.createUser)
	route(a, admins, op(http.MethodGet, "users", "user_list", "List the accounts, as an admin"), a.listUsers)
	route(a, users, op(http.MethodGet, "users/{name}", "user_get", "Read your account, or as an admin any", missing), a.getUser)
	route(a, users, op(http.MethodPatch, "users/{name}", "user_edit", "Change your account, or as an admin any", missing, conflict), a.editUser)
	route(a, admins, op(http.MethodDelete, "users/{name}", "user_delete", "Remove an account and take over its links, as an admin", missing, conflict), a.deleteUser)

	tag = "Keys"
	route(a, users, op(http.MethodPost, "keys", "key_create", "Make a key, which is shown this once", conflict), a.createKey)
	route(a, users, op(http.MethodGet, "keys", "key_list", "List your keys, or as an admin everybody's", missing), a.listKeys)
	route(a, users, op(http.MethodDelete, "keys/{id}", "key_delete", "Revoke a key", missing), a.deleteKey)
	route(a, secretHolders, op(http.MethodPost, "keys/recover", "key_recover", "Make an admin key, as a holder of the cluster secret"), a.recoverKey)
}

// Account is embedded in the requests about one user.
type Account struct {
	Name string `path:"name"`
}

func (a *api) createUser(c call, in *body[client.NewUser]) (*body[client.User], error) {
	user, err := a.Links.AddUser(c, c.by, in.Body.Name, shortener.UserFields{
		Email: &in.Body.Email, Password: &in.Body.Password, Role: unless(account.Role(in.Body.Role), ""), Quota: in.Body.QuotaPerDay,
	})
	return answer(presentUser(user), err)
}

func (a *api) listUsers(c call, in *struct {
	Limit  int    `query:"limit" minimum:"1" maximum:"1000" doc:"1,000 unless given."`
	Cursor string `query:"cursor" doc:"The next of the page before."`
},
) (*body[client.UserPage], error) {
	found, next, err := a.Links.Users(c.by, in.Limit, in.Cursor)
	return answer(client.UserPage{Users: each(found, presentUser), Next: client.Cursor(next)}, err)
}

func (a *api) getUser(c call, in *Account) (*body[client.User], error) {
	user, err := a.Links.User(c.by, in.Name)
	return answer(presentUser(user), err)
}

func (a *api) editUser(c call, in *struct {
	Account
	Body client.UserChange
},
) (*body[client.User], error) {
	user, err := a.Links.EditUser(c, c.by, in.Name, shortener.UserFields{
		Email: in.Body.Email.Or(""), Password: in.Body.Password.Or(""), Role: (*account.Role)(in.Body.Role.Or("")),
		Quota: in.Body.QuotaPerDay.Or(account.Unlimited),
	})
	return answer(presentUser(user), err)
}

func (a *api) deleteUser(c call, in *Account) (*body[client.Message], error) {
	return answer(client.Message{Message: "User Removed"}, a.Links.RemoveUser(c, c.by, in.Name))
}

func (a *api) createKey(c call, in *body[*client.NewKey]) (*body[client.Key], error) {
	var asked client.NewKey
	if in.Body != nil {
		asked = *in.Body
	}
	key, err := a.Links.AddKey(c, c.by, asked.User, asked.Name, asked.RatePerSecond)
	return answer(presentKey(key), err)
}

func (a *api) listKeys(c call, in *struct {
	User   string `query:"user" doc:"Only this user's."`
	Cursor string `query:"cursor" doc:"The next of the page before."`
},
) (*body[client.KeyPage], error) {
	found, next, err := a.Links.Keys(c.by, in.User, in.Cursor)
	return answer(client.KeyPage{Keys: each(found, presentKey), Next: client.Cursor(next)}, err)
}

func (a *api) deleteKey(c call, in *struct {
	ID string `path:"id"`
},
) (*body[client.Message], error) {
	return answer(client.Message{Message: "Key Revoked"}, a.Links.RemoveKey(c, c.by, in.ID))
}

func (a *api) recoverKey(c call, _ *struct{}) (*body[client.Key], error) {
	key, err := a.Links.RecoverKey(c)
	return answer(presentKey(key), err)
}
