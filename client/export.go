package client

import (
	"context"
	"io"
	"net/http"
)

// ExportFormat is the kind of file that an export is.
type ExportFormat string

// The formats of an export.
const (
	CSV       ExportFormat = "csv"
	JSONLines ExportFormat = "jsonl"
)

// Export writes all the links that the key manages, or only those of owner if that is not empty. After an error, what
// was written is incomplete.
func (c *Client) Export(ctx context.Context, to io.Writer, format ExportFormat, owner string) error {
	return c.ExportMatching(ctx, to, format, LinkFilter{Owner: owner})
}

// ExportMatching is Export for the links that a filter picks.
func (c *Client) ExportMatching(ctx context.Context, to io.Writer, format ExportFormat, filter LinkFilter) error {
	query := filter.Query()
	query.Set("format", string(format))
	r := request{method: http.MethodGet, path: "export?" + query.Encode()}
	return c.download(ctx, r, func(response *http.Response) error {
		_, err := io.Copy(to, response.Body)
		return err
	})
}
