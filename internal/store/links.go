package store

import (
	"database/sql"
	"slices"

	"github.com/skiff/skiff/internal/frozen"
	"github.com/skiff/skiff/internal/link"
)

// neverInSQL is link.Never, which is stored as NULL.
const neverInSQL = `9223372036854775807`

// linkColumns are what scanLink reads. The query must call the table of links l.
const linkColumns = `l.alias, l.url, l.created_at, ifnull(l.expires_at, ` + neverInSQL + `), l.owner, l.rules`

// recordColumns are what scanRecord reads: the same columns first, and then the rest of a link.Record. They differ in
// the owner. A link of a removed user shows as the heir's, even while it waits for its owner transfer.
const recordColumns = `
	l.alias,
	l.url,
	l.created_at,
	ifnull(l.expires_at, ` + neverInSQL + `),
	ifnull((SELECT heir FROM bequests b WHERE b.owner = l.owner), l.owner),
	l.rules,
	ifnull(l.title, ''),
	ifnull(l.tags, ''),
	ifnull(l.strategy, ''),
	ifnull(l.salt, ''),
	ifnull((SELECT visits FROM visits v WHERE v.alias = l.alias), 0)`

func scanLink(r row) (link.Link, error) {
	var l link.Link
	err := scanLinkAndMore(r, &l)
	return l, err
}

func scanRecord(r row) (link.Record, error) {
	var record link.Record
	var tags string
	err := scanLinkAndMore(r, &record.Link, &record.Title, &tags, &record.Strategy, &record.Salt, &record.Visits)
	if err != nil {
		return link.Record{}, err
	}
	record.Tags = splitTags(tags)
	return record, nil
}

// scanLinkAndMore reads a row that starts with a link's columns, and puts the columns after those into more.
func scanLinkAndMore(r row, l *link.Link, more ...any) error {
	var key string
	var owner sql.NullInt64
	var rules *frozen.Rules
	targets := []any{&key, &l.URL, &l.CreatedAt, &l.ExpiresAt, &owner, fromCBOR(&rules)}
	if err := r.Scan(append(targets, more...)...); err != nil {
		return err
	}
	l.Domain, l.Alias = link.Key(key).Split()
	l.Owner = link.UserID(owner.Int64)
	l.Rules = rules.ToRules()
	return nil
}

// Link finds the link that has a key, whether or not it has expired.
func (r Reader) Link(key link.Key) (link.Link, bool, error) {
	pending, found, err := findPending(r, scanLink, linkColumns, key)
	if err != nil || found {
		return pending, found, err
	}
	const query = `SELECT ` + linkColumns + ` FROM links l WHERE alias = ?`
	return queryOne(r, scanLink, query, string(key))
}

// Record is Link, with all else that is stored.
func (r Reader) Record(key link.Key) (link.Record, bool, error) {
	pending, found, err := findPending(r, scanRecord, recordColumns, key)
	if err != nil || found {
		return pending, found, err
	}
	const query = `SELECT ` + recordColumns + ` FROM links l WHERE alias = ?`
	return queryOne(r, scanRecord, query, string(key))
}

// Links finds the links that have any of the keys. The result may hold others besides.
//
// The keys of a sorted import lie close together, so one scan of their range usually replaces all the point reads.
// The scan has a limit, in case they lie far apart. The keys that it does not reach are read one by one.
func (tx *Tx) Links(keys []link.Key) (map[link.Key]link.Link, error) {
	links := map[link.Key]link.Link{}
	if len(keys) == 0 {
		return links, nil
	}
	if err := tx.mergeKeys(keys...); err != nil {
		return nil, err
	}

	const query = `
		SELECT ` + linkColumns + ` FROM links l
		WHERE alias BETWEEN ? AND ?
		ORDER BY alias
		LIMIT ?`
	limit := 2 * len(keys)
	var lastScanned link.Key
	gather := func(r row) error {
		l, err := scanLink(r)
		if err != nil {
			return err
		}
		links[l.Key()] = l
		lastScanned = l.Key()
		return nil
	}
	if err := tx.eachRow(gather, query, slices.Min(keys), slices.Max(keys), limit); err != nil {
		return nil, err
	}
	if len(links) < limit {
		return links, nil // The scan has covered the whole range.
	}

	for _, key := range keys {
		if key <= lastScanned {
			continue
		}
		l, found, err := tx.Link(key)
		if err != nil {
			return nil, err
		}
		if found {
			links[key] = l
		}
	}
	return links, nil
}

// DisplacedLinks finds the links that were marked by MarkDisplaced, and have the record's domain, URL, owner and salt.
func (tx *Tx) DisplacedLinks(like link.Record) ([]link.Link, error) {
	const query = `
		SELECT ` + linkColumns + ` FROM links l INDEXED BY displaced_links
		WHERE url = ? AND displaced = 1 AND owner IS ? AND salt IS ?
		ORDER BY alias`
	links, err := queryAll(tx.Reader, scanLink, query, like.URL, orNull(like.Owner), orNull(like.Salt))
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(links, func(l link.Link) bool { return l.Domain != like.Domain }), nil
}

// TakeDisplaced gives up to limit of the links that MarkDisplaced has marked, and takes the marks off.
func (tx *Tx) TakeDisplaced(limit int) ([]link.Record, error) {
	const query = `
		SELECT ` + recordColumns + ` FROM links l INDEXED BY displaced_links
		WHERE displaced = 1
		ORDER BY url, l.owner, alias
		LIMIT ?`
	records, err := queryAll(tx.Reader, scanRecord, query, limit)
	if err != nil {
		return nil, err
	}
	for _, record := range records {
		if err := tx.exec(`UPDATE links SET displaced = 0 WHERE alias = ?`, record.Key()); err != nil {
			return nil, err
		}
	}
	return records, nil
}
