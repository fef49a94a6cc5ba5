package cluster

import (
	"context"
	"fmt"
	"time"

	"github.com/skiff/skiff/cluster/status"
)

// Ready returns nil if a balancer should send requests to this node, and otherwise the reason why not.
func (n *Node) Ready() error {
	return n.self.Ready()
}

// Leading reports whether this node is the leader and has applied a command of its own term.
func (n *Node) Leading() bool {
	return n.instance.Leading()
}

// IsCurrent reports whether this node is in touch with its leader, and has every edit that has been acknowledged.
func (n *Node) IsCurrent() bool {
	return n.self.IsCurrent()
}

// HasJustMissedEdit reports whether this node lacks an edit that was acknowledged a moment ago.
func (n *Node) HasJustMissedEdit() bool {
	return n.self.HasJustMissedEdit()
}

// ServesAlone reports whether this node has links to serve and no leader, whether or not it is ready yet.
func (n *Node) ServesAlone() bool {
	return n.self.ServesAlone()
}

// Term is this node's Raft term.
func (n *Node) Term() uint64 {
	return n.instance.Term()
}

// HasLeader reports whether a write has anywhere to go just now.
func (n *Node) HasLeader() bool {
	return !n.peers.Leaderless() && n.self.CutOff() == nil
}

// ClockAgrees reports whether a majority of the voters keep about the same time as this node.
func (n *Node) ClockAgrees() bool {
	return n.self.ClockAgrees()
}

// Now is the time that a majority of the voters keep, even if this machine's clock is wrong. Until the node has learnt
// that time, it is the machine's.
func (n *Node) Now() time.Time {
	return n.self.Clock.Now()
}

// Status asks every member of this node's shard how it is. It needs no quorum.
func (n *Node) Status(ctx context.Context) status.ClusterStatus {
	report := n.self.Status(ctx)
	if failure := n.joiner.LastFailure(); failure != nil && len(report.Nodes) == 0 {
		report.Problem = failure.Error()
	}
	if n.self.HasLostLog() {
		report.Problem = fmt.Sprintf("it has lost its Raft log, and its database is at index %d; if most nodes have lost theirs, "+
			"run `skiff cluster recover` on the one that is furthest", n.config.Machine.AppliedIndex())
	}
	return report
}

// WebAddresses lists where this node, and the members that it has heard from, have their web ports.
func (n *Node) WebAddresses() []string {
	return n.self.WebAddresses()
}
