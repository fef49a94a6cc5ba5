package dashboard

import (
	"net/url"
	"slices"

	"github.com/skiff/skiff/internal/account"
	"github.com/skiff/skiff/internal/shortener/accounts"
	"github.com/skiff/skiff/internal/support/lists"
)

var (
	teamsPage = newPage[teamsView]("teams", "teams")
	teamPage  = newPage[teamView]("team", "teams")
)

// teamChoices gives the teams that the visitor sees.
func teamChoices(req *request) ([]choice, error) {
	teams, err := req.UseCases.Teams.Known(req.by)
	return lists.ConvertOrNil(teams, func(team account.Team) choice { return choiceOfName(team.Name) }), err
}

// teamsView is the teams that the visitor sees, with an admin's form for a new one.
type teamsView struct {
	Form  form
	Teams []account.Team
}

func showTeams(req *request) error {
	return renderTeams(req, newForm(nil))
}

func renderTeams(req *request, f form) error {
	teams, err := req.UseCases.Teams.List(req.by)
	if err != nil {
		return err
	}
	return teamsPage.show(req, f.status, teamsView{Form: f, Teams: teams})
}

func addTeam(req *request) error {
	_, refusal := req.UseCases.Teams.Add(req.ctx, req.by, req.input.text("name"), req.input.list("members"))
	if refusal == nil {
		req.redirect("/-/teams", "done", "team-added")
		return nil
	}
	refused, err := refusedForm(req, refusal, "name", "members")
	if err != nil {
		return err
	}
	return renderTeams(req, refused)
}

// teamView is one team, with the form that changes it.
type teamView struct {
	Form form
	Team account.Team
	// Others are the users who could join.
	Others []choice
}

func showTeam(req *request) error {
	team, err := req.UseCases.Teams.Get(req.by, req.input.text("team"))
	if err != nil {
		return err
	}
	return renderTeam(req, team, newEditForm(url.Values{"name": {team.Name}}))
}

func renderTeam(req *request, team account.Team, f form) error {
	names, err := req.UseCases.Users.Names(req.by)
	if err != nil {
		return err
	}
	names = slices.DeleteFunc(names, func(name string) bool { return slices.Contains(team.Members, name) })
	return teamPage.show(req, f.status, teamView{Form: f, Team: team, Others: lists.Convert(names, choiceOfName)})
}

// editTeam takes each of the page's forms: a new name, people who join, or one who leaves.
func editTeam(req *request) error {
	in := req.input
	before, err := req.UseCases.Teams.Get(req.by, in.text("team"))
	if err != nil {
		return err
	}

	change := accounts.TeamChange{
		Name:    ifChanged(in, "name", in.text("name")),
		Joining: in.list("add_members"),
		Leaving: in.list("remove_members"),
	}
	after, refusal := req.UseCases.Teams.Edit(req.ctx, req.by, before.Name, change)
	if refusal == nil {
		req.redirect("/-/team", "team", after.Name, "done", "saved")
		return nil
	}

	refused, err := refusedForm(req, refusal, "name", "add_members")
	if err != nil {
		return err
	}
	if !refused.Values.Has("name") {
		refused.Values.Set("name", before.Name)
	}
	return renderTeam(req, before, refused)
}

func removeTeam(req *request) error {
	team, err := req.UseCases.Teams.Get(req.by, req.input.text("team"))
	if err != nil {
		return err
	}
	if !isConfirmed(req) {
		return askToConfirm(req, question{
			Title:  "Remove the team " + team.Name + "?",
			Text:   "Its links go on working and stay with their owners. The other members no longer see them.",
			Button: "Remove the team",
			Back:   address("/-/team", "team", team.Name),
		})
	}
	if err := req.UseCases.Teams.Remove(req.ctx, req.by, team.Name); err != nil {
		return err
	}
	req.redirect("/-/teams", "done", "team-removed")
	return nil
}
