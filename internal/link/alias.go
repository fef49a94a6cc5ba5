package link

import (
	"crypto/md5" //nolint:gosec // The plain protocol fixes the hash, and nothing relies on its strength.
	"encoding/base64"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// HashAliasLength is the length of every alias that HashAlias gives.
const HashAliasLength = 6

// MaxCustomAliasLength is the longest alias that a user may choose, in characters.
const MaxCustomAliasLength = 64

// Strategy is a way to derive an alias.
type Strategy string

// The strategies.
const (
	Random Strategy = "random"
	Hash   Strategy = "hash"
	UUID   Strategy = "uuid"
)

// reservedAliases are the first segments of Skiff's own routes, on either port.
var reservedAliases = []string{"-", "api", "metrics", "favicon.ico", "robots.txt", ".well-known"}

// HashAlias is the plain protocol's alias for a URL. Attempt 0 hashes the URL itself; after a collision, attempt n
// hashes it with n-1 appended.
func HashAlias(url string, attempt int) string {
	if attempt > 0 {
		url += strconv.Itoa(attempt - 1)
	}
	sum := md5.Sum([]byte(url)) //nolint:gosec // See the import.
	var text [8]byte
	base64.StdEncoding.Encode(text[:], sum[:6])
	return StoredAlias(string(text[:HashAliasLength]))
}

var urlSafe = strings.NewReplacer("+", "-", "/", "_", "=", "_")

// SafeHashAlias is HashAlias in characters that no client rewrites.
func SafeHashAlias(text string, attempt int) string { return urlSafe.Replace(HashAlias(text, attempt)) }

// CheckCustomAlias accepts an alias, in its stored form, that a user may choose.
func CheckCustomAlias(alias string) error {
	isForeign := func(r rune) bool {
		// Fillers and variation selectors count as letters and marks, but can't be seen.
		return !unicode.In(r, unicode.L, unicode.M, unicode.Nd) && !strings.ContainsRune("-_.", r) ||
			unicode.In(r, unicode.Other_Default_Ignorable_Code_Point, unicode.Variation_Selector)
	}
	switch {
	case utf8.RuneCountInString(alias) > MaxCustomAliasLength:
		return fmt.Errorf("%w alias: it is longer than the limit of %d characters", ErrInvalid, MaxCustomAliasLength)
	case strings.ContainsFunc(alias, isForeign):
		return fmt.Errorf("%w alias: it may only have letters, digits, hyphens, underscores and dots", ErrInvalid)
	}
	if first, _ := utf8.DecodeRuneInString(alias); unicode.IsMark(first) {
		return fmt.Errorf("%w alias: it starts with an accent that has no letter", ErrInvalid)
	}
	return CheckUnreserved(alias)
}

// CheckUnreserved refuses an alias that a visitor's request would never reach.
func CheckUnreserved(alias string) error {
	first, _, _ := strings.Cut(alias, "/")
	switch {
	case strings.Trim(alias, ".") == "":
		return fmt.Errorf("%w alias: it is empty, or only dots", ErrInvalid)
	case slices.Contains(reservedAliases, strings.ToLower(first)):
		return fmt.Errorf("%w alias: the name %s is reserved for Skiff's own pages", ErrInvalid, first)
	}
	return nil
}

// TrimPunctuation drops what gets stuck to the end of a link in a sentence.
func TrimPunctuation(alias string) string { return strings.TrimRight(alias, "/.,)]") }

// StoredAlias is the one form in which an alias is stored and looked up. Accents are composed, as some systems type them
// apart, and a leading slash is replaced, as it would be read as part of the path before it.
func StoredAlias(alias string) string {
	alias = norm.NFC.String(alias)
	if rest, found := strings.CutPrefix(alias, "/"); found {
		return "=" + rest
	}
	return alias
}

// Spellings lists the aliases that a requested one may stand for, itself first. The others are the hash aliases that
// turn into it when a client or proxy collapses repeated slashes.
func Spellings(alias string) []string {
	spellings := []string{alias}
	for next := 0; next < len(spellings) && len(spellings[next]) < HashAliasLength; next++ {
		short := spellings[next]
		for i := range len(short) {
			if short[i] != '/' {
				continue
			}
			if longer := short[:i] + "/" + short[i:]; !slices.Contains(spellings, longer) {
				spellings = append(spellings, longer)
			}
		}
	}
	return slices.DeleteFunc(spellings, func(s string) bool { return s != alias && len(s) < HashAliasLength })
}
