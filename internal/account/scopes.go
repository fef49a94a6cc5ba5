package account

import (
	"fmt"
	"strings"

	"github.com/skiff/skiff/internal/link"
)

// Scopes is the kinds of work on links that a key is limited to. A key with none has all of its user's rights. One with
// any never touches accounts, keys, teams, domains or the cluster.
type Scopes uint8

// The numbers are stored.
const (
	ReadScope   Scopes = 1
	CreateScope Scopes = 2
	WriteScope  Scopes = 4
)

// NoScopes is no limit.
const NoScopes Scopes = 0

var scopeNames = []struct {
	scope Scopes
	name  string
}{
	{ReadScope, "read"},
	{CreateScope, "create"},
	{WriteScope, "write"},
}

// Allow reports whether a key with these scopes may do all of that work.
func (s Scopes) Allow(work Scopes) bool {
	return s == NoScopes || s&work == work
}

// Names lists the scopes as users write them.
func (s Scopes) Names() []string {
	var names []string
	for _, known := range scopeNames {
		if s&known.scope != 0 {
			names = append(names, known.name)
		}
	}
	return names
}

// ParseScopes is the reverse of Names.
func ParseScopes(names []string) (Scopes, error) {
	scopes := NoScopes
	for _, name := range names {
		scope, found := scopeNamed(strings.ToLower(strings.TrimSpace(name)))
		if !found {
			return NoScopes, fmt.Errorf("%w scope %.40q: write read, create or write", link.ErrInvalid, name)
		}
		scopes |= scope
	}
	return scopes, nil
}

func scopeNamed(name string) (Scopes, bool) {
	for _, known := range scopeNames {
		if known.name == name {
			return known.scope, true
		}
	}
	return NoScopes, false
}
