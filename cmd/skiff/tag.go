package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/skiff/skiff/client"
)

func newTagCommand() *cobra.Command {
	group := &resourceGroup{}
	return group.newCommand("tag", "List, rename and remove tags",
		newSubcommand(group, subcommand[client.TagList]{
			use:   "list",
			short: "List the tags, with how many links have each",
			call: func(in invocation) (client.TagList, error) {
				tags, err := in.api.Tags(in.ctx)
				return client.TagList{Tags: tags}, err
			},
			print: printTags,
		}),
		newSubcommand(group, subcommand[client.BulkResult]{
			use:   "rename TAG NEW_NAME",
			short: "Rename a tag on all your links, or merge it into another",
			call: func(in invocation) (client.BulkResult, error) {
				return in.api.RenameTag(in.ctx, in.args[0], in.args[1])
			},
			print: printBulkResult,
		}),
		newSubcommand(group, subcommand[client.BulkResult]{
			use:   "delete TAG",
			short: "Take a tag off all your links",
			call: func(in invocation) (client.BulkResult, error) {
				return in.api.DeleteTag(in.ctx, in.args[0])
			},
			print: printBulkResult,
		}),
	)
}

func printTags(command *cobra.Command, list client.TagList) {
	rows := [][]string{{"LINKS", "TAG"}}
	for _, tag := range list.Tags {
		rows = append(rows, []string{fmt.Sprint(tag.Links), tag.Name})
	}
	printTable(command, rows)
}
