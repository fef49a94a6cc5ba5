package main

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skiff/skiff/client"
)

// largestLinkPage is the most links that the API lists in one answer.
const largestLinkPage = 1000

func newLinkCommand() *cobra.Command {
	group := &resourceGroup{}
	return group.newCommand("link", "Make, find, change and delete links",
		newLinkCreateCommand(group),
		newLinkListCommand(group),
		newLinkShowCommand(group),
		newLinkTryCommand(group),
		newLinkEditCommand(group),
		newLinkDeleteCommand(group),
		newLinkRestoreCommand(group),
		newLinkRenameCommand(group),
		newLinkHistoryCommand(group),
		newLinkUndoCommand(group),
		newLinkStatsCommand(group),
		newLinkQRCommand(group),
		newLinkQRCodesCommand(group),
	)
}

func newLinkCreateCommand(group *resourceGroup) *cobra.Command {
	var flags linkFlags
	command := newSubcommand(group, subcommand[client.Link]{
		use:   "create URL",
		short: "Make a link, and print its short URL",
		call: func(in invocation) (client.Link, error) {
			newLink, err := flags.newLink(in.command, in.args[0])
			if err != nil {
				return client.Link{}, err
			}
			created, err := in.api.CreateLink(in.ctx, newLink)
			return created, withRuleNumber(err)
		},
		print: printShortURL,
	})
	command.Example = "  skiff link create https://example.com/menu --alias menu --expires 30d\n" +
		"  skiff link create https://example.com/app --rule 'device=ios -> https://example.com/iphone'"
	flags.addForCreate(command)
	return command
}

func newLinkListCommand(group *resourceGroup) *cobra.Command {
	var filter client.LinkFilter
	var cursor string
	var limit int
	command := newSubcommand(group, subcommand[client.LinkPage]{
		use:   "list [WORD...]",
		short: "List the newest links, or those that have all of the words",
		call: func(in invocation) (client.LinkPage, error) {
			query := client.LinkQuery{
				Text:   strings.Join(in.args, " "),
				Tag:    strings.Join(filter.Tags, ","),
				Domain: filter.Domain,
				Owner:  filter.Owner,
				Team:   filter.Team,
				State:  filter.State,
				Sort:   filter.Sort,
				Cursor: client.Cursor(cursor),
			}
			return listLinks(in, query, limit)
		},
		print: printLinks,
	})

	flags := command.Flags()
	addFilterFlags(flags, &filter)
	flags.StringVar((*string)(&filter.Sort), "sort", "", "`order`: created or visits")
	flags.IntVar(&limit, "limit", 50, "show up to `N` links")
	flags.StringVar(&cursor, "cursor", "", "go on from this `cursor` of an earlier list")
	return command
}

// listLinks joins pages of the API into one, until it has limit links or there are no more.
func listLinks(in invocation, query client.LinkQuery, limit int) (client.LinkPage, error) {
	if limit < 1 {
		return client.LinkPage{}, errors.New("--limit must be 1 or more")
	}
	links := []client.Link{} // With no links, --json prints an empty list and not null.
	for {
		query.Limit = min(largestLinkPage, limit-len(links))
		page, err := in.api.Links(in.ctx, query)
		if err != nil {
			return client.LinkPage{}, err
		}
		links = append(links, page.Links...)
		if page.Next == "" || len(links) >= limit {
			return client.LinkPage{Links: links, Next: page.Next}, nil
		}
		query.Cursor = page.Next
	}
}

func newLinkShowCommand(group *resourceGroup) *cobra.Command {
	return newAliasSubcommand(group, aliasSubcommand[client.Link]{
		use:   "show ALIAS",
		short: "Show a link; here and below, its short URL will do too",
		call: func(in invocation, links client.DomainLinks) (client.Link, error) {
			return links.Link(in.ctx, in.args[0])
		},
		print: printLink,
	})
}

func newLinkEditCommand(group *resourceGroup) *cobra.Command {
	var flags linkFlags
	command := newAliasSubcommand(group, aliasSubcommand[client.Link]{
		use:   "edit ALIAS",
		short: "Change or renew a link",
		call: func(in invocation, links client.DomainLinks) (client.Link, error) {
			change, err := flags.change(in.command)
			if err != nil {
				return client.Link{}, err
			}
			edited, err := links.EditLink(in.ctx, in.args[0], change)
			return edited, withRuleNumber(err)
		},
		print: printLink,
	})
	flags.addForEdit(command)
	return command
}

func newLinkDeleteCommand(group *resourceGroup) *cobra.Command {
	var purge bool
	command := newAliasSubcommand(group, aliasSubcommand[client.Message]{
		use:   "delete ALIAS",
		short: "Put a link into the bin",
		call: func(in invocation, links client.DomainLinks) (client.Message, error) {
			alias := in.args[0]
			if purge {
				return client.Message{Message: "Purged " + alias + "."}, links.PurgeLink(in.ctx, alias)
			}
			return client.Message{Message: "Deleted " + alias + "."}, links.DeleteLink(in.ctx, alias)
		},
		print: printMessage,
	})
	command.Flags().BoolVar(&purge, "purge", false, "remove it for good, whether or not it is in the bin")
	return command
}

func newLinkStatsCommand(group *resourceGroup) *cobra.Command {
	return newAliasSubcommand(group, aliasSubcommand[client.Stats]{
		use:   "stats ALIAS",
		short: "Show a link's visits",
		call: func(in invocation, links client.DomainLinks) (client.Stats, error) {
			return links.Stats(in.ctx, in.args[0])
		},
		print: printStats,
	})
}
