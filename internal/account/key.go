// Package account defines the credentials that Skiff accepts. Keys are only ever stored as hashes.
package account

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
)

// KeyHash stands for an API key in the log and the database.
type KeyHash [sha256.Size]byte

// HashKey is fast and unsalted, because keys are long and are looked up by their hash on every request.
func HashKey(key string) KeyHash { return sha256.Sum256([]byte(key)) }

// NewKey makes an API key. The prefix lets secret scanners recognise it.
func NewKey() string { return "skiff_" + rand.Text() }

// NewSecret makes a cluster secret.
func NewSecret() string { return rand.Text() + rand.Text() }

// OperatorToken proves to the web port that its bearer holds the cluster secret. The secret itself never travels, so
// an overheard token admits nobody to the peer port.
func OperatorToken(secret string) string {
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write([]byte("skiff operator token"))
	return hex.EncodeToString(mac.Sum(nil))
}
