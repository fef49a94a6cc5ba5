package managing

import (
	"crypto/rand"
	"crypto/sha256"
	"strings"
	"unicode"

	"github.com/skiff/skiff/internal/domain"
	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/shortener/usecase"
)

var errNoURL = usecase.InvalidField("original_url", "URL: it is missing")

// Draft is a link that a user asks for.
//
// A new field also needs a place in digestedDraft.
type Draft struct {
	Fields
	// Domain is a host, or empty for the default domain.
	Domain string
	// Alias is empty unless the user chooses it.
	Alias    string
	Strategy link.Strategy
	// Salt goes into a hash alias after the URL, so that users get aliases of their own.
	Salt string
	// Drawn is what DrawAlias gave, if a form has shown the short URL ahead. A random alias then starts as that, if it is free.
	Drawn string
	// Unreadable is set if the draft could not even be read from its request. The draft is then refused with this
	// error, and the others of its batch go on.
	Unreadable error
}

// LoggedURL is the draft's URL as the event log may show it.
func (d Draft) LoggedURL() string {
	if d.URL == nil {
		return ""
	}
	isPrivate := d.Private != nil && *d.Private
	if isPrivate || d.Allowed != nil || d.Password != nil || d.MaxVisits != nil {
		return hiddenURL
	}
	return *d.URL
}

// check accepts a draft as far as that takes no look at the state. What an edit may say too is left to fieldChecker.
func (d Draft) check() error {
	if d.Unreadable != nil {
		return d.Unreadable
	}
	if err := d.checkAliasChoice(); err != nil {
		return err
	}
	if err := link.CheckText("name", d.Salt, usecase.MaxSaltLength); err != nil {
		return usecase.BlameIfInvalid("user_name", err)
	}
	if d.URL == nil {
		return errNoURL
	}
	return nil
}

// checkAliasChoice accepts a custom alias, or a strategy, or neither.
func (d Draft) checkAliasChoice() error {
	if d.Alias != "" {
		if d.Strategy != "" {
			return usecase.InvalidField("strategy", "choice: a custom alias needs none")
		}
		err := link.CheckCustomAlias(link.StoredAlias(d.Alias))
		return usecase.BlameIfInvalid("custom_alias", err)
	}
	switch d.Strategy {
	case "", link.Random, link.Hash, link.UUID:
		return nil
	default:
		return usecase.InvalidField("strategy", "choice: write random, hash or uuid")
	}
}

// chosenStrategy gives the way in which the alias is to be derived. A custom alias has none.
func (d Draft) chosenStrategy() link.Strategy {
	switch {
	case d.Alias != "":
		return ""
	case d.Strategy != "":
		return d.Strategy
	case d.Salt != "":
		return link.Hash
	default:
		return link.Random
	}
}

// DrawAlias gives enough random characters for the alias of any domain.
func DrawAlias() string {
	var random [sha256.Size]byte
	rand.Read(random[:])
	return usecase.AliasFrom(random[:], domain.MaxAliasLength)
}

// drawnKey gives "" unless the draft has characters that DrawAlias could have given.
func (d Draft) drawnKey(on *domain.Domain) link.Key {
	isAlphanumeric := func(r rune) bool { return r <= unicode.MaxASCII && unicode.In(r, unicode.Letter, unicode.Digit) }
	isOther := func(r rune) bool { return !isAlphanumeric(r) }
	if len(d.Drawn) != domain.MaxAliasLength || strings.ContainsFunc(d.Drawn, isOther) {
		return ""
	}
	alias := d.Drawn[:on.RandomAliasLength()]
	if link.CheckCustomAlias(alias) != nil {
		return ""
	}
	return link.KeyOf(on.ID, alias)
}
