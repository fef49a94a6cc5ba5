package link

import (
	"slices"
	"strconv"
	"strings"
)

// TeamID stands for a team. No id is ever given to a second one, so a link whose team is gone simply has none.
type TeamID int64

// NoTeam is the team of a link that only its owner manages.
const NoTeam TeamID = 0

// TeamSet is some teams: their ids in order, with commas between them. As a text it can be compared with ==, like the
// released types that hold it, and is stored as it is.
type TeamSet string

const teamSeparator = ","

// TeamSetOf gives the set of some teams, which may come in any order and more than once.
func TeamSetOf(ids ...TeamID) TeamSet {
	var numbers []string
	for _, id := range slices.Compact(slices.Sorted(slices.Values(ids))) {
		numbers = append(numbers, strconv.FormatInt(int64(id), 10))
	}
	return TeamSet(strings.Join(numbers, teamSeparator))
}

// IDs lists the teams in order.
func (s TeamSet) IDs() []TeamID {
	var ids []TeamID
	for number := range strings.SplitSeq(string(s), teamSeparator) {
		id, err := strconv.ParseInt(number, 10, 64)
		if err == nil {
			ids = append(ids, TeamID(id))
		}
	}
	return ids
}

// Has reports whether the team is in the set. NoTeam never is.
func (s TeamSet) Has(id TeamID) bool {
	return id != NoTeam && slices.Contains(s.IDs(), id)
}

// Meets reports whether the two sets have a team in common.
func (s TeamSet) Meets(other TeamSet) bool {
	return slices.ContainsFunc(s.IDs(), other.Has)
}

// With gives the set with one more team.
func (s TeamSet) With(id TeamID) TeamSet {
	return TeamSetOf(append(s.IDs(), id)...)
}

// Without gives the set with one team less.
func (s TeamSet) Without(id TeamID) TeamSet {
	others := slices.DeleteFunc(s.IDs(), func(held TeamID) bool { return held == id })
	return TeamSetOf(others...)
}

// Team gives the team whose members manage the link together with its owner.
func (l Link) Team() TeamID {
	if l.Rules == nil {
		return NoTeam
	}
	return l.Rules.Team
}
