package drill

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"

	"github.com/skiff/skiff/internal/support/crashpoint"
)

const (
	upgradeName = "upgrade"
	growName    = "add-shards"
)

// Scenario is one kind of fault. It does its harm and undoes it, and leaves the recovery to the cluster.
type Scenario struct {
	Name, About string
	// MinShards is how many shards it needs. It is zero if any number will do.
	MinShards int
	// OnlyWith is the number of voters that it needs. It is zero if any will do.
	OnlyWith Voters
	run      func(context.Context, *injector) error

	// links is the state that it begins in, if the cluster has several shards.
	links linkState
	// needsLastingShard keeps it away from a shard that is being drained. Such a shard may retire at any moment, and then
	// takes no more entries, no longer becomes ready, and would be founded anew by a wiped node.
	needsLastingShard bool
	// neverDrawn keeps it out of the random faults.
	neverDrawn bool
}

// linkState says what the links of a cluster with several shards are doing.
type linkState int

const (
	// linksMoving means that a rebalance has been started, and has not been seen to end.
	linksMoving linkState = iota
	// linksAtRest means that none is running. The last shard may be empty.
	linksAtRest
	// linksSpread means that none is running, and that every shard has its share.
	linksSpread
)

// Scenarios lists all that this system can run.
func Scenarios() []Scenario {
	all := []Scenario{{
		Name:       upgradeName,
		About:      "start from the release, and take the nodes to this build one at a time, with faults on the way",
		OnlyWith:   ThreeVoters,
		run:        upgrade,
		neverDrawn: true, // It happens only once.
	}, growthScenario()}
	for _, fault := range nodeFaults() {
		all = append(all, fault.onLeader(), fault.onFollower())
	}
	all = append(all, clusterScenarios()...)
	// Only Linux can cap the memory of another process, and the drill's disk has only been tried there.
	if runtime.GOOS == "linux" {
		all = append(all, Scenario{
			Name:       "greedy-clients",
			About:      "cap a node at 1 GiB, and send it stalled bodies, huge lists, awkward searches and passwords",
			run:        greedyClients,
			links:      linksSpread,
			neverDrawn: true, // It takes long, and draws nothing.
		}, Scenario{
			Name:              "power-cut-all",
			About:             "cut the power of a whole shard, which drops or tears all that was not synced",
			run:               cutAllPower,
			needsLastingShard: true,
		})
	}
	for _, point := range crashpoint.All {
		all = append(all, crashScenario(point))
	}
	return append(all, shardScenarios()...)
}

// startsFromRelease reports whether the nodes have to begin with the release's binary. The scenarios share one cluster,
// and an upgrade can't be undone, so it has to come first.
func startsFromRelease(scenarios []Scenario) (bool, error) {
	for i, scenario := range scenarios {
		if scenario.Name == upgradeName && i > 0 {
			return false, errors.New("the scenario upgrade can only come first, and only once")
		}
	}
	return len(scenarios) > 0 && scenarios[0].Name == upgradeName, nil
}

func growthScenario() Scenario {
	return Scenario{
		Name:       growName,
		About:      "add each shard after main, and spread the links; it always runs before any fault but the upgrade",
		MinShards:  2,
		run:        addShards,
		neverDrawn: true,
	}
}

// withGrowth makes the growth from one shard to several the first scenario, or the second after an upgrade.
func withGrowth(named []Scenario, shards int) []Scenario {
	if shards == 1 {
		return named
	}
	others := slices.DeleteFunc(slices.Clone(named), func(scenario Scenario) bool { return scenario.Name == growName })
	position := 0
	if len(others) > 0 && others[0].Name == upgradeName {
		position = 1
	}
	return slices.Insert(others, position, growthScenario())
}

// nodeFault harms one node. It makes two scenarios: one for the leader, and one for a follower.
type nodeFault struct {
	name string
	// about has a %s where the victim is named.
	about string
	run   func(ctx context.Context, in *injector, victim int) error
	// needsLastingShard is as in Scenario.
	needsLastingShard bool
}

func nodeFaults() []nodeFault {
	faults := []nodeFault{
		{name: "kill", run: kill, about: "kill -9 %s, and restart it"},
		{name: "freeze", run: freeze, about: "SIGSTOP %s, and continue it"},
		{name: "isolate", run: isolate, about: "cut %s off from the others"},
		{name: "mute", run: mute, about: "block the connections that %s opens, but not those to it"},
		{name: "deafen", run: deafen, about: "block the connections to %s, but not those that it opens"},
		{name: "unanswer", run: leaveUnanswered, about: "deliver what %s sends, but nothing that is sent to it"},
		{name: "jump-clock", run: jumpClock, about: "make the clock of %s jump by minutes or by years, and back"},
		{name: "wipe", run: wipe, about: "kill %s, delete its data folder, and start it again", needsLastingShard: true},
	}
	faults = append(faults, damageFaults()...)
	// Only Linux can make the writes of another process fail, and the drill's disk has only been tried there.
	if runtime.GOOS == "linux" {
		faults = append(faults, powerFaults()...)
		faults = append(faults, nodeFault{
			name:              "break-disk",
			run:               breakDisk,
			about:             "make every write to a file fail on %s, and restart it later",
			needsLastingShard: true,
		})
	}
	return faults
}

