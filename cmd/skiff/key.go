package main

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skiff/skiff/client"
)

func newKeyCommand() *cobra.Command {
	group := &resourceGroup{}
	return group.newCommand("key", "Make and revoke API keys",
		newKeyCreateCommand(group),
		newKeyListCommand(group),
		newKeyRevokeCommand(group),
		newKeyRecoverCommand(group),
	)
}

func newKeyCreateCommand(group *resourceGroup) *cobra.Command {
	var newKey client.NewKey
	var scopes []string
	var expires string
	command := newSubcommand(group, subcommand[client.Key]{
		use:   "create",
		short: "Make a key, and print it this once",
		call: func(in invocation) (client.Key, error) {
			err := checkNotEmpty(in.command, "scopes", "expires")
			if err != nil {
				return client.Key{}, err
			}
			newKey.Scopes, err = client.ParseScopes(scopes)
			if err != nil {
				return client.Key{}, fmt.Errorf("--scopes: %w", err)
			}
			if !strings.EqualFold(expires, "never") {
				newKey.ExpireDate = dateOrSpan(expires)
			}
			return in.api.CreateKey(in.ctx, newKey)
		},
		print: printNewKey,
	})
	flags := command.Flags()
	flags.StringVar(&newKey.User, "user", "", "as an admin, make it for this `user`")
	flags.StringVar(&newKey.Name, "name", "", "`text` that says what it is for")
	flags.StringSliceVar(&scopes, "scopes", nil, "limit it to these `kinds` of work on links: read, create and write")
	flags.StringVar(&expires, "expires", "", "`when` it ends: a date, a time in RFC 3339, or a span such as 30d")
	flags.Float64Var(&newKey.RatePerSecond, "rate", 0,
		"as an admin, limit it to this many `requests` a second on each node")
	return command
}

func newKeyListCommand(group *resourceGroup) *cobra.Command {
	var user string
	command := newSubcommand(group, subcommand[client.KeyPage]{
		use:   "list",
		short: "List your keys, or as an admin everybody's",
		call: func(in invocation) (client.KeyPage, error) {
			return listKeys(in, user)
		},
		print: printKeys,
	})
	command.Flags().StringVar(&user, "user", "", "only the keys of this `user`")
	return command
}

// listKeys joins all the pages of the API into one.
func listKeys(in invocation, user string) (client.KeyPage, error) {
	keys := []client.Key{} // With no keys, --json prints an empty list and not null.
	var cursor client.Cursor
	for {
		page, err := in.api.Keys(in.ctx, user, cursor)
		if err != nil {
			return client.KeyPage{}, err
		}
		keys = append(keys, page.Keys...)
		if page.Next == "" {
			return client.KeyPage{Keys: keys}, nil
		}
		cursor = page.Next
	}
}

func newKeyRevokeCommand(group *resourceGroup) *cobra.Command {
	command := newSubcommand(group, subcommand[client.Message]{
		use:   "revoke ID",
		short: "Revoke a key, on every node at once",
		call: func(in invocation) (client.Message, error) {
			id := in.args[0]
			if err := in.api.DeleteKey(in.ctx, id); err != nil {
				return client.Message{}, err
			}
			return client.Message{Message: "Revoked " + id + "."}, nil
		},
		print: printMessage,
	})
	command.Aliases = []string{"delete"}
	return command
}

func newKeyRecoverCommand(group *resourceGroup) *cobra.Command {
	command := newSubcommand(group, subcommand[client.Key]{
		use:   "recover",
		short: "Make an admin key with the cluster secret: SKIFF_SECRET, or a node's --data",
		call: func(in invocation) (client.Key, error) {
			return in.api.RecoverKey(in.ctx)
		},
		print: printNewKey,
	})
	command.PreRun = group.useSecret
	return command
}

// printNewKey leaves only the key on standard output, so that a script can write KEY=$(skiff key create).
func printNewKey(command *cobra.Command, key client.Key) {
	printNotice(command, "Made key %s for %s. It is shown this once:", key.ID, key.User)
	printResult(command, "%s", key.Key)
}

func printKeys(command *cobra.Command, page client.KeyPage) {
	rows := [][]string{{"ID", "USER", "RATE", "CREATED", "SCOPES", "EXPIRES", "NAME"}}
	for _, key := range page.Keys {
		rows = append(rows, []string{
			key.ID,
			key.User,
			formatNumberOr(key.RatePerSecond, "any"),
			formatTime(key.CreationDate),
			cmp.Or(strings.Join(key.Scopes.Names(), ","), "all"),
			formatTimeOr(key.ExpireDate, "never"),
			key.Name,
		})
	}
	printTable(command, rows)
}
