package main

import (
	"github.com/spf13/cobra"

	"github.com/skiff/skiff/internal/node/settings"
)

// resourceGroup holds the flags that the subcommands of `skiff link`, `user` and the like share. Each of those
// subcommands calls the API and prints the answer.
type resourceGroup struct {
	connection
	json bool
}

// newCommand returns the parent of the subcommands, which must have all their own flags by then.
func (g *resourceGroup) newCommand(use, short string, subcommands ...*cobra.Command) *cobra.Command {
	command := &cobra.Command{
		Use:   use,
		Short: short,
		Args:  cobra.NoArgs,
		RunE:  printHelp,
	}
	g.addFlags(command.PersistentFlags())
	command.PersistentFlags().BoolVar(&g.json, "json", false, "print the result as JSON")
	for _, subcommand := range subcommands {
		// A subcommand's own flags describe one link, domain, user or key, so no variable or file may set them.
		settings.MarkAsData(subcommand.Flags())
		command.AddCommand(subcommand)
	}
	return command
}

// subcommand describes a subcommand of a resourceGroup, whose result is a T.
type subcommand[T any] struct {
	use   string
	short string
	// call asks the API for the result.
	call func(invocation) (T, error)
	// print shows the result, unless --json is given.
	print func(*cobra.Command, T)
}

// newSubcommand builds the command that spec describes.
func newSubcommand[T any](group *resourceGroup, spec subcommand[T]) *cobra.Command {
	return &cobra.Command{
		Use:   spec.use,
		Short: spec.short,
		Args:  argsAsInUsage,
		RunE: func(command *cobra.Command, args []string) error {
			api, err := group.newClient(electionRetry)
			if err != nil {
				return err
			}
			result, err := spec.call(invocation{ctx: command.Context(), command: command, api: api, args: args})
			if err != nil {
				return withAdvice(err)
			}
			if group.json {
				return printJSON(command, result)
			}
			spec.print(command, result)
			return nil
		},
	}
}
