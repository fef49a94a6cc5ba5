package store

import (
	"bytes"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/skiff/skiff/internal/damage"
	"github.com/skiff/skiff/internal/domain"
	"github.com/skiff/skiff/internal/history"
	"github.com/skiff/skiff/internal/lab/spoil"
	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/statemachine"
)

const manyLinks = 1500

func nthLink(n int) link.Record {
	l := link.Link{Alias: fmt.Sprintf("link%04d", n), URL: fmt.Sprintf("https://example.com/%04d/end", n), ExpiresAt: link.Never}
	return link.Record{Link: l}
}

func manyRecords() []link.Record {
	var records []link.Record
	for n := range manyLinks {
		records = append(records, nthLink(n))
	}
	return records
}

// closedDatabase gives the path of a database with manyLinks, to which more has been done.
func closedDatabase(t *testing.T, more func(*Tx) error) string {
	path := filepath.Join(t.TempDir(), "skiff.db")
	s, err := Open(path, slog.Default())
	require.NoError(t, err)
	migrate(t, s)
	insert(t, s, 2, manyRecords()...)
	if more != nil {
		update(t, s, more)
	}
	require.NoError(t, s.Close())
	return path
}

func reopen(t *testing.T, path string) *Store {
	s, err := Open(path, slog.New(slog.DiscardHandler))
	require.NoError(t, err)
	t.Cleanup(func() { _ = s.Close() })
	return s
}

func scrub(t *testing.T, s *Store) []damage.Finding {
	require.NoError(t, s.Scrub(t.Context(), func() error { return nil }))
	return s.Damage().First(manyLinks)
}

func TestEachColumnOfALinkIsCovered(t *testing.T) {
	changes := []string{
		`url = 'https://evil.example'`, `created_at = 1`, `expires_at = 5`, `owner = 7`, `rules = x'a0'`, `checksum = NULL`,
		`title = 'x'`, `tags = 'x'`, `strategy = 'x'`, `salt = 'x'`,
	}
	const changesThatARedirectReads = 6
	for i, change := range changes {
		path := closedDatabase(t, nil)
		require.NoError(t, spoil.Rows(t.Context(), path, `UPDATE links SET `+change+` WHERE alias = 'link0700'`))
		s := reopen(t, path)

		assert.Equal(t, []damage.Finding{`the link "link0700" fails its checksum`}, scrub(t, s), change)
		require.ErrorIs(t, errorOfPair(s.Record("link0700")), damage.ErrFound, change)
		if i < changesThatARedirectReads {
			require.ErrorIs(t, errorOfPair(s.Link("link0700")), damage.ErrFound, change)
		}
		require.ErrorIs(t, errorOf(s.Copy()), damage.ErrFound, change)
		require.ErrorIs(t, errorOf(s.MovingRows(LinksTable, [][]byte{[]byte("link0700")})), damage.ErrFound, change)
		requireServes(t, s, nthLink(699), nthLink(701))
	}
}

func TestAChangeGivesDamageNoChecksum(t *testing.T) {
	path := closedDatabase(t, nil)
	require.NoError(t, spoil.Text(path, nthLink(3).URL))
	s := reopen(t, path)
	_, err := s.Update(9, func(tx *Tx) error { return tx.SetRules(nthLink(3).Link) })
	require.ErrorIs(t, err, damage.ErrFound)
	_, err = s.Update(9, func(tx *Tx) error { return tx.setOwner(nthLink(3).Key(), 5) })
	require.ErrorIs(t, err, damage.ErrFound)
}

