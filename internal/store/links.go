package store

import (
	"slices"

	"github.com/skiff/skiff/internal/link"
)

// neverInSQL is link.Never, which is stored as NULL.
const neverInSQL = `9223372036854775807`

// linkColumns are what scanLink reads. The query must call the table of links l, and be filled in for a coverage.
const linkColumns = `
	l.alias, l.url, l.created_at, ifnull(l.expires_at, ` + neverInSQL + `), ifnull(l.owner, 0), l.rules, ` + checksumPlace

// rowColumns are what scanRow reads.
const rowColumns = linkColumns + `, ifnull(l.title, ''), ifnull(l.tags, ''), ifnull(l.strategy, ''), ifnull(l.salt, '')`

// recordColumns are what scanRecord reads. A link of a removed user shows as the heir's, even while it waits for its owner
// transfer.
const recordColumns = rowColumns + `,
	ifnull((SELECT heir FROM bequests b WHERE b.owner = l.owner), ifnull(l.owner, 0)),
	ifnull((SELECT visits FROM visits v WHERE v.alias = l.alias), 0)`

func scanLink(r row) (link.Link, error) {
	var l linkRow
	if err := r.Scan(&l.key, &l.url, &l.createdAt, &l.expiresAt, &l.owner, &l.rules, &l.checksum); err != nil {
		return link.Link{}, err
	}
	if err := l.verifyWithoutDetails(); err != nil {
		return link.Link{}, err
	}
	return l.toLink()
}

func scanRow(r row) (linkRow, error) {
	return scanRowAndMore(r)
}

// scanRowAndMore reads a row that starts with rowColumns, and puts the columns after those into more.
func scanRowAndMore(r row, more ...any) (linkRow, error) {
	var l linkRow
	targets := []any{
		&l.key, &l.url, &l.createdAt, &l.expiresAt, &l.owner, &l.rules, &l.checksum,
		&l.details.title, &l.details.tags, &l.details.strategy, &l.details.salt,
	}
	if err := r.Scan(append(targets, more...)...); err != nil {
		return linkRow{}, err
	}
	return l, l.verify()
}

func scanRecord(r row) (link.Record, error) {
	var shownOwner, visits int64
	stored, err := scanRowAndMore(r, &shownOwner, &visits)
	if err != nil {
		return link.Record{}, err
	}
	l, err := stored.toLink()
	if err != nil {
		return link.Record{}, err
	}
	l.Owner = link.UserID(shownOwner)
	return link.Record{
		Link:     l,
		Title:    stored.details.title,
		Tags:     splitTags(stored.details.tags),
		Strategy: link.Strategy(stored.details.strategy),
		Salt:     stored.details.salt,
		Visits:   visits,
	}, nil
}

var (
	selectLink          = newLinkQuery(`SELECT ` + linkColumns + ` FROM links l WHERE alias = ?`)
	selectRow           = newLinkQuery(`SELECT ` + rowColumns + ` FROM links l WHERE alias = ?`)
	selectRecord        = newLinkQuery(`SELECT ` + recordColumns + ` FROM links l WHERE alias = ?`)
	selectPendingLink   = newLinkQuery(`SELECT ` + linkColumns + ` FROM pending_links l WHERE created_at = ? AND alias = ?`)
	selectPendingRecord = newLinkQuery(`SELECT ` + recordColumns + ` FROM pending_links l WHERE created_at = ? AND alias = ?`)
)

// Link finds the link that has a key, whether or not it has expired.
func (r Reader) Link(key link.Key) (link.Link, bool, error) {
	pending, found, err := findPending(r, scanLink, selectPendingLink, key)
	if err != nil || found {
		return pending, found, err
	}
	return queryOne(r, scanLink, selectLink[r.coverage()], string(key))
}

// Record is Link, with all else that is stored.
func (r Reader) Record(key link.Key) (link.Record, bool, error) {
	pending, found, err := findPending(r, scanRecord, selectPendingRecord, key)
	if err != nil || found {
		return pending, found, err
	}
	return queryOne(r, scanRecord, selectRecord[r.coverage()], string(key))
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
	if err := tx.eachRow(gather, tx.coverage().fillIn(query), slices.Min(keys), slices.Max(keys), limit); err != nil {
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

var selectDisplaced = newLinkQuery(`
	SELECT ` + linkColumns + ` FROM links l INDEXED BY displaced_links
	WHERE url = ? AND displaced = 1 AND owner IS ? AND salt IS ?
	ORDER BY alias`)

// DisplacedLinks finds the links that were marked by MarkDisplaced, and have the record's domain, URL, owner and salt.
func (tx *Tx) DisplacedLinks(like link.Record) ([]link.Link, error) {
	query := selectDisplaced[tx.coverage()]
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
	records, err := queryAll(tx.Reader, scanRecord, tx.coverage().fillIn(query), limit)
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
