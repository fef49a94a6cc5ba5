package drill

import (
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/skiff/skiff/internal/support/crashpoint"
	"github.com/skiff/skiff/internal/support/notify"
)

// The nodes of the upgrade, by the part that each plays. Every step leaves the cluster whole.
const (
	// pioneer gets the current build first, and is the one that holds the upgrade.
	pioneer = 0
	second  = 1
	third   = 2
)

// upgrade takes three nodes of the release to the current build, with all that can go wrong on the way. Any other shards
// are added afterwards.
func upgrade(ctx context.Context, in *injector) error {
	steps := []struct {
		name string
		run  func(context.Context, *injector) error
	}{
		{"upgrade one node", upgradePioneer},
		{"ask for a domain and for rules too early", requireRoutingRefused},
		{"wipe an old node under a new leader", wipeUnderLeader(pioneer, second)},
		{"kill a new leader", killAsLeader(pioneer)},
		{"wipe a new node under an old leader", wipeUnderLeader(second, pioneer)},
		{"kill an old leader", killAsLeader(third)},
		{"upgrade the rest, with the upgrade held", upgradeRestWhileHeld},
		{"go back to the release", goBack},
		{"lose the last old member", loseLastOldMember},
		{"lose a member as the version rises", loseMemberInRise},
		{"begin to use domains and rules", useRouting},
		{"lose a member after the rise", loseLeaderAfterRise},
		{"bring the release back too late", refuseRelease},
	}
	for _, step := range steps {
		if err := step.run(ctx, in); err != nil {
			return fmt.Errorf("%s: %w", step.name, err)
		}
		if err := in.cluster.awaitWhole(ctx); err != nil {
			return fmt.Errorf("after the step %q: %w", step.name, err)
		}
		in.expect(allNodes(Everything))
		if err := in.cluster.requireIdentical(ctx); err != nil {
			return fmt.Errorf("after the step %q: %w", step.name, err)
		}
	}
	return nil
}

// useBinary says what a node is started with from now on.
func (in *injector) useBinary(node int, binary string, flags ...string) {
	in.cluster.Nodes[node].Binary = binary
	in.cluster.Nodes[node].Flags = slices.Concat(nodeFlags, flags)
}

// replaceBinary is one step of a rolling upgrade, which may fail no request.
func replaceBinary(ctx context.Context, in *injector, node int, binary string, flags ...string) error {
	in.expectWritesWithin(allNodes(Everything), handOverLimit)
	in.useBinary(node, binary, flags...)
	return restartInOrder(ctx, in, node)
}

func upgradePioneer(ctx context.Context, in *injector) error {
	return replaceBinary(ctx, in, pioneer, in.binaries.current, "--hold-upgrade")
}

// wipeUnderLeader has the victim rejoin from a copy of the leader's database, which must be in a format that it reads.
func wipeUnderLeader(leader, victim int) func(context.Context, *injector) error {
	return func(ctx context.Context, in *injector) error {
		if err := in.cluster.makeLeader(ctx, leader); err != nil {
			return err
		}
		if err := in.cluster.awaitMetricAtLeast(ctx, leader, "skiff_raft_first_index", 2); err != nil {
			return err
		}
		return wipe(ctx, in, victim)
	}
}

func killAsLeader(victim int) func(context.Context, *injector) error {
	return func(ctx context.Context, in *injector) error {
		if err := in.cluster.makeLeader(ctx, victim); err != nil {
			return err
		}
		return kill(ctx, in, victim)
	}
}

func upgradeRestWhileHeld(ctx context.Context, in *injector) error {
	for _, node := range []int{second, third} {
		if err := replaceBinary(ctx, in, node, in.binaries.current); err != nil {
			return err
		}
	}
	in.letFaultLast(ctx)
	return requireHeldBy(ctx, in, second, nodeName(pioneer)+" has --hold-upgrade")
}

// goBack starts with the node that holds the upgrade. As a node of the release, it goes on holding it.
func goBack(ctx context.Context, in *injector) error {
	for node := range int(in.cluster.voters) {
		if err := replaceBinary(ctx, in, node, in.binaries.release); err != nil {
			return err
		}
	}
	return nil
}

