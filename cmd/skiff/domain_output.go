package main

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skiff/skiff/client"
)

func printDomains(command *cobra.Command, list client.DomainList) {
	rows := [][]string{{"HOST", "LINKS", "DASHBOARD", "ROOT REDIRECT"}}
	for _, domain := range list.Domains {
		rows = append(rows, []string{
			domain.Host,
			fmt.Sprint(domain.Links),
			yesOrNo(domain.Dashboard),
			textOr(domain.RootRedirect, "-"),
		})
	}
	printTable(command, rows)
}

// printDomain shows every setting, so that whoever registers a host sees what else it can have.
func printDomain(command *cobra.Command, domain client.Domain) {
	printTable(command, [][]string{
		{"Host", domain.Host},
		{"Links", fmt.Sprint(domain.Links)},
		{"Created", formatTimeOr(domain.CreationDate, "with the cluster")},
		{"Root redirect", textOr(domain.RootRedirect, "none")},
		{"Not-found redirect", textOr(domain.NotFoundRedirect, "none")},
		{"Expired redirect", textOr(domain.ExpiredRedirect, "none")},
		{"Loose aliases", yesOrNo(domain.LooseAliases)},
		{"Falls back", yesOrNo(domain.FallBack)},
		{"Alias length", fmt.Sprint(domain.AliasLength)},
		{"Shared links", yesOrNo(domain.SharedLinks)},
		{"Dashboard", yesOrNo(domain.Dashboard)},
		{"Hold deleted", yesOrNo(domain.HoldDeleted)},
		{"Teams", cmp.Or(strings.Join(domain.Teams, ", "), "everybody")},
	})
}
