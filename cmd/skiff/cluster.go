package main

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/skiff/skiff/client"
)

// clusterCommand holds what the subcommands of `skiff cluster` share.
type clusterCommand struct {
	connection
	json    bool
	timeout time.Duration
}

func newClusterCommand() *cobra.Command {
	c := &clusterCommand{}
	command := &cobra.Command{
		Use: "cluster", Short: "Form, inspect and change the cluster", Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error { return command.Help() },
	}
	c.addFlags(command.PersistentFlags())
	command.PersistentFlags().BoolVar(&c.json, "json", false, "print the result as JSON")
	command.PersistentFlags().DurationVar(&c.timeout, "timeout", 10*time.Minute, "how long to wait for nodes")
	command.AddCommand(c.newStatusCommand(), c.newBootstrapCommand(), c.newJoinCommand(),
		c.newRemoveCommand(), c.newTransferCommand(), c.newVerifyCommand(), c.newRecoverCommand())
	return command
}

// run makes a subcommand of a function that talks to the cluster.
func (c *clusterCommand) run(talk func(context.Context, *cobra.Command, *client.Client, []string) error) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, args []string) error {
		cluster, err := c.client(0)
		if err != nil {
			return err
		}
		ctx, cancel := context.WithTimeoutCause(command.Context(), c.timeout, errors.New("--timeout has passed"))
		defer cancel()
		return withAdvice(talk(ctx, command, cluster, args))
	}
}

func (c *clusterCommand) newBootstrapCommand() *cobra.Command {
	return &cobra.Command{
		Use: "bootstrap", Short: "Tell this machine's waiting node to found a cluster", Args: arguments,
		PreRun: func(*cobra.Command, []string) { c.needsSecret = true },
		RunE: c.run(func(ctx context.Context, command *cobra.Command, cluster *client.Client, _ []string) error {
			if _, err := cluster.Bootstrap(ctx); err != nil {
				return err
			}
			return c.showWhenSettled(ctx, command, cluster, isCaughtUpWhereReachable)
		}),
	}
}

func (c *clusterCommand) newJoinCommand() *cobra.Command {
	return &cobra.Command{
		Use: "join PEER", Short: "Tell this machine's waiting node to join the cluster of a peer", Args: arguments,
		Example: "  skiff cluster join 10.0.0.1:7420",
		PreRun:  func(*cobra.Command, []string) { c.needsSecret = true },
		RunE: c.run(func(ctx context.Context, command *cobra.Command, cluster *client.Client, args []string) error {
			if _, err := cluster.Join(ctx, args[0]); err != nil {
				return err
			}
			tell(command, "Admitted; waiting for the node to catch up.")
			return c.showWhenSettled(ctx, command, cluster, isCaughtUpWhereReachable)
		}),
	}
}

func (c *clusterCommand) newRemoveCommand() *cobra.Command {
	return &cobra.Command{
		Use: "remove ID", Short: "Take a node out of the cluster; if it is running, it stops", Args: arguments,
		RunE: c.change((*client.Client).Remove),
	}
}

func (c *clusterCommand) newTransferCommand() *cobra.Command {
	return &cobra.Command{
		Use: "transfer [ID]", Short: "Make that node, or any other, the leader", Args: arguments,
		RunE: c.change((*client.Client).Transfer),
	}
}

// change makes a subcommand that acts on the node it names, if any, and shows the cluster afterwards.
func (c *clusterCommand) change(act func(*client.Client, context.Context, string) (client.ClusterStatus, error)) func(*cobra.Command, []string) error {
	return c.run(func(ctx context.Context, command *cobra.Command, cluster *client.Client, args []string) error {
		status, err := act(cluster, ctx, strings.Join(args, ""))
		if err != nil {
			return err
		}
		return c.show(command, status)
	})
}
