package main

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/skiff/skiff/client"
	"github.com/skiff/skiff/internal/node/settings"
)

func newAuditCommand() *cobra.Command {
	group := &resourceGroup{}
	var query client.AuditQuery
	command := newSubcommand(group, subcommand[client.AuditPage]{
		use:   "audit",
		short: "As an admin, list who changed links, accounts, keys, teams and domains",
		call: func(in invocation) (client.AuditPage, error) {
			return in.api.Audit(in.ctx, query)
		},
		print: printAudit,
	})

	flags := command.Flags()
	flags.StringVar(&query.User, "user", "", "only the changes that this `user` made")
	flags.StringVar(&query.Kind, "kind", "", "only the changes to this `kind` of thing: link, user, key, team or domain")
	flags.StringVar((*string)(&query.From), "from", "", "only from this `date` in UTC, or time in RFC 3339")
	flags.StringVar((*string)(&query.To), "to", "", "only up to this `date` or time, which is included")
	flags.IntVar(&query.Limit, "limit", 50, "show up to `N` changes, and at most 1,000")
	flags.StringVar((*string)(&query.Cursor), "cursor", "", "go on from this `cursor` of an earlier list")
	// These describe one list, so no variable or settings file may set them.
	settings.MarkAsData(flags)

	group.addFlags(flags)
	flags.BoolVar(&group.json, "json", false, "print the result as JSON")
	return command
}

func printAudit(command *cobra.Command, page client.AuditPage) {
	rows := [][]string{{"TIME", "USER", "ACTION", "KIND", "SUBJECT", "CHANGES"}}
	for _, entry := range page.Changes {
		rows = append(rows, []string{
			formatTime(entry.Time),
			cmp.Or(entry.User, "-"),
			withBulkID(entry.Action, entry.Bulk),
			entry.Kind,
			onDomain(entry.Domain, entry.Subject),
			formatDifferences(entry.Differences),
		})
	}
	printTable(command, rows)

	if page.Next != "" {
		printNotice(command, "There may be more: go on with --cursor %s", page.Next)
	}
}

// onDomain puts a host before an alias, unless it is empty.
func onDomain(host, alias string) string {
	if host == "" {
		return alias
	}
	return host + "/" + alias
}
