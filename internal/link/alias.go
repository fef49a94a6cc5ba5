package link

import (
	"crypto/md5" //nolint:gosec // The plain protocol fixes the hash, and nothing relies on its strength.
	"encoding/base64"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// HashAliasLength is the length of every alias that HashAlias gives.
const HashAliasLength = 6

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
