package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/skiff/skiff/client"
	"github.com/skiff/skiff/internal/node/settings"
	"github.com/skiff/skiff/internal/support/notify"
)

// rebalancePollInterval is longer than statusPollInterval, because a rebalance may take days, and each poll reaches
// every node.
const rebalancePollInterval = 250 * time.Millisecond

// rebalanceCommand is `skiff cluster rebalance`. The cluster makes the moves by itself, so the command only asks for
// them, and then watches.
type rebalanceCommand struct {
	group   *clusterGroup
	request client.RebalanceRequest
}

func newClusterRebalanceCommand(group *clusterGroup) *cobra.Command {
	c := &rebalanceCommand{group: group}
	command := &cobra.Command{
		Use:   "rebalance",
		Short: "Spread the links evenly over the shards",
		Long: `Spread the links evenly over the shards, while the cluster serves, and return when that is done.
To add a shard, first start its nodes with --shard NAME and --join.

The cluster goes on by itself if this command is interrupted. Run it again to go on watching.
It waits for as long as the moves take, unless --timeout is given.`,
		Example: "  skiff cluster rebalance --dry-run\n  skiff cluster rebalance --drain two",
		Args:    argsAsInUsage,
		PreRun:  group.liftDefaultTimeout,
		RunE:    group.withClient(c.run),
	}
	flags := command.Flags()
	flags.StringVar(&c.request.Drain, "drain", "", "empty the shard with this `name`, and retire it")
	flags.BoolVar(&c.request.DryRun, "dry-run", false, "only show what would be moved")
	flags.BoolVar(&c.request.Force, "force", false, "go ahead even if a shard has fewer voters than main, or is down")
	// Above all, the --drain of `skiff serve`, which is a time, must not be taken for a shard.
	settings.MarkAsData(flags)
	return command
}

func (c *rebalanceCommand) run(in invocation) error {
	// An empty name is likelier to be an unset variable of a script than a wish to fill every shard.
	if in.command.Flag("drain").Changed && c.request.Drain == "" {
		return errors.New("--drain needs the name of a shard")
	}
	// A retired shard is gone from the status, so its nodes are looked up now.
	before, err := in.api.ClusterStatus(in.ctx)
	if err != nil {
		return err
	}
	plan, err := in.api.Rebalance(in.ctx, c.request)
	if err != nil {
		return c.explainFailedStart(in.ctx, err)
	}
	if c.request.DryRun {
		return c.printDryRun(in.command, plan)
	}

	if err := c.writePlan(in.command.ErrOrStderr(), plan); err != nil {
		return err
	}
	after, err := awaitRebalance(in)
	if err != nil {
		return err
	}
	return c.printOutcome(in.command, before, after)
}

// explainFailedStart warns that a request which was broken off may have arrived.
func (c *rebalanceCommand) explainFailedStart(ctx context.Context, err error) error {
	if ctx.Err() == nil || c.request.DryRun {
		return err
	}
	return fmt.Errorf("%w. The rebalance may have begun: `skiff cluster status` shows it if so", context.Cause(ctx))
}

func (c *rebalanceCommand) printDryRun(command *cobra.Command, plan client.Rebalance) error {
	if c.group.json {
		return printJSON(command, plan)
	}
	if err := c.writePlan(command.OutOrStdout(), plan); err != nil {
		return err
	}
	if c.request.Drain != "" {
		printResult(command, "Shard %s would be retired.", c.request.Drain)
	}
	if plan.Problem != "" {
		printResult(command, "As things are, it would be refused: %s.", plan.Problem)
	}
	printNotice(command, "This was a dry run: nothing has changed.")
	return nil
}

func (c *rebalanceCommand) writePlan(to io.Writer, plan client.Rebalance) error {
	if len(plan.Moves) == 0 {
		printEscaped(to, "There is nothing to move.")
		return nil
	}
	rows := [][]string{{"FROM", "TO", "SLOTS", "LINKS"}}
	for _, move := range plan.Moves {
		rows = append(rows, []string{move.From, move.To, fmt.Sprint(move.Slots), fmt.Sprint("about ", move.Links)})
	}
	return writeTable(to, rows)
}

// awaitRebalance shows the progress until the rebalance is over, and gives the status then. It rides out servers that
// are down or fail, but gives up on one that refuses the request.
func awaitRebalance(in invocation) (client.ClusterStatus, error) {
	const goesOn = "The rebalance goes on, and `skiff cluster status` shows how far it is"
	progress := newRebalanceProgress(in.command)
	defer progress.endBar()
	for {
		status, err := in.api.ClusterStatus(in.ctx)
		switch {
		case in.ctx.Err() != nil:
			return client.ClusterStatus{}, fmt.Errorf("%w. %s", context.Cause(in.ctx), goesOn)
		case isRefusal(err):
			return client.ClusterStatus{}, fmt.Errorf("%w. %s", err, goesOn)
		case err != nil:
			progress.showObstacle(err.Error())
		case status.Rebalance != nil:
			progress.show(*status.Rebalance)
		case status.Leader == "":
			// A node that has just started, or is cut off, may not know of the rebalance.
			progress.showObstacle("shard main has no leader")
		default:
			return status, nil
		}
		notify.Pause(in.ctx, rebalancePollInterval)
	}
}

func (c *rebalanceCommand) printOutcome(command *cobra.Command, before, after client.ClusterStatus) error {
	drained := c.request.Drain
	if _, isLeft := after.Shard(drained); isLeft {
		return fmt.Errorf("the rebalance is over, but shard %s was not retired: another request may have replaced this one",
			drained)
	}

	if c.group.json {
		if err := printJSON(command, after); err != nil {
			return err
		}
	} else if hasShards(before) {
		printTable(command, shardRows(after))
	}

	for _, shard := range before.Shards {
		if _, isLeft := after.Shard(shard.Name); !isLeft {
			c.printRetirement(command, shard.Name, nodesOfShard(before, shard.Name))
		}
	}
	return nil
}

func (c *rebalanceCommand) printRetirement(command *cobra.Command, shard string, nodes []client.NodeStatus) {
	say := printResult
	if c.group.json {
		say = printNotice // Standard output holds only the JSON.
	}
	say(command, "Shard %s is retired. Its nodes can be stopped: %s.", shard, listIDs(nodes))
}
