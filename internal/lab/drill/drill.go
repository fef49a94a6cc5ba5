// Package drill runs faults against real skiff processes under traffic, records every request, and checks the
// record against Skiff's promises.
//
// A run has these parts:
//
//   - The cluster is the nodes, and the ways to ask how they are. They call each other through the network's proxies.
//   - The traffic is the clients, of the plain port and of the web port. Its routed part adds domains,
//     and links that choose where they lead.
//   - A Scenario does harm through the injector. It first declares the Duty that each node still has meanwhile.
//   - With several shards, the mover adds them, and then drains and fills the last one over and over.
//   - The History records all of that, and Check judges it afterwards. Check reads nothing else.
//
// Nodes and shards are known by their index. With three voters, shard 0 is main and has the nodes 0 to 2,
// shard 1 has 3 to 5, and so on.
package drill

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"time"

	"github.com/skiff/skiff/fsm"
	"github.com/skiff/skiff/internal/lab/launch"
	"github.com/skiff/skiff/internal/support/crashpoint"
	"github.com/skiff/skiff/internal/support/notify"
)

const (
	// calmBeforeFaults is how long the traffic runs before the first fault.
	calmBeforeFaults = time.Second
	// calmAfterFault is how long it runs undisturbed after each. That traffic still counts for the fault.
	calmAfterFault = 500 * time.Millisecond
)

// Options says which faults to make.
type Options struct {
	// Shards is how many shards the cluster grows to, from 1 to MaxShards.
	Shards int
	Voters Voters
	// Without, if set, is a safeguard that the nodes are built without. The drill should then fail.
	Without *Safeguard
	// Scenarios are run first, in order.
	Scenarios []Scenario
	// Random is how many more are drawn by the seed, which also picks their victims and how long they last.
	Random int
	Seed   uint64
	// Logs is the folder for the nodes' logs.
	Logs string
	// Progress is told of each fault as it begins.
	Progress func(number, of int, scenario string)
}

