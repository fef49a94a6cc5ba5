package main

import (
	"context"
	"crypto/rand"
	"errors"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/skiff/skiff/client"
	"github.com/skiff/skiff/internal/support/notify"
)

// progressInterval is how often a change in bulk is asked how far it is.
const progressInterval = 500 * time.Millisecond

func newBulkCommand() *cobra.Command {
	group := &resourceGroup{}
	command := group.newCommand("bulk", "Change many links at once, and undo that",
		newBulkEditCommand(group),
		newBulkReplaceCommand(group),
		newPlainBulkCommand(group, "delete", "Put links into the bin", client.Bulk{Delete: true}),
		newPlainBulkCommand(group, "restore", "Bring deleted links back", client.Bulk{Restore: true}),
		newPlainBulkCommand(group, "purge", "Remove deleted links for good", client.Bulk{Purge: true}),
		newBulkUndoCommand(group),
	)
	command.Long = "Change the links that you name, or all that a filter picks. --dry-run shows what would happen."
	return command
}

// bulkFlags are those that pick the links of a change in bulk.
type bulkFlags struct {
	filter client.LinkFilter
	all    bool
	dryRun bool
}

// newBulkSubcommand builds a command whose arguments name links. The function says what to do with them.
func newBulkSubcommand(group *resourceGroup, name, short string, work func(*cobra.Command) client.Bulk) *cobra.Command {
	var picked bulkFlags
	command := newSubcommand(group, subcommand[client.BulkResult]{
		use:   name + " [ALIAS...]",
		short: short,
		call: func(in invocation) (client.BulkResult, error) {
			if err := checkNotEmpty(in.command, "tag", "search", "domain", "owner", "team", "state"); err != nil {
				return client.BulkResult{}, err
			}
			bulk, err := picked.pick(work(in.command), in.args)
			if err != nil {
				return client.BulkResult{}, err
			}
			return runBulk(in, bulk)
		},
		print: func(command *cobra.Command, result client.BulkResult) {
			if picked.dryRun {
				printBulkPreview(command, result)
			} else {
				printBulkResult(command, result)
			}
		},
	})

	flags := command.Flags()
	addFilterFlags(flags, &picked.filter)
	addSearchFlag(flags, &picked.filter)
	flags.BoolVar(&picked.all, "all", false, "all the links that you manage, without a filter")
	flags.BoolVar(&picked.dryRun, "dry-run", false, "only show what would happen")
	return command
}

// pick adds to a request which links it is for.
func (f bulkFlags) pick(bulk client.Bulk, aliases []string) (client.Bulk, error) {
	bulk.DryRun = f.dryRun
	if len(aliases) == 0 {
		// A variable that is empty by mistake must not pick every link.
		if len(f.filter.Query()) == 0 && !f.all {
			return client.Bulk{}, errors.New("name the links, pick them with a flag such as --tag, or say --all")
		}
		bulk.Filter = &f.filter
		return bulk, nil
	}

	bulk.Aliases = aliases
	bulk.Domain = f.filter.Domain
	f.filter.Domain = ""
	if len(f.filter.Query()) > 0 || f.all {
		return client.Bulk{}, errors.New("either name the links or pick them with flags; only --domain goes with aliases")
	}
	return bulk, nil
}

func newPlainBulkCommand(group *resourceGroup, name, short string, work client.Bulk) *cobra.Command {
	return newBulkSubcommand(group, name, short, func(*cobra.Command) client.Bulk { return work })
}

