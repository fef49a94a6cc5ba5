// Package slot divides all links into a fixed number of slots, which are what shards own and what a move takes along.
//
// Slots are stored, so every release must give each key the same one.
package slot

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/cespare/xxhash/v2"

	"github.com/skiff/skiff/internal/link"
)

// Count is how many slots there are.
const Count = 4096

// Slot is a number below Count.
type Slot uint16

// Of gives the slot of a link.
//
// It hashes the letters and digits of the alias's first part, in one letter case, and leaves out the domain. So all the
// links that one request may stand for share a slot: other spellings, the alias without its punctuation, shorter aliases
// that forward the rest, and the default domain's link. One shard can then settle any visit, and any create, by itself.
func Of(key link.Key) Slot {
	_, alias := key.Split()
	return OfAlias(alias)
}

// OfAlias is Of for an alias in its stored form, on any domain.
func OfAlias(alias string) Slot {
	firstPart, _, _ := strings.Cut(alias, "/")

	var buffer [64]byte // With this, the usual alias takes no allocation.
	significant := buffer[:0]
	for _, character := range firstPart {
		if folded := link.LooseRune(character); isSignificant(folded) {
			significant = utf8.AppendRune(significant, folded)
		}
	}
	return OfBytes(significant)
}

func isSignificant(character rune) bool {
	// Builds with different tables of Unicode must agree, so a character that is new in one of them does not count.
	return link.IsSettled(character) && (unicode.IsLetter(character) || unicode.IsDigit(character))
}

// OfBytes gives the slot of something that belongs to no link, such as an idempotency key.
func OfBytes(id []byte) Slot {
	return Slot(xxhash.Sum64(id) % Count)
}
