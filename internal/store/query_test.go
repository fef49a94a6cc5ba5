package store

import (
	"strconv"
	"testing"

	"github.com/mattn/go-sqlite3"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/skiff/skiff/internal/account"
	"github.com/skiff/skiff/internal/link"
)

// These tests look at how SQLite runs the queries, and not at their results. The two functions below keep only a
// query's error.

func errorOf[T any](_ T, err error) error { return err }

func errorOfPair[T, U any](_ T, _ U, err error) error { return err }

// SQLite silently compiles a statement again for each new value of a parameter that might change its plan.
func TestStatementsThatRunForEachLinkStayPrepared(t *testing.T) {
	s := open(t)
	migrate(t, s)

	// The authorizer is asked only while a statement is compiled.
	var compiled []string
	authorizer := func(_ int, table, column, _ string) int {
		compiled = append(compiled, table+"."+column)
		return sqlite3.SQLITE_OK
	}
	s.db.writer.driver.(*sqlite3.SQLiteConn).RegisterAuthorizer(authorizer)

	createChangeAndRemoveLink(t, s, 1)
	require.NotEmpty(t, compiled)
	compiled = nil
	createChangeAndRemoveLink(t, s, 2)
	assert.Empty(t, compiled)
}

// createChangeAndRemoveLink runs every statement in the life of a link, with values that depend on n.
func createChangeAndRemoveLink(t *testing.T, s *Store, n int) {
	text := strconv.Itoa(n)
	record := link.Record{
		Link: link.Link{Alias: text, URL: text, Owner: link.UserID(n), ExpiresAt: link.Never},
		Tags: []string{text},
	}
	_, err := s.Update(uint64(n), func(tx *Tx) error {
		require.NoError(t, errorOfPair(tx.Actor(account.HashKey(text))))
		require.NoError(t, errorOfPair(tx.IdempotencyRecord([]byte(text))))
		require.NoError(t, errorOfPair(tx.Link(link.Key(text))))
		require.NoError(t, errorOf(tx.DisplacedLinks(record)))
		require.NoError(t, errorOfPair(tx.Record(link.Key(text))))
		require.NoError(t, errorOf(tx.Visited([]link.Key{link.Key(text)})))
		require.NoError(t, tx.PutIdempotencyRecord([]byte(text), IdempotencyRecord{Digest: []byte(text)}, 1))
		require.NoError(t, tx.Insert(0, record))
		require.NoError(t, tx.MarkDisplaced(link.Key(text)))
		require.NoError(t, tx.Change(record, record, 0))
		require.NoError(t, tx.SetRules(record.Link))
		require.NoError(t, tx.Remove(link.Key(text)))
		return nil
	})
	require.NoError(t, err)
}

func TestNoQueryScansATableThatGrows(t *testing.T) {
	s := open(t)
	migrate(t, s)
	_, err := s.Update(1, func(tx *Tx) error {
		runQueriesOfGrowingTables(t, tx)
		return nil
	})
	require.NoError(t, err)

	// The single letters are the names that queries give to those tables. A temporary tree is a sort without an index.
	const slowStep = `SCAN (links|link_texts|visits|visit_days|tagged|keys|sessions|receipts|users|history|team_links|[lwvtkus])\b|TEMP B-TREE`
	explained := 0
	for query := range s.db.writer.prepared {
		if query == anyOwnerlessQuery {
			continue // It reads the users once for a search, which reads far more links.
		}
		for _, step := range planOf(t, s, query) {
			assert.NotRegexp(t, slowStep, step, query)
			explained++
		}
	}
	assert.Greater(t, explained, 50)
}

// runQueriesOfGrowingTables leaves those queries among the writer's prepared statements.
func runQueriesOfGrowingTables(t *testing.T, tx *Tx) {
	record := link.Record{Link: link.Link{Alias: "a", Owner: 1, ExpiresAt: 1}, Tags: []string{"t"}}
	require.NoError(t, tx.Insert(0, record))
	require.NoError(t, tx.RemoveUser(Removal{Owner: 1, Heir: 2}))
	for _, alias := range []string{"b", "c"} {
		require.NoError(t, tx.InsertPending(0, link.Record{Link: link.Link{Alias: alias, Owner: 3}}))
	}
	require.NoError(t, errorOfPair(tx.Record("b")))
	require.NoError(t, tx.MergeOldest(1))
	require.NoError(t, tx.AddPendingVisits(1, []byte{1}))
	require.NoError(t, tx.AddSession(account.KeyHash{}, 1, nil, 1, 1))
	require.NoError(t, tx.RemoveKey(account.Key{}))

	rows, err := tx.Visited([]link.Key{"a"})
	require.NoError(t, err)
	require.NoError(t, tx.PutVisited([]*Visited{rows["a"]}))

	require.NoError(t, errorOf(tx.TransferLinks(5, 0)))
	require.NoError(t, errorOf(tx.AnyDue(0)))
	require.NoError(t, errorOf(tx.DueLinks(link.Never-1, 1)))
	require.NoError(t, errorOf(tx.ForgetDue(0, 1)))
	require.NoError(t, errorOf(tx.DisplacedLinks(record)))
	require.NoError(t, errorOf(tx.TakePendingVisits(1)))
	require.NoError(t, errorOf(tx.History(record.Link)))
	require.NoError(t, errorOf(tx.NumberInBulk("a", "bulk")))
	require.NoError(t, errorOfPair(tx.DeletedLink("a")))
	require.NoError(t, errorOf(tx.KeysOf(1)))
	require.NoError(t, errorOfPair(tx.Actor(account.KeyHash{})))
	require.NoError(t, errorOfPair(tx.Visits("a")))
	require.NoError(t, errorOf(tx.BackfillTexts(1, 0)))
	require.NoError(t, errorOf(tx.tagSpellings("ö")))
	tags := []string{"t"}
	filters := []Filter{
		{}, {Tags: tags}, {Text: "a"}, {Text: "a", Owner: 1}, {Text: "a", Tags: tags},
		{Team: 1}, {ByVisits: true}, {ByVisits: true, Owner: 1}, {State: link.Deleted}, {State: link.Scheduled},
	}
	for _, filter := range filters {
		require.NoError(t, errorOf(tx.List(t.Context(), filter, Bookmark{}, 1)))
	}
}

// planOf gives the steps in which SQLite would run a query.
func planOf(t *testing.T, s *Store, query string) []string {
	// The driver wants a value for each parameter, and ignores those that are left over.
	nulls := make([]any, 1000)
	rows, err := s.db.checkpointer.QueryContext(t.Context(), "EXPLAIN QUERY PLAN "+hideParameters(query), nulls...)
	require.NoError(t, err)
	defer rows.Close()

	var steps []string
	for rows.Next() {
		var unused int
		var step string
		require.NoError(t, rows.Scan(&unused, &unused, &unused, &step))
		steps = append(steps, step)
	}
	require.NoError(t, rows.Err())
	return steps
}
