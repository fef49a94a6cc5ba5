package shortener

import (
	"cmp"
	"encoding/base64"
	"slices"
	"strings"
	"time"

	"github.com/fxamacker/cbor/v2"
	"golang.org/x/text/unicode/norm"

	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/store"
)

// The sizes of a page.
const (
	DefaultPage = 50
	MaxPage     = 1000
)

const (
	// searchBudget leaves the rest of 100 ms for the answer.
	searchBudget    = 60 * time.Millisecond
	maxSearchLength = 255
)

// Query asks for a page of links. What is zero asks for the newest of all that the caller manages.
type Query struct {
	Text, Tag string
	Limit     int
	Cursor    string
}

// Page is some links, the newest first. Next is empty at the end; a search may give it with few links, or none.
type Page struct {
	Links []Detail
	Next  string
}

// cursor is opaque to users, so that it can come to span several Raft groups.
type cursor struct {
	_         struct{} `cbor:",toarray"`
	CreatedAt link.Time
	Alias     string
	// Shown means that the link whose alias is the search's text has been given out of turn.
	Shown bool
}

func (c cursor) String() string {
	data, _ := cbor.Marshal(c) // It has nothing that can't be encoded.
	return base64.RawURLEncoding.EncodeToString(data)
}

func parseCursor(text string) (c cursor, err error) {
	data, err := base64.RawURLEncoding.DecodeString(text)
	if text != "" && (err != nil || cbor.Unmarshal(data, &c) != nil) {
		return c, invalid("cursor", "cursor: pass on the one that the last page gave")
	}
	return c, nil
}

func checkLimit(limit int) (int, error) {
	if limit < 0 || limit > MaxPage {
		return 0, invalid("limit", "limit: write 1 to %d", MaxPage)
	}
	return cmp.Or(limit, DefaultPage), nil
}

// List gives a page of the links that the caller manages.
func (s *Service) List(by Caller, q Query) (page Page, err error) {
	filter := store.Filter{Text: norm.NFC.String(strings.TrimSpace(q.Text)), Tag: norm.NFC.String(strings.TrimSpace(q.Tag))}
	if !by.ManagesAll() {
		filter.Owner = by.ID
	}
	from, cursorErr := parseCursor(q.Cursor)
	limit, limitErr := checkLimit(q.Limit)
	if err := cmp.Or(cursorErr, limitErr, inField("q", link.CheckText("search", filter.Text, maxSearchLength)),
		inField("tag", link.CheckText("tag", filter.Tag, link.MaxTagLength))); err != nil {
		return page, err
	}

	deadline := time.Now().Add(searchBudget)
	if q.Cursor == "" {
		s.freshen()
	}
	records, next, err := s.config.Replica.List(filter, store.Position{CreatedAt: from.CreatedAt, Alias: from.Alias}, limit, deadline)
	if err != nil {
		return page, err
	}
	isNamed := func(r link.Record) bool { return r.Alias == filter.Text }
	if from.Shown {
		records = slices.DeleteFunc(records, isNamed)
	}
	// Whoever searches for a whole alias should not have to page through millions of newer links.
	if next != nil && q.Cursor == "" && filter.Tag == "" && len(records) < limit && !slices.ContainsFunc(records, isNamed) {
		named, found, err := s.config.Replica.Record(filter.Text)
		if err != nil {
			return page, err
		}
		if from.Shown = found && by.Manages(named.Owner); from.Shown {
			records = append(records, named)
		}
	}
	if next != nil {
		page.Next = cursor{CreatedAt: next.CreatedAt, Alias: next.Alias, Shown: from.Shown}.String()
	}
	records = slices.DeleteFunc(records, func(r link.Record) bool { return !r.HoldsAliasAt(s.now()) })
	page.Links, err = s.newNames(by).details(records)
	return page, err
}