func TestTheBinTheHistoryAndTheDomainsAreCovered(t *testing.T) {
	old := nthLink(1)
	old.URL = "https://example.com/in-the-history"
	deleted := nthLink(2)
	fill := func(tx *Tx) error {
		require.NoError(t, tx.AddChange(old.Link, history.Change{Before: &old, Action: history.Updated}))
		settings := domain.Settings{RootRedirect: "https://example.com/root"}
		require.NoError(t, errorOf(tx.AddDomain(domain.Domain{Host: "brand.example", Settings: settings})))
		return tx.MoveToBin(Deletion{Link: deleted})
	}
	readers := map[string]func(*Store) error{
		old.URL:                    func(s *Store) error { return errorOf(s.History(old.Link)) },
		deleted.URL:                func(s *Store) error { return errorOfPair(s.DeletedLink(deleted.Key())) },
		"brand.example":            func(s *Store) error { return errorOf(s.Domains()) },
		"https://example.com/root": func(s *Store) error { return errorOf(s.Domains()) },
	}
	for text, read := range readers {
		path := closedDatabase(t, fill)
		require.NoError(t, spoil.Text(path, text))
		s := reopen(t, path)
		assert.Len(t, scrub(t, s), 1, text)
		require.ErrorIs(t, read(s), damage.ErrFound, text)
	}
	assert.Empty(t, scrub(t, reopen(t, closedDatabase(t, fill))))
}

func TestAScrubNamesEachLinkOfALostPage(t *testing.T) {
	path := closedDatabase(t, nil)
	require.NoError(t, spoil.PagesWith(path, nthLink(700).URL))
	s := reopen(t, path)
	findings := scrub(t, s)

	lost := 0
	for _, record := range manyRecords() {
		isNamed := slices.Contains(findings, damage.Finding(fmt.Sprintf("the link %q can't be read", record.Alias)))
		_, found, _ := s.Link(record.Key())
		require.Equal(t, !found, isNamed, record.Alias)
		if isNamed {
			lost++
		}
	}
	assert.Positive(t, lost)
}

// A flipped bit may be harmless, or hide links. But no link is ever wrong, and none is denied without anything being found.
func TestNoFlippedBitGivesAWrongLink(t *testing.T) {
	sound, err := os.ReadFile(closedDatabase(t, nil))
	require.NoError(t, err)
	random := rand.New(rand.NewPCG(1, 2))
	noticed := 0
	for range 60 {
		path := filepath.Join(t.TempDir(), "skiff.db")
		require.NoError(t, os.WriteFile(path, sound, 0o600))
		require.NoError(t, spoil.Bits(path, random, 3))
		s, err := Open(path, slog.New(slog.DiscardHandler))
		if err != nil {
			continue
		}

		isAnyDenied := false
		for _, record := range manyRecords() {
			l, found, err := s.Link(record.Key())
			if found {
				require.Equal(t, record.Link, l)
			}
			isAnyDenied = isAnyDenied || (!found && err == nil && s.CheckMiss(record.Key()) == nil)
		}
		scrubErr := s.Scrub(t.Context(), func() error { return nil })
		isNoticed := scrubErr != nil || s.Damage().Count() > 0
		require.True(t, isNoticed || !isAnyDenied)
		if isNoticed {
			noticed++
		}
		require.NoError(t, s.Close())
	}
	assert.Greater(t, noticed, 20)
}

func TestAMissNextToAChangedKeyIsNotBelieved(t *testing.T) {
	for _, n := range []int{0, 700, 701, manyLinks - 1} {
		path := closedDatabase(t, nil)
		require.NoError(t, spoil.Text(path, nthLink(n).Alias))
		s := reopen(t, path)
		_, found, _ := s.Link(nthLink(n).Key())
		require.False(t, found)
		require.ErrorIs(t, s.CheckMiss(nthLink(n).Key()), damage.ErrFound)
		require.NoError(t, s.CheckMiss("link0300x"))
	}
}

func TestAPageThatHasLostARowEndsMissesAndLists(t *testing.T) {
	path := closedDatabase(t, nil)
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	// This is where the header of a page has the low byte of its number of rows.
	const rowCountOffset = 4
	page := bytes.Index(content, []byte(nthLink(700).URL)) / pageBytes
	content[page*pageBytes+rowCountOffset]--
	require.NoError(t, os.WriteFile(path, content, 0o600))

	s := reopen(t, path)
	assert.Contains(t, scrub(t, s), errMayLackRows)
	require.ErrorIs(t, s.CheckMiss("unknown"), damage.ErrFound)
	_, err = (&walk{reader: s.Reader}).next()
	require.ErrorIs(t, err, damage.ErrFound)
	requireServes(t, s, nthLink(0))
}

