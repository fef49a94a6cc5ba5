package store

import (
	"slices"
	"strings"

	"github.com/skiff/skiff/internal/link"
)

// Binding a value costs more than storing it. So bare links, which have only an alias, a URL and times, get a shorter
// statement than full ones.
var (
	// These are the columns that appendBareValues and appendFullValues fill.
	bareColumns = []string{"alias", "url", "created_at", "expires_at", "remove_at"}
	fullColumns = slices.Concat(bareColumns, []string{"owner", "rules", "title", "tags", "strategy", "salt"})

	insertBareLinks = newLinkInsert("links", bareColumns)
	insertFullLinks = newLinkInsert("links", fullColumns)
)

// linkInsert is one statement for format 1, and one for the later formats, in which the checksum is the last value.
type linkInsert struct {
	withoutChecksum, withChecksum bulkInsert
}

func newLinkInsert(table string, columns []string) linkInsert {
	insertInto := func(columns []string) bulkInsert {
		// OR FAIL spares SQLite a journal for the statement: after any error the whole transaction is rolled back anyway.
		return newBulkInsert(`INSERT OR FAIL INTO `+table+` (`+strings.Join(columns, ", ")+`) VALUES %s`, len(columns))
	}
	return linkInsert{
		withoutChecksum: insertInto(columns),
		withChecksum:    insertInto(slices.Concat(columns, []string{"checksum"})),
	}
}

// isFull reports whether a record has anything that insertBareLinks would leave out.
func isFull(r link.Record) bool {
	return r.Owner != link.Nobody || r.Rules != nil || r.Title != "" || len(r.Tags) > 0 || r.Strategy != "" || r.Salt != ""
}

// rowToWrite is a link on its way into its row.
type rowToWrite struct {
	linkRow
	removeAt link.Time
}

func newRowToWrite(record link.Record, keep link.Lifetime) (rowToWrite, error) {
	stored, err := rowOf(record)
	return rowToWrite{linkRow: stored, removeAt: record.RemovalTime(keep)}, err
}

func (r *rowToWrite) appendBareValues(args []any) []any {
	// Both stay nil, which is stored as NULL, if they never come.
	var expiresAt, removeAt any
	if link.Time(r.expiresAt) != link.Never {
		expiresAt = r.expiresAt
	}
	if r.removeAt != link.Never {
		// It is rounded up, so that a link is never removed before it has expired.
		removeAt = secondsRoundedUp(r.removeAt)
	}
	return append(args, r.key, r.url, r.createdAt, expiresAt, removeAt)
}

func (r *rowToWrite) appendFullValues(args []any) []any {
	args = r.appendBareValues(args)
	return append(args,
		orNull(r.owner),
		blobOrNull(r.rules),
		orNull(r.details.title),
		orNull(r.details.tags),
		orNull(r.details.strategy),
		orNull(r.details.salt),
	)
}

// The column remove_at of links is in whole seconds.
func secondsRoundedDown(t link.Time) int64 { return t.UTC().Unix() }
func secondsRoundedUp(t link.Time) int64   { return secondsRoundedDown(t-1) + 1 }

// Insert stores links whose aliases are free. Keep is how long those that have an owner stay after they expire.
func (tx *Tx) Insert(keep link.Lifetime, records ...link.Record) error {
	shape := rowShape{isFull: slices.ContainsFunc(records, isFull), hasChecksum: tx.hasChecksums()}
	appendValues := func(args []any, record link.Record) ([]any, error) {
		stored, err := newRowToWrite(record, keep)
		if err != nil {
			return nil, err
		}
		return shape.appendValues(args, &stored), nil
	}
	if err := insertAllOrFail(tx, shape.insert(), records, appendValues); err != nil {
		return err
	}
	return tx.indexAll(records...)
}

// rowShape says which columns an insert fills.
type rowShape struct {
	isFull, hasChecksum bool
}

func (s rowShape) insert() bulkInsert {
	statements := insertBareLinks
	if s.isFull {
		statements = insertFullLinks
	}
	if s.hasChecksum {
		return statements.withChecksum
	}
	return statements.withoutChecksum
}

func (s rowShape) appendValues(args []any, stored *rowToWrite) []any {
	if s.isFull {
		args = stored.appendFullValues(args)
	} else {
		args = stored.appendBareValues(args)
	}
	if s.hasChecksum {
		args = append(args, stored.rightChecksum())
	}
	return args
}

// indexAll does all that storing new links takes besides their own rows.
func (tx *Tx) indexAll(records ...link.Record) error {
	for _, record := range records {
		if err := tx.index(record); err != nil {
			return err
		}
	}
	if err := tx.addExpiries(records...); err != nil {
		return err
	}
	return tx.putTexts(records...)
}

