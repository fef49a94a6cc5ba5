package main

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/skiff/skiff/internal/node/settings"
	"github.com/skiff/skiff/internal/shard/backup"
	"github.com/skiff/skiff/internal/store"
)

// backupCommand is `skiff backup`.
type backupCommand struct {
	connection
	json bool
}

func newBackupCommand() *cobra.Command {
	c := &backupCommand{}
	command := &cobra.Command{
		Use:   "backup FILE",
		Short: "Back up the cluster while it serves",
		Long: `Back up the cluster while it serves. FILE holds every link and the hashes of the keys,
but not the cluster secret. It is replaced only by a backup that has arrived whole, and
whose content has passed its checks. Those need as much free space again, beside FILE.`,
		Args: argsAsInUsage,
		// Without a quorum, only a holder of the cluster secret gets a backup.
		PreRun: c.useSecret,
		RunE:   c.run,
	}
	c.addFlags(command.Flags())
	command.Flags().BoolVar(&c.json, "json", false, "print the result as JSON")
	return command
}

func (c *backupCommand) run(command *cobra.Command, args []string) error {
	path := args[0]
	api, err := c.newClient(noRetry)
	if err != nil {
		return err
	}
	file, err := createPending(path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Cleanup() }()

	info, err := api.Backup(command.Context(), file)
	if err != nil {
		return withAdvice(fmt.Errorf("no backup was made: %w", err))
	}
	if err := checkBackup(command.Context(), file.File, path); err != nil {
		return fmt.Errorf("no backup was made, as what arrived fails its check: %w", err)
	}
	if err := file.CloseAtomicallyReplace(); err != nil {
		return fmt.Errorf("no backup was made: %w", err)
	}

	if info.Unconfirmed {
		printNotice(command, "Warning: the cluster has no quorum, so this backup may lack the latest writes.")
	}
	if c.json {
		return printJSON(command, info)
	}
	printResult(command, "Wrote %s (%v).", path, settings.Bytes(info.Bytes))
	return nil
}

// checkBackup reads all that has arrived, as a restore would. A node of the first release has not checked what it sent.
func checkBackup(ctx context.Context, arrived io.ReadSeeker, path string) error {
	if _, err := arrived.Seek(0, io.SeekStart); err != nil {
		return err
	}
	err := backup.Verify(ctx, arrived, path)
	if errors.Is(err, store.ErrNewerFormat) {
		return nil // This build can't read it, and the newer one that sent it has checked it.
	}
	return err
}
