package drill

import (
	"context"
	"fmt"
	"syscall"
	"time"

	"github.com/skiff/skiff/internal/support/notify"
)

// These are the longest that a write may wait, with default settings.
const (
	// failoverLimit holds when a node dies.
	failoverLimit = 1500 * time.Millisecond
	// silentLeaderLimit holds when a leader is frozen or cut off.
	silentLeaderLimit = 700 * time.Millisecond
	// handOverLimit holds when a node is stopped in order.
	handOverLimit = 300 * time.Millisecond
)

const (
	saturatingClients = 192
	saturationLength  = 5 * time.Second
)

func kill(ctx context.Context, in *injector, victim int) error {
	in.expectWritesWithin(allNodes(Everything).except(victim, Nothing), failoverLimit)
	in.cluster.Nodes[victim].Process.Kill()
	in.letFaultLast(ctx)
	return in.restartAfterCrash(victim)
}

// killSome kills that many nodes of a shard.
func killSome(count int) func(context.Context, *injector) error {
	return func(ctx context.Context, in *injector) error {
		victims := in.expectToLose(count)
		in.cluster.killNodes(victims...)
		in.letFaultLast(ctx)
		return in.restartAfterCrash(victims...)
	}
}

// expectToLose picks that many victims, and declares what the rest of their shard can do without them.
func (in *injector) expectToLose(count int) (victims []int) {
	voters := in.cluster.voters
	victims = voters.shardmates(in.pickNode())[:count]
	ofSurvivors := HeldLinks
	if int(voters)-count >= voters.majority() {
		ofSurvivors = Everything
	}
	in.expect(allNodes(Everything).exceptAll(voters.nodesOf(in.shard), ofSurvivors).exceptAll(victims, Nothing))
	return victims
}

// killAll kills a whole shard. It brings one node back alone at first, which then has to serve its links without a quorum.
func killAll(ctx context.Context, in *injector) error {
	in.expect(allNodes(Everything).exceptAll(in.cluster.voters.nodesOf(in.shard), Nothing))
	in.cluster.killNodes(in.cluster.voters.nodesOf(in.shard)...)

	first := in.pickNode()
	if err := in.restartAfterCrash(first); err != nil {
		return err
	}
	if err := in.cluster.awaitHealthy(ctx, first); err != nil {
		return err
	}
	// The other shards learn of its return with their next poll, of which they make ten a second.
	const untilPolled = 300 * time.Millisecond
	notify.Pause(ctx, untilPolled)
	in.expect(allNodes(Everything).exceptAll(in.cluster.voters.nodesOf(in.shard), Nothing).except(first, HeldLinks))
	in.letFaultLast(ctx)
	return in.restartAfterCrash(in.cluster.voters.shardmates(first)...)
}

func freeze(ctx context.Context, in *injector, victim int) error {
	in.expect(allNodes(Everything).except(victim, Nothing))
	freezeForAWhile(ctx, in, victim)
	return nil
}

func freezeTwo(ctx context.Context, in *injector) error {
	freezeForAWhile(ctx, in, in.expectToLose(2)...)
	return nil
}

func freezeForAWhile(ctx context.Context, in *injector, victims ...int) {
	for _, victim := range victims {
		in.cluster.Nodes[victim].Process.Signal(syscall.SIGSTOP)
	}
	in.letFaultLast(ctx)
	for _, victim := range victims {
		in.cluster.Nodes[victim].Process.Signal(syscall.SIGCONT)
	}
}

// rollingRestart may fail no request at all.
func rollingRestart(ctx context.Context, in *injector) error {
	in.expectWritesWithin(allNodes(Everything), handOverLimit)
	for _, node := range in.cluster.voters.nodesOf(in.shard) {
		if err := restartInOrder(ctx, in, node); err != nil {
			return err
		}
	}
	return nil
}

// restartInOrder restarts a node as an operator would behind a balancer: its clients go on until it says that it is not
// ready, and come back once the cluster is whole.
func restartInOrder(ctx context.Context, in *injector, node int) error {
	process := in.cluster.Nodes[node].Process
	process.Signal(syscall.SIGTERM)
	if err := in.cluster.awaitNotReady(ctx, node); err != nil {
		return err
	}
	in.traffic.clients.withdraw(node)
	process.AwaitStop()
	if ending := process.Ending(); !ending.Success() {
		return fmt.Errorf("%s did not stop cleanly: %v", nodeName(node), ending)
	}

	if err := in.cluster.Nodes[node].Start(); err != nil {
		return err
	}
	if err := in.cluster.awaitWhole(ctx); err != nil {
		return err
	}
	in.traffic.clients.restore(node)
	return nil
}

// saturate checks that load alone causes no election.
func saturate(ctx context.Context, in *injector) error {
	in.expect(allNodes(Everything))
	termBefore := in.cluster.term

	floodCtx, cancel := context.WithTimeout(ctx, saturationLength)
	defer cancel()
	in.traffic.plain.flood(floodCtx, saturatingClients)
	<-floodCtx.Done()

	if err := in.cluster.awaitWhole(ctx); err != nil {
		return err
	}
	if in.cluster.term != termBefore {
		return fmt.Errorf("the term went from %d to %d", termBefore, in.cluster.term)
	}
	return nil
}
