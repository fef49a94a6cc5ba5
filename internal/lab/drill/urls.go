package drill

import (
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/skiff/skiff/internal/link"
)

const (
	// candidateCount is how many URLs are hashed to find collisions. With aliases of 36 bits, that gives about 65 pairs.
	candidateCount  = 3 << 20
	candidatePrefix = "https://example.com/rival/"
	// numberBits is what an alias leaves free of a uint64.
	numberBits = 64 - 36
	numberMask = 1<<numberBits - 1
)

// firstAlias is the alias that a URL gets unless another URL has it.
func firstAlias(url string) string {
	return link.HashAlias(url, 0)
}

// secondAlias is the one that it gets otherwise. No URL of the drill collides twice.
func secondAlias(url string) string {
	return link.HashAlias(url, 1)
}

// urlSource hands out URLs that share no alias, except for the pairs that are meant to.
type urlSource struct {
	collidingPairs [][2]string

	mu sync.Mutex
	// reserved has every alias that a URL which was handed out may get.
	reserved   map[string]bool
	lastNumber int
}

func newURLSource() *urlSource {
	source := &urlSource{reserved: map[string]bool{}}
	for _, pair := range findCollisions() {
		if source.reserve(firstAlias(pair[0]), secondAlias(pair[0]), secondAlias(pair[1])) {
			source.collidingPairs = append(source.collidingPairs, pair)
		}
	}
	return source
}

// reserve takes all of the aliases, or none if any of them is taken.
func (s *urlSource) reserve(aliases ...string) bool {
	for _, alias := range aliases {
		if s.reserved[alias] {
			return false
		}
	}
	for _, alias := range aliases {
		s.reserved[alias] = true
	}
	return true
}

// fresh gives a new URL that collides with no other.
func (s *urlSource) fresh() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	for {
		s.lastNumber++
		url := fmt.Sprint("https://example.com/drill/", s.lastNumber)
		if s.reserve(firstAlias(url), secondAlias(url)) {
			return url
		}
	}
}

// collidingPair gives two URLs with the same first alias. When all pairs are used, they come round again, as repeats.
func (s *urlSource) collidingPair(round int) [2]string {
	return s.collidingPairs[round%len(s.collidingPairs)]
}

// findCollisions searches for true collisions of the hash, so that racing creates have an order to agree on.
func findCollisions() [][2]string {
	// A key has a candidate's alias in its high bits and its number in the low ones. So sorting brings the candidates
	// with one alias together.
	keys := make([]uint64, candidateCount)
	for number := range uint64(candidateCount) {
		alias := firstAlias(candidateURL(number))
		keys[number] = aliasBits(alias) | number
	}
	slices.Sort(keys)

	var pairs [][2]string
	for i := 1; i < len(keys); i++ {
		previous, current := keys[i-1], keys[i]
		if previous>>numberBits == current>>numberBits {
			pairs = append(pairs, [2]string{candidateURL(previous & numberMask), candidateURL(current & numberMask)})
		}
	}
	return pairs
}

func candidateURL(number uint64) string {
	return fmt.Sprint(candidatePrefix, number)
}

// mayCollide reports whether a URL is one of a colliding pair, and so may need its second alias.
func mayCollide(url string) bool {
	return strings.HasPrefix(url, candidatePrefix)
}

// aliasBits puts the 36 bits of a hash alias at the top of a number, and leaves the rest zero.
func aliasBits(alias string) uint64 {
	// An alias is Base64, but for a "=" that may stand for a "/". Two zero digits fill it up to whole bytes.
	digits := strings.Replace(alias, "=", "/", 1) + "AA"
	var bits [8]byte
	_, _ = base64.StdEncoding.Decode(bits[:], []byte(digits)) // Those digits always decode.
	return binary.BigEndian.Uint64(bits[:])
}
