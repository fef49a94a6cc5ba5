package store

import (
	"database/sql"

	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/link/search"
)

const (
	// textsFormat is the first format that has the table link_texts.
	textsFormat = 2
	// maxTextBytes bounds what a link adds to the table, and so how long one step of a search can take.
	maxTextBytes = 2 << 10
)

var insertTexts = newBulkInsert(`INSERT OR REPLACE INTO link_texts (created_at, alias, owner, live_until, text) VALUES %s`, 5)

// putTexts stores the texts of those links that have an owner.
func (tx *Tx) putTexts(records ...link.Record) error {
	if tx.Format() < textsFormat {
		return nil
	}
	var owned []*link.Record
	for i := range records {
		if records[i].Owner != link.Nobody {
			owned = append(owned, &records[i])
		}
	}
	return insertAll(tx, insertTexts, owned, appendTextValues)
}

func appendTextValues(args []any, record *link.Record) []any {
	return append(args,
		int64(record.CreatedAt),
		string(record.Key()),
		int64(record.Owner),
		certainlyLiveUntil(record.Link),
		orNull(storedText(record)),
	)
}

// certainlyLiveUntil is 0 for a link with a start or a limit of visits, which has to be read to know its state.
func certainlyLiveUntil(l link.Link) sql.NullInt64 {
	if l.Routing().StartsAt != 0 || l.Protection().Limited {
		return sql.NullInt64{Valid: true}
	}
	return sql.NullInt64{Int64: int64(l.ExpiresAt), Valid: l.ExpiresAt != link.Never}
}

// storedText is empty for a link that is too long. A search reads such a link in full.
func storedText(record *link.Record) string {
	// Making the text of a long URL takes milliseconds, for which all writes would wait.
	if len(record.URL)+record.Routing().Size() > maxTextBytes {
		return ""
	}
	text := search.Text(*record)
	if len(text) > maxTextBytes {
		return ""
	}
	return text
}

func (tx *Tx) removeText(record link.Record) error {
	if tx.Format() < textsFormat || record.Owner == link.Nobody {
		return nil
	}
	return tx.exec(`DELETE FROM link_texts WHERE created_at = ? AND alias = ?`, int64(record.CreatedAt), record.Key())
}

// refreshText stores the text of a link anew, from its row.
func (tx *Tx) refreshText(key link.Key) error {
	if tx.Format() < textsFormat {
		return nil
	}
	record, _, err := tx.Record(key)
	if err != nil {
		return err
	}
	return tx.putTexts(record)
}

// TextsAreComplete reports whether every link that has an owner has its text stored.
func (r Reader) TextsAreComplete() (bool, error) {
	format, err := r.readFormat()
	if err != nil {
		return false, err
	}
	if format < textsFormat {
		return false, nil
	}
	complete, _, err := queryOne(r, scanValue[bool], `SELECT NOT EXISTS (SELECT 1 FROM link_texts_backfill)`)
	return complete, err
}

// BackfillTexts stores the texts and the expiries of up to limit links from before format 2, and reports whether that was
// the last of them. A link that changes meanwhile gets its text with that change.
func (tx *Tx) BackfillTexts(limit int, now link.Time) (finished bool, err error) {
	const nextLinks = `
		SELECT l.alias FROM link_texts_backfill b CROSS JOIN links l INDEXED BY links_by_owner
		WHERE l.owner IS NOT NULL AND (l.owner, l.created_at, l.alias) > (b.owner, b.created_at, b.alias)
		ORDER BY b.id, l.owner, l.created_at, l.alias
		LIMIT ?`
	keys, err := queryAll(tx.Reader, scanValue[link.Key], nextLinks, limit)
	if err != nil {
		return false, err
	}
	for _, key := range keys {
		if err := tx.refreshText(key); err != nil {
			return false, err
		}
		if err := tx.backfillExpiry(key, now); err != nil {
			return false, err
		}
	}

	if len(keys) == 0 || len(keys) < limit {
		return true, tx.exec(`DELETE FROM link_texts_backfill`)
	}
	const advance = `
		UPDATE link_texts_backfill
		SET (owner, created_at, alias) = (SELECT owner, created_at, alias FROM links WHERE alias = ?)`
	return false, tx.exec(advance, keys[len(keys)-1])
}
