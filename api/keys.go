package api

import (
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/skiff/skiff/client"
	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/shortener"
	"github.com/skiff/skiff/internal/shortener/accounts"
	"github.com/skiff/skiff/internal/shortener/usecase"
	"github.com/skiff/skiff/internal/support/lists"
)

// keyRoutes serves the routes that manage API keys.
type keyRoutes struct {
	useCases *shortener.Service
}

func addKeyRoutes(rest *restAPI, config Config) {
	keys := keyRoutes{useCases: config.Links}
	route(rest, users, huma.Operation{
		Method:        http.MethodPost,
		Path:          "keys",
		OperationID:   "key_create",
		Summary:       "Make a key, which is shown this once",
		Tags:          []string{keysTag},
		DefaultStatus: http.StatusCreated,
		Errors:        []int{http.StatusConflict},
	}, keys.create)
	route(rest, users, huma.Operation{
		Method:      http.MethodGet,
		Path:        "keys",
		OperationID: "key_list",
		Summary:     "List your keys, or as an admin everybody's",
		Tags:        []string{keysTag},
		Errors:      []int{http.StatusNotFound},
	}, keys.list)
	route(rest, users, huma.Operation{
		Method:      http.MethodDelete,
		Path:        "keys/{id}",
		OperationID: "key_delete",
		Summary:     "Revoke a key",
		Tags:        []string{keysTag},
		Errors:      []int{http.StatusNotFound},
	}, keys.revoke)
	route(rest, secretHolders, huma.Operation{
		Method:        http.MethodPost,
		Path:          "keys/recover",
		OperationID:   "key_recover",
		Summary:       "Make an admin key, as a holder of the cluster secret",
		Tags:          []string{keysTag},
		DefaultStatus: http.StatusCreated,
	}, keys.recoverAdminKey)
}

// create takes its body as a pointer, which tells huma that the body may be left out.
func (k keyRoutes) create(c call, in *body[*client.NewKey]) (*body[client.Key], error) {
	var request accounts.KeyRequest
	if in.Body != nil {
		request = accounts.KeyRequest{UserName: in.Body.User, Name: in.Body.Name, Rate: in.Body.RatePerSecond, Scopes: in.Body.Scopes.Names()}
	}
	if in.Body != nil && in.Body.ExpireDate != "" {
		expiry, err := link.ParseExpiry(string(in.Body.ExpireDate))
		if err != nil {
			return nil, usecase.FieldError{Field: "expire_date", Err: err}
		}
		request.ExpiresAt = expiry
	}
	key, err := k.useCases.Keys.Add(c.ctx, c.by, request)
	if err != nil {
		return nil, err
	}
	return answer(presentKey(key)), nil
}

type listKeysInput struct {
	User   string `query:"user" doc:"Only this user's."`
	Cursor string `query:"cursor" doc:"The next of the page before."`
}

func (k keyRoutes) list(c call, in *listKeysInput) (*body[client.KeyPage], error) {
	found, err := k.useCases.Keys.List(c.by, in.User, in.Cursor)
	if err != nil {
		return nil, err
	}
	return answer(client.KeyPage{Keys: lists.Convert(found.Keys, presentKey), Next: client.Cursor(found.Next)}), nil
}

type revokeKeyInput struct {
	ID string `path:"id"`
}

func (k keyRoutes) revoke(c call, in *revokeKeyInput) (*body[client.Message], error) {
	if err := k.useCases.Keys.Revoke(c.ctx, c.by, in.ID); err != nil {
		return nil, err
	}
	return answer(client.Message{Message: "Key Revoked"}), nil
}

func (k keyRoutes) recoverAdminKey(c call, _ *noInput) (*body[client.Key], error) {
	key, err := k.useCases.Keys.Recover(c.ctx)
	if err != nil {
		return nil, err
	}
	return answer(presentKey(key)), nil
}