func newBulkEditCommand(group *resourceGroup) *cobra.Command {
	var change client.BulkChange
	var set linkFlags
	command := newBulkSubcommand(group, "edit", "Tag, retarget, end or hand over links", func(command *cobra.Command) client.Bulk {
		change.OriginalURL = ifGiven(command, "url", set.url)
		change.ExpireDate = set.expiryField(command)
		change.Owner = ifGiven(command, "set-owner", set.owner)
		change.Team = ifGivenOrNull(command, "set-team", set.team)
		change.UTM = set.utm.changeField(command)
		return client.Bulk{Change: &change}
	})
	command.Example = "  skiff bulk edit --tag spring --add-tag archive --expires 30d\n" +
		"  skiff bulk edit --owner ada --set-team marketing"

	flags := command.Flags()
	flags.StringSliceVar(&change.AddTags, "add-tag", nil, "`tags` to add")
	flags.StringSliceVar(&change.RemoveTags, "remove-tag", nil, "`tags` to take off")
	flags.StringVar(&set.url, "url", "", "the new `target`")
	flags.StringVar(&set.expires, "expires", "", "`when` they end: a date, a time in RFC 3339, a span such as 30d, or never")
	flags.StringVar(&set.owner, "set-owner", "", "as an admin, give them to this `user`")
	flags.StringVar(&set.team, "set-team", "", "give them to this `team`; \"\" for none")
	set.utm.add(flags)
	return command
}

func newBulkReplaceCommand(group *resourceGroup) *cobra.Command {
	var replacement client.Replacement
	command := newBulkSubcommand(group, "replace", "Replace a text, such as a host, in the links' targets", func(*cobra.Command) client.Bulk {
		return client.Bulk{Replace: &replacement}
	})
	command.Example = "  skiff bulk replace --search old.example.com --from //old.example.com/ --to //www.example.com/"

	command.Flags().StringVar(&replacement.From, "from", "", "the `text` to replace; letter case counts")
	command.Flags().StringVar(&replacement.To, "to", "", "the `text` to put in its place")
	// This only fails for a flag that does not exist.
	_ = command.MarkFlagRequired("from")
	_ = command.MarkFlagRequired("to")
	return command
}

func newBulkUndoCommand(group *resourceGroup) *cobra.Command {
	return newSubcommand(group, subcommand[client.BulkResult]{
		use:   "undo ID",
		short: "Undo a change in bulk, but for the links that have changed since",
		call: func(in invocation) (client.BulkResult, error) {
			done, err := in.api.BulkProgress(in.ctx, in.args[0])
			if err != nil {
				return client.BulkResult{}, err
			}
			defer showBulkProgress(in, done.UndoID, done.Changed)()
			return in.api.UndoBulk(in.ctx, in.args[0])
		},
		print: printBulkResult,
	})
}

// runBulk first makes a dry run, which gives the id and the total that the progress needs.
func runBulk(in invocation, bulk client.Bulk) (client.BulkResult, error) {
	bulk.IdempotencyKey = rand.Text()
	trial := bulk
	trial.DryRun = true
	preview, err := in.api.ChangeLinks(in.ctx, trial)
	if err != nil || bulk.DryRun {
		return preview, err
	}

	defer showBulkProgress(in, preview.ID, preview.Changed)()
	result, err := in.api.ChangeLinks(in.ctx, bulk)
	if err != nil {
		printNotice(in.command, "Some links may have changed, or may still. `skiff bulk undo %s` takes that back.", preview.ID)
	}
	return result, err
}

// showBulkProgress keeps a bar up to date until the returned function is called. A quick change gets none.
func showBulkProgress(in invocation, id string, total int) (stop func()) {
	ctx, cancel := context.WithCancel(in.ctx)
	var showing sync.WaitGroup
	showing.Go(func() {
		if total == 0 || !notify.Pause(ctx, progressInterval) {
			return
		}
		bar := newProgressBar(in.command, "Changing", int64(total))
		// The bar only fails to write to the terminal, and a failed question only leaves it where it is.
		defer func() { _ = bar.Finish() }()
		for notify.Pause(ctx, progressInterval) {
			if progress, err := in.api.BulkProgress(ctx, id); err == nil {
				_ = bar.Set(min(progress.Changed, total))
			}
		}
	})
	return func() {
		cancel()
		showing.Wait()
	}
}
