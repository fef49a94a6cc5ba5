package main

import (
	"cmp"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/skiff/skiff/client"
)

func newUserCommand() *cobra.Command {
	group := &resourceGroup{}
	return group.newCommand("user", "Make, change and remove accounts",
		newUserCreateCommand(group),
		newUserInviteCommand(group),
		newUserListCommand(group),
		newUserShowCommand(group),
		newUserEditCommand(group),
		newUserDeleteCommand(group),
	)
}

func newUserCreateCommand(group *resourceGroup) *cobra.Command {
	var flags userFlags
	command := newSubcommand(group, subcommand[client.User]{
		use:   "create NAME",
		short: "Make an account",
		call: func(in invocation) (client.User, error) {
			newUser, err := flags.newUser(in.command, in.args[0])
			if err != nil {
				return client.User{}, err
			}
			return in.api.CreateUser(in.ctx, newUser)
		},
		print: printUser,
	})
	flags.addForCreate(command)
	return command
}

func newUserListCommand(group *resourceGroup) *cobra.Command {
	return newSubcommand(group, subcommand[client.UserPage]{
		use:   "list",
		short: "List the accounts",
		call:  listUsers,
		print: printUsers,
	})
}

// listUsers joins all the pages of the API into one.
func listUsers(in invocation) (client.UserPage, error) {
	var users []client.User
	var cursor client.Cursor
	for {
		page, err := in.api.Users(in.ctx, cursor)
		if err != nil {
			return client.UserPage{}, err
		}
		users = append(users, page.Users...)
		if page.Next == "" {
			return client.UserPage{Users: users}, nil
		}
		cursor = page.Next
	}
}

func newUserShowCommand(group *resourceGroup) *cobra.Command {
	return newSubcommand(group, subcommand[client.User]{
		use:   "show NAME",
		short: "Show an account",
		call: func(in invocation) (client.User, error) {
			return in.api.User(in.ctx, in.args[0])
		},
		print: printUser,
	})
}

func newUserEditCommand(group *resourceGroup) *cobra.Command {
	var flags userFlags
	command := newSubcommand(group, subcommand[client.User]{
		use:   "edit NAME",
		short: "Change an account",
		call: func(in invocation) (client.User, error) {
			change, err := flags.change(in.command)
			if err != nil {
				return client.User{}, err
			}
			return in.api.EditUser(in.ctx, in.args[0], change)
		},
		print: printUser,
	})
	flags.addForEdit(command)
	return command
}

func newUserDeleteCommand(group *resourceGroup) *cobra.Command {
	var heir string
	command := newSubcommand(group, subcommand[client.Message]{
		use:   "delete NAME",
		short: "Remove an account and its keys, and pass its links on",
		call: func(in invocation) (client.Message, error) {
			name := in.args[0]
			if err := in.api.DeleteUserFor(in.ctx, name, heir); err != nil {
				return client.Message{}, err
			}
			return client.Message{Message: "Removed " + name + "."}, nil
		},
		print: printMessage,
	})
	command.Flags().StringVar(&heir, "heir", "", "the `user` who gets the links, in place of you")
	return command
}

func newUserInviteCommand(group *resourceGroup) *cobra.Command {
	return newSubcommand(group, subcommand[client.Invitation]{
		use:   "invite NAME",
		short: "Print a link with which a user chooses their password, once",
		call: func(in invocation) (client.Invitation, error) {
			return in.api.Invite(in.ctx, in.args[0])
		},
		print: func(command *cobra.Command, invitation client.Invitation) {
			printNotice(command, "Send this to %s. It works once, until %s:", invitation.User, formatTime(invitation.ExpireDate))
			printResult(command, "%s", invitation.URL)
		},
	})
}

func roleOf(user client.User) string {
	if user.Disabled {
		return string(user.Role) + " (disabled)"
	}
	return string(user.Role)
}

func printUser(command *cobra.Command, user client.User) {
	printUsers(command, client.UserPage{Users: []client.User{user}})
}

func printUsers(command *cobra.Command, page client.UserPage) {
	rows := [][]string{{"NAME", "ROLE", "LINKS", "TODAY", "QUOTA", "LAST SIGN-IN", "EMAIL"}}
	for _, user := range page.Users {
		rows = append(rows, []string{
			user.Name,
			roleOf(user),
			fmt.Sprint(user.Links),
			fmt.Sprint(user.QuotaUsed),
			formatNumberOr(user.QuotaPerDay, "unlimited"),
			formatTimeOr(user.LastLogin, "never"),
			cmp.Or(user.Email, "-"),
		})
	}
	printTable(command, rows)
}
