package store

import "github.com/cespare/xxhash/v2"

func (tx *Tx) hasChecksums() bool {
	return tx.Format() >= checksumsFormat
}

// ChecksumsAreComplete reports whether every link has its checksum.
func (r Reader) ChecksumsAreComplete() bool {
	return r.coverage() == allLinksCovered
}

// LacksChecksums reports whether links of format 1 wait for their checksums at this point of the transaction.
func (tx *Tx) LacksChecksums() (bool, error) {
	covered, err := tx.readCoverage(tx.Format())
	return covered != allLinksCovered, err
}

// BackfillChecksums gives the next limit links their checksums, if they have none. It returns a digest of those checksums,
// which is the same on replicas that have the same links.
func (tx *Tx) BackfillChecksums(limit int) (digest uint64, err error) {
	reached, isUnfinished, err := queryOne(tx.Reader, scanValue[string], `SELECT alias FROM checksum_backfill`)
	if err != nil || !isUnfinished {
		return 0, err
	}
	const query = `SELECT ` + rowColumns + ` FROM links l WHERE alias > ? ORDER BY alias LIMIT ?`
	rows, err := queryAll(tx.Reader, scanRow, someLinksCovered.fillIn(query), reached, limit)
	if err != nil {
		return 0, err
	}

	var checksums []byte
	for _, stored := range rows {
		checksums = appendInteger(checksums, stored.rightChecksum())
		if stored.checksum.Valid {
			continue
		}
		if err := tx.putChecksum(stored); err != nil {
			return 0, err
		}
	}
	digest = xxhash.Sum64(checksums)

	if len(rows) == 0 || len(rows) < limit {
		return digest, tx.exec(`DELETE FROM checksum_backfill`)
	}
	return digest, tx.exec(`UPDATE checksum_backfill SET alias = ?`, rows[len(rows)-1].key)
}
