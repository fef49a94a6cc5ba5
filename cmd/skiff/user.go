package main

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skiff/skiff/client"
)

func newUserCommand() *cobra.Command {
	r := &resource{}
	showOne := func(command *cobra.Command, user client.User) {
		showUsers(command, client.UserPage{Users: []client.User{user}})
	}
	var f userFlags
	create := subcommand(r, "create NAME", "Make an account", func(s session) (client.User, error) {
		change, err := f.change(s)
		if err != nil {
			return client.User{}, err
		}
		asked := client.NewUser{Name: s.args[0], Email: f.email, Role: client.Role(f.role), Password: valueOf(change.Password)}
		if change.QuotaPerDay != client.Null[int64]() {
			asked.QuotaPerDay = change.QuotaPerDay.Or(0)
		}
		return s.api.CreateUser(s, asked)
	}, showOne)
	edit := subcommand(r, "edit NAME", "Change an account", func(s session) (client.User, error) {
		change, err := f.change(s)
		if err != nil {
			return client.User{}, err
		}
		return s.api.EditUser(s, s.args[0], change)
	}, showOne)
	f.add(create, false)
	f.add(edit, true)
	return r.group("user", "Make, change and remove accounts", create, edit,
		subcommand(r, "list", "List the accounts", listUsers, showUsers),
		subcommand(r, "show NAME", "Show an account", func(s session) (client.User, error) { return s.api.User(s, s.args[0]) }, showOne),
		removal(r, "delete NAME", "Remove an account and its keys, and take over its links", "Removed", (*client.Client).DeleteUser))
}

type userFlags struct {
	email, role, quota string
	password           passwordFlags
}

func (f *userFlags) add(command *cobra.Command, editing bool) {
	command.Flags().StringVar(&f.email, "email", "", "email `address`")
	command.Flags().StringVar(&f.role, "role", "", "`role`: user (own links), editor (all links) or admin")
	command.Flags().StringVar(&f.quota, "quota", "", "`number` of new links a day, or unlimited")
	f.password.add(command, editing)
}

func (f *userFlags) change(s session) (change client.UserChange, err error) {
	change = client.UserChange{Email: ifGiven(s, "email", f.email), Role: ifGiven(s, "role", client.Role(f.role))}
	switch quota, err := strconv.ParseInt(f.quota, 10, 64); {
	case err == nil:
		change.QuotaPerDay = client.Set(quota)
	case strings.EqualFold(f.quota, "unlimited"):
		change.QuotaPerDay = client.Null[int64]()
	case f.quota != "":
		return change, errors.New("--quota: write a number, or unlimited")
	}
	change.Password, err = f.password.read(s)
	return change, err
}

func listUsers(s session) (all client.UserPage, _ error) {
	for more := true; more; more = all.Next != "" {
		page, err := s.api.Users(s, all.Next)
		if err != nil {
			return all, err
		}
		all = client.UserPage{Users: append(all.Users, page.Users...), Next: page.Next}
	}
	return all, nil
}

func showUsers(command *cobra.Command, page client.UserPage) {
	rows := [][]string{{"NAME", "ROLE", "LINKS", "TODAY", "QUOTA", "LAST SIGN-IN", "EMAIL"}}
	for _, u := range page.Users {
		rows = append(rows, []string{
			u.Name, string(u.Role), fmt.Sprint(u.Links), fmt.Sprint(u.QuotaUsed), numberOr(u.QuotaPerDay, "unlimited"),
			timeOr(u.LastLogin, "never"), cmp.Or(u.Email, "-"),
		})
	}
	table(command, rows)
}
