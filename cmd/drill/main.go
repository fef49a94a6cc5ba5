// Command drill kills, freezes and partitions real skiff processes on loopback while clients use them, and checks
// that every promise held. docs/reliability.md describes it.
package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/skiff/skiff/internal/lab/drill"
)

// seedLimit keeps a drawn seed short enough to type.
const seedLimit = 1_000_000

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // A second signal ends the program at once.
	if err := newCommand().ExecuteContext(ctx); err != nil {
		fmt.Fprintln(os.Stderr, "drill:", err)
		os.Exit(1)
	}
}

func newCommand() *cobra.Command {
	options := drill.Options{Progress: printProgress}
	var without string
	command := &cobra.Command{
		Use:           "drill [SCENARIO...]",
		Long:          help(),
		SilenceErrors: true,
		SilenceUsage:  true,
		RunE: func(command *cobra.Command, names []string) error {
			if err := checkSize(options); err != nil {
				return err
			}
			var err error
			options.Without, err = findSafeguard(without)
			if err != nil {
				return err
			}
			scenarios, err := chooseScenarios(names, options)
			if err != nil {
				return err
			}
			options.Scenarios = scenarios
			if !command.Flag("seed").Changed {
				options.Seed = rand.Uint64N(seedLimit) //nolint:gosec // It only varies the faults.
			}
			return run(command.Context(), options)
		},
	}
	flags := command.Flags()
	flags.IntVar(&options.Shards, "shards", 1, "grow to `N` shards of three nodes, and keep links moving between them")
	flags.IntVar((*int)(&options.Voters), "voters", int(drill.ThreeVoters), "give the one shard `N` nodes: 3 or 5")
	flags.StringVar(&without, "without", "", "build the nodes without this `safeguard`, to see the drill fail")
	flags.IntVar(&options.Random, "random", 0, "run `N` faults drawn at random")
	flags.Uint64Var(&options.Seed, "seed", 0,
		"`number` that picks the faults, their victims and their lengths (default: a new one)")
	flags.StringVar(&options.Logs, "out", filepath.Join("logs", "drill"),
		"`folder` for the timeline, the violations and the nodes' logs")
	return command
}

func help() string {
	var text strings.Builder
	text.WriteString("Run faults against skiff processes, and check every promise. With no scenario named\n")
	text.WriteString("and no --random, each of these runs once, if there are shards enough for it:\n")
	for _, scenario := range drill.Scenarios() {
		fmt.Fprintf(&text, "\n  %-24s %s", scenario.Name, scenario.About)
		if scenario.MinShards > 1 {
			fmt.Fprintf(&text, " (needs --shards %d)", scenario.MinShards)
		}
		if scenario.OnlyWith == drill.FiveVoters {
			text.WriteString(" (needs --voters 5)")
		}
	}
	text.WriteString("\n\n--without takes these, each with a scenario that notices:\n")
	for _, safeguard := range drill.Safeguards() {
		fmt.Fprintf(&text, "\n  %-24s %s", safeguard.Name, safeguard.NoticedBy)
	}
	return text.String()
}

func checkSize(options drill.Options) error {
	switch {
	case options.Shards < 1 || options.Shards > drill.MaxShards:
		return fmt.Errorf("--shards must be from 1 to %d", drill.MaxShards)
	case options.Voters != drill.ThreeVoters && options.Voters != drill.FiveVoters:
		return errors.New("--voters must be 3 or 5")
	case options.Voters == drill.FiveVoters && options.Shards > 1:
		return errors.New("--voters 5 is for one shard")
	}
	return nil
}

// findSafeguard gives nil for no name.
func findSafeguard(name string) (*drill.Safeguard, error) {
	if name == "" {
		return nil, nil
	}
	for _, safeguard := range drill.Safeguards() {
		if safeguard.Name == name {
			return &safeguard, nil
		}
	}
	return nil, fmt.Errorf("there is no safeguard %q; --help lists them", name)
}

func printProgress(number, of int, scenario string) {
	fmt.Fprintf(os.Stderr, "%d/%d %s\n", number, of, scenario)
}

// chooseScenarios gives those that are named, or all if the user asked for neither named nor random ones.
func chooseScenarios(names []string, options drill.Options) ([]drill.Scenario, error) {
	all := drill.Scenarios()
	if len(names) == 0 && options.Random == 0 {
		return slices.DeleteFunc(all, func(scenario drill.Scenario) bool { return !scenario.Fits(options) }), nil
	}
	var chosen []drill.Scenario
	for _, name := range names {
		i := slices.IndexFunc(all, func(scenario drill.Scenario) bool { return scenario.Name == name })
		if i < 0 {
			return nil, fmt.Errorf("there is no scenario %q; --help lists them", name)
		}
		if all[i].MinShards > options.Shards {
			return nil, fmt.Errorf("the scenario %s needs --shards %d or more", name, all[i].MinShards)
		}
		if !all[i].Fits(options) {
			return nil, fmt.Errorf("the scenario %s needs --voters %d", name, all[i].OnlyWith)
		}
		chosen = append(chosen, all[i])
	}
	return chosen, nil
}

func run(ctx context.Context, options drill.Options) error {
	if err := os.MkdirAll(options.Logs, 0o750); err != nil {
		return err
	}
	fmt.Fprintf(os.Stderr, "Building skiff and starting its nodes, with --seed %d.\n", options.Seed)
	result, err := drill.Run(ctx, options)
	if err != nil {
		return err
	}
	fmt.Println(result)

	violationsPath := filepath.Join(options.Logs, "violations.txt")
	if err := os.WriteFile(violationsPath, []byte(result.AllViolations()), 0o600); err != nil {
		return err
	}
	svg, err := result.Timeline()
	if err != nil {
		return err
	}
	timelinePath := filepath.Join(options.Logs, "timeline.svg")
	if err := os.WriteFile(timelinePath, svg, 0o600); err != nil {
		return err
	}
	fmt.Fprintf(os.Stderr, "The timeline is %s, beside the nodes' logs.\n", timelinePath)

	if len(result.Violations) > 0 {
		return fmt.Errorf("a promise was broken; %s lists every breach", violationsPath)
	}
	return nil
}
