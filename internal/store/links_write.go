package store

import (
	"slices"

	"github.com/skiff/skiff/internal/frozen"
	"github.com/skiff/skiff/internal/link"
)

// Binding a value costs more than storing it. So bare links, which have only an alias, a URL and times, get a shorter
// statement than full ones.
//
// OR FAIL spares SQLite a journal for the statement: after any error the whole transaction is rolled back anyway.
var (
	insertBareLinks = newBulkInsert(`
		INSERT OR FAIL INTO links (alias, url, created_at, expires_at, remove_at)
		VALUES %s`, 5)
	insertFullLinks = newBulkInsert(`INSERT OR FAIL INTO links (`+fullColumns+`) VALUES %s`, fullColumnCount)
)

// These are the columns that appendFullValues fills.
const (
	fullColumns     = `alias, url, created_at, expires_at, remove_at, owner, rules, title, tags, strategy, salt`
	fullColumnCount = 11
)

// isFull reports whether a record has anything that insertBareLinks would leave out.
func isFull(r link.Record) bool {
	return r.Owner != link.Nobody || r.Rules != nil || r.Title != "" || len(r.Tags) > 0 || r.Strategy != "" || r.Salt != ""
}

// appendBareValues appends a row of insertBareLinks.
func appendBareValues(args []any, r link.Record, keep link.Lifetime) []any {
	// Both stay nil, which is stored as NULL, if they never come.
	var expiresAt, removeAt any
	if r.ExpiresAt != link.Never {
		expiresAt = int64(r.ExpiresAt)
	}
	if removal := r.RemovalTime(keep); removal != link.Never {
		// It is rounded up, so that a link is never removed before it has expired.
		removeAt = secondsRoundedUp(removal)
	}
	return append(args, string(r.Key()), r.URL, int64(r.CreatedAt), expiresAt, removeAt)
}

// appendFullValues appends a row of insertFullLinks.
func appendFullValues(args []any, r link.Record, keep link.Lifetime) []any {
	args = appendBareValues(args, r, keep)
	return append(args,
		orNull(int64(r.Owner)),
		asCBOR(frozen.FromRules(r.Rules)),
		orNull(r.Title),
		orNull(joinTags(r.Tags)),
		orNull(string(r.Strategy)),
		orNull(r.Salt),
	)
}

// The column remove_at of links is in whole seconds.
func secondsRoundedDown(t link.Time) int64 { return t.UTC().Unix() }
func secondsRoundedUp(t link.Time) int64   { return secondsRoundedDown(t-1) + 1 }

// Insert stores links whose aliases are free. Keep is how long those that have an owner stay after they expire.
func (tx *Tx) Insert(keep link.Lifetime, records ...link.Record) error {
	insert := insertBareLinks
	appendValues := appendBareValues
	if slices.ContainsFunc(records, isFull) {
		insert = insertFullLinks
		appendValues = appendFullValues
	}
	err := insertAll(tx, insert, records, func(args []any, r link.Record) []any {
		return appendValues(args, r, keep)
	})
	if err != nil {
		return err
	}
	return tx.indexAll(records...)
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
	return tx.exec(statement, appendFullValues(nil, after, keep)...)
}

// setOwner gives a link to an owner, and moves it and its visits between the two owners' totals.
func (tx *Tx) setOwner(key link.Key, owner link.UserID) error {
	// The stored owner is the one that counts here. It may be a removed user, for whom Record shows the heir.
	const query = `SELECT ifnull(owner, 0) FROM links WHERE alias = ?`
	previous, _, err := queryOne(tx.Reader, scanValue[link.UserID], query, key)
	if err != nil {
		return err
	}
	if previous == owner {
		return nil
	}

	visits, err := tx.setOwnerOfVisits(key, owner)
	if err != nil {
		return err
	}
	tx.addToTotals(key, previous, totals{links: -1, visits: -visits})
	tx.addToTotals(key, owner, totals{links: 1, visits: visits})
	return tx.exec(`UPDATE links SET owner = ? WHERE alias = ?`, orNull(owner), key)
}

// SetRules changes nothing but a link's rules.
func (tx *Tx) SetRules(l link.Link) error {
	if err := tx.mergeKeys(l.Key()); err != nil {
		return err
	}
	return tx.exec(`UPDATE links SET rules = ? WHERE alias = ?`, asCBOR(frozen.FromRules(l.Rules)), l.Key())
}

// MarkDisplaced records that a collision moved the link off the first alias of its URL.
func (tx *Tx) MarkDisplaced(key link.Key) error {
	if err := tx.mergeKeys(key); err != nil {
		return err
	}
	return tx.exec(`UPDATE links SET displaced = 1 WHERE alias = ?`, key)
}
