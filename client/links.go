package client

import (
	"context"
	"crypto/rand"
	"net/http"
	"strconv"
	"strings"
	"time"
)

// batchTimeout is longer than answerTimeout, because a node has to hash the password of each link that has one.
const batchTimeout = time.Minute

// CreateLink makes a link. It makes only one, however many servers it has to try.
func (c *Client) CreateLink(ctx context.Context, link NewLink) (Link, error) {
	r := request{method: http.MethodPost, path: "links", idempotencyKey: rand.Text(), timeout: answerTimeout}
	return call[NewLink, Link](ctx, c, r, &link)
}

// CreateLinks makes up to 1,000 links. Each succeeds or is refused by itself, and the results are in the same order.
func (c *Client) CreateLinks(ctx context.Context, links []NewLink) ([]BatchResult, error) {
	type batch struct {
		Links []NewLink `json:"links"`
	}
	r := request{method: http.MethodPost, path: "links/batch", idempotencyKey: rand.Text(), timeout: batchTimeout}
	answer, err := call[batch, BatchResults](ctx, c, r, &batch{Links: links})
	if err != nil {
		return nil, err
	}
	return answer.Results, nil
}

// Links returns one page of the links that the key sees.
func (c *Client) Links(ctx context.Context, q LinkQuery) (LinkPage, error) {
	tags := strings.Split(q.Tag, ",")
	query := LinkFilter{Text: q.Text, Tags: tags, Domain: q.Domain, Owner: q.Owner, Team: q.Team, State: q.State, Sort: q.Sort}.Query()
	query.Set("cursor", string(q.Cursor))
	if q.Limit != 0 {
		query.Set("limit", strconv.Itoa(q.Limit))
	}
	return get[LinkPage](ctx, c, "links?"+query.Encode())
}

// Link returns a link of the default domain. Like every call that takes an alias, it also takes the whole short URL of
// any link. On gives these calls for the aliases of another domain.
func (c *Client) Link(ctx context.Context, alias string) (Link, error) {
	return c.On("").Link(ctx, alias)
}

// EditLink changes a link, and returns it as it is afterwards.
func (c *Client) EditLink(ctx context.Context, alias string, change LinkChange) (Link, error) {
	return c.On("").EditLink(ctx, alias, change)
}

// DeleteLink puts a link into the bin, from which RestoreLink brings it back.
func (c *Client) DeleteLink(ctx context.Context, alias string) error {
	return c.On("").DeleteLink(ctx, alias)
}

// Stats returns a link's visits.
func (c *Client) Stats(ctx context.Context, alias string) (Stats, error) {
	return c.On("").Stats(ctx, alias)
}

// ImageFormat is the kind of file that a QR code comes as.
type ImageFormat string

// The formats of a QR code.
const (
	PNG ImageFormat = "png"
	SVG ImageFormat = "svg"
)

// QRCode returns a picture of a link's short URL.
func (c *Client) QRCode(ctx context.Context, alias string, format ImageFormat) (image []byte, err error) {
	return c.On("").QRCode(ctx, alias, format)
}
