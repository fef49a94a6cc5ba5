package storage_test

import (
	"bytes"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"testing"

	"github.com/hashicorp/raft"
	raftboltdb "github.com/hashicorp/raft-boltdb/v2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/skiff/skiff/cluster/internal/storage"
	"github.com/skiff/skiff/internal/damage"
	"github.com/skiff/skiff/internal/lab/spoil"
)

const (
	entries = 60
	term    = 7
)

var termKey = []byte("CurrentTerm")

func dataOf(index uint64) []byte {
	// Every twentieth entry takes several pages.
	repeats := 4
	if index%20 == 0 {
		repeats = 600
	}
	return bytes.Repeat(fmt.Appendf(nil, "entry %03d;", index), repeats)
}

func closedLog(t testing.TB) string {
	path := filepath.Join(t.TempDir(), "raft.db")
	store, err := storage.Open(path, slog.Default())
	require.NoError(t, err)
	require.NoError(t, store.Identity.Update(func(id *storage.Identity) { id.Cluster = "the cluster" }))
	require.NoError(t, store.Log.SetUint64(termKey, term))
	for index := uint64(1); index <= entries; index++ {
		require.NoError(t, store.Log.StoreLog(&raft.Log{Index: index, Term: term, Data: dataOf(index)}))
	}
	require.NoError(t, store.Close())
	return path
}

// requireWholeOrRefused reports whether the file was refused.
func requireWholeOrRefused(t *testing.T, content []byte) bool {
	path := filepath.Join(t.TempDir(), "raft.db")
	require.NoError(t, os.WriteFile(path, content, 0o600))
	store, err := storage.Open(path, slog.Default())
	if err != nil {
		require.ErrorIs(t, err, damage.ErrFound)
		return true
	}
	defer store.Close()

	require.Equal(t, storage.Identity{Cluster: "the cluster"}, store.Identity.Get())
	stored, err := store.Log.GetUint64(termKey)
	require.NoError(t, err)
	require.EqualValues(t, term, stored)
	for index := uint64(1); index <= entries; index++ {
		var entry raft.Log
		require.NoError(t, store.Log.GetLog(index, &entry))
		require.Equal(t, raft.Log{Index: index, Term: term, Data: dataOf(index), AppendedAt: entry.AppendedAt}, entry)
	}
	return false
}

func FuzzFlippedBit(f *testing.F) {
	sound, err := os.ReadFile(closedLog(f))
	require.NoError(f, err)
	// The start of a page has most of the structure.
	for page := 0; page*spoil.PageBytes < len(bytes.TrimRight(sound, "\x00")); page++ {
		for _, offset := range []int{0, 8, 10, 12, 16, 20, 24, 28, 50, 300} {
			f.Add(uint32(page*spoil.PageBytes+offset), uint8(page))
		}
	}
	f.Fuzz(func(t *testing.T, offset uint32, bit uint8) {
		require.False(t, requireWholeOrRefused(t, sound))
		content := bytes.Clone(sound)
		content[int(offset)%len(content)] ^= 1 << (bit % 8)
		requireWholeOrRefused(t, content)
	})
}

func TestALogThatIsCutOffOrHasAZeroedPageIsWholeOrRefused(t *testing.T) {
	sound, err := os.ReadFile(closedLog(t))
	require.NoError(t, err)
	require.False(t, requireWholeOrRefused(t, sound))
	refused := 0
	for start := 0; start < len(sound); start += spoil.PageBytes {
		zeroed := bytes.Clone(sound)
		clear(zeroed[start : start+spoil.PageBytes])
		for _, content := range [][]byte{zeroed, sound[:start]} {
			if requireWholeOrRefused(t, content) {
				refused++
			}
		}
	}
	assert.Greater(t, refused, 20)
}

