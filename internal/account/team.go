package account

import (
	"fmt"
	"strings"

	"github.com/skiff/skiff/internal/link"
)

// The limits of teams. A member's list of links asks an index for each of their teams, so those are few.
const (
	MaxTeams        = 1000
	MaxTeamMembers  = 1000
	MaxTeamsPerUser = 50
)

// Team is some users who manage links together.
type Team struct {
	ID        link.TeamID
	Name      string
	CreatedAt link.Time
	// Members has their names, in order.
	Members []string
}

// StoredTeamName is the one form in which a team's name is stored and looked up.
func StoredTeamName(name string) string {
	return StoredName(strings.Join(strings.Fields(name), " "))
}

// CheckTeamName accepts what CheckName does, with spaces between its words.
func CheckTeamName(name string) error {
	if name == "" {
		return fmt.Errorf("%w name: a team needs a name", link.ErrInvalid)
	}
	return CheckName(strings.ReplaceAll(name, " ", "-"))
}
