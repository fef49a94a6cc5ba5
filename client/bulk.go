package client

import (
	"cmp"
	"context"
	"crypto/rand"
	"net/http"
	"net/url"
	"time"
)

// bulkTimeout is far longer than the largest change in bulk takes.
const bulkTimeout = 15 * time.Minute

// Bulk asks for one change to many links. It has either Filter or Aliases, and one of the fields from Change to Purge.
type Bulk struct {
	Filter  *LinkFilter `json:"filter,omitempty" doc:"The parameters of a list. It may pick up to 200,000 links."`
	Aliases []string    `json:"aliases,omitempty" doc:"Up to 1,000 aliases or whole short URLs."`
	Domain  string      `json:"domain,omitempty" doc:"The host that the aliases are on. The default domain unless given."`

	Change  *BulkChange  `json:"change,omitempty"`
	Replace *Replacement `json:"replace,omitempty"`
	Delete  bool         `json:"delete,omitempty" doc:"Puts the links into the bin."`
	Restore bool         `json:"restore,omitempty" doc:"Brings deleted links back."`
	Purge   bool         `json:"purge,omitempty" doc:"Removes deleted links for good."`

	DryRun bool `json:"dry_run,omitempty" doc:"Only say what would happen."`
	// IdempotencyKey may be empty. Requests that have the same one, and differ only in DryRun, get the same id. So a dry
	// run says under which id to follow the progress of the real one.
	IdempotencyKey string `json:"-"`
}

// BulkChange is an edit of each link.
type BulkChange struct {
	LinkChange
	AddTags    []string `json:"add_tags,omitempty"`
	RemoveTags []string `json:"remove_tags,omitempty"`
}

// Replacement puts one text in the place of another, in every target of a link. Letter case counts.
type Replacement struct {
	From string `json:"from" example:"//old.example.com/"`
	To   string `json:"to" example:"//www.example.com/"`
}

// BulkResult says what became of the links of a change in bulk, or what would.
type BulkResult struct {
	ID       string        `json:"id"`
	Matched  int           `json:"matched"`
	Changed  int           `json:"changed" doc:"Without those that were as wanted already."`
	Failed   int           `json:"failed"`
	Failures []BulkFailure `json:"failures" nullable:"false" doc:"The first 1,000 of the failed."`
	Samples  []BulkSample  `json:"samples,omitempty" doc:"Only in a dry run: what would become of the first few."`
}

// BulkFailure is a link that stays as it is.
type BulkFailure struct {
	Alias  string  `json:"alias"`
	Domain *string `json:"domain"`
	Reason string  `json:"reason"`
}

// BulkSample is what would become of one link.
type BulkSample struct {
	Alias       string       `json:"alias"`
	Domain      *string      `json:"domain"`
	Differences []Difference `json:"differences" nullable:"false"`
}

// BulkProgress says how far a change in bulk is.
type BulkProgress struct {
	ID      string `json:"id"`
	Changed int    `json:"changed" doc:"So far. 0 for an id that is not known."`
	UndoID  string `json:"undo_id" doc:"The id that its undoing has, or will have."`
}

// ChangeLinks makes one change to many links, and returns once it is done. It changes no link twice, however many
// servers it has to try.
func (c *Client) ChangeLinks(ctx context.Context, bulk Bulk) (BulkResult, error) {
	key := cmp.Or(bulk.IdempotencyKey, rand.Text())
	r := request{method: http.MethodPost, path: "links/bulk", idempotencyKey: key, timeout: bulkTimeout}
	return call[Bulk, BulkResult](ctx, c, r, &bulk)
}

// BulkProgress returns how many links a change in bulk has changed so far.
func (c *Client) BulkProgress(ctx context.Context, id string) (BulkProgress, error) {
	return get[BulkProgress](ctx, c, "bulk/"+url.PathEscape(id))
}

// UndoBulk takes back a change in bulk. The links that have changed since stay as they are, and are its failures.
func (c *Client) UndoBulk(ctx context.Context, id string) (BulkResult, error) {
	r := request{method: http.MethodPost, path: "bulk/" + url.PathEscape(id) + "/undo", timeout: bulkTimeout}
	return call[struct{}, BulkResult](ctx, c, r, nil)
}

// Tag is a tag, and how many links have it.
type Tag struct {
	Name  string `json:"name"`
	Links int64  `json:"links"`
}

// TagList has up to 10,000 tags, in the order of their names.
type TagList struct {
	Tags []Tag `json:"tags" nullable:"false"`
}

// TagChange asks for a tag's new name.
type TagChange struct {
	Name string `json:"name" minLength:"1" doc:"If other links have this tag already, the two are merged." example:"summer"`
}

// Tags returns the tags of the links that the key sees.
func (c *Client) Tags(ctx context.Context) ([]Tag, error) {
	list, err := get[TagList](ctx, c, "tags")
	return list.Tags, err
}

// RenameTag renames or merges a tag, on the links that the key manages. UndoBulk takes that back.
func (c *Client) RenameTag(ctx context.Context, tag, name string) (BulkResult, error) {
	r := request{method: http.MethodPatch, path: "tags/" + url.PathEscape(tag), timeout: bulkTimeout}
	return call[TagChange, BulkResult](ctx, c, r, &TagChange{Name: name})
}

// DeleteTag takes a tag off the links that the key manages. UndoBulk takes that back.
func (c *Client) DeleteTag(ctx context.Context, tag string) (BulkResult, error) {
	r := request{method: http.MethodDelete, path: "tags/" + url.PathEscape(tag), timeout: bulkTimeout}
	return call[struct{}, BulkResult](ctx, c, r, nil)
}
