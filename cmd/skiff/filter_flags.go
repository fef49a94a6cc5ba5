package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/skiff/skiff/client"
)

// addFilterFlags adds the flags that pick links, for a list, an export or a change in bulk.
func addFilterFlags(flags *pflag.FlagSet, filter *client.LinkFilter) {
	flags.Var((*tagsValue)(&filter.Tags), "tag", "only links with all of these `tags`, with commas between them")
	flags.StringVar(&filter.Domain, "domain", "",
		"only links on this `host`, or on default; with other users' links if that domain shares them")
	flags.StringVar(&filter.Owner, "owner", "", "only the links of this `user`")
	flags.StringVar(&filter.Team, "team", "", "only the links of this `team`")
	flags.StringVar((*string)(&filter.State), "state", "", "only links in this `state`: live, scheduled, expired or deleted")
}

// tagsValue is a flag that may be repeated. The library's own lists read CSV, and would refuse a tag that has a quote.
type tagsValue []string

func (v *tagsValue) Set(text string) error {
	*v = append(*v, strings.Split(text, ",")...)
	return nil
}

func (v *tagsValue) String() string { return strings.Join(*v, ",") }
func (*tagsValue) Type() string     { return "string" }

// addSearchFlag is for a command whose arguments are not the words to search for.
func addSearchFlag(flags *pflag.FlagSet, filter *client.LinkFilter) {
	flags.StringVar(&filter.Text, "search", "", "only links that have all of these `words`")
}

// checkNotEmpty is for flags that limit something. A script's variable that is empty by mistake must not lift the limit.
func checkNotEmpty(command *cobra.Command, names ...string) error {
	const emptyList = "[]"
	for _, name := range names {
		flag := command.Flag(name)
		if value := flag.Value.String(); flag.Changed && (value == "" || value == emptyList) {
			return fmt.Errorf("--%s is empty; give it a value, or leave it out", name)
		}
	}
	return nil
}
