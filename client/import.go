package client

import (
	"context"
	"net/http"
	"time"
)

// ImportLink is a link that keeps its alias.
type ImportLink struct {
	Alias       string `json:"alias"`
	OriginalURL string `json:"original_url"`
	// CreationDate is now if it is zero.
	CreationDate time.Time `json:"creation_date,omitzero"`
	// ExpireDate is never if it is zero.
	ExpireDate time.Time `json:"expire_date,omitzero"`
}

// ImportRequest is the body of an import, of at most 4 MiB.
type ImportRequest struct {
	Links []ImportLink `json:"links"`
}

// ImportResult says what became of the links of one request.
type ImportResult struct {
	Imported int `json:"imported"`
	// Unchanged counts the links whose alias already served their URL.
	Unchanged int `json:"unchanged"`
	// ExpiredAt has the positions of the links that were not stored because they have expired.
	ExpiredAt []int `json:"expired_at,omitempty"`
	// ConflictsAt has the positions of the links that were not stored because their alias serves another URL.
	ConflictsAt []int `json:"conflicts_at,omitempty"`
}

// Import stores links under their own aliases, in order. It needs an admin key, and is quickest when the aliases are
// sorted. If a server fails midway, links that it had stored are counted as unchanged by the next.
func (c *Client) Import(ctx context.Context, links []ImportLink) (ImportResult, error) {
	r := request{method: http.MethodPost, path: "import", patience: answerTimeout}
	return call[ImportRequest, ImportResult](ctx, c, r, &ImportRequest{Links: links})
}
