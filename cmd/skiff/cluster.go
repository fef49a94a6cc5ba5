package main

import (
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"
)

// clusterGroup holds the flags that the subcommands of `skiff cluster` share.
type clusterGroup struct {
	connection
	json    bool
	timeout time.Duration
	// waitsForever is set by liftDefaultTimeout.
	waitsForever bool
}

func newClusterCommand() *cobra.Command {
	group := &clusterGroup{}
	command := &cobra.Command{
		Use:   "cluster",
		Short: "Form, inspect and change the cluster",
		Args:  cobra.NoArgs,
		RunE:  printHelp,
	}
	flags := command.PersistentFlags()
	group.addFlags(flags)
	flags.BoolVar(&group.json, "json", false, "print the result as JSON")
	flags.DurationVar(&group.timeout, "timeout", 10*time.Minute, "how long to wait for nodes")
	command.AddCommand(
		newClusterStatusCommand(group),
		newClusterBootstrapCommand(group),
		newClusterJoinCommand(group),
		newClusterRemoveCommand(group),
		newClusterTransferCommand(group),
		newClusterRebalanceCommand(group),
		newClusterVerifyCommand(group),
		newClusterRecoverCommand(group),
	)
	return command
}

// withClient returns a command's RunE, which gives run a client and a context that ends at --timeout.
func (g *clusterGroup) withClient(run func(invocation) error) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, args []string) error {
		api, err := g.newClient(noRetry)
		if err != nil {
			return err
		}
		ctx, cancel := g.withTimeout(command.Context())
		defer cancel()
		err = run(invocation{ctx: ctx, command: command, api: api, args: args})
		return withAdvice(err)
	}
}

func (g *clusterGroup) withTimeout(ctx context.Context) (context.Context, context.CancelFunc) {
	if g.waitsForever {
		return context.WithCancel(ctx)
	}
	return context.WithTimeoutCause(ctx, g.timeout, errors.New("--timeout has passed"))
}

// liftDefaultTimeout is the PreRun of a command that may rightly take hours. Only a --timeout that was given ends it.
func (g *clusterGroup) liftDefaultTimeout(command *cobra.Command, _ []string) {
	g.waitsForever = !command.Flag("timeout").Changed
}

func newClusterBootstrapCommand(group *clusterGroup) *cobra.Command {
	return &cobra.Command{
		Use:    "bootstrap",
		Short:  "Tell this machine's waiting node to begin a new cluster",
		Args:   argsAsInUsage,
		PreRun: group.useSecret,
		RunE: group.withClient(func(in invocation) error {
			if _, err := in.api.Bootstrap(in.ctx); err != nil {
				return err
			}
			return group.printStatusOnceCaughtUp(in, isCaughtUpOrUnreachable)
		}),
	}
}

func newClusterJoinCommand(group *clusterGroup) *cobra.Command {
	return &cobra.Command{
		Use:     "join PEER",
		Short:   "Tell this machine's waiting node to join the cluster of a peer",
		Example: "  skiff cluster join 10.0.0.1:7420",
		Args:    argsAsInUsage,
		PreRun:  group.useSecret,
		RunE: group.withClient(func(in invocation) error {
			if _, err := in.api.Join(in.ctx, in.args[0]); err != nil {
				return err
			}
			printNotice(in.command, "Admitted; waiting for the node to catch up.")
			return group.printStatusOnceCaughtUp(in, isCaughtUpOrUnreachable)
		}),
	}
}

func newClusterRemoveCommand(group *clusterGroup) *cobra.Command {
	return &cobra.Command{
		Use:   "remove ID",
		Short: "Take a node out of the cluster; if it is running, it stops",
		Args:  argsAsInUsage,
		RunE: group.withClient(func(in invocation) error {
			status, err := in.api.Remove(in.ctx, in.args[0])
			if err != nil {
				return err
			}
			return group.printStatus(in.command, status)
		}),
	}
}

func newClusterTransferCommand(group *clusterGroup) *cobra.Command {
	return &cobra.Command{
		Use:   "transfer [ID]",
		Short: "Make that node, or any other, the leader",
		Long: `Make that node, or any other, the leader.
With several shards, the node leads its own shard, and without an ID the shard main gets another leader.`,
		Args: argsAsInUsage,
		RunE: group.withClient(func(in invocation) error {
			status, err := in.api.Transfer(in.ctx, optionalArg(in.args))
			if err != nil {
				return err
			}
			return group.printStatus(in.command, status)
		}),
	}
}