// Run returns an error only if the drill itself could not run. What the cluster did wrong is in the result.
func Run(ctx context.Context, options Options) (*Result, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel() // This closes the proxies.

	folder, err := os.MkdirTemp("", "skiff-drill-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(folder)

	ports, err := launch.ReservePorts(1)
	if err != nil {
		return nil, err
	}
	defer ports.Release()

	fromRelease, err := startsFromRelease(options.Scenarios)
	if err != nil {
		return nil, err
	}
	built, err := buildBinaries(ctx, folder, fromRelease, options.Without)
	if err != nil {
		return nil, err
	}
	nodes, err := prepareNodes(options, built, folder, ports)
	if err != nil {
		return nil, err
	}
	defer nodes.Kill()

	d, err := startDrill(ctx, nodes, options.Voters, built, crashpoint.Holds(folder))
	if err != nil {
		return nil, fmt.Errorf("start the cluster: %w", err)
	}
	stalls, err := watchForStalls(ctx, folder, d.clock)
	if err != nil {
		return nil, err
	}
	violations := d.run(ctx, options)
	d.history.Stalls = stalls.stop()
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	return &Result{History: d.history, Violations: violations}, nil
}

// clock tells the time since the start of the drill.
type clock struct {
	start time.Time
}

func (c *clock) now() time.Duration {
	return time.Since(c.start)
}

// drill is one run. It takes the cluster through the scenarios, and fills in the history.
type drill struct {
	clock    *clock
	cluster  *cluster
	network  *network
	traffic  *traffic
	mover    *mover
	history  *History
	binaries binaries
	holds    crashpoint.Holds
}

// startDrill starts main's nodes behind their proxies, and waits until they are a cluster. The traffic does not run yet.
func startDrill(
	ctx context.Context, nodes *launch.Cluster, voters Voters, built binaries, holds crashpoint.Holds,
) (*drill, error) {
	network := &network{}
	for index, node := range nodes.Nodes {
		if err := network.startProxy(ctx, index, node.PeerProxy, node.Peer); err != nil {
			return nil, err
		}
	}

	clock := &clock{}
	httpClient := newHTTPClient()
	cluster, err := newCluster(nodes, voters, httpClient, clock)
	if err != nil {
		return nil, err
	}
	traffic, err := newTraffic(nodes, voters, httpClient, clock)
	if err != nil {
		return nil, err
	}
	if err := cluster.addShard(ctx); err != nil {
		return nil, err
	}
	traffic.clients.restore(voters.nodesOf(mainShard)...)

	clock.start = time.Now() // The history begins here, with a whole cluster.
	cluster.heldSince = 0
	firstPhase := cluster.newPhase(allNodes(Everything))
	history := &History{Shards: len(nodes.Shards()), Voters: voters, Phases: []Phase{firstPhase}}
	return &drill{
		clock:    clock,
		cluster:  cluster,
		network:  network,
		traffic:  traffic,
		mover:    newMover(cluster, traffic, history),
		history:  history,
		binaries: built,
		holds:    holds,
	}, nil
}

// run makes the faults and checks the history. If it can't get that far, the reason is the first violation.
func (d *drill) run(ctx context.Context, options Options) []Violation {
	if err := d.runFaults(ctx, options); err != nil {
		return d.failure(err)
	}
	if err := d.readFinalState(ctx); err != nil {
		return d.failure(err)
	}
	return Check(d.history)
}

func (d *drill) failure(err error) []Violation {
	reason := Violation{Rule: ScenarioPassed, At: d.clock.now(), Detail: err.Error()}
	return append([]Violation{reason}, checkUnfinished(d.history)...)
}

// runFaults runs every scenario under traffic. When it returns, the traffic has ended and is in the history.
func (d *drill) runFaults(ctx context.Context, options Options) error {
	random := rand.New(rand.NewPCG(options.Seed, 0)) //nolint:gosec // It has to be repeatable.
	named := withGrowth(options.Scenarios, options.Shards)
	scenarios := slices.Concat(named, drawScenarios(random, options))

	trafficCtx, stopTraffic := context.WithCancel(ctx)
	defer func() {
		stopTraffic()
		d.traffic.clients.wait()
		d.history.Requests = d.traffic.plain.requests.all
		d.history.Calls = d.traffic.web.calls.all
		d.history.Routed = d.traffic.routed.record()
	}()
	if err := d.traffic.start(trafficCtx); err != nil {
		return err
	}
	startRoutedTraffic := func() error { return d.startRoutedTraffic(trafficCtx) }
	// The release has no domains, so the upgrade starts that traffic itself, once the version has risen.
	upgradesFirst := len(scenarios) > 0 && scenarios[0].Name == upgradeName
	if !upgradesFirst {
		if err := startRoutedTraffic(); err != nil {
			return err
		}
	}

	notify.Pause(ctx, calmBeforeFaults)
	for i, scenario := range scenarios {
		options.Progress(i+1, len(scenarios), scenario.Name)
		in := &injector{
			clock:              d.clock,
			cluster:            d.cluster,
			network:            d.network,
			traffic:            d.traffic,
			mover:              d.mover,
			history:            d.history,
			binaries:           d.binaries,
			holds:              d.holds,
			startRoutedTraffic: startRoutedTraffic,
			random:             random,
			randomLength:       i >= len(named),
		}
		if err := d.runFault(ctx, scenario, in); err != nil {
			return err
		}
		notify.Pause(ctx, calmAfterFault)
	}
	return d.mover.finish(ctx)
}

// startRoutedTraffic first waits until main's nodes have the cluster version that this traffic needs.
func (d *drill) startRoutedTraffic(ctx context.Context) error {
	for _, node := range d.cluster.voters.nodesOf(mainShard) {
		if err := d.cluster.awaitMetricAtLeast(ctx, node, "skiff_cluster_version", fsm.Version); err != nil {
			return err
		}
	}
	return d.traffic.routed.start(ctx)
}

// runFault takes the cluster from being whole, through one scenario, to being whole again.
func (d *drill) runFault(ctx context.Context, scenario Scenario, in *injector) error {
	if err := d.cluster.awaitWhole(ctx); err != nil {
		return fmt.Errorf("before %s: %w", scenario.Name, err)
	}

	index := len(d.history.Faults)
	d.history.Faults = append(d.history.Faults, Fault{Scenario: scenario.Name, Start: d.clock.now()})
	defer func() { d.history.Faults[index].End = d.clock.now() }()

	if err := in.prepareFor(ctx, scenario); err != nil {
		return fmt.Errorf("before %s: %w", scenario.Name, err)
	}
	d.traffic.plain.raceCollidingURLs(index)
	if err := scenario.run(ctx, in); err != nil {
		return fmt.Errorf("%s: %w", scenario.Name, err)
	}
	if err := d.cluster.awaitWhole(ctx); err != nil {
		return fmt.Errorf("%s: %w", scenario.Name, err)
	}
	in.expect(allNodes(Everything))
	return in.clearFilesSetAside()
}

// readFinalState asks every node for all that the traffic may have left on it.
func (d *drill) readFinalState(ctx context.Context) error {
	if err := d.cluster.awaitNothingPending(ctx); err != nil {
		return err
	}
	visits, err := d.traffic.web.visitsShown(ctx)
	if err != nil {
		return err
	}
	d.history.Visits = visits
	d.history.AllVisits, err = d.traffic.web.allVisitsShown(ctx)
	if err != nil {
		return err
	}

	d.history.ReadAt = d.clock.now()
	d.history.Final = d.traffic.plain.readEverything()
	webLinks := d.traffic.web.readEverything()
	d.history.Calls = d.traffic.web.calls.all // Those reads have added to the calls.
	d.traffic.routed.visitors.readEverything(ctx)
	d.history.Routed = d.traffic.routed.record()

	routedLinks, err := d.traffic.routed.countLinks(ctx)
	if err != nil {
		return err
	}
	d.history.WebLinks = webLinks + routedLinks + d.mover.cargo.links

	replicas, err := d.cluster.verifyReplicas(ctx)
	if err != nil {
		return err
	}
	for _, replica := range replicas {
		d.history.Stored = append(d.history.Stored, replica.Links)
		d.history.Checksums = append(d.history.Checksums, replica.Checksum)
	}
	return nil
}
