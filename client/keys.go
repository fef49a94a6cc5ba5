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
	Scopes        Scopes  `json:"scopes,omitzero" doc:"Any of read, create and write. A key that has any never touches accounts or keys. Absent: all of the user's rights."`
	ExpireDate    Date    `json:"expire_date,omitempty" nullable:"true" doc:"RFC 3339, or a date for the end of that day in UTC. Absent: never."`
}

// Key is an API key.
type Key struct {
	ID            string     `json:"id"`
	Key           string     `json:"key,omitempty" doc:"The key itself, only in the answer that makes it."`
	User          string     `json:"user"`
	Name          string     `json:"name"`
	RatePerSecond *float64   `json:"rate_per_second" doc:"Null: any."`
	CreationDate  time.Time  `json:"creation_date"`
	Scopes        Scopes     `json:"scopes" doc:"Empty: all of the user's rights."`
	ExpireDate    *time.Time `json:"expire_date" doc:"Null: never."`
}

// KeyPage is one page of a list of keys.
type KeyPage struct {
	Keys []Key  `json:"keys" nullable:"false"`
	Next Cursor `json:"next" nullable:"true" doc:"Null at the end."`
}

// CreateKey makes a key. If a server makes one and then fails, the next server makes another. The first stays in the
// list of keys, though nobody has seen its value.
func (c *Client) CreateKey(ctx context.Context, key NewKey) (Key, error) {
	r := request{method: http.MethodPost, path: "keys", timeout: answerTimeout}
	return call[NewKey, Key](ctx, c, r, &key)
}

// RecoverKey makes an admin key. It needs Config.OperatorToken.
func (c *Client) RecoverKey(ctx context.Context) (Key, error) {
	r := request{method: http.MethodPost, path: "keys/recover", timeout: answerTimeout}
	return call[struct{}, Key](ctx, c, r, nil)
}

// Keys returns one page of a user's keys. If user is empty, an admin gets everybody's keys, and others get their own.
func (c *Client) Keys(ctx context.Context, user string, from Cursor) (KeyPage, error) {
	query := url.Values{"user": {user}, "cursor": {string(from)}}
	return get[KeyPage](ctx, c, "keys?"+query.Encode())
}

// DeleteKey revokes a key by its id.
func (c *Client) DeleteKey(ctx context.Context, id string) error {
	return c.remove(ctx, "keys/"+url.PathEscape(id))
}
