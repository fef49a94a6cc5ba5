package fsm

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/skiff/skiff/internal/account"
	"github.com/skiff/skiff/internal/frozen"
	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/store"
	"github.com/skiff/skiff/internal/support/lists"
)

// AddTeam makes a team, and returns it.
type AddTeam struct {
	ofPeople
	By   account.KeyHash `cbor:"1,keyasint"`
	Name string          `cbor:"2,keyasint"`
	// Members are names.
	Members []string `cbor:"3,keyasint,omitempty"`
}

func (AddTeam) kind() kind { return kindAddTeam }

func (c AddTeam) apply(a *application) (frozen.Team, error) {
	admin, err := authenticateAdmin(a, c.By)
	if err != nil {
		return frozen.Team{}, err
	}
	if err := checkTeamNameIsFree(a, c.Name); err != nil {
		return frozen.Team{}, err
	}
	count, err := a.tx.CountTeams()
	if err != nil {
		return frozen.Team{}, fmt.Errorf("count teams: %w", err)
	}
	if count >= account.MaxTeams {
		return frozen.Team{}, ErrTooManyTeams
	}
	members, err := findFutureMembers(a, link.NoTeam, c.Members)
	if err != nil {
		return frozen.Team{}, err
	}

	team := account.Team{Name: c.Name, CreatedAt: a.now, Members: namesOf(members)}
	team.ID, err = a.tx.AddTeam(team)
	if err != nil {
		return frozen.Team{}, fmt.Errorf("store team: %w", err)
	}
	if err := replaceMembers(a, team.ID, nil, members); err != nil {
		return frozen.Team{}, err
	}
	return frozen.Team(team), a.rememberEvent(admin, teamEvent(nil, &team))
}

// EditTeam changes a team, and returns it.
type EditTeam struct {
	ofPeople
	By   account.KeyHash `cbor:"1,keyasint"`
	Name string          `cbor:"2,keyasint"`
	// NewName is empty, and Members nil, for what stays as it is.
	NewName string    `cbor:"3,keyasint,omitempty"`
	Members *[]string `cbor:"4,keyasint,omitzero"`
	// Joining and Leaving come on top of that. With them, two admins don't undo each other's edits.
	Joining []string `cbor:"5,keyasint,omitempty"`
	Leaving []string `cbor:"6,keyasint,omitempty"`
}

func (EditTeam) kind() kind { return kindEditTeam }

func (c EditTeam) apply(a *application) (frozen.Team, error) {
	admin, err := authenticateAdmin(a, c.By)
	if err != nil {
		return frozen.Team{}, err
	}
	before, present, err := findTeam(a, c.Name)
	if err != nil {
		return frozen.Team{}, err
	}

	after := before
	after.Name = cmp.Or(c.NewName, before.Name)
	if after.Name != before.Name {
		if err := checkTeamNameIsFree(a, after.Name); err != nil {
			return frozen.Team{}, err
		}
	}
	future, err := findFutureMembers(a, before.ID, c.membersAfter(before.Members))
	if err != nil {
		return frozen.Team{}, err
	}
	after.Members = namesOf(future)

	if err := a.tx.RenameTeam(after.ID, after.Name); err != nil {
		return frozen.Team{}, fmt.Errorf("store team: %w", err)
	}
	if err := replaceMembers(a, after.ID, present, future); err != nil {
		return frozen.Team{}, err
	}
	return frozen.Team(after), a.rememberEvent(admin, teamEvent(&before, &after))
}

func (c EditTeam) membersAfter(members []string) []string {
	link.Assign(&members, c.Members)
	isLeaving := func(name string) bool { return slices.Contains(c.Leaving, name) }
	return slices.DeleteFunc(slices.Concat(members, c.Joining), isLeaving)
}

// RemoveTeam ends a team. Its links stay with their owners.
type RemoveTeam struct {
	ofPeople
	By   account.KeyHash `cbor:"1,keyasint"`
	Name string          `cbor:"2,keyasint"`
}

func (RemoveTeam) kind() kind { return kindRemoveTeam }

func (c RemoveTeam) apply(a *application) (struct{}, error) {
	return struct{}{}, c.remove(a)
}

func (c RemoveTeam) remove(a *application) error {
	admin, err := authenticateAdmin(a, c.By)
	if err != nil {
		return err
	}
	team, members, err := findTeam(a, c.Name)
	if err != nil {
		return err
	}

	// Taking the team off a domain could open that to everybody, which an admin should decide.
	domains, err := a.tx.Domains()
	if err != nil {
		return fmt.Errorf("read domains: %w", err)
	}
	if slices.ContainsFunc(domains, func(d store.CountedDomain) bool { return d.Teams.Has(team.ID) }) {
		return ErrTeamHasDomain
	}

	if err := replaceMembers(a, team.ID, members, nil); err != nil {
		return err
	}
	if err := a.tx.RemoveTeam(team.ID); err != nil {
		return fmt.Errorf("remove team: %w", err)
	}
	return a.rememberEvent(admin, teamEvent(&team, nil))
}

func checkTeamNameIsFree(a *application, name string) error {
	_, taken, err := a.tx.TeamNamed(name)
	if err != nil {
		return fmt.Errorf("read team: %w", err)
	}
	if taken {
		return ErrNameTaken
	}
	return nil
}

func findTeam(a *application, name string) (account.Team, []account.User, error) {
	team, found, err := a.tx.TeamNamed(name)
	if err != nil {
		return account.Team{}, nil, fmt.Errorf("read team: %w", err)
	}
	if !found {
		return account.Team{}, nil, ErrNoTeam
	}
	members, err := a.tx.MembersOf(team.ID)
	if err != nil {
		return account.Team{}, nil, fmt.Errorf("read members: %w", err)
	}
	team.Members = namesOf(members)
	return team, members, nil
}

// findFutureMembers gives each named user once, in order, and checks that they all have room for the team.
func findFutureMembers(a *application, team link.TeamID, names []string) ([]account.User, error) {
	names = slices.Compact(slices.Sorted(slices.Values(names)))
	if len(names) > account.MaxTeamMembers {
		return nil, ErrTeamFull
	}

	var users []account.User
	for _, name := range names {
		user, found, err := a.tx.UserNamed(name)
		if err != nil {
			return nil, fmt.Errorf("read user: %w", err)
		}
		if !found {
			return nil, ErrNoUser
		}
		if !user.Teams.Has(team) && len(user.Teams.IDs()) >= account.MaxTeamsPerUser {
			return nil, ErrInTooManyTeams
		}
		users = append(users, user)
	}
	return users, nil
}

func replaceMembers(a *application, team link.TeamID, present, future []account.User) error {
	for _, user := range present {
		if slices.Contains(future, user) {
			continue
		}
		if err := a.tx.SetTeamsOf(user.ID, user.Teams.Without(team)); err != nil {
			return fmt.Errorf("store member: %w", err)
		}
	}
	for _, user := range future {
		if err := a.tx.SetTeamsOf(user.ID, user.Teams.With(team)); err != nil {
			return fmt.Errorf("store member: %w", err)
		}
	}
	return nil
}

func namesOf(users []account.User) []string {
	return lists.ConvertOrNil(users, func(user account.User) string { return user.Name })
}
