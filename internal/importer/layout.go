package importer

import (
	"fmt"
	"strings"
	"unicode"
)

const separators = ",;\t|"

// layout says where a row's values are.
type layout struct {
	separator  rune
	columns    int
	alias, url int
	time       int // -1 if there is none
	// timeIsCreation is set if the header says so.
	timeIsCreation bool
}

// headerless is the dataset format's own order.
func headerless(separator rune) layout {
	return layout{separator: separator, columns: 3, alias: 0, time: 1, url: 2}
}

type column int

const (
	aliasColumn column = iota + 1
	urlColumn
	expiryColumn
	creationColumn
)

// columnNames has the headers in lower case, with only their letters.
var columnNames = map[string]column{
	"alias": aliasColumn,
	"url":   urlColumn, "originalurl": urlColumn, "longurl": urlColumn,
	"expires": expiryColumn, "expiry": expiryColumn, "expiresat": expiryColumn, "expiredate": expiryColumn,
	"expiration": expiryColumn,
	"created":    creationColumn, "createdat": creationColumn, "creationdate": creationColumn,
}

func columnNamed(header string) column {
	return columnNames[strings.Map(func(r rune) rune {
		if !unicode.IsLetter(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, header)]
}

// parseHeader reports whether the fields are a header, and fails for one that can't be followed without guessing.
func parseHeader(fields []string, separator rune) (l layout, isHeader bool, err error) {
	positions, unknown := map[column]int{}, ""
	for i, field := range fields {
		named := columnNamed(field)
		if _, repeated := positions[named]; repeated {
			err = fmt.Errorf("the header has two columns that mean %q", field)
		} else if named != 0 {
			positions[named] = i
		} else if field != "" {
			unknown = field
		}
	}
	alias, hasAlias := positions[aliasColumn]
	url, hasURL := positions[urlColumn]
	if !hasAlias || !hasURL {
		return layout{}, false, nil
	}

	l = layout{separator: separator, columns: len(fields), alias: alias, url: url, time: -1}
	if position, found := positions[expiryColumn]; found {
		l.time = position
	} else if position, found := positions[creationColumn]; found {
		l.time, l.timeIsCreation = position, true
	} else if unknown != "" {
		err = fmt.Errorf("the column %q is unknown: name it expires or created, or remove it", unknown)
	}
	return l, true, err
}
