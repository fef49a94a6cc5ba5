package client

import (
	"context"
	"net/http"
	"net/url"
)

// DomainLinks reaches the links of one domain. Each of its methods takes an alias of that domain, or the whole short URL
// of any link.
type DomainLinks struct {
	client *Client
	host   string
}

// On gives the links of the domain with that host. An empty host is the default domain.
func (c *Client) On(host string) DomainLinks {
	return DomainLinks{client: c, host: host}
}

// path returns the API's path for a link, followed by a suffix and by the parameters that are not empty.
func (d DomainLinks) path(alias, suffix string, parameters url.Values) string {
	query := withoutEmpty(parameters)
	if d.host != "" {
		query.Set("domain", d.host)
	}

	path := "links/" + url.PathEscape(alias) + suffix
	if len(query) == 0 {
		return path
	}
	return path + "?" + query.Encode()
}

// Link returns a link.
func (d DomainLinks) Link(ctx context.Context, alias string) (Link, error) {
	return get[Link](ctx, d.client, d.path(alias, "", nil))
}

// EditLink changes a link, and returns it as it is afterwards.
func (d DomainLinks) EditLink(ctx context.Context, alias string, change LinkChange) (Link, error) {
	r := request{method: http.MethodPatch, path: d.path(alias, "", nil), timeout: answerTimeout}
	return call[LinkChange, Link](ctx, d.client, r, &change)
}

// DeleteLink puts a link into the bin, from which RestoreLink brings it back.
func (d DomainLinks) DeleteLink(ctx context.Context, alias string) error {
	return d.client.remove(ctx, d.path(alias, "", nil))
}

// Stats returns a link's visits.
func (d DomainLinks) Stats(ctx context.Context, alias string) (Stats, error) {
	return get[Stats](ctx, d.client, d.path(alias, "/stats", nil))
}

// Destination says where a link would lead a visitor who may open it. It counts no visit.
func (d DomainLinks) Destination(ctx context.Context, alias string, visitor Visitor) (Destination, error) {
	parameters := url.Values{
		"device":   {visitor.Device},
		"browser":  {visitor.Browser},
		"country":  {visitor.Country},
		"city":     {visitor.City},
		"language": {visitor.Language},
		"address":  {visitor.Address},
		"query":    {visitor.Query},
		"path":     {visitor.Path},
		"at":       {string(visitor.At)},
	}
	return get[Destination](ctx, d.client, d.path(alias, "/destination", parameters))
}

// QRCode returns a picture of a link's short URL.
func (d DomainLinks) QRCode(ctx context.Context, alias string, format ImageFormat) (image []byte, err error) {
	return d.StyledQRCode(ctx, alias, QRStyle{Format: format})
}
