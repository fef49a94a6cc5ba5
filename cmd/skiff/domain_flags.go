package main

import (
	"github.com/spf13/cobra"

	"github.com/skiff/skiff/client"
)

// domainFlags are the flags of `skiff domain create` and `skiff domain edit`.
type domainFlags struct {
	rootRedirect     string
	notFoundRedirect string
	expiredRedirect  string
	looseAliases     bool
	fallBack         bool
	aliasLength      int
	sharedLinks      bool
	dashboard        bool
	holdDeleted      bool
	teams            []string
}

func (f *domainFlags) add(command *cobra.Command) {
	flags := command.Flags()
	flags.StringVar(&f.rootRedirect, "root-redirect", "", "`URL` that / leads to; \"\" for none")
	flags.StringVar(&f.notFoundRedirect, "not-found-redirect", "",
		"`URL` for an alias that no link has, which replaces {path} in it; \"\" for a 404")
	flags.StringVar(&f.expiredRedirect, "expired-redirect", "",
		"`URL` for a link that is not live and has no fallback; \"\" for a 404")
	flags.BoolVar(&f.looseAliases, "loose-aliases", false, "ignore letter case and hyphens in new aliases")
	flags.BoolVar(&f.fallBack, "fall-back", false, "look on the default domain for an alias that this one lacks")
	flags.IntVar(&f.aliasLength, "alias-length", 0, "give random aliases `N` characters, from 4 to 32; 0 for the usual 8")
	flags.BoolVar(&f.sharedLinks, "shared-links", false, "let every user see the links here that are not protected")
	flags.BoolVar(&f.dashboard, "dashboard", false,
		"let people sign in on this host; a new domain has it if its host has no dot, or is the one in --server")
	flags.BoolVar(&f.holdDeleted, "hold-deleted", false,
		"keep a deleted link's alias for those who could restore it; a new domain has it")
	flags.StringSliceVar(&f.teams, "teams", nil, "let only these `teams` and admins make links here; \"\" for everybody")
}

// change returns the settings that the given flags ask for.
func (f *domainFlags) change(command *cobra.Command) client.DomainChange {
	return client.DomainChange{
		RootRedirect:     ifGivenOrNull(command, "root-redirect", f.rootRedirect),
		NotFoundRedirect: ifGivenOrNull(command, "not-found-redirect", f.notFoundRedirect),
		ExpiredRedirect:  ifGivenOrNull(command, "expired-redirect", f.expiredRedirect),
		LooseAliases:     ifGiven(command, "loose-aliases", f.looseAliases),
		FallBack:         ifGiven(command, "fall-back", f.fallBack),
		AliasLength:      ifGivenOrNull(command, "alias-length", f.aliasLength),
		SharedLinks:      ifGiven(command, "shared-links", f.sharedLinks),
		Dashboard:        ifGiven(command, "dashboard", f.dashboard),
		HoldDeleted:      ifGiven(command, "hold-deleted", f.holdDeleted),
		Teams:            ifGiven(command, "teams", f.teams),
	}
}
