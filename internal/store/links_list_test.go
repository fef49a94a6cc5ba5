package store

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/skiff/skiff/internal/account"
	"github.com/skiff/skiff/internal/link"
)

// listAll follows a listing to its end, and gives the aliases on each page.
func listAll(t testing.TB, s *Store, filter Filter, limit int) [][]string {
	var pages [][]string
	from := &Bookmark{}
	for from != nil {
		page, err := s.List(t.Context(), filter, *from, limit)
		require.NoError(t, err)
		require.LessOrEqual(t, len(page.Links), limit)
		var aliases []string
		for _, r := range page.Links {
			aliases = append(aliases, r.Alias)
		}
		pages = append(pages, aliases)
		from = page.Next
	}
	return pages
}

func update(t testing.TB, s *Store, change func(*Tx) error) {
	t.Helper()
	_, err := s.Update(1, change)
	require.NoError(t, err)
}

func migrate(t testing.TB, s *Store) {
	update(t, s, func(tx *Tx) error { return tx.Migrate(Format, 1) })
}

// backfill takes one step, and reports whether it was the last.
func backfill(t testing.TB, s *Store, limit int) (finished bool) {
	update(t, s, func(tx *Tx) (err error) {
		finished, err = tx.BackfillTexts(limit, 0)
		return err
	})
	return finished
}

// openWithUsers gives a store with the users 1 and 2.
func openWithUsers(t testing.TB) *Store {
	s := open(t)
	for _, name := range []string{"ada", "bob"} {
		update(t, s, func(tx *Tx) error { return errorOf(tx.AddUser(account.User{Name: name})) })
	}
	return s
}

func ownedBy(owner link.UserID, records []link.Record) []link.Record {
	for i := range records {
		records[i].Owner = owner
	}
	return records
}

// The answers must not depend on whether the texts are there, missing or being filled in.
func TestListing(t *testing.T) {
	s := openWithUsers(t)
	// The first user has too many links to read in full. Those that the filters find lie in different stretches.
	records := ownedBy(1, numbered(0, 3*stretchLength, "https://example.com/"))
	records[1].Title = "CAFÉ 100%"
	records[300].Owner = link.Nobody
	records[300].URL = "https://example.com/caf%C3%A9"
	records[300].Tags = []string{"Menu", "ÖL"}
	records[5000].Owner = 2
	records[5000].Tags = []string{"öl", "Öl", "Новости"}
	records[7000].URL = strings.Repeat("long", maxTextBytes) + "/café"
	records[9000].Tags = []string{"menu", "café[*]", "Öl"}
	// Two links of the same instant are ordered by their aliases.
	records[2].CreatedAt = records[1].CreatedAt
	insert(t, s, 1, records...)

	tests := []struct {
		filter Filter
		want   []string
	}{
		{Filter{Text: "Café"}, []string{"009000", "007000", "000300", "000001"}},
		{Filter{Text: "100% café"}, []string{"000001"}},
		{Filter{Text: "com é example 90 menu"}, []string{"009000"}},
		{Filter{Text: "[*]"}, []string{"009000"}},
		{Filter{Text: "0?0"}, nil},
		{Filter{Text: "001023"}, []string{"001023"}},
		{Filter{Tags: []string{"MENU"}}, []string{"009000", "000300"}},
		{Filter{Tags: []string{"öL"}}, []string{"009000", "005000", "000300"}},
		{Filter{Tags: []string{"новости"}}, []string{"005000"}},
		{Filter{Tags: []string{"Ä"}}, nil},
		{Filter{Tags: []string{"menu"}, Text: "/caf"}, []string{"000300"}},
		{Filter{Owner: 1, Text: "café"}, []string{"009000", "007000", "000001"}},
		{Filter{Owner: 1, Tags: []string{"öl"}}, []string{"009000"}},
		{Filter{Owner: 1, Tags: []string{"001023"}}, nil},
		{Filter{Owner: 2, Text: "example"}, []string{"005000"}},
		{Filter{Owner: 2}, []string{"005000"}},
		{Filter{Owner: 3}, nil},
		{Filter{Tags: []string{"öl", "menu"}}, []string{"009000", "000300"}},
	}
	check := func(stage string, limit int) {
		for _, test := range tests {
			assert.Equal(t, test.want, slices.Concat(listAll(t, s, test.filter, limit)...), "%s: %+v", stage, test.filter)
		}
	}
	check("at format 1", 2)
	migrate(t, s)
	require.False(t, backfill(t, s, 6000))
	check("during the backfill", 50)
	require.False(t, backfill(t, s, 6000))
	require.True(t, backfill(t, s, 6000))
	check("with all texts", 1)
	check("with all texts", 50)

	for _, test := range tests {
		if test.want != nil {
			assert.Len(t, listAll(t, s, test.filter, 1), len(test.want), "no page is empty: %+v", test.filter)
		}
	}
	for _, filter := range []Filter{{}, {Text: "0"}} {
		pages := listAll(t, s, filter, 1024)
		assert.Len(t, pages, len(records)/1024)
		all := slices.Concat(pages...)
		assert.Len(t, all, len(records))
		assert.IsDecreasing(t, all)
	}
}

