package fsm

import (
	"fmt"
	"slices"

	"github.com/skiff/skiff/internal/account"
	"github.com/skiff/skiff/internal/frozen"
	"github.com/skiff/skiff/internal/history"
	"github.com/skiff/skiff/internal/link"
)

// AddKey gives a user a key.
//
// Users can't escape a rate limit by making a new key: it inherits the lowest rate that they have. Only an admin
// chooses a rate.
type AddKey struct {
	By   account.KeyHash `cbor:"1,keyasint"`
	User string          `cbor:"2,keyasint"`
	Key  frozen.Key      `cbor:"3,keyasint"`
}

// AddedKey is a key as it was stored, and the name of its user.
type AddedKey struct {
	Key  frozen.Key `cbor:"1,keyasint"`
	User string     `cbor:"2,keyasint"`
}

func (AddKey) kind() kind { return kindAddKey }

func (c AddKey) neededVersion() int {
	return peopleVersionIf(c.Key.Scopes != account.NoScopes || c.Key.ExpiresAt != 0)
}

func (c AddKey) apply(a *application) (AddedKey, error) {
	actor, err := authenticate(a, c.By)
	if err != nil {
		return AddedKey{}, err
	}
	user, err := findManagedUser(a, actor, c.User)
	if err != nil {
		return AddedKey{}, err
	}
	key := c.Key.ToKey()
	if key.Rate != 0 && !actor.IsAdmin() {
		return AddedKey{}, ErrForbidden
	}

	others, err := a.tx.KeysOf(user.ID)
	if err != nil {
		return AddedKey{}, fmt.Errorf("read keys: %w", err)
	}
	if isRepeat(key, others) {
		return AddedKey{}, ErrKeyMade
	}
	if len(others) >= account.MaxKeysPerUser {
		return AddedKey{}, ErrTooManyKeys
	}

	if !actor.IsAdmin() {
		key.Rate = slowestRate(user, others)
		return storeKey(a, actor, user, key)
	}
	// The rate that an admin chose last bounds the keys that the user makes from now on.
	user.KeyRate = key.Rate
	if err := a.tx.PutUser(user); err != nil {
		return AddedKey{}, fmt.Errorf("store user: %w", err)
	}
	return storeKey(a, actor, user, key)
}

// isRepeat reports whether the request for a key has already made one of the others.
func isRepeat(key account.Key, others []account.Key) bool {
	if key.IdempotencyID == "" {
		return false
	}
	return slices.ContainsFunc(others, func(other account.Key) bool {
		return other.IdempotencyID == key.IdempotencyID
	})
}

func slowestRate(user account.User, keys []account.Key) float64 {
	rate := user.KeyRate
	for _, key := range keys {
		rate = account.Slower(rate, key.Rate)
	}
	return rate
}

func storeKey(a *application, by, user account.User, key account.Key) (AddedKey, error) {
	key.User = user.ID
	key.CreatedAt = a.now
	if err := a.tx.AddKey(key); err != nil {
		return AddedKey{}, fmt.Errorf("store key: %w", err)
	}
	return AddedKey{Key: frozen.FromKey(key), User: user.Name}, a.rememberEvent(by, keyEvent(history.Created, key, user))
}

// RecoverKey gives the oldest admin a key. It has no credential, because its node has seen proof of the cluster secret.
type RecoverKey struct {
	Hash account.KeyHash `cbor:"1,keyasint"`
}

func (RecoverKey) kind() kind { return kindRecoverKey }

func (c RecoverKey) apply(a *application) (AddedKey, error) {
	admin, found, err := a.tx.OldestAdmin(link.Nobody)
	if err != nil {
		return AddedKey{}, fmt.Errorf("find admin: %w", err)
	}
	if !found {
		return AddedKey{}, ErrNoUser
	}
	var holderOfSecret account.User
	return storeKey(a, holderOfSecret, admin, account.Key{Hash: c.Hash, Name: "recovered"})
}

// RemoveKey revokes a key.
type RemoveKey struct {
	By account.KeyHash `cbor:"1,keyasint"`
	ID account.KeyID   `cbor:"2,keyasint"`
}

func (RemoveKey) kind() kind { return kindRemoveKey }

func (c RemoveKey) apply(a *application) (struct{}, error) {
	return struct{}{}, c.remove(a)
}

func (c RemoveKey) remove(a *application) error {
	actor, err := authenticate(a, c.By)
	if err != nil {
		return err
	}
	key, found, err := a.tx.Key(c.ID)
	if err != nil {
		return fmt.Errorf("read key: %w", err)
	}
	if !found {
		return ErrNoKey
	}
	if !actor.CanManageUser(key.User) {
		return ErrForbidden
	}

	if !actor.IsAdmin() {
		// The user keeps the key's rate, so that revoking a slow key is no way to a faster one.
		actor.KeyRate = account.Slower(actor.KeyRate, key.Rate)
		if err := a.tx.PutUser(actor); err != nil {
			return fmt.Errorf("store user: %w", err)
		}
	}
	if err := a.tx.RemoveKey(key); err != nil {
		return fmt.Errorf("remove key: %w", err)
	}

	holder, _, err := a.tx.User(key.User)
	if err != nil {
		return fmt.Errorf("read user: %w", err)
	}
	return a.rememberEvent(actor, keyEvent(history.Deleted, key, holder))
}
