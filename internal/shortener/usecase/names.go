package usecase

import (
	"github.com/skiff/skiff/internal/account"
	"github.com/skiff/skiff/internal/link"
)

// Requests name users and teams, and links hold their ids.

// UserIDOf finds the user whom a request names. A name that nobody has is an invalid value.
func UserIDOf(state *State, name string) (link.UserID, error) {
	user, found, err := FindConfirmed(state, state.Replica.UserNamed, account.StoredName(name))
	if err != nil {
		return link.Nobody, err
	}
	if !found {
		return link.Nobody, Invalidf("user: nobody is named %.80q", name)
	}
	return user.ID, nil
}

// CheckAllowedCount refuses a list of more users than a private link may be shared with.
func CheckAllowedCount(names []string) error {
	if len(names) > link.MaxAllowedUsers {
		return Invalidf("list: it names more than the limit of %d users", link.MaxAllowedUsers)
	}
	return nil
}

// TeamIDOf is UserIDOf for a team. An empty name is no team.
func TeamIDOf(state *State, name string) (link.TeamID, error) {
	if name == "" {
		return link.NoTeam, nil
	}
	team, found, err := FindConfirmed(state, state.Replica.TeamNamed, account.StoredTeamName(name))
	if err != nil {
		return link.NoTeam, err
	}
	if !found {
		return link.NoTeam, Invalidf("team: none is named %.80q", name)
	}
	return team.ID, nil
}
