package store

import (
	"github.com/skiff/skiff/internal/frozen"
	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/shard/slot"
)

// IdempotencyRecord is what a create with an idempotency key gave, and so what a repeat of it gets. The table of
// idempotency records is named receipts.
type IdempotencyRecord struct {
	// Digest stands for the request, so that another request with the same key is noticed.
	Digest []byte
	// Link is nil in a record that only binds a key to its request, and in one that says that an alias was found taken.
	Link *frozen.Record
}

func scanIdempotencyRecord(r row) (IdempotencyRecord, error) {
	var record IdempotencyRecord
	err := r.Scan(&record.Digest, fromCBOR(&record.Link))
	return record, err
}

// IdempotencyRecord finds an idempotency record by its id.
func (tx *Tx) IdempotencyRecord(id []byte) (IdempotencyRecord, bool, error) {
	return queryOne(tx.Reader, scanIdempotencyRecord, `SELECT digest, link FROM receipts WHERE id = ?`, id)
}

// PutIdempotencyRecord stores an idempotency record in place of any with its id.
func (tx *Tx) PutIdempotencyRecord(id []byte, record IdempotencyRecord, removeAt link.Time) error {
	const statement = `REPLACE INTO receipts (id, digest, remove_at, link) VALUES (?, ?, ?, ?)`
	return tx.exec(statement, id, record.Digest, removeAt, asCBOR(record.Link))
}

// removeDueIdempotencyRecords deletes up to limit records whose time has come, the oldest first, and returns how many
// that were.
func (tx *Tx) removeDueIdempotencyRecords(cutoff link.Time, limit int) (int, error) {
	const query = `SELECT id FROM receipts WHERE remove_at <= ? ORDER BY remove_at, id LIMIT ?`
	due, err := queryAll(tx.Reader, scanValue[[]byte], query, cutoff, limit)
	if err != nil {
		return 0, err
	}

	removed := 0
	for _, id := range due {
		if !tx.Holding().MayTidy(SlotOfIdempotencyRecord(id)) {
			continue
		}
		if err := tx.RemoveIdempotencyRecord(id); err != nil {
			return 0, err
		}
		removed++
	}
	return removed, nil
}

// RemoveIdempotencyRecord deletes the record with that id, if there is one.
func (tx *Tx) RemoveIdempotencyRecord(id []byte) error {
	return tx.exec(`DELETE FROM receipts WHERE id = ?`, id)
}

// SetFirstKeys stores with a record which key each link of its request tries first.
func (tx *Tx) SetFirstKeys(id []byte, keys []link.Key) error {
	return tx.exec(`UPDATE receipts SET first_keys = ? WHERE id = ?`, asCBOR(&keys), id)
}

// FirstKeys gives what SetFirstKeys has stored, or nil.
func (tx *Tx) FirstKeys(id []byte) ([]link.Key, error) {
	keys, _, err := queryOne(tx.Reader, scanCBOR[[]link.Key], `SELECT first_keys FROM receipts WHERE id = ?`, id)
	if err != nil || keys == nil {
		return nil, err
	}
	return *keys, nil
}

// KeepIdempotencyRecordUntil puts off a record's removal, and never brings it forward.
func (tx *Tx) KeepIdempotencyRecordUntil(id []byte, removeAt link.Time) error {
	return tx.exec(`UPDATE receipts SET remove_at = max(remove_at, ?) WHERE id = ?`, removeAt, id)
}

// The parts of a record's id. The first stands for a user's idempotency key. The id of a batch's link goes on with the
// request's digest and the link's number.
const (
	idempotencyKeyBytes = 16
	digestBytes         = 16
	linkNumberBytes     = 2
	longestPlainID      = idempotencyKeyBytes + digestBytes + linkNumberBytes
)

// IdempotencyIDBeside makes the id of a record that lies in a link's slot, and so can be written together with the link.
func IdempotencyIDBeside(plain []byte, key link.Key) []byte {
	id := make([]byte, longestPlainID, longestPlainID+len(key))
	copy(id, plain)
	return append(id, key...)
}

// SlotOfIdempotencyRecord gives the slot of a record's link if its id names one, and else that of its idempotency key.
func SlotOfIdempotencyRecord(id []byte) slot.Slot {
	if len(id) > longestPlainID {
		return slot.Of(link.Key(id[longestPlainID:]))
	}
	return slot.OfBytes(id[:min(len(id), idempotencyKeyBytes)])
}
