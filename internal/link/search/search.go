// Package search says which links a search finds: those that have each of its words somewhere in the alias, a target,
// the title or a tag. Letter case does not count, and nor does the way in which a URL is escaped.
//
// What Text gives is stored on every replica, so each release must give the same for the same link.
package search

import (
	"cmp"
	"slices"
	"strings"

	"github.com/skiff/skiff/internal/link"
)

// chanceBytes is the longest word that generated aliases often have by chance.
const chanceBytes = 2

// Text is all that a search looks at in a link, folded, with a line break before and after each field.
func Text(record link.Record) string {
	// The empty fields at both ends give the outer line breaks, without another copy of a long URL.
	fields := []string{"", record.Alias}
	fields = appendTarget(fields, record.URL)
	fields = append(fields, record.LaterAliases()...)
	for _, target := range record.Routing().Targets() {
		fields = appendTarget(fields, target)
	}
	if record.Title != "" {
		fields = append(fields, record.Title)
	}
	fields = append(fields, record.Tags...)
	fields = append(fields, "")
	return fold(strings.Join(fields, "\n"))
}

// appendTarget adds a URL, and also the way in which a browser shows it, if that differs.
func appendTarget(fields []string, url string) []string {
	fields = append(fields, url)
	if shown := readable(url); shown != url {
		fields = append(fields, shown)
	}
	return fields
}

// Word is one word of a search, folded. A Text has the word if it has either spelling.
type Word struct {
	Typed string
	// Readable differs from Typed if that has percent-escapes or punycode, as a URL from a browser's address bar does.
	Readable string
}

// Words splits a search at its white space. The longest word comes first, as it is likely to be the rarest.
func Words(query string) []Word {
	var words []Word
	for typed := range strings.FieldsSeq(query) {
		// People put quotes around a phrase out of habit. Its words are then found in any order.
		typed = cmp.Or(strings.Trim(typed, `"“”„«»`), typed)
		word := Word{Typed: fold(typed), Readable: fold(readable(typed))}
		if !slices.Contains(words, word) {
			words = append(words, word)
		}
	}
	slices.SortStableFunc(words, func(a, b Word) int { return cmp.Compare(len(b.Typed), len(a.Typed)) })
	return words
}

// TagWord is a word that the Text of every link with the tag has. So does that of a link with such an alias or title.
func TagWord(tag string) Word {
	line := "\n" + fold(tag) + "\n"
	return Word{Typed: line, Readable: line}
}

// Matches reports whether a link has all of the words.
func Matches(record link.Record, words []Word) bool {
	if len(words) == 0 {
		return true
	}
	text := Text(record)
	_, withoutAlias, _ := strings.Cut(text[1:], "\n")
	for _, word := range words {
		searched := text
		// The 7 of "report 7" is in one of eight generated aliases, by chance.
		if len(words) > 1 && len(word.Typed) <= chanceBytes && record.Strategy != "" {
			searched = withoutAlias
		}
		if !word.isIn(searched) {
			return false
		}
	}
	return true
}

func (w Word) isIn(text string) bool {
	if strings.Contains(text, w.Typed) {
		return true
	}
	return w.Readable != w.Typed && strings.Contains(text, w.Readable)
}

// HasTag reports whether a link has the tag, in any letter case.
func HasTag(record link.Record, tag string) bool {
	return slices.ContainsFunc(record.Tags, func(held string) bool { return strings.EqualFold(held, tag) })
}
