package store

import (
	"slices"
	"strings"

	"github.com/skiff/skiff/internal/link"
)

// rowsPerInsert spreads the cost of a statement; more gains nothing.
const rowsPerInsert = 100

// OR FAIL spares SQLite a journal for the statement: after any error the whole transaction is rolled back anyway.
const insertOne = `INSERT OR FAIL INTO links (alias, url, created_at, expires_at, remove_at) VALUES (?, ?, ?, ?, ?)`

var insertMany = insertOne + strings.Repeat(`, (?, ?, ?, ?, ?)`, rowsPerInsert-1)

// Link finds the link that holds an alias, whether or not it has expired.
func (tx *Tx) Link(alias string) (link.Link, bool, error) {
	return scanLink(tx.queryRow(findLinkQuery, alias))
}

// Links finds the links that hold any of the aliases. The result may hold others besides.
//
// The aliases of a sorted import lie close together, so one scan of their range usually replaces all the point reads.
func (tx *Tx) Links(aliases []string) (map[string]link.Link, error) {
	held := map[string]link.Link{}
	if len(aliases) == 0 {
		return held, nil
	}
	limit, scannedTo := 2*len(aliases), ""
	err := tx.eachRow(func(r row) error {
		l, _, err := scanLink(r)
		held[l.Alias], scannedTo = l, l.Alias
		return err
	}, `SELECT `+linkColumns+` FROM links WHERE alias BETWEEN ? AND ? ORDER BY alias LIMIT ?`,
		slices.Min(aliases), slices.Max(aliases), limit)
	if err != nil || len(held) < limit {
		return held, err
	}
	for _, alias := range aliases {
		if alias <= scannedTo {
			continue
		}
		if l, found, err := tx.Link(alias); err != nil {
			return nil, err
		} else if found {
			held[alias] = l
		}
	}
	return held, nil
}

// DisplacedLink finds a live link to the URL that was marked by MarkDisplaced.
func (tx *Tx) DisplacedLink(url string, now link.Time) (link.Link, bool, error) {
	return scanLink(tx.queryRow(`SELECT `+linkColumns+` FROM links
		WHERE url = ? AND displaced = 1 AND (expires_at IS NULL OR expires_at > ?) ORDER BY alias LIMIT 1`,
		url, int64(now)))
}

// MarkDisplaced records that a collision moved the link off the first alias of its URL.
func (tx *Tx) MarkDisplaced(alias string) error {
	_, err := tx.exec(`UPDATE links SET displaced = 1 WHERE alias = ?`, alias)
	return err
}

// Insert stores links whose aliases are free.
func (tx *Tx) Insert(links ...link.Link) error {
	var args []any
	for len(links) > 0 {
		query, count := insertOne, 1
		if len(links) >= rowsPerInsert {
			query, count = insertMany, rowsPerInsert
		}
		args = args[:0]
		for _, l := range links[:count] {
			args = appendExpiry(append(args, l.Alias, l.URL, int64(l.CreatedAt)), l.ExpiresAt)
		}
		if _, err := tx.exec(query, args...); err != nil {
			return err
		}
		tx.state.Links += int64(count)
		links = links[count:]
	}
	return nil
}

// SetExpiry changes when a link expires and is removed.
func (tx *Tx) SetExpiry(alias string, expiry link.Time) error {
	_, err := tx.exec(`UPDATE links SET expires_at = ?2, remove_at = ?3 WHERE alias = ?1`,
		appendExpiry([]any{alias}, expiry)...)
	return err
}

// appendExpiry appends the values of expires_at and remove_at. The latter is rounded up, never to precede the former.
func appendExpiry(args []any, expiry link.Time) []any {
	if expiry == link.Never {
		return append(args, nil, nil)
	}
	return append(args, int64(expiry), wholeSeconds(expiry-1)+1)
}

// Remove deletes the link that holds an alias, if any.
func (tx *Tx) Remove(alias string) error {
	removed, err := tx.exec(`DELETE FROM links WHERE alias = ?`, alias)
	tx.state.Links -= removed
	return err
}

// RemoveDue deletes up to limit links whose time of removal has come, the oldest first, and returns their aliases.
func (tx *Tx) RemoveDue(cutoff link.Time, limit int) (aliases []string, err error) {
	err = tx.eachRow(func(r row) error {
		aliases = append(aliases, "")
		return r.Scan(&aliases[len(aliases)-1])
	}, `DELETE FROM links WHERE alias IN
		(SELECT alias FROM links WHERE remove_at <= ? ORDER BY remove_at, alias LIMIT ?) RETURNING alias`,
		wholeSeconds(cutoff), limit)
	tx.state.Links -= int64(len(aliases))
	return aliases, err
}
