package client

import (
	"encoding/json"
	"fmt"
	"strings"
)

// Scopes is the kinds of work on links that a key is limited to. The zero Scopes is no limit.
//
// In JSON it is a list of names. It is no slice here, so that a Key can still be compared with ==.
type Scopes struct {
	// Read is for lists, statistics, history and exports.
	Read bool
	// Create is for new links.
	Create bool
	// Write is for changing, deleting and restoring links.
	Write bool
}

// ParseScopes reads any of the names read, create and write.
func ParseScopes(names []string) (Scopes, error) {
	var scopes Scopes
	for _, name := range names {
		switch strings.ToLower(strings.TrimSpace(name)) {
		case "read":
			scopes.Read = true
		case "create":
			scopes.Create = true
		case "write":
			scopes.Write = true
		default:
			return Scopes{}, fmt.Errorf("%.40q is no scope: write read, create or write", name)
		}
	}
	return scopes, nil
}

// Names is the reverse of ParseScopes.
func (s Scopes) Names() []string {
	names := []string{}
	if s.Read {
		names = append(names, "read")
	}
	if s.Create {
		names = append(names, "create")
	}
	if s.Write {
		names = append(names, "write")
	}
	return names
}

// MarshalJSON writes the names.
func (s Scopes) MarshalJSON() ([]byte, error) {
	return json.Marshal(s.Names())
}

// UnmarshalJSON reads the names.
func (s *Scopes) UnmarshalJSON(data []byte) error {
	var names []string
	if err := json.Unmarshal(data, &names); err != nil {
		return err
	}
	scopes, err := ParseScopes(names)
	*s = scopes
	return err
}
