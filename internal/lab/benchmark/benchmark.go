// Package benchmark measures real skiff processes by turns with nginx, etcd and SQLite, and checks their answers.
// A wrong answer is an error, and a missed target only a mark in the table. It needs Linux and two cores.
//
// Each Part has a file of its own. It takes a sample of each figure in every round, and then reports rows of the Table.
package benchmark

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"time"

	"github.com/skiff/skiff/internal/lab/launch"
)

const (
	// connections is how many a load usually keeps open. Each may have a request under way when the load ends.
	connections = 64
	// awaitTimeout bounds every wait, so that a run ends by itself.
	awaitTimeout = 10 * time.Minute
	// portBlocks has ports for the new clusters of every round.
	portBlocks = 20
)

// Options sizes a run.
type Options struct {
	Binary string
	// Baseline is another build of skiff, which the part "compare" measures beside Binary.
	Baseline string
	// Folder takes the datasets, the data folders and the logs. It should be empty.
	Folder  string
	Records uint64
	Rounds  int
	// Duration is that of a round of redirects. The other loads run for a share of it, and the soak 10 times as long.
	Duration time.Duration
	Progress io.Writer
}

// Part is what can be run on its own.
type Part struct {
	Name, About string
	// OnlyIfNamed leaves it out of a run that names no part.
	OnlyIfNamed bool
	measure     func(context.Context, *run) error
}

// Parts lists them in the order that they run in.
func Parts() []Part {
	return []Part{
		{Name: "import", measure: measureImport, About: "the dataset onto three nodes, beside sqlite3"},
		{Name: "redirects", measure: measureRedirects, About: "from one node on one core, beside nginx"},
		{Name: "mixed", measure: measureMixed, About: "100 reads to 1 write on three nodes, with each cache"},
		{Name: "unknown", measure: measureUnknown, About: "aliases that don't exist, on a follower"},
		{Name: "creates", measure: measureCreates, About: "durable writes on three nodes, beside etcd"},
		{Name: "catch-up", measure: measureCatchUp, About: "a node that has missed flat-out writes, while they go on"},
		{Name: "restart", measure: measureRestart, About: "after kill -9, beside a small cluster"},
		{Name: "upgrade", measure: measureUpgrade, About: "writes while the cluster version rises"},
		{Name: "expiry", measure: measureExpiry, About: "reads while a ninth of the links expires at once"},
		{Name: "bulk", measure: measureBulk, About: "reads while a ninetieth of the links is changed in bulk, and the list"},
		{Name: "analytics", measure: measureAnalytics, About: "of a link, a tag and everything, over 90 days of visits"},
		{Name: "tenth", measure: measureTenth, About: "time and memory, beside a tenth of the links"},
		{Name: "soak", measure: measureSoak, About: "19,000 reads and 200 writes a second, held"},
		{Name: "forward", measure: measureForward, About: "redirects for another shard's links, beside the node's own"},
		{Name: "move", measure: measureMove, About: "from two shards to three under traffic, beside the import"},
		{Name: "compare", measure: measureCompare, OnlyIfNamed: true, About: "redirects and creates, beside another build"},
		{Name: "scale", measure: measureScale, OnlyIfNamed: true, About: "onto four shards of one node, and then five, once"},
	}
}

// Run measures the named parts, or the usual ones if none is named. After an error the table has what was measured before it.
func Run(ctx context.Context, options Options, names []string) (Table, error) {
	parts, err := chooseParts(names)
	if err != nil {
		return nil, err
	}
	if slices.Contains(names, "compare") && options.Baseline == "" {
		return nil, errors.New("compare needs another build: run scripts/benchmark.sh compare COMMIT, or pass --baseline")
	}
	ports, err := launch.ReservePorts(portBlocks)
	if err != nil {
		return nil, err
	}
	defer ports.Release()

	r := &run{Options: options, ports: ports, clusters: newClusterPool(options, ports)}
	for _, part := range parts {
		r.say("%s: %s", part.Name, part.About)
		err := part.measure(ctx, r)
		r.clusters.stopAll()
		if err != nil {
			return r.table, fmt.Errorf("%s: %w", part.Name, err)
		}
	}
	return r.table, nil
}

// chooseParts keeps the order of Parts, whatever that of the names.
func chooseParts(names []string) ([]Part, error) {
	parts := Parts()
	if len(names) == 0 {
		return slices.DeleteFunc(parts, func(part Part) bool { return part.OnlyIfNamed }), nil
	}
	for _, name := range names {
		if !slices.ContainsFunc(parts, func(part Part) bool { return part.Name == name }) {
			return nil, fmt.Errorf("there is no part %q; --help lists them", name)
		}
	}
	return slices.DeleteFunc(parts, func(part Part) bool { return !slices.Contains(names, part.Name) }), nil
}

// run is what the parts of one run share.
type run struct {
	Options
	ports    *launch.Ports
	clusters *clusterPool
	table    Table
	// writeLoads counts the runs of wrk that have written.
	writeLoads int
}

// path gives the path of a file in the run's folder.
func (r *run) path(name string) string {
	return filepath.Join(r.Folder, name)
}

// byTurns runs each of the turns once in every round, so that changes in the machine's speed touch them alike.
func (r *run) byTurns(turns ...func() error) error {
	for range r.Rounds {
		for _, turn := range turns {
			if err := turn(); err != nil {
				return err
			}
		}
	}
	return nil
}

// report adds a row to the table, and shows its figure at once.
func (r *run) report(measured row) {
	r.table = append(r.table, measured)
	r.say("  %s: %s", measured.work, measured.skiff)
}

func (r *run) say(format string, values ...any) {
	message := fmt.Sprintf(format, values...)
	fmt.Fprintln(r.Progress, time.Now().Format(time.TimeOnly), message)
}

// await tries at the interval until there is no error, and gives the last one if that takes too long.
func await(ctx context.Context, interval time.Duration, try func() error) error {
	return launch.Await(ctx, interval, awaitTimeout, try)
}

// checkCount compares how much a count rose with the requests that were answered. It may have risen by up to underWay
// more, for the requests whose answers the load did not wait for.
func checkCount(what string, rise, answered, underWay int64) error {
	if answered == 0 || rise < answered || rise > answered+underWay {
		return fmt.Errorf("%d requests were answered, and the %s rose by %d", answered, what, rise)
	}
	return nil
}