func TestOlderLinksGetTheirChecksumsInSteps(t *testing.T) {
	s := open(t)
	insert(t, s, 1, manyRecords()...)
	migrate(t, s)
	steps := 0
	for !s.ChecksumsAreComplete() {
		requireServes(t, s, nthLink(0), nthLink(manyLinks-1))
		update(t, s, func(tx *Tx) error { return errorOf(tx.BackfillChecksums(400)) })
		steps++
	}
	assert.Equal(t, 4, steps)
	assert.Empty(t, scrub(t, s))
}

func TestAScrubOutlastsAMigration(t *testing.T) {
	s := open(t)
	insert(t, s, 1, manyRecords()...)
	steps := 0
	migrateWithinLinks := func() error {
		steps++
		inspected, _, err := s.firstTreeFrom("links")
		if steps == 2 {
			require.NotContains(t, inspected.columns, "checksum")
			migrate(t, s)
		}
		return err
	}
	require.NoError(t, s.scrubTree("links", s.verifyRow, migrateWithinLinks))
	assert.Greater(t, steps, 2)
	assert.Zero(t, s.Damage().Count())
}

func TestChecksumsNeverChange(t *testing.T) {
	stored := linkRow{key: "/1/docs", url: "https://example.com/", createdAt: 1, expiresAt: 2, owner: 3, rules: []byte{0xa0}}
	assert.EqualValues(t, 1830302594, stored.rightChecksum())
	stored.details = linkDetails{title: "a", tags: "b", strategy: "c", salt: "d"}
	assert.EqualValues(t, 4184216287588135810, stored.rightChecksum())
	assert.EqualValues(t, 1037475616, domainRow{id: 1, host: "brand.example", settings: []byte(noSettings)}.rightChecksum())
}

// digestsOf compares as the leader does, and gives the sum of each part.
func digestsOf(t *testing.T, path string, rows int) []uint64 {
	s := reopen(t, path)
	var sums []uint64
	part := statemachine.Part{Rows: rows}
	for {
		inspection, err := s.Inspect()
		require.NoError(t, err)
		digest, err := inspection.Digest(t.Context(), part)
		inspection.Close()
		require.NoError(t, err)
		sums = append(sums, digest.Sum)
		if digest.Next == nil {
			return sums
		}
		part.From = digest.Next
	}
}

func TestDigestsDifferForWhatNoChecksumCovers(t *testing.T) {
	for _, rows := range []int{statemachine.AllRows, 700} {
		sound := digestsOf(t, closedDatabase(t, nil), rows)
		rebuilt := closedDatabase(t, nil)
		require.NoError(t, spoil.Rows(t.Context(), rebuilt, `VACUUM`))
		assert.Equal(t, sound, digestsOf(t, rebuilt, rows), "the pages don't count")

		for _, statement := range []string{
			`DELETE FROM links WHERE alias = 'link1499'`,
			`UPDATE links SET remove_at = 1 WHERE alias = 'link0000'`,
			`UPDATE state SET visits = 1`,
			`INSERT INTO webhooks VALUES ('a', x'00')`,
			`DROP INDEX links_by_creation`,
		} {
			path := closedDatabase(t, nil)
			require.NoError(t, spoil.Rows(t.Context(), path, statement))
			assert.NotEqual(t, sound, digestsOf(t, path, rows), statement)
		}
	}
}

func TestNoCheckHasToSortATree(t *testing.T) {
	s := open(t)
	migrate(t, s)
	trees := 0
	for next, exists, _ := s.firstTreeFrom(""); exists; next, exists, _ = s.firstTreeFrom(next.nameAfter()) {
		trees++
		query := next.query(false)
		_, err := s.eachRowAfter(&next, make(treeKey, len(next.key)), func(driverRow) (bool, error) { return true, nil })
		require.NoError(t, err, query)
		_, err = s.db.writer.prepare(query)
		require.NoError(t, err)
		for _, step := range planOf(t, s, query) {
			assert.Regexp(t, `^SEARCH`, step, query)
		}
	}
	assert.Greater(t, trees, 70)
}
