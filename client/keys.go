package client

import (
	"context"
	"net/http"
	"net/url"
	"time"
)

// NewKey asks for an API key.
type NewKey struct {
	User          string  `json:"user,omitempty" doc:"The caller unless given. Only admins name others."`
	Name          string  `json:"name,omitempty" doc:"What the key is for." example:"newsletter"`
	RatePerSecond float64 `json:"rate_per_second,omitempty" minimum:"0" doc:"For admins: the requests that each node takes. A user's own new key gets the lowest rate of their others."`
}

// Key is an API key.
type Key struct {
	ID            string    `json:"id"`
	Key           string    `json:"key,omitempty" doc:"The key itself, only in the answer that makes it."`
	User          string    `json:"user"`
	Name          string    `json:"name"`
	RatePerSecond *float64  `json:"rate_per_second" doc:"Null: any."`
	CreationDate  time.Time `json:"creation_date"`
}

// KeyPage is the keys of some users.
type KeyPage struct {
	Keys []Key  `json:"keys" nullable:"false"`
	Next Cursor `json:"next" nullable:"true" doc:"Null at the end."`
}

// CreateKey makes a key. If a server fails after it has done so, that key stays listed, and nobody knows it.
func (c *Client) CreateKey(ctx context.Context, key NewKey) (Key, error) {
	return call[NewKey, Key](ctx, c, request{method: http.MethodPost, path: "keys", patience: answerTimeout}, &key)
}

// RecoverKey makes an admin key. It needs Config.OperatorToken.
func (c *Client) RecoverKey(ctx context.Context) (Key, error) {
	return call[struct{}, Key](ctx, c, request{method: http.MethodPost, path: "keys/recover", patience: answerTimeout}, nil)
}

// Keys gives one page of a user's keys. With no name, those are the caller's, or for an admin everybody's.
func (c *Client) Keys(ctx context.Context, user string, from Cursor) (KeyPage, error) {
	return get[KeyPage](ctx, c, "keys?"+url.Values{"user": {user}, "cursor": {string(from)}}.Encode())
}

// DeleteKey revokes a key by its id.
func (c *Client) DeleteKey(ctx context.Context, id string) error {
	return c.remove(ctx, "keys/"+url.PathEscape(id))
}
