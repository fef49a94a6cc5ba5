package membership

import (
	"context"
	"fmt"
	"sync"

	"github.com/hashicorp/raft"

	"github.com/skiff/skiff/cluster/internal/fault"
	"github.com/skiff/skiff/cluster/internal/health"
	"github.com/skiff/skiff/cluster/internal/instance"
	"github.com/skiff/skiff/cluster/internal/leader"
	"github.com/skiff/skiff/cluster/internal/limits"
	"github.com/skiff/skiff/cluster/internal/roster"
	"github.com/skiff/skiff/internal/peer"
)

// Manager is the leader's side of membership.
type Manager struct {
	leader.Parts
	reads      *leader.Reads
	writes     *leader.Writes
	transfers  *leader.Transfers
	removeCall *leader.Call[peer.ID, struct{}]
	// checkNewcomer may be nil.
	checkNewcomer func(name string) error

	// deciding makes the leader decide on one change at a time. A rise of the cluster version counts as one, so that no
	// node is admitted by the old version while the new one is on its way.
	deciding sync.Mutex
}

// NewManager also serves the requests of other nodes.
func NewManager(
	parts leader.Parts, reads *leader.Reads, writes *leader.Writes, transfers *leader.Transfers,
	checkNewcomer func(name string) error,
) *Manager {
	m := &Manager{Parts: parts, reads: reads, writes: writes, transfers: transfers, checkNewcomer: checkNewcomer}
	m.removeCall = leader.NewCall(parts, "remove", m.serveRemove)
	joinMethod.Handle(parts.Node.Network, m.serveJoin)
	return m
}

// decide runs a change alone, and on the cluster's latest state. A deposed leader's idea of the membership must not, for
// one, tell a node that it has been removed.
func (m *Manager) decide(ctx context.Context, change func() error) error {
	m.deciding.Lock()
	defer m.deciding.Unlock()
	if err := m.reads.Confirm(ctx); err != nil {
		return err
	}
	return change()
}

func (m *Manager) serveJoin(ctx context.Context, request joinRequest) (fault.Outcome[peer.Target], error) {
	known, _ := m.Node.Leader()
	if known.ID != m.Node.Self.ID {
		known.Address = m.Node.Network.Address(known)
		return fault.Pack(known, fault.ErrTryAgain), nil
	}
	err := m.decide(ctx, func() error { return m.place(ctx, request) })
	return fault.Pack(peer.Target{}, err), nil
}

// place takes the one step that brings the membership closer to what the node asks for.
func (m *Manager) place(ctx context.Context, request joinRequest) error {
	current, isMember := m.Node.Members().WithID(request.Node.ID)
	switch {
	case !isMember && request.Established:
		return fault.ErrRemoved
	case !isMember:
		return m.add(ctx, request)
	case current.Address != request.Node.Address:
		return m.move(ctx, current, request)
	case current.Voter && request.NonVoter:
		return m.demote(ctx, current)
	case !current.Voter && !request.NonVoter && request.CaughtUp:
		future := m.Node.Raft().AddVoter(raft.ServerID(current.ID), roster.RaftAddress(current.Target), 0, limits.RaftTimeout)
		return m.awaitChange(ctx, "gave a node a vote", current.Target, future)
	}
	return nil
}

// add adds a node without a vote, so that commits never wait for it to catch up. It replaces a member of the same name,
// which must be the same node before it was wiped.
func (m *Manager) add(ctx context.Context, request joinRequest) error {
	node := request.Node
	if m.checkNewcomer != nil {
		if err := m.checkNewcomer(node.ID.Name()); err != nil {
			return err
		}
	}
	report, err := m.probeAdvertised(ctx, request)
	if err != nil {
		return err
	}
	if version := m.Node.Versions.ClusterVersion(); report.NewestVersion < version {
		return fmt.Errorf("%w: the cluster is at version %d, and this node's Skiff only runs up to version %d; "+
			"upgrade it, and start it again", fault.ErrRefused, version, report.NewestVersion)
	}
	if old, found := m.Node.Members().Named(node.ID.Name()); found {
		if err := m.removeWiped(ctx, old); err != nil {
			return err
		}
	}
	future := m.Node.Raft().AddNonvoter(raft.ServerID(node.ID), roster.RaftAddress(node), 0, limits.RaftTimeout)
	return m.awaitChange(ctx, "added a node", node, future)
}

func (m *Manager) removeWiped(ctx context.Context, old roster.Member) error {
	if _, err := m.Peers.Probe(ctx, old.Target); err == nil {
		return fmt.Errorf("%w: a running node has the id %s; give each node its own --id", fault.ErrRefused, old.ID.Name())
	}
	if err := m.removeMember(ctx, old); err != nil {
		// Only the cause's text is passed on. As a refusal it would make the joiner give up, though a later try may succeed.
		return fmt.Errorf("the member that this node replaces can't be removed yet: %s", err.Error())
	}
	return nil
}

// move records a new address, unless the member is still running at the old one. Two processes with one id would each
// vouch for entries that only the other has.
func (m *Manager) move(ctx context.Context, current roster.Member, request joinRequest) error {
	node := request.Node
	atOldAddress, err := m.Peers.Probe(ctx, peer.Target{Address: current.Address})
	if err == nil && atOldAddress.Node.ID == node.ID && atOldAddress.Process != request.Process {
		return fault.ErrCopiedFolder
	}
	if _, err := m.probeAdvertised(ctx, request); err != nil {
		return err
	}
	// For a member, AddNonvoter changes only the address.
	future := m.Node.Raft().AddNonvoter(raft.ServerID(node.ID), roster.RaftAddress(node), 0, limits.RaftTimeout)
	return m.awaitChange(ctx, "moved a node", node, future)
}

func (m *Manager) demote(ctx context.Context, member roster.Member) error {
	if err := m.checkQuorumWithout(ctx, member); err != nil {
		return err
	}
	if member.ID == m.Node.Self.ID {
		return m.transfers.HandOver(ctx, "")
	}
	future := m.Node.Raft().DemoteVoter(raft.ServerID(member.ID), 0, limits.RaftTimeout)
	return m.awaitChange(ctx, "took a node's vote", member.Target, future)
}

// probeAdvertised checks that the address in a request leads to the very process that sent it, and gives its report.
func (m *Manager) probeAdvertised(ctx context.Context, request joinRequest) (health.Report, error) {
	const advice = "the leader can't reach this node at %s, so check --advertise: %w"
	address := request.Node.Address
	report, err := m.Peers.Probe(ctx, peer.Target{Address: address})
	if err != nil {
		return health.Report{}, fmt.Errorf(advice, address, err)
	}
	if report.Process != request.Process {
		return health.Report{}, fmt.Errorf(advice, address, peer.ErrOtherNode)
	}
	return report, nil
}

// awaitChange waits until a change of the configuration is committed, and logs it.
func (m *Manager) awaitChange(ctx context.Context, logMessage string, node peer.Target, change raft.Future) error {
	if err := instance.Await(ctx, change); err != nil {
		return fault.TryAgain(err)
	}
	m.Node.Logger.Info(logMessage, "node", node.ID.Name(), "address", node.Address)
	return nil
}
