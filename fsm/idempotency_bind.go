package fsm

import (
	"bytes"
	"fmt"

	"github.com/skiff/skiff/internal/frozen"
	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/store"
)

// With shards, an idempotency key and the links of its request may lie in different ones. So a request first binds its
// key to its digest, in the key's slot. Each link's record then lies in the link's own slot. A repeat finds it there,
// because it tries the same aliases in the same order: the first as the binding has it, and any later ones as they are
// derived from the request.

// Bind binds an idempotency key to a request, or refuses because it has been used for another.
type Bind struct {
	ofShards
	ID     []byte `cbor:"1,keyasint"`
	Digest []byte `cbor:"2,keyasint"`
	// FirstKeys has the key that each link of the request is to try first, or "" where that is not left to chance.
	FirstKeys []link.Key `cbor:"3,keyasint"`
}

// Binding is the result of a Bind.
type Binding struct {
	// IsNew means that the key was not bound before.
	IsNew bool `cbor:"1,keyasint,omitempty"`
	// Earlier has the links that the request made before the cluster had shards.
	Earlier []EarlierLink `cbor:"2,keyasint,omitempty"`
	// FirstKeys are those of an earlier try, which count in place of this one's.
	FirstKeys []link.Key `cbor:"3,keyasint,omitempty"`
}

// EarlierLink is a link that an earlier try of a request has made.
type EarlierLink struct {
	// Position is that in the request.
	Position int `cbor:"1,keyasint"`
	// Link lacks its URL.
	Link frozen.Record `cbor:"2,keyasint"`
}

func (Bind) kind() kind { return kindBind }

func (c Bind) apply(a *application) (Binding, error) {
	record, seen, err := findBinding(a, c.ID)
	if err != nil {
		return Binding{}, err
	}
	if !seen {
		if err := putIdempotencyRecord(a, c.ID, store.IdempotencyRecord{Digest: c.Digest}); err != nil {
			return Binding{}, err
		}
		return Binding{IsNew: true}, a.tx.SetFirstKeys(c.ID, c.FirstKeys)
	}
	if !bytes.Equal(record.Digest, c.Digest) {
		return Binding{}, ErrIdempotencyKeyReused
	}

	firstKeys, err := a.tx.FirstKeys(c.ID)
	if err != nil {
		return Binding{}, fmt.Errorf("read idempotency record: %w", err)
	}
	if firstKeys == nil {
		// The key was bound before the cluster had shards, so this is the first try to choose.
		if err := a.tx.SetFirstKeys(c.ID, c.FirstKeys); err != nil {
			return Binding{}, fmt.Errorf("store idempotency record: %w", err)
		}
	}

	binding := Binding{FirstKeys: firstKeys}
	for position := range c.FirstKeys {
		// A record from before the shards does not depend on the key that was claimed.
		const anyKey = ""
		earlier, found, err := IdempotencyOf(c.ID, c.Digest, position, len(c.FirstKeys)).recall(a, anyKey)
		if err != nil {
			return Binding{}, err
		}
		if found {
			binding.Earlier = append(binding.Earlier, EarlierLink{Position: position, Link: frozen.FromRecord(earlier)})
		}
	}
	return binding, nil
}

func findBinding(a *application, id []byte) (store.IdempotencyRecord, bool, error) {
	if !a.tx.Holding().TakesWritesIn(store.SlotOfIdempotencyRecord(id)) {
		return store.IdempotencyRecord{}, false, ErrNotMine
	}
	record, seen, err := a.tx.IdempotencyRecord(id)
	if err != nil {
		return store.IdempotencyRecord{}, false, fmt.Errorf("read idempotency record: %w", err)
	}
	return record, seen, nil
}

// Unbind undoes the Bind of a request for one link that was refused. So the user can mend the request, and keep the key.
type Unbind struct {
	ofShards
	ID     []byte `cbor:"1,keyasint"`
	Digest []byte `cbor:"2,keyasint"`
}

func (Unbind) kind() kind { return kindUnbind }

func (c Unbind) apply(a *application) (struct{}, error) {
	record, seen, err := findBinding(a, c.ID)
	if err != nil {
		return struct{}{}, err
	}
	if !seen || record.Link != nil || !bytes.Equal(record.Digest, c.Digest) {
		return struct{}{}, nil
	}
	return struct{}{}, a.tx.RemoveIdempotencyRecord(c.ID)
}
