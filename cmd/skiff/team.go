package main

import (
	"cmp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skiff/skiff/client"
)

func newTeamCommand() *cobra.Command {
	group := &resourceGroup{}
	return group.newCommand("team", "Make, change and remove teams, whose members manage links together",
		newTeamCreateCommand(group),
		newTeamListCommand(group),
		newTeamShowCommand(group),
		newTeamEditCommand(group),
		newTeamDeleteCommand(group),
	)
}

func newTeamCreateCommand(group *resourceGroup) *cobra.Command {
	return newSubcommand(group, subcommand[client.Team]{
		use:   "create NAME [MEMBER...]",
		short: "Make a team",
		call: func(in invocation) (client.Team, error) {
			return in.api.CreateTeam(in.ctx, client.NewTeam{Name: in.args[0], Members: in.args[1:]})
		},
		print: printTeam,
	})
}

func newTeamListCommand(group *resourceGroup) *cobra.Command {
	return newSubcommand(group, subcommand[client.TeamList]{
		use:   "list",
		short: "List your teams, or all if you see all links",
		call: func(in invocation) (client.TeamList, error) {
			teams, err := in.api.Teams(in.ctx)
			return client.TeamList{Teams: teams}, err
		},
		print: printTeams,
	})
}

func newTeamShowCommand(group *resourceGroup) *cobra.Command {
	return newSubcommand(group, subcommand[client.Team]{
		use:   "show NAME",
		short: "Show a team",
		call: func(in invocation) (client.Team, error) {
			return in.api.Team(in.ctx, in.args[0])
		},
		print: printTeam,
	})
}

func newTeamEditCommand(group *resourceGroup) *cobra.Command {
	var name string
	var members, joining, leaving []string
	command := newSubcommand(group, subcommand[client.Team]{
		use:   "edit NAME",
		short: "Rename a team, or change its members",
		call: func(in invocation) (client.Team, error) {
			change := client.TeamChange{
				Name:          ifGiven(in.command, "name", name),
				Members:       ifGiven(in.command, "members", members),
				AddMembers:    joining,
				RemoveMembers: leaving,
			}
			return in.api.EditTeam(in.ctx, in.args[0], change)
		},
		print: printTeam,
	})

	flags := command.Flags()
	flags.StringVar(&name, "name", "", "its new `name`")
	flags.StringSliceVar(&members, "members", nil, "all its `users`")
	flags.StringSliceVar(&joining, "add", nil, "`users` who join")
	flags.StringSliceVar(&leaving, "remove", nil, "`users` who leave")
	return command
}

func newTeamDeleteCommand(group *resourceGroup) *cobra.Command {
	return newSubcommand(group, subcommand[client.Message]{
		use:   "delete NAME",
		short: "Remove a team; its links stay with their owners",
		call: func(in invocation) (client.Message, error) {
			name := in.args[0]
			return client.Message{Message: "Removed " + name + "."}, in.api.DeleteTeam(in.ctx, name)
		},
		print: printMessage,
	})
}

func printTeam(command *cobra.Command, team client.Team) {
	printTeams(command, client.TeamList{Teams: []client.Team{team}})
}

func printTeams(command *cobra.Command, list client.TeamList) {
	rows := [][]string{{"NAME", "MEMBERS"}}
	for _, team := range list.Teams {
		rows = append(rows, []string{team.Name, cmp.Or(strings.Join(team.Members, ", "), "-")})
	}
	printTable(command, rows)
}
