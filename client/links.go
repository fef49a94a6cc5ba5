package client

import (
	"context"
	"crypto/rand"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"time"
)

// batchTimeout allows for a batch whose links have passwords.
const batchTimeout = time.Minute

// linkPath takes an alias, or a whole short URL.
func linkPath(alias string) string { return "links/" + url.PathEscape(alias) }

// CreateLink makes one link, however many servers it has to try.
func (c *Client) CreateLink(ctx context.Context, link NewLink) (Link, error) {
	return call[NewLink, Link](ctx, c, request{method: http.MethodPost, path: "links", once: rand.Text(), patience: answerTimeout}, &link)
}

// CreateLinks makes up to 1,000 links, each of which may be refused by itself.
func (c *Client) CreateLinks(ctx context.Context, links []NewLink) ([]BatchResult, error) {
	type batch struct {
		Links []NewLink `json:"links"`
	}
	r := request{method: http.MethodPost, path: "links/batch", once: rand.Text(), patience: batchTimeout}
	answer, err := call[batch, BatchResults](ctx, c, r, &batch{links})
	return answer.Results, err
}

// Links gives one page of the links that the key manages.
func (c *Client) Links(ctx context.Context, q LinkQuery) (LinkPage, error) {
	query := url.Values{"q": {q.Text}, "tag": {q.Tag}, "cursor": {string(q.Cursor)}}
	if q.Limit != 0 {
		query.Set("limit", strconv.Itoa(q.Limit))
	}
	return get[LinkPage](ctx, c, "links?"+query.Encode())
}

// Link finds a link by its alias or its short URL, as the following calls do too.
func (c *Client) Link(ctx context.Context, alias string) (Link, error) {
	return get[Link](ctx, c, linkPath(alias))
}

// EditLink changes a link.
func (c *Client) EditLink(ctx context.Context, alias string, change LinkChange) (Link, error) {
	return call[LinkChange, Link](ctx, c, request{method: http.MethodPatch, path: linkPath(alias), patience: answerTimeout}, &change)
}

// DeleteLink removes a link with its statistics.
func (c *Client) DeleteLink(ctx context.Context, alias string) error {
	return c.remove(ctx, linkPath(alias))
}

// Stats gives a link's visits.
func (c *Client) Stats(ctx context.Context, alias string) (Stats, error) {
	return get[Stats](ctx, c, linkPath(alias)+"/stats")
}

// ImageFormat is the kind of file that a QR code comes as.
type ImageFormat string

// The formats.
const (
	PNG ImageFormat = "png"
	SVG ImageFormat = "svg"
)

// QRCode gives a picture of a link's short URL.
func (c *Client) QRCode(ctx context.Context, alias string, format ImageFormat) (image []byte, err error) {
	r := request{method: http.MethodGet, path: linkPath(alias) + "/qr?format=" + url.QueryEscape(string(format)), patience: answerTimeout}
	err = c.do(ctx, r, func(response *http.Response) (err error) {
		image, err = io.ReadAll(response.Body)
		return err
	})
	return image, err
}
