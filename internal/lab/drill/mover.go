package drill

import (
	"context"
	"fmt"
	"os"
	"sync"

	"github.com/skiff/skiff/client"
	"github.com/skiff/skiff/internal/lab/launch"
)

// mover runs the rebalances. They take turns at draining the last shard and at filling it again. After a drain it
// replaces that shard by a new and empty one, on the same nodes.
//
// It checks the outcome of each rebalance, and records it. Like the injector, it is used from one goroutine.
type mover struct {
	cluster *cluster
	clients *clients
	history *History
	cargo   *cargo

	// placement is as of the end of the last rebalance.
	placement *Placement
	// lastIsEmpty means that the last shard has been added, and no rebalance has given it links yet.
	lastIsEmpty bool
	// running is the rebalance that has been started and not finished, or nil.
	running *Rebalance
}

func newMover(cluster *cluster, traffic *traffic, history *History) *mover {
	return &mover{
		cluster:   cluster,
		clients:   traffic.clients,
		history:   history,
		cargo:     &cargo{web: traffic.web},
		placement: &Placement{},
	}
}

func (m *mover) isMoving() bool {
	return m.running != nil
}

// expectNoFault declares that every member owes everything, and that no write may wait longer than a move allows.
func (m *mover) expectNoFault() {
	phase := m.cluster.newPhase(allNodes(Everything))
	phase.OnlyMoves = true
	m.history.Phases = append(m.history.Phases, phase)
}

// addShard starts the next shard, and gives it clients.
func (m *mover) addShard(ctx context.Context) error {
	if err := m.cluster.addShard(ctx); err != nil {
		return err
	}
	m.lastIsEmpty = true
	m.expectNoFault()
	m.clients.restore(m.cluster.voters.nodesOf(m.cluster.lastShard())...)
	return nil
}

// start begins the next rebalance. The one before must have been finished.
func (m *mover) start(ctx context.Context) error {
	var request client.RebalanceRequest
	if !m.lastIsEmpty {
		request.Drain = shardName(m.cluster.lastShard())
		m.cluster.draining = true
	}
	m.running = &Rebalance{Span: Span{Start: m.cluster.clock.now()}, Shards: m.cluster.shards, Before: m.placement}
	if _, err := m.cluster.operator.Rebalance(ctx, request); err != nil {
		return fmt.Errorf("start the rebalance %+v: %w", request, err)
	}
	return nil
}

// keepMoving starts the next rebalance, unless one is still under way.
func (m *mover) keepMoving(ctx context.Context) error {
	status, err := m.cluster.status(ctx)
	if err != nil {
		return err
	}
	if status.Rebalance != nil {
		return nil
	}
	if err := m.finish(ctx); err != nil {
		return err
	}
	return m.start(ctx)
}

// rebalance runs the next one from its start to its end.
func (m *mover) rebalance(ctx context.Context) error {
	if err := m.start(ctx); err != nil {
		return err
	}
	return m.finish(ctx)
}

// spread returns once every shard has its share of the links, and no rebalance is running.
func (m *mover) spread(ctx context.Context) error {
	if err := m.finish(ctx); err != nil {
		return err
	}
	if !m.lastIsEmpty {
		return nil
	}
	return m.rebalance(ctx)
}

// finish waits until the cluster has ended the running rebalance by itself, if there is one. Any harm must have been
// undone.
func (m *mover) finish(ctx context.Context) error {
	if !m.isMoving() {
		return nil
	}
	if err := m.awaitEnd(ctx); err != nil {
		return err
	}
	drained := m.cluster.draining
	if drained {
		m.running.RetiredAfter = m.cluster.lastListedAt
		if err := m.dismantleLastShard(); err != nil {
			return err
		}
	}
	m.lastIsEmpty = false

	if err := m.checkAndRecord(ctx); err != nil {
		return fmt.Errorf("after a rebalance: %w", err)
	}
	if drained {
		return m.addShard(ctx)
	}
	return nil
}

// awaitEnd waits until the status has no rebalance, and no shard that was drained.
func (m *mover) awaitEnd(ctx context.Context) error {
	return launch.Await(ctx, statusInterval, awaitTimeout, func() error {
		status, err := m.cluster.status(ctx)
		if err != nil {
			return err
		}
		if status.Rebalance != nil {
			return fmt.Errorf("the rebalance did not end: %+v", *status.Rebalance)
		}
		last, isListed := status.Shard(shardName(m.cluster.lastShard()))
		// A follower that has not heard of the rebalance yet reports none either.
		if m.cluster.draining && isListed {
			return fmt.Errorf("the drained shard was not retired: %+v", last)
		}
		if !m.cluster.draining && last.Slots == 0 {
			return fmt.Errorf("the shard %s got no slots: %+v", shardName(m.cluster.lastShard()), status.Shards)
		}
		return nil
	})
}

// dismantleLastShard stops the nodes of a retired shard in order, and deletes their data. That is no crash, so it excuses
// no lost visit.
func (m *mover) dismantleLastShard() error {
	nodes := m.cluster.voters.nodesOf(m.cluster.lastShard())
	m.clients.withdraw(nodes...)
	m.cluster.shards--
	m.cluster.draining = false
	m.cluster.retired = false
	m.expectNoFault()

	var stopping sync.WaitGroup
	for _, node := range nodes {
		stopping.Go(m.cluster.Nodes[node].Process.Stop)
	}
	stopping.Wait()
	for _, node := range nodes {
		if err := os.RemoveAll(string(m.cluster.Nodes[node].Data)); err != nil {
			return err
		}
	}
	return nil
}

// checkAndRecord checks that each link is in exactly one shard, and that the idempotency records still serve.
func (m *mover) checkAndRecord(ctx context.Context) error {
	if err := m.cluster.awaitWhole(ctx); err != nil {
		return err
	}
	found, err := takeCensus(ctx, m.cluster)
	if err != nil {
		return err
	}
	if err := found.requireAll(m.cargo.aliases); err != nil {
		return err
	}
	m.record(found)

	if err := m.cluster.requireIdentical(ctx); err != nil {
		return err
	}
	return m.cargo.requireSameRepeats(m.cluster.members())
}

// record moves the running rebalance into the history.
func (m *mover) record(found *census) {
	placement := found.placement
	rebalance := *m.running
	rebalance.End = m.cluster.clock.now()
	rebalance.After = &placement
	rebalance.LinksAfter = make([]int, m.cluster.shards)
	for number, links := range found.linksBySlot {
		rebalance.LinksAfter[placement[number]] += links
		if placement[number] != rebalance.Before[number] {
			rebalance.LinksMoved += links
		}
	}

	m.history.Rebalances = append(m.history.Rebalances, rebalance)
	m.placement = &placement
	m.running = nil
}
