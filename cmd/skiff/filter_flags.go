package main

import (
	"github.com/spf13/pflag"

	"github.com/skiff/skiff/client"
)

// addFilterFlags adds the flags that pick links, for a list, an export or a change in bulk.
func addFilterFlags(flags *pflag.FlagSet, filter *client.LinkFilter) {
	flags.StringSliceVar(&filter.Tags, "tag", nil, "only links with all of these `tags`")
	flags.StringVar(&filter.Domain, "domain", "",
		"only links on this `host`, or on default; with other users' links if that domain shares them")
	flags.StringVar(&filter.Owner, "owner", "", "only the links of this `user`")
	flags.StringVar(&filter.Team, "team", "", "only the links of this `team`")
	flags.StringVar((*string)(&filter.State), "state", "", "only links in this `state`: live, scheduled, expired or deleted")
}

// addSearchFlag is for a command whose arguments are not the words to search for.
func addSearchFlag(flags *pflag.FlagSet, filter *client.LinkFilter) {
	flags.StringVar(&filter.Text, "search", "", "only links that have all of these `words`")
}
