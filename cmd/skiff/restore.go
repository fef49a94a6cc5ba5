package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skiff/skiff/client"
	"github.com/skiff/skiff/internal/backups"
	"github.com/skiff/skiff/internal/damage"
	"github.com/skiff/skiff/internal/node"
	"github.com/skiff/skiff/internal/node/datadir"
	"github.com/skiff/skiff/internal/shard/backup"
	"github.com/skiff/skiff/internal/store/archive"
)

func newRestoreCommand() *cobra.Command {
	dir := datadir.Default
	var choice backup.Choice
	command := &cobra.Command{
		Use:   "restore FILE|FOLDER|s3://BUCKET/PREFIX",
		Short: "Lay a backup into an empty data folder",
		Long: `Lay a backup into an empty data folder. The node that starts there begins a new cluster,
whatever its join settings, with the backup's links and keys. Empty nodes can then join it.

A folder or a prefix stands for its newest scheduled backup. A bucket needs the same
AWS_ variables as the nodes.

A backup of several shards is restored into one database, unless --shard picks one of them.
Then restore each other shard on a machine of its own, and start it with --join.

The new cluster rises to this binary's version at once, unless the node has --hold-upgrade.`,
		Args: argsAsInUsage,
		RunE: func(command *cobra.Command, args []string) error {
			return runRestore(command, args[0], dir, choice)
		},
	}
	command.Flags().StringVar((*string)(&dir), "data", string(dir), "data `folder` to fill")
	command.Flags().StringVar(&choice.Shard, "shard", "", "restore only the shard of this `name`")
	command.Flags().BoolVar(&choice.Rejoin, "rejoin", false,
		"let that shard take its place in the running cluster, which has lost it for good")
	return command
}

func runRestore(command *cobra.Command, address string, dir datadir.Dir, choice backup.Choice) error {
	file, path, err := backups.Open(command.Context(), address)
	if err != nil {
		return err
	}
	defer file.Close()
	if path != address {
		printNotice(command, "Restoring %s.", path)
	}

	restored, err := node.Restore(file, dir, choice)
	if errors.Is(err, archive.ErrDamaged) {
		return fmt.Errorf("%s is %w; nothing was changed", path, err)
	}
	if damage.Is(err) {
		return fmt.Errorf("%s was made of damaged data, so nothing was restored; try an earlier backup: %w", path, err)
	}
	if err != nil {
		return err
	}
	printResult(command, "Restored %d links into %s. %s", restored.Links, dir, stepsAfterRestore(restored, choice))
	return nil
}

func stepsAfterRestore(restored backup.Restored, choice backup.Choice) string {
	const startOthers = "Start this node, and then the others with empty folders and --join."
	shards := strings.Join(restored.Shards, ", ")
	switch {
	case len(restored.Shards) < 2:
		return startOthers
	case choice.Shard == "":
		return fmt.Sprintf("They are those of the shards %s, and are all in main now. %s", shards, startOthers)
	case choice.Rejoin && choice.Shard == client.MainShard:
		return "Users, keys and domains go back to this backup on every shard, so revoke again what was revoked since. " +
			startOthers
	case choice.Rejoin:
		return fmt.Sprintf("Start this node, and then the others of the shard with empty folders, --shard %s and --join.",
			choice.Shard)
	default:
		return fmt.Sprintf("The cluster needs each of the shards %s. Restore each into a folder of its own, "+
			"start main's node, and then the others with --join.", shards)
	}
}