// loseLastOldMember checks that the version does not rise just because no old node is running.
func loseLastOldMember(ctx context.Context, in *injector) error {
	for _, node := range []int{pioneer, second} {
		if err := replaceBinary(ctx, in, node, in.binaries.current); err != nil {
			return err
		}
	}
	if err := requireHeldBy(ctx, in, pioneer, nodeName(third)+" runs an older Skiff"); err != nil {
		return err
	}

	in.expectWritesWithin(allNodes(Everything).except(third, Nothing), failoverLimit)
	in.cluster.Nodes[third].Process.Kill()
	in.letFaultLast(ctx)
	if err := requireHeldBy(ctx, in, pioneer, nodeName(third)+" does not answer"); err != nil {
		return err
	}
	return in.restartAfterCrash(third)
}

// loseMemberInRise lets the version rise, and has a follower die in the middle of its migration.
func loseMemberInRise(ctx context.Context, in *injector) error {
	if err := replaceBinary(ctx, in, pioneer, in.binaries.current, "--hold-upgrade"); err != nil {
		return err
	}
	victim := in.cluster.Nodes[third]
	usualVariables := victim.Variables
	victim.Variables = append(victim.Variables, crashpoint.Variable+"="+string(crashpoint.Migrating))
	if err := replaceBinary(ctx, in, third, in.binaries.current); err != nil {
		return err
	}
	victim.Variables = usualVariables
	if err := in.cluster.makeLeader(ctx, second); err != nil {
		return err
	}

	// The pioneer's return without its hold is what lets the version rise.
	in.expectWritesWithin(allNodes(Nothing).except(second, Everything), failoverLimit)
	in.cluster.Nodes[pioneer].Process.Stop()
	in.useBinary(pioneer, in.binaries.current)
	if err := in.cluster.Nodes[pioneer].Start(); err != nil {
		return err
	}
	if err := in.cluster.awaitCrashAt(ctx, third, crashpoint.Migrating); err != nil {
		return err
	}
	if err := requireRisen(ctx, in, second); err != nil {
		return err
	}
	return returnWithRelease(ctx, in, third)
}

// returnWithRelease starts the release on a folder that has missed the rise, and so still opens. The node must stay out
// of the balancer until it is upgraded.
func returnWithRelease(ctx context.Context, in *injector, node int) error {
	in.useBinary(node, in.binaries.release)
	if err := in.restartAfterCrash(node); err != nil {
		return err
	}
	if err := in.cluster.awaitToldToUpgrade(ctx, in.leader(), node); err != nil {
		return err
	}
	in.letFaultLast(ctx)
	if err := in.cluster.awaitNotReady(ctx, node); err != nil {
		return err
	}
	in.cluster.Nodes[node].Process.Kill()

	in.useBinary(node, in.binaries.current)
	return in.restartAfterCrash(node)
}

// useRouting starts the routed traffic, and lets it make some links before the next fault.
func useRouting(ctx context.Context, in *injector) error {
	if err := in.startRoutedTraffic(); err != nil {
		return err
	}
	notify.Pause(ctx, calmAfterFault)
	return nil
}

// loseLeaderAfterRise checks that the next leader takes the new commands, although a member is down.
func loseLeaderAfterRise(ctx context.Context, in *injector) error {
	victim := in.leader()
	in.expectWritesWithin(allNodes(Everything).except(victim, Nothing), failoverLimit)
	in.cluster.Nodes[victim].Process.Kill()
	if err := requireRisen(ctx, in, in.cluster.voters.shardmates(victim)[0]); err != nil {
		return err
	}
	return in.restartAfterCrash(victim)
}

// refuseRelease starts the release on a migrated folder, and then on an empty one. Both times it must say why it stops.
func refuseRelease(ctx context.Context, in *injector) error {
	victim := in.pickFollower()
	node := in.cluster.Nodes[victim]
	in.expectWritesWithin(allNodes(Everything).except(victim, Nothing), failoverLimit)
	node.Process.Kill()

	in.useBinary(victim, in.binaries.release)
	if err := requireExit(ctx, in, victim, "written by a newer version of Skiff"); err != nil {
		return err
	}
	if err := os.RemoveAll(string(node.Data)); err != nil {
		return err
	}
	if err := requireExit(ctx, in, victim, "this node's Skiff only runs up to version 1; upgrade it"); err != nil {
		return err
	}

	in.useBinary(victim, in.binaries.current)
	return in.restartAfterCrash(victim)
}
