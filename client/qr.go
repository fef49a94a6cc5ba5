package client

import (
	"context"
	"io"
	"net/http"
	"net/url"
	"strconv"
)

// QRStyle says how QR codes are drawn. The zero QRStyle is a PNG in black on white, large enough for print.
type QRStyle struct {
	Format     ImageFormat `query:"format" enum:"png,svg" default:"png"`
	Size       int         `query:"size" minimum:"64" maximum:"4096" doc:"The width and the height, in pixels."`
	Color      string      `query:"color" doc:"That of the squares, as 3 or 6 hex digits. Black unless given."`
	Background string      `query:"background" doc:"White unless given."`
}

func (s QRStyle) addTo(query url.Values) url.Values {
	query.Set("format", string(s.Format))
	query.Set("color", s.Color)
	query.Set("background", s.Background)
	if s.Size != 0 {
		query.Set("size", strconv.Itoa(s.Size))
	}
	return withoutEmpty(query)
}

// StyledQRCode is QRCode in any size and colours.
func (d DomainLinks) StyledQRCode(ctx context.Context, alias string, style QRStyle) (image []byte, err error) {
	path := d.path(alias, "/qr", style.addTo(url.Values{}))
	return d.client.fetch(ctx, request{method: http.MethodGet, path: path, timeout: answerTimeout})
}

// QRCodes writes a ZIP file with the code of each link that a filter picks, named by its alias. After an error, what was
// written is incomplete.
func (c *Client) QRCodes(ctx context.Context, to io.Writer, filter LinkFilter, style QRStyle) error {
	r := request{method: http.MethodGet, path: "qr?" + style.addTo(filter.Query()).Encode()}
	return c.download(ctx, r, func(response *http.Response) error {
		_, err := io.Copy(to, response.Body)
		return err
	})
}
