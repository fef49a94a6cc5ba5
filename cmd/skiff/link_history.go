package main

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skiff/skiff/client"
	"github.com/skiff/skiff/internal/support/lists"
)

func newLinkRestoreCommand(group *resourceGroup) *cobra.Command {
	return newAliasSubcommand(group, aliasSubcommand[client.Link]{
		use:   "restore ALIAS",
		short: "Bring a deleted link back, with its visits",
		call: func(in invocation, links client.DomainLinks) (client.Link, error) {
			return links.RestoreLink(in.ctx, in.args[0])
		},
		print: printLink,
	})
}

func newLinkRenameCommand(group *resourceGroup) *cobra.Command {
	return newAliasSubcommand(group, aliasSubcommand[client.Link]{
		use:   "rename ALIAS NEW_ALIAS",
		short: "Give a link a new alias, and print its short URL; the old one keeps working",
		call: func(in invocation, links client.DomainLinks) (client.Link, error) {
			return links.RenameLink(in.ctx, in.args[0], in.args[1])
		},
		print: printShortURL,
	})
}

func newLinkHistoryCommand(group *resourceGroup) *cobra.Command {
	return newAliasSubcommand(group, aliasSubcommand[client.History]{
		use:   "history ALIAS",
		short: "Show who changed a link, when and how",
		call: func(in invocation, links client.DomainLinks) (client.History, error) {
			changes, err := links.History(in.ctx, in.args[0])
			return client.History{Changes: changes}, err
		},
		print: printHistory,
	})
}

func newLinkUndoCommand(group *resourceGroup) *cobra.Command {
	return newAliasSubcommand(group, aliasSubcommand[client.Link]{
		use:   "undo ALIAS ID",
		short: "Undo the change that has this id in the link's history",
		call: func(in invocation, links client.DomainLinks) (client.Link, error) {
			id, err := strconv.ParseInt(in.args[1], 10, 64)
			if err != nil || id < 1 {
				return client.Link{}, fmt.Errorf("%q is no id of a change; `skiff link history` lists them", in.args[1])
			}
			return links.UndoChange(in.ctx, in.args[0], id)
		},
		print: printLink,
	})
}

func printHistory(command *cobra.Command, history client.History) {
	rows := [][]string{{"ID", "TIME", "USER", "ACTION", "CHANGES"}}
	for _, change := range history.Changes {
		rows = append(rows, []string{
			fmt.Sprint(change.ID),
			formatTime(change.Time),
			cmp.Or(change.User, "-"),
			withBulkID(change.Action, change.Bulk),
			formatDifferences(change.Differences),
		})
	}
	printTable(command, rows)
}

func withBulkID(action, bulk string) string {
	if bulk == "" {
		return action
	}
	return action + " in bulk " + bulk
}

func formatDifferences(differences []client.Difference) string {
	texts := lists.Convert(differences, func(d client.Difference) string {
		return fmt.Sprintf("%s: %s -> %s", d.Field, cmp.Or(d.Before, "-"), cmp.Or(d.After, "-"))
	})
	return strings.Join(texts, "; ")
}