// index adds a new link to the totals, and to the tables that only serve to find it, but for its text.
func (tx *Tx) index(record link.Record) error {
	if record.IsPointer() {
		return nil
	}
	tx.addToTotals(record.Key(), record.Owner, totals{links: 1})
	if err := tx.indexTags(record); err != nil {
		return err
	}
	if err := tx.addToTeam(record.Link); err != nil {
		return err
	}
	return tx.addToDomain(record.Link)
}

// Change stores a link in place of its earlier self, which must be as Record gave it.
func (tx *Tx) Change(before, after link.Record, keep link.Lifetime) error {
	if err := tx.mergeKeys(before.Key()); err != nil {
		return err
	}
	if !slices.Equal(before.Tags, after.Tags) {
		if err := tx.unindexTags(before); err != nil {
			return err
		}
		if err := tx.indexTags(after); err != nil {
			return err
		}
	}
	if before.Team() != after.Team() {
		if err := tx.removeFromTeam(before.Link); err != nil {
			return err
		}
		if err := tx.addToTeam(after.Link); err != nil {
			return err
		}
	}
	// putTexts replaces the row of texts, unless its key has changed or the link has lost its owner.
	if after.Owner == link.Nobody || after.CreatedAt != before.CreatedAt {
		if err := tx.removeText(before); err != nil {
			return err
		}
	}
	if err := tx.putTexts(after); err != nil {
		return err
	}
	if err := tx.changeExpiry(before, after); err != nil {
		return err
	}
	if err := tx.setOwner(after.Key(), after.Owner); err != nil {
		return err
	}

	// The parameters are numbered as appendFullValues gives them. A link that gets another URL is no longer displaced.
	const statement = `
		UPDATE links SET
			displaced = displaced AND url = ?2,
			url = ?2,
			created_at = ?3,
			expires_at = ?4,
			remove_at = ?5,
			owner = ?6,
			rules = ?7,
			title = ?8,
			tags = ?9,
			strategy = ?10,
			salt = ?11
		WHERE alias = ?1`
	stored, err := newRowToWrite(after, keep)
	if err != nil {
		return err
	}
	if err := tx.exec(statement, stored.appendFullValues(nil)...); err != nil {
		return err
	}
	return tx.putChecksum(stored.linkRow)
}

// setOwner gives a link to an owner, and moves it and its visits between the two owners' totals.
func (tx *Tx) setOwner(key link.Key, owner link.UserID) error {
	// The stored owner is the one that counts here. It may be a removed user, for whom Record shows the heir.
	stored, _, err := queryOne(tx.Reader, scanRow, selectRow[tx.coverage()], key)
	if err != nil {
		return err
	}
	previous := link.UserID(stored.owner)
	if previous == owner {
		return nil
	}

	visits, err := tx.setOwnerOfVisits(key, owner)
	if err != nil {
		return err
	}
	tx.addToTotals(key, previous, totals{links: -1, visits: -visits})
	tx.addToTotals(key, owner, totals{links: 1, visits: visits})
	if err := tx.exec(`UPDATE links SET owner = ? WHERE alias = ?`, orNull(owner), key); err != nil {
		return err
	}
	stored.owner = int64(owner)
	return tx.putChecksum(stored)
}

// SetRules changes nothing but a link's rules.
func (tx *Tx) SetRules(l link.Link) error {
	if err := tx.mergeKeys(l.Key()); err != nil {
		return err
	}
	stored, _, err := queryOne(tx.Reader, scanRow, selectRow[tx.coverage()], l.Key())
	if err != nil {
		return err
	}
	stored.rules, err = encodeRules(l.Rules)
	if err != nil {
		return err
	}
	if err := tx.exec(`UPDATE links SET rules = ? WHERE alias = ?`, blobOrNull(stored.rules), l.Key()); err != nil {
		return err
	}
	return tx.putChecksum(stored)
}

// putChecksum must follow each change to a link's row. What has not changed must have been verified, or damage would be
// given a checksum that fits it.
func (tx *Tx) putChecksum(stored linkRow) error {
	if !tx.hasChecksums() {
		return nil
	}
	return tx.exec(`UPDATE links SET checksum = ? WHERE alias = ?`, stored.rightChecksum(), stored.key)
}

// MarkDisplaced records that a collision moved the link off the first alias of its URL.
func (tx *Tx) MarkDisplaced(key link.Key) error {
	if err := tx.mergeKeys(key); err != nil {
		return err
	}
	return tx.exec(`UPDATE links SET displaced = 1 WHERE alias = ?`, key)
}
