package accounts

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/skiff/skiff/fsm"
	"github.com/skiff/skiff/internal/account"
	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/shortener/usecase"
	"github.com/skiff/skiff/internal/support/lists"
)

// Teams manages teams. Only admins change them. Users see those that they are in, and viewers and editors see all.
type Teams struct {
	state *usecase.State
}

// NewTeams returns a Teams.
func NewTeams(state *usecase.State) *Teams {
	return &Teams{state: state}
}

// TeamChange is an edit of a team. What is nil stays as it is. The lists have the names of users.
type TeamChange struct {
	Name    *string
	Members *[]string
	// Joining and Leaving come on top of Members.
	Joining []string
	Leaving []string
}

// List gives the teams that the caller sees, in the order of their names.
func (t *Teams) List(by usecase.Caller) ([]account.Team, error) {
	t.state.CatchUpIfPossible()
	return t.Known(by)
}

// Known is List, and does not wait for the leader. It is for the choices of a form.
func (t *Teams) Known(by usecase.Caller) ([]account.Team, error) {
	if !by.SeesAll() && by.Teams == "" {
		return nil, nil
	}
	teams, err := t.state.Replica.Teams()
	if err != nil {
		return nil, fmt.Errorf("list teams: %w", err)
	}
	return slices.DeleteFunc(teams, func(team account.Team) bool { return !seesTeam(by, team.ID) }), nil
}

func seesTeam(by usecase.Caller, id link.TeamID) bool {
	return by.SeesAll() || by.Teams.Has(id)
}

// Get shows a team.
func (t *Teams) Get(by usecase.Caller, name string) (account.Team, error) {
	t.state.CatchUpIfPossible()
	team, found, err := usecase.FindConfirmed(t.state, t.state.Replica.TeamNamed, account.StoredTeamName(name))
	if err != nil {
		return account.Team{}, err
	}
	if !found {
		return account.Team{}, fsm.ErrNoTeam
	}
	if !seesTeam(by, team.ID) {
		return account.Team{}, usecase.ErrForbidden
	}

	members, err := t.state.Replica.MembersOf(team.ID)
	if err != nil {
		return account.Team{}, fmt.Errorf("read members: %w", err)
	}
	team.Members = lists.Convert(members, func(user account.User) string { return user.Name })
	return team, nil
}

// Add makes a team.
func (t *Teams) Add(ctx context.Context, by usecase.Caller, typedName string, members []string) (account.Team, error) {
	if !by.IsAdmin() {
		return account.Team{}, usecase.ErrForbidden
	}
	name, err := checkedTeamName(typedName)
	if err != nil {
		return account.Team{}, err
	}
	members, err = t.checkedMembers("members", members)
	if err != nil {
		return account.Team{}, err
	}

	added, err := usecase.AddToCatalogue(ctx, t.state, fsm.AddTeam{By: by.Credential, Name: name, Members: members})
	return account.Team(added), blameTeamField(err)
}

// Edit changes a team, and returns it.
func (t *Teams) Edit(ctx context.Context, by usecase.Caller, name string, change TeamChange) (account.Team, error) {
	if !by.IsAdmin() {
		return account.Team{}, usecase.ErrForbidden
	}
	command := fsm.EditTeam{By: by.Credential, Name: account.StoredTeamName(name)}

	var err error
	if change.Name != nil {
		command.NewName, err = checkedTeamName(*change.Name)
		if err != nil {
			return account.Team{}, err
		}
	}
	if change.Members != nil {
		members, err := t.checkedMembers("members", *change.Members)
		if err != nil {
			return account.Team{}, err
		}
		command.Members = &members
	}
	command.Joining, err = t.checkedMembers("add_members", change.Joining)
	if err != nil {
		return account.Team{}, err
	}
	command.Leaving, err = t.checkedMembers("remove_members", change.Leaving)
	if err != nil {
		return account.Team{}, err
	}

	edited, err := usecase.ChangeCatalogue(ctx, t.state, command)
	return account.Team(edited), blameTeamField(err)
}

// Remove ends a team. Its links stay with their owners.
func (t *Teams) Remove(ctx context.Context, by usecase.Caller, name string) error {
	_, err := usecase.ChangeCatalogue(ctx, t.state, fsm.RemoveTeam{By: by.Credential, Name: account.StoredTeamName(name)})
	return err
}

func checkedTeamName(typed string) (string, error) {
	name := account.StoredTeamName(typed)
	return name, usecase.BlameIfInvalid("name", account.CheckTeamName(name))
}

// checkedMembers gives names in their stored form, or names the first that nobody has.
func (t *Teams) checkedMembers(field string, typed []string) ([]string, error) {
	if len(typed) > account.MaxTeamMembers {
		return nil, usecase.FieldError{Field: field, Err: fsm.ErrTeamFull}
	}
	names := lists.Convert(typed, account.StoredName)
	for _, name := range names {
		if _, err := usecase.UserIDOf(t.state, name); err != nil {
			return nil, usecase.BlameIfInvalid(field, err)
		}
	}
	return names, nil
}

func blameTeamField(err error) error {
	if errors.Is(err, fsm.ErrNoUser) || errors.Is(err, fsm.ErrTeamFull) || errors.Is(err, fsm.ErrInTooManyTeams) {
		return usecase.FieldError{Field: "members", Err: err}
	}
	return usecase.BlameIf("name", err, fsm.ErrNameTaken)
}
