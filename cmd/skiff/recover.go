package main

import (
	"bufio"
	"cmp"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skiff/skiff/client"
	"github.com/skiff/skiff/internal/node"
	"github.com/skiff/skiff/internal/node/datadir"
)

func newClusterRecoverCommand(group *clusterGroup) *cobra.Command {
	var confirmed bool
	command := &cobra.Command{
		Use:   "recover",
		Short: "Carry on from one survivor, when a majority is lost for good",
		Long: `Make the stopped node in --data begin a new cluster with what it holds. This is for when a
majority of the nodes is lost for good; if they can be started again, do that instead.

In a cluster with shards, this is done for the one shard that has lost its majority. The
survivor takes that shard's place, and the other shards go on as they are.

The new cluster rises to this binary's version at once, unless the node has --hold-upgrade.`,
		Args: argsAsInUsage,
		RunE: func(command *cobra.Command, _ []string) error {
			return runRecover(command, group, confirmed)
		},
	}
	command.Flags().BoolVar(&confirmed, "yes", false, "go on without asking")
	return command
}

// runRecover forces a new cluster from one node. It works on that node's data folder, and calls no server.
func runRecover(command *cobra.Command, group *clusterGroup, confirmed bool) error {
	dir := cmp.Or(datadir.Dir(group.data), datadir.Default)
	confirm := func(survivor node.Survivor) error {
		describeLoss(command, dir, survivor)
		if confirmed {
			return nil
		}
		return askForConfirmation(command)
	}
	if err := node.Recover(dir, confirm); err != nil {
		return err
	}

	nextSteps := client.Message{
		Message: "Start this node: it will begin a new cluster. Then start the others with empty folders and --join.",
	}
	if group.json {
		return printJSON(command, nextSteps)
	}
	printMessage(command, nextSteps)
	return nil
}

// describeLoss says what the survivor holds, so that the operator can judge what a recovery would lose.
func describeLoss(command *cobra.Command, dir datadir.Dir, survivor node.Survivor) {
	printNotice(command, "%s holds %d links at index %d, and %d later entries of the log, which will be applied too.",
		dir, survivor.Links, survivor.AppliedIndex, survivor.Unapplied)
	if survivor.LogDamage != "" {
		printNotice(command, "Its log will be set aside: %s.", survivor.LogDamage)
	}
	if survivor.DatabaseDamage != "" {
		printNotice(command, "Its database is damaged, and no other node will be given a copy of it: %s. "+
			"A sound survivor or a backup would be better.", survivor.DatabaseDamage)
	}
	if survivor.Holding != nil {
		printNotice(command, "It belongs to the shard %s. The other shards are not changed.", survivor.Holding.Shard)
	}
	if !survivor.LastWritten.IsZero() {
		printNotice(command, "Its newest entry was written at %s.", formatTime(survivor.LastWritten))
	}
	printNotice(command,
		"Writes that the cluster acknowledged after that, or that had not reached this node, will be lost.")
	printNotice(command, "The other nodes will be turned away until their data folders are emptied.")
}

func askForConfirmation(command *cobra.Command) error {
	printNotice(command, "Type yes to go on:")
	input := bufio.NewReader(newInterruptibleReader(command.Context(), command.InOrStdin()))
	// If the input ends or fails before a line break, what came until then is the answer.
	answer, _ := input.ReadString('\n')
	if !strings.EqualFold(strings.TrimSpace(answer), "yes") {
		return errors.New("nothing was changed; --yes goes on without asking")
	}
	return nil
}
