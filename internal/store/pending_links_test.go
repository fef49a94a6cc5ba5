package store

import (
	"bytes"
	"log/slog"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/skiff/skiff/internal/link"
)

func insertPending(t *testing.T, s *Store, records ...link.Record) {
	update(t, s, func(tx *Tx) error {
		for _, record := range records {
			require.NoError(t, tx.InsertPending(0, record))
		}
		return nil
	})
}

func requireServes(t *testing.T, s *Store, records ...link.Record) {
	t.Helper()
	for _, record := range records {
		for _, reader := range []Reader{s.Reader, s.ForRedirects()} {
			found, _, err := reader.Link(record.Key())
			require.NoError(t, err)
			require.Equal(t, record.Link, found)
		}
	}
}

// There are more links than a walk passes in one stretch, and the pending ones lie between the others.
func TestPendingLinksAreListedLikeAnyOther(t *testing.T) {
	mixed, allMerged := openWithUsers(t), openWithUsers(t)
	migrate(t, mixed)
	migrate(t, allMerged)
	records := numbered(1, 3*stretchLength, "https://example.com/")
	var pending, merged []link.Record
	for i := range records {
		records[i].Owner = link.UserID(i % 3)
		if i%7 == 0 {
			merged = append(merged, records[i])
		} else {
			pending = append(pending, records[i])
		}
	}
	insert(t, allMerged, 1, records...)
	insert(t, mixed, 1, merged...)
	insertPending(t, mixed, pending...)
	require.Equal(t, len(pending), mixed.PendingLinks())

	filters := []Filter{{}, {Owner: 1}, {Text: "007"}, {Text: "007", Owner: 2}, {ByVisits: true}, {Domain: new(link.DefaultDomain)}}
	for _, filter := range filters {
		want := slices.Concat(listAll(t, allMerged, filter, 500)...)
		require.NotEmpty(t, want)
		assert.Equal(t, want, slices.Concat(listAll(t, mixed, filter, 500)...), "%+v", filter)
	}
}

func TestALinkThatIsBeingMergedIsNeverMissed(t *testing.T) {
	s := open(t)
	migrate(t, s)
	records := numbered(1, 301, "u")
	insertPending(t, s, records...)

	merged := make(chan struct{})
	go func() {
		defer close(merged)
		for s.PendingLinks() > 0 {
			_, err := s.Update(1, func(tx *Tx) error { return tx.MergeOldest(1) })
			if !assert.NoError(t, err) {
				return
			}
		}
	}()
	for s.PendingLinks() > 0 && !t.Failed() {
		next := len(records) - max(1, s.PendingLinks())
		requireServes(t, s, records[next])
		assert.Len(t, slices.Concat(listAll(t, s, Filter{}, 100)...), len(records))
	}
	<-merged
	requireServes(t, s, records...)
}

func TestPendingLinksAreFoundAfterARestartAndInACopy(t *testing.T) {
	source := open(t)
	migrate(t, source)
	records := numbered(1, 4, "u")
	insertPending(t, source, records...)

	target := open(t)
	staged, err := target.Stage(t.Context(), bytes.NewReader(copyOf(t, source)))
	require.NoError(t, err)
	require.NoError(t, target.Replace(staged))
	requireServes(t, target, records...)

	require.NoError(t, source.Close())
	reopened, err := Open(source.path, slog.Default())
	require.NoError(t, err)
	requireServes(t, reopened, records...)
	require.NoError(t, reopened.Close())
}

func TestAChangeThatIsUndoneLeavesThePendingLinksAlone(t *testing.T) {
	s := open(t)
	migrate(t, s)
	records := numbered(1, 3, "u")
	insertPending(t, s, records[0])
	require.NoError(t, s.Try(func(tx *Tx) error {
		require.NoError(t, tx.Remove(records[0].Key()))
		return tx.InsertPending(0, records[1])
	}))

	assert.Equal(t, [][]string{{"000001"}}, listAll(t, s, Filter{}, 10))
	requireServes(t, s, records[0])
}

func TestAnHeirGetsThePendingLinksToo(t *testing.T) {
	s := openWithUsers(t)
	migrate(t, s)
	insertPending(t, s, ownedBy(1, numbered(1, 6, "u"))...)
	update(t, s, func(tx *Tx) error { return tx.RemoveUser(Removal{Owner: 1, Heir: 2}) })
	for range 3 {
		update(t, s, func(tx *Tx) error { return errorOf(tx.TransferLinks(2, 0)) })
	}
	requireServes(t, s, ownedBy(2, numbered(1, 6, "u"))...)
}

func TestARedirectSeesNothingOfAChangeThatPanicked(t *testing.T) {
	s := open(t)
	record := numbered(1, 2, "u")[0]
	insert(t, s, 1, record)
	require.Panics(t, func() {
		_ = s.Try(func(tx *Tx) error {
			require.NoError(t, tx.Remove(record.Key()))
			panic("a bug")
		})
	})
	requireServes(t, s, record)
}
