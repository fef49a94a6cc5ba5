package cluster

import (
	"context"

	"github.com/skiff/skiff/cluster/internal/roster"
	"github.com/skiff/skiff/internal/peer"
)

// Name is the node's id among operators.
func (n *Node) Name() string {
	return n.instance.Self.ID.Name()
}

// Shard is the name of the shard that the node belongs to.
func (n *Node) Shard() string {
	return n.instance.Shard()
}

// Member is a node of this node's shard.
type Member = roster.Member

// Members lists the nodes of this node's shard, with this one.
func (n *Node) Members() []Member {
	return n.instance.Members()
}

// Self gives this node as it would be listed once it has joined.
func (n *Node) Self() Member {
	return Member{Target: n.instance.Self, Voter: !n.config.NonVoter}
}

// InCluster reports whether the node has bootstrapped or joined a cluster.
func (n *Node) InCluster() bool {
	return n.instance.InCluster()
}

// Peers gives this node's id and the other members, with or without a vote.
func (n *Node) Peers() (self peer.ID, others []peer.Target) {
	for _, member := range n.instance.Others() {
		others = append(others, member.Target)
	}
	return n.instance.Self.ID, others
}

// Bootstrap begins a cluster of one on a node that has none, unless it is meant to join one that is there.
func (n *Node) Bootstrap() error {
	return n.bootstrapper.Alone()
}

// Join makes a node that has no cluster a member of the one that the given peer is in, and waits until it has been
// admitted. Catching up goes on afterwards.
func (n *Node) Join(ctx context.Context, address string) error {
	return n.joiner.Join(ctx, address)
}

// Remove takes the named node out of the cluster, whether or not it is running. If it is, it stops.
func (n *Node) Remove(ctx context.Context, name string) error {
	member, err := n.instance.Members().RequireNamed(name)
	if err != nil {
		return err
	}
	return n.manager.Remove(ctx, member.ID)
}

// Transfer makes the named node the leader or, with no name, any other that has caught up.
func (n *Node) Transfer(ctx context.Context, name string) error {
	if name == "" {
		return n.transfers.Away(ctx)
	}
	successor, err := n.instance.Members().RequireNamed(name)
	if err != nil {
		return err
	}
	return n.transfers.To(ctx, successor.ID)
}

// Leave makes the node not ready, and hands over leadership if it has that. The node goes on serving until Close.
func (n *Node) Leave(ctx context.Context) {
	n.self.Leave()
	if err := n.transfers.StepDown(ctx); err != nil {
		n.config.Logger.Warn("stopping without handing over leadership", "reason", err)
	}
}
