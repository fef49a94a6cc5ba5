package fsm

import (
	"crypto/sha256"
	"fmt"

	"github.com/skiff/skiff/internal/frozen"
	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/store"
)

// A URL that is shortened again gets the link that it has, even if a collision has displaced that from its first alias,
// and the link that held the alias has gone since. In one database, an index of the displaced links finds it.
//
// With shards, the two aliases may lie in different ones. So a pointer to the displaced link is kept in the slot of the
// first alias, and is written before the link is. It is an idempotency record, with the URL in the place of the request.

// pointerID is that of the pointer for a record's URL, owner and salt, beside their first alias.
func pointerID(first link.Key, like frozen.Record) []byte {
	sum := sha256.Sum256(fmt.Appendf(nil, "%d %q %s", like.Owner, like.Salt, like.URL))
	return store.IdempotencyIDBeside(sum[:], first)
}

// readPointer gives "" if there is none.
func readPointer(a *application, id []byte) (link.Key, error) {
	record, _, err := a.tx.IdempotencyRecord(id)
	if err != nil {
		return "", fmt.Errorf("read pointer: %w", err)
	}
	if record.Link == nil {
		return "", nil
	}
	return link.Key(record.Link.Alias), nil
}

func putPointer(a *application, id []byte, to link.Key, removeAt link.Time) error {
	pointer := store.IdempotencyRecord{Digest: []byte{}, Link: &frozen.Record{Link: frozen.Link{Alias: string(to)}}}
	if err := a.tx.PutIdempotencyRecord(id, pointer, removeAt); err != nil {
		return fmt.Errorf("store pointer: %w", err)
	}
	return nil
}

// displacedError refuses a claim of a first alias, and says which alias the URL has instead.
type displacedError struct {
	to link.Key
}

func (displacedError) Error() string { return ErrAliasTaken.Error() }
func (displacedError) Unwrap() error { return ErrAliasTaken }

// followPointer gives a displacedError if the claim is for a first alias that has a pointer for its URL.
func followPointer(a *application, claim Claim, keep link.Lifetime) error {
	if !a.isSharded() || !claim.Shared || claim.Displaced {
		return nil
	}
	id := pointerID(link.Key(claim.Alias), claim.Record)
	to, err := readPointer(a, id)
	if err != nil || to == "" {
		return err
	}

	// The link is about to be renewed, and the pointer has to last as long.
	if err := a.tx.KeepIdempotencyRecordUntil(id, claim.ToLink().RemovalTime(keep)); err != nil {
		return fmt.Errorf("renew pointer: %w", err)
	}
	return displacedError{to: to}
}

// Displace settles which alias a URL claims next, after a collision, and returns it. Of two requests that race, both get
// the same.
type Displace struct {
	ofShards
	// Claim is the one for the URL's first alias.
	Claim Claim `cbor:"1,keyasint"`
	// From is the later alias that was found taken, if any, and To is the one that the sender proposes.
	From link.Key      `cbor:"2,keyasint,omitempty"`
	To   link.Key      `cbor:"3,keyasint"`
	Keep link.Lifetime `cbor:"4,keyasint,omitempty"`
}

func (Displace) kind() kind { return kindDisplace }

func (c Displace) apply(a *application) (link.Key, error) {
	first := link.Key(c.Claim.Alias)
	if err := a.checkWritable(first); err != nil {
		return "", err
	}
	holder, held, err := a.tx.Link(first)
	if err != nil {
		return "", fmt.Errorf("read link: %w", err)
	}
	if held && c.Claim.SharesWith(holder, a.now) {
		return first, nil // Another request has got the first alias for this URL meanwhile.
	}

	id := pointerID(first, c.Claim.Record)
	current, err := readPointer(a, id)
	if err != nil {
		return "", err
	}
	if current != "" && current != c.From {
		return current, nil
	}
	return c.To, putPointer(a, id, c.To, c.Claim.ToLink().RemovalTime(c.Keep))
}

// PointToDisplaced gives pointers to some of the links that were displaced before the cluster had shards, and returns
// whether that was the last of them. It comes before the first move, and is safe to repeat.
type PointToDisplaced struct {
	ofShards
	Limit int `cbor:"1,keyasint"`
}

func (PointToDisplaced) kind() kind { return kindPointToDisplaced }

func (c PointToDisplaced) apply(a *application) (bool, error) {
	if !a.isSharded() {
		return false, ErrNoShard
	}
	displaced, err := a.tx.TakeDisplaced(c.Limit)
	if err != nil {
		return false, fmt.Errorf("read displaced links: %w", err)
	}

	for _, record := range displaced {
		first := link.KeyOf(record.Domain, link.SafeHashAlias(record.URL+record.Salt, 0))
		if record.Owner == link.Nobody {
			first = link.Key(link.HashAlias(record.URL, 0))
		}
		if !a.tx.Holding().TakesWritesTo(first) {
			continue
		}
		id := pointerID(first, frozen.FromRecord(record))
		if err := putPointer(a, id, record.Key(), record.RemovalTime(link.DefaultKeep)); err != nil {
			return false, err
		}
	}
	return len(displaced) < c.Limit, nil
}
