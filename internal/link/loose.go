package link

import (
	"strings"
	"unicode"
)

// LooseAlias gives one spelling for all the aliases that a domain with loose aliases takes for the same. Letter case
// does not count, and nor do hyphens and the characters that can't be seen.
//
// What it gives is stored, so each release must give the same.
func LooseAlias(alias string) string {
	loose := strings.Map(LooseRune, alias)
	if loose == "" || strings.HasPrefix(loose, "/") {
		// Its first part has nothing but hyphens. Without them it would be no alias.
		return alias
	}
	return loose
}

// dropRune makes strings.Map leave a character out.
const dropRune = -1

// LooseRune gives what LooseAlias makes of one character. It is negative for one that is left out.
func LooseRune(r rune) rune {
	if r == '-' || r == emojiStyle || isJoiner(r) {
		return dropRune
	}
	// Going through the capital unites the letters that have two small forms, such as the Greek sigma.
	capital := unicode.ToUpper(r)
	folded := unicode.ToLower(capital)
	// A later Unicode may give an old letter a new capital, and builds with different tables must agree.
	if !IsSettled(r) || !IsSettled(capital) || !IsSettled(folded) {
		return r
	}
	return folded
}

// LooseKey gives the key of the link's LooseAlias.
func (l Link) LooseKey() Key {
	return KeyOf(l.Domain, LooseAlias(l.Alias))
}
