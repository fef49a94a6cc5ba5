package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/spf13/cobra"

	"github.com/skiff/skiff/client"
	"github.com/skiff/skiff/internal/support/notify"
)

// statusPollInterval is how often a command that waits for the nodes asks how far they are.
const statusPollInterval = 100 * time.Millisecond

func newClusterStatusCommand(group *clusterGroup) *cobra.Command {
	var wait bool
	command := &cobra.Command{
		Use:   "status",
		Short: "Show each node's role and progress",
		Args:  argsAsInUsage,
		RunE: group.withClient(func(in invocation) error {
			if wait {
				return group.printStatusOnceCaughtUp(in, isCaughtUp)
			}
			status, err := in.api.ClusterStatus(in.ctx)
			if err != nil {
				return err
			}
			return group.printStatus(in.command, status)
		}),
	}
	command.Flags().BoolVar(&wait, "wait", false, "return once every node, read replicas included, has caught up with its leader")
	return command
}

// printStatusOnceCaughtUp waits until each shard has a leader and every node satisfies the rule. It also waits for a server
// that is not listening yet, but gives up on one that refuses the request.
func (g *clusterGroup) printStatusOnceCaughtUp(in invocation, rule caughtUpRule) error {
	check := newCatchUpCheck(in.api, rule)
	lastNotice := time.Now()
	for {
		status, err := check.poll(in.ctx)
		if err == nil {
			return g.printStatus(in.command, status)
		}
		if isRefusal(err) {
			return err
		}

		if !notify.Pause(in.ctx, statusPollInterval) {
			return fmt.Errorf("%w: %w", context.Cause(in.ctx), err)
		}
		if time.Since(lastNotice) > logInterval {
			printNotice(in.command, "Waiting: %v", err)
			lastNotice = time.Now()
		}
	}
}

// isRefusal reports whether a server found fault with the request itself, so that asking again would not help.
func isRefusal(err error) bool {
	problem, answered := errors.AsType[*client.Problem](err)
	return answered && problem.Status < http.StatusInternalServerError
}

func (g *clusterGroup) printStatus(command *cobra.Command, status client.ClusterStatus) error {
	if g.json {
		return printJSON(command, status)
	}
	if status.Problem != "" {
		printResult(command, "This node is in no cluster yet, and is still trying to join: %s", status.Problem)
		return nil
	}
	if len(status.Nodes) == 0 {
		printResult(command, "This node is in no cluster yet. "+
			"`skiff cluster bootstrap` begins one, and `skiff cluster join PEER` joins one.")
		return nil
	}

	if err := writeStatusTables(command.OutOrStdout(), status); err != nil {
		return err
	}
	printStatusNotes(command, status)
	return nil
}

func writeStatusTables(to io.Writer, status client.ClusterStatus) error {
	if !hasShards(status) {
		return writeTable(to, nodeRows(status))
	}
	if err := writeTable(to, nodeRowsByShard(status)); err != nil {
		return err
	}
	printEscaped(to, "")
	return writeTable(to, shardRows(status))
}

func printStatusNotes(command *cobra.Command, status client.ClusterStatus) {
	for _, node := range status.Nodes {
		if node.Problem != "" {
			printResult(command, "%s: %s", node.ID, node.Problem)
		}
		for _, finding := range node.Damage {
			printResult(command, "  - %s", finding)
		}
	}
	if note := status.UpgradeNote(); note != "" {
		printResult(command, "%s", note)
	} else if status.ClusterVersion > 0 {
		printResult(command, "The cluster is at version %d.", status.ClusterVersion)
	}
	if status.Backup != nil {
		printBackupNotes(command, *status.Backup)
	}
	if hasShards(status) {
		printShardNotes(command, status)
	} else if status.Leader == "" {
		printResult(command,
			"There is no leader: links are served, but writes are refused until a majority of the voters is up.")
	}
}

func printBackupNotes(command *cobra.Command, backup client.BackupStatus) {
	if backup.LastGood == nil {
		printResult(command, "There is no good backup in %s yet.", backup.To)
	} else {
		printResult(command, "The last good backup is %s, made by %s %s.", backup.Name, backup.Node, backup.Age())
	}
	if backup.Problem != "" {
		printResult(command, "Backups: %s", backup.Problem)
	}
}

func nodeRows(status client.ClusterStatus) [][]string {
	rows := [][]string{statusHeader()}
	for _, node := range status.Nodes {
		rows = append(rows, statusRow(node, status.Leader))
	}
	return rows
}

func statusHeader() []string {
	return []string{"ID", "ADDRESS", "ROLE", "STATE", "APPLIED", "LINKS", "VERSION"}
}

func statusRow(node client.NodeStatus, leader string) []string {
	row := []string{node.ID, node.Address, node.Role(leader), node.State()}
	if !node.Reachable {
		return append(row, "-", "-", "-")
	}
	return append(row, fmt.Sprint(node.AppliedIndex), fmt.Sprint(node.Links), node.Version)
}
