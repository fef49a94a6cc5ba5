package store

import (
	"bytes"
	"slices"

	"github.com/skiff/skiff/internal/account"
)

// These are what scanKey reads, in format 1 and in the later ones. The column receipt is the key's IdempotencyID.
const (
	commonKeyColumns = `hash, user, name, rate, created_at, receipt`
	firstKeyColumns  = commonKeyColumns + `, 0, 0`
	laterKeyColumns  = commonKeyColumns + `, scopes, expires_at`
)

func scanKey(r row) (account.Key, error) {
	var key account.Key
	var hash []byte
	err := r.Scan(&hash, &key.User, &key.Name, &key.Rate, &key.CreatedAt, &key.IdempotencyID, &key.Scopes, &key.ExpiresAt)
	if err != nil {
		return account.Key{}, err
	}
	copy(key.Hash[:], hash)
	return key, nil
}

// Key finds a key by its id.
func (r Reader) Key(id account.KeyID) (account.Key, bool, error) {
	// An id is the start of a hash. These two enclose all hashes that start with it.
	lowest := id[:]
	highest := slices.Concat(id[:], bytes.Repeat([]byte{0xff}, len(account.KeyHash{})))

	columns, err := r.inFormat(firstKeyColumns, laterKeyColumns)
	if err != nil {
		return account.Key{}, false, err
	}
	query := `SELECT ` + columns + ` FROM keys WHERE hash BETWEEN ? AND ? ORDER BY hash LIMIT 1`
	return queryOne(r, scanKey, query, lowest, highest)
}

// KeysOf gives a user's keys, the oldest first.
func (r Reader) KeysOf(user account.UserID) ([]account.Key, error) {
	columns, err := r.inFormat(firstKeyColumns, laterKeyColumns)
	if err != nil {
		return nil, err
	}
	query := `SELECT ` + columns + ` FROM keys WHERE user = ? ORDER BY created_at, hash`
	return queryAll(r, scanKey, query, user)
}

// AddKey stores a key, unless it is there.
func (tx *Tx) AddKey(key account.Key) error {
	values := []any{key.Hash[:], key.User, key.Name, key.Rate, key.CreatedAt, key.IdempotencyID}
	columns := commonKeyColumns
	if tx.HasPeople() {
		values = append(values, key.Scopes, key.ExpiresAt)
		columns = laterKeyColumns
	}
	return tx.exec(`INSERT OR IGNORE INTO keys (`+columns+`) VALUES `+parameterList(len(values)), values...)
}

// RemoveKey deletes a key, and the sign-ins that were made with it.
func (tx *Tx) RemoveKey(key account.Key) error {
	if err := tx.exec(`DELETE FROM keys WHERE hash = ?`, key.Hash[:]); err != nil {
		return err
	}
	return tx.removeSignInsMadeWith(key)
}

func (tx *Tx) removeKeysOf(user account.UserID) error {
	return tx.exec(`DELETE FROM keys WHERE user = ?`, user)
}
