package store

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/store/archive"
)

// open gives an empty store, under a name that has to be escaped in a URL.
func open(t testing.TB) *Store {
	t.Helper()
	s, err := Open(filepath.Join(t.TempDir(), "odd ?name#%41.db"), slog.Default())
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, s.Close()) })
	return s
}

func insert(t testing.TB, s *Store, index uint64, links ...link.Record) {
	t.Helper()
	_, err := s.Update(index, func(tx *Tx) error { return tx.Insert(0, links...) })
	require.NoError(t, err)
}

// numbered gives links whose aliases and times of creation count up from one number to just before another.
func numbered(from, to int, url string) []link.Record {
	var links []link.Record
	for n := from; n < to; n++ {
		l := link.Link{Alias: fmt.Sprintf("%06d", n), URL: url, CreatedAt: link.Time(n), ExpiresAt: link.Never}
		links = append(links, link.Record{Link: l})
	}
	return links
}

func TestFailedUpdateChangesNothing(t *testing.T) {
	s := open(t)
	failure := errors.New("failure")
	_, err := s.Update(1, func(tx *Tx) error {
		require.NoError(t, tx.Insert(0, numbered(0, 1, "u")...))
		return failure
	})
	require.ErrorIs(t, err, failure)

	state, err := s.State()
	require.NoError(t, err)
	assert.Equal(t, State{Format: 1}, state)
	insert(t, s, 1, numbered(0, 1, "the alias is still free")...)
}

func TestNewerFormatIsRefused(t *testing.T) {
	s := open(t)
	err := s.db.writer.runScript(fmt.Sprintf("PRAGMA user_version = %d", Format+1))
	require.NoError(t, err)
	_, err = Open(s.path, slog.Default())
	require.ErrorIs(t, err, ErrNewerFormat)
}

func TestLinksFindsAliasesBeyondItsScan(t *testing.T) {
	s := open(t)
	insert(t, s, 1, numbered(0, 250, "u")...)
	_, err := s.Update(2, func(tx *Tx) error {
		held, err := tx.Links([]link.Key{"000249", "000000", "000100x"})
		assert.Contains(t, held, link.Key("000000"))
		assert.Contains(t, held, link.Key("000249"))
		assert.NotContains(t, held, link.Key("000100x"))
		assert.Less(t, len(held), 10, "a sparse import must not read its whole range")
		return err
	})
	require.NoError(t, err)
}

func TestSyncWritesToTheWAL(t *testing.T) {
	s := open(t)
	_, before := s.FileSizes()
	require.NoError(t, s.Sync())
	_, after := s.FileSizes()
	assert.Greater(t, after, before, "a commit that wrote nothing would sync nothing")
}

func TestWALStartsAgainPastItsLimitAndShrinks(t *testing.T) {
	s := open(t)
	s.stopCheckpoints()
	s.checkpointing.Wait()
	insert(t, s, 1, numbered(0, 3*walLimit/link.MaxURLBytes, strings.Repeat("u", link.MaxURLBytes))...)
	_, wal := s.FileSizes()
	require.Greater(t, wal, int64(3*walLimit))

	_, err := s.checkpoint()
	require.NoError(t, err)
	insert(t, s, 2)
	pages, err := s.db.copyWAL(passiveCheckpoint)
	require.NoError(t, err)
	assert.Less(t, pages, 10)
	_, wal = s.FileSizes()
	assert.LessOrEqual(t, wal, int64(2*walLimit))
}

func copyOf(t *testing.T, s *Store) []byte {
	t.Helper()
	reader, err := s.Copy()
	require.NoError(t, err)
	defer reader.Close()
	data, err := io.ReadAll(reader)
	require.NoError(t, err)
	return data
}

func TestReplaceUnderReaders(t *testing.T) {
	source := open(t)
	target := open(t)
	insert(t, source, 7, numbered(0, 300, "new")...)
	insert(t, target, 1, numbered(0, 1, "old")...)

	readUntilReplaced := func() {
		for {
			l, found, err := target.Link("000000")
			if !assert.NoError(t, err) || !assert.True(t, found) {
				return
			}
			if l.URL == "new" {
				return
			}
		}
	}
	var readers sync.WaitGroup
	for range 4 {
		readers.Go(readUntilReplaced)
	}
	staged, err := target.Stage(t.Context(), bytes.NewReader(copyOf(t, source)))
	require.NoError(t, err)
	require.NoError(t, target.Replace(staged))
	readers.Wait()

	insert(t, target, 8, numbered(300, 301, "later")...)
	state, err := target.State()
	require.NoError(t, err)
	assert.Equal(t, State{AppliedIndex: 8, Format: 1, Links: 301}, state)
}

func TestDamagedCopyIsRefused(t *testing.T) {
	s := open(t)
	whole := copyOf(t, s)
	flipped := bytes.Clone(whole)
	flipped[len(flipped)/2] ^= 1
	damaged := map[string][]byte{
		"empty":             nil,
		"cut in the header": whole[:10],
		"cut in the middle": whole[:len(whole)/2],
		"no last byte":      whole[:len(whole)-1],
		"no first byte":     whole[1:],
		"one bit flipped":   flipped,
	}
	for damage, data := range damaged {
		_, err := s.Stage(t.Context(), bytes.NewReader(data))
		require.ErrorIs(t, err, archive.ErrDamaged, damage)
	}
	left, err := filepath.Glob(filepath.Join(filepath.Dir(s.path), "*"+scratchInfix+"*"))
	require.NoError(t, err)
	assert.Empty(t, left)
}

func BenchmarkLink(b *testing.B) {
	s := open(b)
	links := numbered(0, 200_000, "https://example.com/")
	insert(b, s, 1, links...)
	b.ReportAllocs()
	// A large prime makes each read land on another page than the last.
	const stride = 7919
	for i := 0; b.Loop(); i += stride {
		if _, found, err := s.Link(links[i%len(links)].Key()); !found {
			b.Fatal("a link is missing", err)
		}
	}
}