func TestOwnedLinksAreFoundAheadOfManyWithoutAnOwner(t *testing.T) {
	s := openWithUsers(t)
	migrate(t, s)
	records := numbered(0, 2*slowSearchLinks, "u")
	records[0].Owner = 1
	for _, i := range []int{0, 1, len(records) - 1} {
		records[i].Title = "wanted"
	}
	insert(t, s, 1, records...)

	pages := listAll(t, s, Filter{Text: "wanted"}, 50)
	assert.Equal(t, [][]string{{"019999", "000000"}, {"000001"}}, pages)
}

func TestTextsFollowTheirLinks(t *testing.T) {
	s := openWithUsers(t)
	migrate(t, s)
	records := ownedBy(1, numbered(0, 2, "old"))
	insert(t, s, 1, records...)
	update(t, s, func(tx *Tx) error {
		changed := records[0]
		changed.URL = "new"
		changed.CreatedAt = 7
		return tx.Change(records[0], changed, 0)
	})
	assert.Equal(t, [][]string{{"000000"}}, listAll(t, s, Filter{Text: "new"}, 50))
	assert.Equal(t, [][]string{{"000001"}}, listAll(t, s, Filter{Text: "old"}, 50))
}

func TestAPageOfLongLinksEndsEarly(t *testing.T) {
	s := open(t)
	insert(t, s, 1, numbered(0, 300, strings.Repeat("a", link.MaxURLBytes))...)
	pages := listAll(t, s, Filter{}, 1000)
	require.Len(t, pages, 3)
	assert.Len(t, pages[0], maxPageBytes/link.MaxURLBytes)
	assert.Len(t, slices.Concat(pages...), 300)
}

// endsMidway is a context that ends once it has been looked at so often.
type endsMidway struct {
	context.Context
	checksLeft int
}

func (c *endsMidway) Err() error {
	if c.checksLeft == 0 {
		return context.Canceled
	}
	c.checksLeft--
	return nil
}

func TestASearchEndsWithItsRequestAndTakesNoReaderFromRedirects(t *testing.T) {
	s := open(t)
	insert(t, s, 1, numbered(0, 300, strings.Repeat("a", 32_000))...)
	awkward := Filter{Text: strings.Repeat("a", 199) + "b"}
	started := time.Now()
	assert.Equal(t, [][]string{nil}, listAll(t, s, awkward, 50))
	assert.Less(t, time.Since(started), 5*time.Second, "the time grows with the links' length, and not also with the word's")

	_, err := s.List(&endsMidway{Context: t.Context(), checksLeft: 150}, awkward, Bookmark{}, 50)
	require.ErrorIs(t, err, context.Canceled)

	// A redirect needs neither the lists' connections nor the writer's.
	for range cap(s.db.reads.inUse) {
		s.db.reads.inUse <- struct{}{}
	}
	s.writing.Lock()
	defer s.writing.Unlock()
	_, found, err := s.ForRedirects().Link("000001")
	require.NoError(t, err)
	assert.True(t, found)
}

func BenchmarkSearchForTheOldestOfAMillion(b *testing.B) {
	s := openWithUsers(b)
	migrate(b, s)
	const step = 50_000
	for from := 0; from < 1_000_000; from += step {
		records := ownedBy(1, numbered(from, from+step, ""))
		for i := range records {
			records[i].URL = fmt.Sprintf("https://www.example.com/articles/%d/a-title-of-ordinary-length?utm_source=letter", from+i)
			records[i].Title = "A title of ordinary length"
		}
		if from == 0 {
			records[0].Title = "Budget for the annual picnic"
			records[1].Owner = link.Nobody
		}
		insert(b, s, 1, records...)
	}
	for name, owner := range map[string]link.UserID{"owner": 1, "admin": link.Nobody} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				require.Equal(b, [][]string{{"000000"}}, listAll(b, s, Filter{Owner: owner, Text: "picnic budget"}, 50))
			}
		})
	}
}
