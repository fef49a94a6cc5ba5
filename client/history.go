package client

import (
	"context"
	"net/http"
	"net/url"
	"strconv"
	"time"
)

// Change is one change to a link.
type Change struct {
	ID          int64        `json:"id" doc:"It undoes the change, as the change of a restore."`
	Time        time.Time    `json:"time"`
	User        string       `json:"user"`
	Action      string       `json:"action" enum:"created,imported,updated,renamed,deleted,restored,purged"`
	Bulk        string       `json:"bulk,omitempty" doc:"The id of the change in bulk that it was a part of."`
	Before      *Link        `json:"before" doc:"Null if the link was made or restored."`
	After       *Link        `json:"after" doc:"Null if the link was deleted."`
	Differences []Difference `json:"differences" nullable:"false"`
}

// Difference is a field that a change has touched, written for people to read.
type Difference struct {
	Field  string `json:"field"`
	Before string `json:"before" doc:"Empty if it was off."`
	After  string `json:"after"`
}

// History is a link's changes, the newest first.
type History struct {
	Changes []Change `json:"changes" nullable:"false"`
}

// Restoration says what to bring back.
type Restoration struct {
	Change int64 `json:"change,omitempty" minimum:"1" doc:"The id of the change to undo. Absent: the link's deletion."`
}

// Renaming asks for a new alias.
type Renaming struct {
	Alias string `json:"alias" example:"summer-sale"`
}

// History returns a link's changes, the newest first. It also knows a link that is in the bin.
func (d DomainLinks) History(ctx context.Context, alias string) ([]Change, error) {
	history, err := get[History](ctx, d.client, d.path(alias, "/history", nil))
	return history.Changes, err
}

// RestoreLink brings a deleted link back, with its visits. If a server does so and then fails, the next server answers
// that the link is not deleted.
func (d DomainLinks) RestoreLink(ctx context.Context, alias string) (Link, error) {
	return d.UndoChange(ctx, alias, 0)
}

// UndoChange takes back one change of a link's history, and returns the link as it is afterwards.
func (d DomainLinks) UndoChange(ctx context.Context, alias string, id int64) (Link, error) {
	r := request{method: http.MethodPost, path: d.path(alias, "/restore", nil), timeout: answerTimeout}
	return call[Restoration, Link](ctx, d.client, r, &Restoration{Change: id})
}

// RenameLink gives a link a new alias. It keeps its visits and its history, and its old short URL keeps working.
func (d DomainLinks) RenameLink(ctx context.Context, alias, newAlias string) (Link, error) {
	r := request{method: http.MethodPost, path: d.path(alias, "/rename", nil), timeout: answerTimeout}
	return call[Renaming, Link](ctx, d.client, r, &Renaming{Alias: newAlias})
}

// PurgeLink removes a link for good, whether or not it is in the bin.
func (d DomainLinks) PurgeLink(ctx context.Context, alias string) error {
	return d.client.remove(ctx, d.path(alias, "", url.Values{"purge": {"true"}}))
}

// AuditQuery picks a page of the audit. The zero AuditQuery picks the newest 50 of all changes.
type AuditQuery struct {
	User   string `query:"user" doc:"Only the changes that this user made, who may have been removed."`
	Kind   string `query:"kind" doc:"Only the changes to a link, user, key, team, domain or webhook."`
	From   Date   `query:"from" doc:"A date in UTC, or RFC 3339. Like to, it is included."`
	To     Date   `query:"to"`
	Limit  int    `query:"limit" minimum:"1" maximum:"1000" doc:"50 unless given."`
	Cursor Cursor `query:"cursor" doc:"The next of the page before."`
}

// AuditEntry is one change to a link, an account, a key, a team or a domain.
type AuditEntry struct {
	Time        time.Time    `json:"time"`
	User        string       `json:"user" doc:"Empty for a holder of the cluster secret."`
	Action      string       `json:"action" enum:"created,imported,updated,renamed,deleted,restored,purged,invited"`
	Kind        string       `json:"kind" enum:"link,user,key,team,domain,webhook"`
	Subject     string       `json:"subject" doc:"A link's alias, a key's id, a host or a name."`
	Domain      string       `json:"domain,omitempty" doc:"That of a link, unless it is the default one."`
	Bulk        string       `json:"bulk,omitempty"`
	Differences []Difference `json:"differences" nullable:"false"`
}

// AuditPage is one page of the audit, the newest change first.
type AuditPage struct {
	Changes []AuditEntry `json:"changes" nullable:"false"`
	Next    Cursor       `json:"next" nullable:"true" doc:"Null at the end."`
}

// Audit returns one page of all changes, to an admin.
func (c *Client) Audit(ctx context.Context, q AuditQuery) (AuditPage, error) {
	query := url.Values{"user": {q.User}, "kind": {q.Kind}, "from": {string(q.From)}, "to": {string(q.To)}, "cursor": {string(q.Cursor)}}
	if q.Limit != 0 {
		query.Set("limit", strconv.Itoa(q.Limit))
	}
	return get[AuditPage](ctx, c, "audit?"+withoutEmpty(query).Encode())
}
