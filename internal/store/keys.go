package store

import (
	"bytes"
	"slices"

	"github.com/skiff/skiff/internal/account"
)

const keyColumns = `hash, user, name, rate, created_at`

func scanKey(r row) (key account.Key, err error) {
	var hash []byte
	err = r.Scan(&hash, &key.User, &key.Name, &key.Rate, &key.CreatedAt)
	copy(key.Hash[:], hash)
	return key, err
}

// Actor finds whose credential this is.
func (r Reader) Actor(credential account.KeyHash) (account.Actor, bool, error) {
	return one(r, func(r row) (actor account.Actor, err error) {
		actor.Credential = credential
		err = scanUserAnd(r, &actor.User, &actor.Rate)
		return actor, err
	}, `SELECT `+userColumns+`, k.rate FROM keys k JOIN users u ON u.id = k.user WHERE k.hash = ?`, credential[:])
}

// Key finds a key by its id.
func (r Reader) Key(id account.KeyID) (account.Key, bool, error) {
	last := slices.Concat(id[:], bytes.Repeat([]byte{0xff}, len(account.KeyHash{})))
	return one(r, scanKey, `SELECT `+keyColumns+` FROM keys WHERE hash BETWEEN ? AND ? ORDER BY hash LIMIT 1`, id[:], last)
}

// KeysOf gives a user's keys, the oldest first.
func (r Reader) KeysOf(user account.UserID) ([]account.Key, error) {
	return all(r, scanKey, `SELECT `+keyColumns+` FROM keys WHERE user = ? ORDER BY created_at, hash`, user)
}

// AddKey stores a key, unless it is there.
func (tx *Tx) AddKey(key account.Key) error {
	return tx.exec(`INSERT OR IGNORE INTO keys VALUES (?, ?, ?, ?, ?)`, key.Hash[:], key.User, key.Name, key.Rate, key.CreatedAt)
}

// RemoveKey deletes a key.
func (tx *Tx) RemoveKey(hash account.KeyHash) error {
	return tx.exec(`DELETE FROM keys WHERE hash = ?`, hash[:])
}
