package main

import (
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/skiff/skiff/client"
)

// utmFlags are --utm-source and its four relatives.
type utmFlags client.UTM

func (f *utmFlags) add(flags *pflag.FlagSet) {
	flags.StringVar(&f.Source, "utm-source", "", "write this `value` into the targets as utm_source; \"\" takes it out")
	flags.StringVar(&f.Medium, "utm-medium", "", "the same for the `value` of utm_medium")
	flags.StringVar(&f.Campaign, "utm-campaign", "", "the same for the `value` of utm_campaign")
	flags.StringVar(&f.Term, "utm-term", "", "the same for the `value` of utm_term")
	flags.StringVar(&f.Content, "utm-content", "", "the same for the `value` of utm_content")
}

// changeField is absent unless one of the flags was given.
func (f *utmFlags) changeField(command *cobra.Command) client.Optional[client.UTMChange] {
	change := client.UTMChange{
		Source:   ifGiven(command, "utm-source", f.Source),
		Medium:   ifGiven(command, "utm-medium", f.Medium),
		Campaign: ifGiven(command, "utm-campaign", f.Campaign),
		Term:     ifGiven(command, "utm-term", f.Term),
		Content:  ifGiven(command, "utm-content", f.Content),
	}
	if change == (client.UTMChange{}) {
		return client.Optional[client.UTMChange]{}
	}
	return client.Set(change)
}
