package fsm

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"slices"
	"time"

	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/store"
)

// IdempotencyLifetime is how long a client may repeat a create and get the same link.
const IdempotencyLifetime = 24 * time.Hour

// Idempotency identifies a client's request, whichever node it is sent to and whichever alias it draws there.
//
// A request for one link has one idempotency record, which holds the digest and the link. A batch has one record that
// holds only the digest, and one more for each of its links.
type Idempotency struct {
	// ID stands for the user and their idempotency key.
	ID []byte `cbor:"1,keyasint"`
	// Digest covers the whole request, so that another request under the same key is noticed.
	Digest []byte `cbor:"2,keyasint"`
	// Part counts the links of a batch from 1, and is 0 for a request with one link.
	Part uint16 `cbor:"3,keyasint,omitempty"`
	// Bound means that a Bind has come before, as it must in a cluster with shards.
	Bound bool `cbor:"4,keyasint,omitempty"`
}

// IdempotencyOf identifies the link at a position of a request for that many.
func IdempotencyOf(id, digest []byte, position, links int) Idempotency {
	idempotency := Idempotency{ID: id, Digest: digest}
	if links > 1 {
		idempotency.Part = uint16(position + 1)
	}
	return idempotency
}

func (i Idempotency) isOfBatch() bool {
	return i.Part > 0
}

// linkRecordID is the id of the record that holds the link, which is claimed under that key.
func (i Idempotency) linkRecordID(claimed link.Key) []byte {
	if !i.isOfBatch() && !i.Bound {
		return i.ID
	}
	id := binary.BigEndian.AppendUint16(slices.Concat(i.ID, i.Digest), i.Part)
	if i.Bound {
		return store.IdempotencyIDBeside(id, claimed)
	}
	return id
}

// bind refuses a request whose key has been used for another. A batch binds the key with its first claim, whether or not
// that gets a link. A single request binds it only together with its link.
func (i Idempotency) bind(a *application) error {
	if i.Bound {
		return nil
	}
	if a.isSharded() {
		return ErrKeyNotBound
	}

	record, seen, err := a.tx.IdempotencyRecord(i.ID)
	if err != nil {
		return fmt.Errorf("read idempotency record: %w", err)
	}
	if seen && !bytes.Equal(record.Digest, i.Digest) {
		return ErrIdempotencyKeyReused
	}
	if i.isOfBatch() && !seen {
		return putIdempotencyRecord(a, i.ID, store.IdempotencyRecord{Digest: i.Digest})
	}
	return nil
}

// recall finds the link that an earlier try of the request has made, without its URL. It gives ErrAliasTaken if an
// earlier try has passed the claimed key by.
func (i Idempotency) recall(a *application, claimed link.Key) (earlier link.Record, found bool, err error) {
	record, seen, err := a.tx.IdempotencyRecord(i.linkRecordID(claimed))
	if err != nil {
		return link.Record{}, false, fmt.Errorf("read idempotency record: %w", err)
	}
	if record.Link != nil {
		return record.Link.ToRecord(), true, nil
	}
	if seen && i.Bound {
		return link.Record{}, false, ErrAliasTaken // A record without a link is that of rememberTaken.
	}
	return link.Record{}, false, nil
}

// remember stores the link that a repeat of the request will get.
func (i Idempotency) remember(a *application, claimed link.Key, made link.Record) error {
	record := store.IdempotencyRecord{Digest: i.Digest, Link: withoutURL(made)}
	return putIdempotencyRecord(a, i.linkRecordID(claimed), record)
}

// rememberTaken makes a repeat of the request pass a derived alias by, even if it is free by then. The repeat then goes
// on to the alias that this try will get, which may be in another shard.
func (i Idempotency) rememberTaken(a *application, claimed link.Key) error {
	return putIdempotencyRecord(a, i.linkRecordID(claimed), store.IdempotencyRecord{Digest: i.Digest})
}

func putIdempotencyRecord(a *application, id []byte, record store.IdempotencyRecord) error {
	removeAt := link.Lifetime(IdempotencyLifetime).From(a.now)
	if err := a.tx.PutIdempotencyRecord(id, record, removeAt); err != nil {
		return fmt.Errorf("store idempotency record: %w", err)
	}
	return nil
}
