// Command benchmark measures Skiff beside nginx, etcd and SQLite. scripts/benchmark.sh runs it, and docs/performance.md
// has the method.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/skiff/skiff/internal/lab/benchmark"
)

// These bound the flags. The message in checkOptions repeats them.
const (
	minRecords  = 20_000
	maxRounds   = 20
	minDuration = time.Second
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // A second signal ends the program at once.
	if err := newCommand().ExecuteContext(ctx); err != nil {
		fmt.Fprintln(os.Stderr, "benchmark:", err)
		os.Exit(1)
	}
}

func newCommand() *cobra.Command {
	options := benchmark.Options{Progress: os.Stderr}
	var parentFolder string
	command := &cobra.Command{
		Use:           "scripts/benchmark.sh [PART...]",
		Long:          help(),
		SilenceErrors: true,
		SilenceUsage:  true,
		RunE: func(command *cobra.Command, parts []string) error {
			return run(command.Context(), options, parentFolder, parts)
		},
	}
	flags := command.Flags()
	flags.StringVar(&options.Binary, "binary", "bin/skiff", "the skiff to measure")
	flags.StringVar(&options.Baseline, "baseline", "", "the skiff that compare measures beside it")
	flags.StringVar(&parentFolder, "in", os.TempDir(), "`folder` on the disk to measure, with 8 GB free; scale takes 250 bytes a record")
	flags.Uint64Var(&options.Records, "records", 9_250_000, "links to load")
	flags.IntVar(&options.Rounds, "rounds", 3, "turns that each side of a pair takes")
	flags.DurationVar(&options.Duration, "duration", time.Minute,
		"of a round of redirects; the other loads scale with it")
	return command
}

func help() string {
	var text strings.Builder
	text.WriteString("Measure Skiff by turns with its baselines, and print medians and ratios. ")
	text.WriteString("With no part named, all run but those with a *:\n")
	for _, part := range benchmark.Parts() {
		name := part.Name
		if part.OnlyIfNamed {
			name += " *"
		}
		fmt.Fprintf(&text, "\n  %-10s %s", name, part.About)
	}
	text.WriteString("\n\n`scripts/benchmark.sh compare COMMIT [flags]` builds that commit, and takes it as --baseline.")
	return text.String()
}

func checkOptions(options benchmark.Options) error {
	roundsInRange := options.Rounds >= 1 && options.Rounds <= maxRounds
	if options.Records < minRecords || !roundsInRange || options.Duration < minDuration {
		return errors.New("it takes at least 20,000 --records, 1 to 20 --rounds and a --duration of 1s or more")
	}
	return nil
}

// run measures in a new folder within the parent, and removes that folder unless it may explain a failure.
func run(ctx context.Context, options benchmark.Options, parentFolder string, parts []string) error {
	if err := checkOptions(options); err != nil {
		return err
	}
	parentFolder, err := filepath.Abs(parentFolder)
	if err != nil {
		return err
	}
	options.Folder, err = os.MkdirTemp(parentFolder, "skiff-benchmark-")
	if err != nil {
		return err
	}

	table, err := benchmark.Run(ctx, options, parts)
	if len(table) > 0 {
		fmt.Print(table) // Even after an error, it has the parts that were finished.
	}
	interrupted := ctx.Err() != nil
	if err != nil && !interrupted && !isEmpty(options.Folder) {
		return fmt.Errorf("%w\nThe data and the logs are left in %s", err, options.Folder)
	}
	return errors.Join(err, os.RemoveAll(options.Folder))
}

func isEmpty(folder string) bool {
	entries, err := os.ReadDir(folder)
	return err == nil && len(entries) == 0
}
