package main

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skiff/skiff/client"
	"github.com/skiff/skiff/internal/support/lists"
)

func printShortURL(command *cobra.Command, link client.Link) {
	printResult(command, "%s", link.ShortURL)
}

// printLinks has a column for the domain only if a link is on another than the default one.
func printLinks(command *cobra.Command, page client.LinkPage) {
	rows := [][]string{{"DOMAIN", "ALIAS", "VISITS", "EXPIRES", "OWNER", "TARGET"}}
	for _, link := range page.Links {
		rows = append(rows, []string{
			textOr(link.Domain, client.DefaultDomain),
			link.Alias,
			fmt.Sprint(link.Visits),
			formatTimeOr(link.ExpireDate, "never"),
			cmp.Or(link.Owner, "-"),
			targetOf(link),
		})
	}
	if !slices.ContainsFunc(page.Links, hasDomain) {
		rows = withoutFirstColumn(rows)
	}
	printTable(command, rows)
	if page.Next != "" {
		printNotice(command, "There may be more: raise --limit, or go on with --cursor %s", page.Next)
	}
}

func targetOf(link client.Link) string {
	if link.TargetsHidden {
		return "(protected)"
	}
	return link.OriginalURL
}

func hasDomain(link client.Link) bool {
	return link.Domain != nil
}

func withoutFirstColumn(rows [][]string) [][]string {
	return lists.Convert(rows, func(row []string) []string { return row[1:] })
}

// printLink shows one field on each line, and leaves out the fields that are blank.
func printLink(command *cobra.Command, link client.Link) {
	rows := [][]string{
		{"Short URL", link.ShortURL},
		{"Target", targetOf(link)},
	}
	addUnlessBlank := func(label, value string) {
		if value != "" {
			rows = append(rows, []string{label, value})
		}
	}
	rows = append(rows, ruleRows(link.Rules)...)
	rows = append(rows, splitRows(link.Split)...)
	addUnlessBlank("Fallback", textOr(link.FallbackURL, ""))
	addUnlessBlank("Domain", textOr(link.Domain, ""))
	addUnlessBlank("Title", link.Title)
	addUnlessBlank("Tags", strings.Join(link.Tags, ", "))
	addUnlessBlank("Owner", link.Owner)
	addUnlessBlank("Team", textOr(link.Team, ""))
	addUnlessBlank("Former aliases", strings.Join(link.FormerAliases, ", "))
	addUnlessBlank("Deleted", formatTimeOr(link.DeletionDate, ""))
	addUnlessBlank("Created", formatTime(link.CreationDate))
	addUnlessBlank("Starts", formatTimeOr(link.StartDate, ""))
	addUnlessBlank("Expires", formatTimeOr(link.ExpireDate, "never"))
	addUnlessBlank("Visits", fmt.Sprint(link.Visits))
	addUnlessBlank("Visits left", formatNumberOr(link.VisitsLeft, ""))
	addUnlessBlank("Visibility", string(link.Visibility))
	addUnlessBlank("Allowed", strings.Join(link.AllowedUsers, ", "))
	addUnlessBlank("Password", yesOrBlank(link.HasPassword))
	addUnlessBlank("Status", strconv.Itoa(link.RedirectStatus))
	addUnlessBlank("Forwards query", yesOrBlank(link.ForwardQuery))
	addUnlessBlank("Overrides query", yesOrBlank(link.OverrideQuery))
	addUnlessBlank("Forwards path", yesOrBlank(link.ForwardPath))
	printTable(command, rows)
}

// printStats shows three columns: what is counted, for which day or name, and the visits.
func printStats(command *cobra.Command, stats client.Stats) {
	rows := [][]string{
		{"Visits", "", fmt.Sprint(stats.Visits)},
		{"Bots", "", fmt.Sprint(stats.BotVisits)},
	}
	for _, day := range stats.ByDay {
		rows = append(rows, []string{"Day", day.Day, fmt.Sprint(day.Visits)})
	}
	addCounts := func(label string, counts []client.Count) {
		for _, count := range counts {
			rows = append(rows, []string{label, count.Name, fmt.Sprint(count.Visits)})
		}
	}
	addCounts("Referrer", stats.Referrers)
	addCounts("Browser", stats.Browsers)
	addCounts("System", stats.Systems)
	addCounts("Country", stats.Countries)
	printTable(command, rows)
}
