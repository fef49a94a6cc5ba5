package client

import (
	"context"
	"net/http"
	"net/url"
	"time"
)

// NewTeam asks for a team. Only Name is needed.
type NewTeam struct {
	Name    string   `json:"name" doc:"Up to 64 letters, digits, spaces and - _ . @ +. It is kept in lower case." example:"marketing"`
	Members []string `json:"members,omitempty" doc:"The names of up to 1,000 users."`
}

// TeamChange is an edit. What is absent stays as it is.
type TeamChange struct {
	Name          Optional[string]   `json:"name,omitzero"`
	Members       Optional[[]string] `json:"members,omitzero" doc:"Replaces all the members."`
	AddMembers    []string           `json:"add_members,omitempty"`
	RemoveMembers []string           `json:"remove_members,omitempty"`
}

// Team is some users who manage links together.
type Team struct {
	Name         string    `json:"name"`
	Members      []string  `json:"members" nullable:"false"`
	CreationDate time.Time `json:"creation_date"`
}

// TeamList has teams in the order of their names.
type TeamList struct {
	Teams []Team `json:"teams" nullable:"false"`
}

func teamPath(name string) string {
	return "teams/" + url.PathEscape(name)
}

// CreateTeam makes a team. If a server makes it and then fails, the next server answers that the name is taken.
func (c *Client) CreateTeam(ctx context.Context, team NewTeam) (Team, error) {
	r := request{method: http.MethodPost, path: "teams", timeout: answerTimeout}
	return call[NewTeam, Team](ctx, c, r, &team)
}

// Teams returns the teams that the key's user is in, or all of them for a viewer, an editor or an admin.
func (c *Client) Teams(ctx context.Context) ([]Team, error) {
	list, err := get[TeamList](ctx, c, "teams")
	return list.Teams, err
}

// Team returns a team.
func (c *Client) Team(ctx context.Context, name string) (Team, error) {
	return get[Team](ctx, c, teamPath(name))
}

// EditTeam changes a team, and returns it as it is afterwards.
func (c *Client) EditTeam(ctx context.Context, name string, change TeamChange) (Team, error) {
	r := request{method: http.MethodPatch, path: teamPath(name), timeout: answerTimeout}
	return call[TeamChange, Team](ctx, c, r, &change)
}

// DeleteTeam removes a team. Its links stay with their owners.
func (c *Client) DeleteTeam(ctx context.Context, name string) error {
	return c.remove(ctx, teamPath(name))
}
