package api

import (
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/skiff/skiff/client"
	"github.com/skiff/skiff/internal/account"
	"github.com/skiff/skiff/internal/shortener/accounts"
	"github.com/skiff/skiff/internal/support/lists"
)

// NamedTeam is embedded in the requests about one team.
type NamedTeam struct {
	Name string `path:"name"`
}

// teamRoutes serves the routes that manage teams.
type teamRoutes struct {
	teams *accounts.Teams
}

func addTeamRoutes(rest *restAPI, config Config) {
	routes := teamRoutes{teams: config.Links.Teams}

	route(rest, admins, strict(huma.Operation{
		Method:        http.MethodPost,
		Path:          "teams",
		OperationID:   "team_create",
		Summary:       "Make a team, as an admin",
		Tags:          []string{teamsTag},
		DefaultStatus: http.StatusCreated,
		Errors:        []int{http.StatusConflict},
	}), routes.create)

	route(rest, users, strict(huma.Operation{
		Method:      http.MethodGet,
		Path:        "teams",
		OperationID: "team_list",
		Summary:     "List your teams, or all if you see all links",
		Tags:        []string{teamsTag},
	}), routes.list)

	route(rest, users, strict(huma.Operation{
		Method:      http.MethodGet,
		Path:        "teams/{name}",
		OperationID: "team_get",
		Summary:     "Read a team",
		Tags:        []string{teamsTag},
		Errors:      []int{http.StatusNotFound},
	}), routes.get)

	route(rest, admins, strict(huma.Operation{
		Method:      http.MethodPatch,
		Path:        "teams/{name}",
		OperationID: "team_edit",
		Summary:     "Rename a team or change its members, as an admin",
		Tags:        []string{teamsTag},
		Errors:      []int{http.StatusNotFound, http.StatusConflict},
	}), routes.edit)

	route(rest, admins, strict(huma.Operation{
		Method:      http.MethodDelete,
		Path:        "teams/{name}",
		OperationID: "team_delete",
		Summary:     "Remove a team, as an admin",
		Tags:        []string{teamsTag},
		Errors:      []int{http.StatusNotFound, http.StatusConflict},
	}), routes.delete)
}

func (t teamRoutes) create(c call, in *body[client.NewTeam]) (*body[client.Team], error) {
	team, err := t.teams.Add(c.ctx, c.by, in.Body.Name, in.Body.Members)
	if err != nil {
		return nil, err
	}
	return answer(presentTeam(team)), nil
}

func (t teamRoutes) list(c call, _ *noInput) (*body[client.TeamList], error) {
	teams, err := t.teams.List(c.by)
	if err != nil {
		return nil, err
	}
	return answer(client.TeamList{Teams: lists.Convert(teams, presentTeam)}), nil
}

func (t teamRoutes) get(c call, in *NamedTeam) (*body[client.Team], error) {
	team, err := t.teams.Get(c.by, in.Name)
	if err != nil {
		return nil, err
	}
	return answer(presentTeam(team)), nil
}

type editTeamInput struct {
	NamedTeam
	Body client.TeamChange
}

func (t teamRoutes) edit(c call, in *editTeamInput) (*body[client.Team], error) {
	change := accounts.TeamChange{
		Name:    in.Body.Name.Or(""),
		Members: in.Body.Members.Or(nil),
		Joining: in.Body.AddMembers,
		Leaving: in.Body.RemoveMembers,
	}
	team, err := t.teams.Edit(c.ctx, c.by, in.Name, change)
	if err != nil {
		return nil, err
	}
	return answer(presentTeam(team)), nil
}

func (t teamRoutes) delete(c call, in *NamedTeam) (*body[client.Message], error) {
	if err := t.teams.Remove(c.ctx, c.by, in.Name); err != nil {
		return nil, err
	}
	return answer(client.Message{Message: "Team Removed"}), nil
}

func presentTeam(team account.Team) client.Team {
	return client.Team{Name: team.Name, Members: presentList(team.Members), CreationDate: team.CreatedAt.UTC()}
}