// A page that seems empty could make a member pass for a new node, which has promised nothing.
func TestAPageThatHasLostItsCountIsNotTakenAsEmpty(t *testing.T) {
	sound, err := os.ReadFile(closedLog(t))
	require.NoError(t, err)
	const (
		countOffset       = 10
		bucketHeaderBytes = 16
		valuesBucket      = "conf"
	)
	var pages []int
	for start := 0; start < len(sound); start += spoil.PageBytes {
		pages = append(pages, start)
		// The page of a small bucket lies within that of its name.
		name := bytes.Index(sound[start:start+spoil.PageBytes], []byte(valuesBucket))
		if name >= 0 {
			pages = append(pages, start+name+len(valuesBucket)+bucketHeaderBytes)
		}
	}

	for _, start := range pages {
		content := bytes.Clone(sound)
		content[start+countOffset] = 0
		requireWholeOrRefused(t, content)
	}
}

func TestALogWithoutEntriesOpensAgain(t *testing.T) {
	path := closedLog(t)
	store, err := storage.Open(path, slog.Default())
	require.NoError(t, err)
	require.NoError(t, store.Log.DeleteRange(1, entries))
	require.NoError(t, store.Close())

	store, err = storage.Open(path, slog.Default())
	require.NoError(t, err)
	require.NoError(t, store.Close())
}

func TestChangedValuesAreRefused(t *testing.T) {
	for _, text := range []string{"entry 020", "entry 059", "the cluster", "CurrentTerm", "CurrentTerm\x00\x00\x00\x00\x00\x00\x00\x07"} {
		path := closedLog(t)
		require.NoError(t, spoil.Text(path, text))
		_, err := storage.Open(path, slog.Default())
		require.ErrorIs(t, err, damage.ErrFound, text)
	}
}

func TestDamageToAnOpenLogIsReported(t *testing.T) {
	harms := map[string]func(path string) error{
		"a changed entry": func(path string) error { return spoil.Text(path, "entry 020") },
		"a zeroed page":   func(path string) error { return spoil.PagesWith(path, "entry 003") },
		"a lost end":      func(path string) error { return os.Truncate(path, 2*spoil.PageBytes) },
	}
	for name, harm := range harms {
		path := closedLog(t)
		store, err := storage.Open(path, slog.Default())
		require.NoError(t, err)
		var reported error
		store.OnDamage(func(found error) { reported = found })
		require.NoError(t, harm(path))
		require.ErrorIs(t, store.Scrub(func() error { return nil }), damage.ErrFound, name)
		require.ErrorIs(t, reported, damage.ErrFound, name)
		require.NoError(t, store.Close())
	}
}

// The first release reads the file with the library alone.
func TestTheLibraryStillReadsTheFile(t *testing.T) {
	bolt, err := raftboltdb.NewBoltStore(closedLog(t))
	require.NoError(t, err)
	defer bolt.Close()
	stored, err := bolt.GetUint64(termKey)
	require.NoError(t, err)
	assert.EqualValues(t, term, stored)
	var entry raft.Log
	require.NoError(t, bolt.GetLog(1, &entry))
	assert.Equal(t, dataOf(1), entry.Data)
}

func TestDamageThatASnapshotCoversOnlyShortensTheLog(t *testing.T) {
	path := closedLog(t)
	store, err := storage.Open(path, slog.Default())
	require.NoError(t, err)
	require.NoError(t, store.Identity.Update(func(id *storage.Identity) { id.Snapshot = &raft.SnapshotMeta{Index: 30, Term: term} }))
	require.NoError(t, store.Close())

	require.NoError(t, spoil.Text(path, "entry 020"))
	store, err = storage.Open(path, slog.Default())
	require.NoError(t, err)
	store.OnDamage(func(found error) { assert.Fail(t, "the file need not be replaced", found) })
	require.ErrorIs(t, store.Scrub(func() error { return nil }), damage.ErrFound)
	first, err := store.Log.FirstIndex()
	require.NoError(t, err)
	assert.EqualValues(t, 21, first)
	require.NoError(t, store.Close())

	require.NoError(t, spoil.Text(path, "entry 031"))
	_, err = storage.Open(path, slog.Default())
	require.ErrorIs(t, err, damage.ErrFound)
}