func (f nodeFault) onLeader() Scenario {
	return Scenario{
		Name:              f.name + "-leader",
		About:             fmt.Sprintf(f.about, "the leader"),
		needsLastingShard: f.needsLastingShard,
		run: func(ctx context.Context, in *injector) error {
			return f.run(ctx, in, in.leader())
		},
	}
}

func (f nodeFault) onFollower() Scenario {
	return Scenario{
		Name:              f.name + "-follower",
		About:             fmt.Sprintf(f.about, "a follower"),
		needsLastingShard: f.needsLastingShard,
		run: func(ctx context.Context, in *injector) error {
			return f.run(ctx, in, in.pickFollower())
		},
	}
}

// clusterScenarios pick their own victims, if they have any.
func clusterScenarios() []Scenario {
	return []Scenario{
		{Name: "kill-two", run: killSome(2), About: "kill -9 two nodes, and restart them"},
		{Name: "kill-three", run: killSome(3), About: "kill -9 three nodes of five, and restart them", OnlyWith: FiveVoters},
		{Name: "freeze-two", run: freezeTwo, About: "SIGSTOP two nodes, and continue them"},
		{Name: "kill-all", run: killAll, About: "kill -9 all nodes of a shard, restart one alone, and then the others"},
		{Name: "cut-link", run: cutLink, About: "cut only the link between the leader and one follower"},
		{Name: "slow-links", run: slowLinks, About: "delay all that passes between the nodes by 10 to 80 ms"},
		{
			Name:              "rolling-restart",
			About:             "SIGTERM and restart each node of a shard in turn",
			run:               rollingRestart,
			needsLastingShard: true,
		},
		{
			Name:       "saturate",
			About:      "add 192 clients that never pause; no election may follow",
			run:        saturate,
			links:      linksSpread,
			neverDrawn: true, // It is no fault, and its many links would only slow the final check.
		},
	}
}

// shardScenarios need several shards.
func shardScenarios() []Scenario {
	scenarios := []Scenario{
		{
			Name:       "drain",
			About:      "drain the last shard and fill it again, with no fault",
			MinShards:  2,
			run:        drainAndFill,
			links:      linksSpread,
			neverDrawn: true, // It is no fault.
		},
		{
			Name:       "shard-down",
			About:      "kill -9 all nodes of each shard in turn, and use the other shards meanwhile",
			MinShards:  2,
			run:        eachShardDown,
			links:      linksSpread,
			neverDrawn: true, // It takes long, and kill-all does the same harm.
		},
		{
			Name:      "wipe-alone",
			About:     "kill -9 the last shard, and start one node of it without its data before the others",
			MinShards: 2,
			run:       wipeAlone,
			links:     linksSpread,
		},
		{
			Name:      "revoke-key",
			About:     "revoke keys over slow links, and try each on every node as soon as that is acknowledged",
			MinShards: 2,
			run:       revokeKeys,
			links:     linksSpread,
		},
		{
			Name:              "race-quota",
			About:             "race for a user's quota through all nodes",
			MinShards:         2,
			run:               raceQuota,
			needsLastingShard: true,
		},
	}
	for _, fault := range moveFaults() {
		scenarios = append(scenarios, fault.scenario())
	}
	return scenarios
}

func crashScenario(point crashpoint.Point) Scenario {
	return Scenario{
		Name:              "crash-" + strings.ReplaceAll(string(point), " ", "-"),
		About:             "kill a follower during a snapshot install: " + string(point),
		needsLastingShard: true,
		run: func(ctx context.Context, in *injector) error {
			return crashDuringInstall(ctx, in, point)
		},
	}
}

// Fits reports whether the scenario can run on such a cluster.
func (s Scenario) Fits(options Options) bool {
	return s.MinShards <= options.Shards && (s.OnlyWith == 0 || s.OnlyWith == options.Voters)
}

func drawScenarios(random *rand.Rand, options Options) []Scenario {
	pool := slices.DeleteFunc(Scenarios(), func(scenario Scenario) bool {
		return scenario.neverDrawn || !scenario.Fits(options)
	})
	var drawn []Scenario
	for range options.Random {
		drawn = append(drawn, pool[random.IntN(len(pool))])
	}
	return drawn
}
