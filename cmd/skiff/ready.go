package main

import "github.com/spf13/cobra"

func newReadyCommand() *cobra.Command {
	var c connection
	command := &cobra.Command{
		Use: "ready", Short: "Fail unless the node is ready, as a health check", Args: arguments,
		RunE: func(command *cobra.Command, _ []string) error {
			node, err := c.client(0)
			if err == nil {
				err = node.Ready(command.Context())
			}
			if err == nil {
				result(command, "ready")
			}
			return withAdvice(err)
		},
	}
	c.addFlags(command.Flags())
	return command
}
