// Package membership decides who is in a cluster. A Bootstrapper begins one. A Joiner asks for this node's place in one,
// and the leader's Manager grants that, removes members, and raises the cluster version once all of them can run it.
package membership

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/skiff/skiff/cluster/internal/fault"
	"github.com/skiff/skiff/cluster/internal/health"
	"github.com/skiff/skiff/cluster/internal/leader"
	"github.com/skiff/skiff/cluster/status"
	"github.com/skiff/skiff/internal/peer"
	"github.com/skiff/skiff/internal/statemachine"
)

// Settings says what place a node wants in a cluster. Package cluster describes each.
type Settings struct {
	NonVoter        bool
	Join            []string
	BootstrapExpect int
	FirstEntry      func() ([]byte, error)
	Locate          func(ctx context.Context, address string) (Location, error)
}

var errClusterExists = errors.New("a node of --join is in a cluster")

// Bootstrapper begins a new cluster, and takes care never to begin a second one beside the first.
type Bootstrapper struct {
	leader.Parts
	Settings Settings
}

// Alone begins a cluster of one, unless this node is meant to join a cluster that is there.
func (b *Bootstrapper) Alone() error {
	if shard := b.Node.Shard(); shard != status.MainShard && !b.Node.InCluster() {
		return fmt.Errorf("%w: this node is of the shard %s, which is added to a cluster by joining it", fault.ErrRefused, shard)
	}
	for _, address := range b.Settings.Join {
		report, err := b.Peers.Probe(b.Node.Life.Context(), peer.Target{Address: address})
		if err == nil && report.InCluster && !b.Node.InCluster() {
			return fmt.Errorf("%w: %w (%s), and a second would deny its links; if that one has lost its majority for good, "+
				"run `skiff cluster recover` on a survivor", fault.ErrRefused, errClusterExists, address)
		}
	}
	return b.bootstrap([]health.Report{b.Self.Report()})
}

// together begins the cluster if all the expected nodes are reachable and empty, and this one has the lowest id. Only one
// node can find that true, and a wiped node never does while another holds data.
func (b *Bootstrapper) together(ctx context.Context) error {
	nodes, err := b.findNodes(ctx)
	if err != nil {
		return err
	}
	voters := votersAmong(nodes)
	if len(voters) != b.Settings.BootstrapExpect {
		return fmt.Errorf("--bootstrap-expect is %d, but --join leads to %d voters, with this one",
			b.Settings.BootstrapExpect, len(voters))
	}
	names := map[string]bool{}
	for _, voter := range voters {
		name := voter.Node.ID.Name()
		if names[name] {
			return fmt.Errorf("%w: two nodes have the id %s; give each its own --id", fault.ErrRefused, name)
		}
		names[name] = true
	}
	if voters[0].Node.ID != b.Node.Self.ID {
		return nil
	}
	return b.bootstrap(nodes)
}

// findNodes gives the reports of this node and of those in --join, each once, in the order of their ids.
func (b *Bootstrapper) findNodes(ctx context.Context) ([]health.Report, error) {
	byID := map[peer.ID]health.Report{b.Node.Self.ID: b.Self.Report()}
	for _, address := range b.Settings.Join {
		report, err := b.Peers.Probe(ctx, peer.Target{Address: address})
		if err != nil {
			return nil, err
		}
		if report.InCluster {
			return nil, errClusterExists
		}
		if report.ShardName() == status.MainShard {
			byID[report.Node.ID] = report
		}
	}
	return slices.SortedFunc(maps.Values(byID), func(a, b health.Report) int {
		return strings.Compare(string(a.Node.ID), string(b.Node.ID))
	}), nil
}

func votersAmong(nodes []health.Report) []health.Report {
	return slices.DeleteFunc(slices.Clone(nodes), func(node health.Report) bool { return node.NonVoter })
}

// bootstrap makes the voters among the nodes its first members. The others join later, but have a say in the version.
func (b *Bootstrapper) bootstrap(nodes []health.Report) error {
	if b.Settings.NonVoter {
		return fmt.Errorf("%w: a node with --non-voter can't bootstrap a cluster; start it with --join", fault.ErrRefused)
	}
	voters := votersAmong(nodes)
	targets := make([]peer.Target, len(voters))
	for i, voter := range voters {
		targets[i] = voter.Node
	}
	return b.Node.Start(func() error {
		commands, err := b.firstCommands(firstVersion(nodes))
		if err != nil {
			return err
		}
		b.Node.Logger.Info("founding a cluster", "nodes", len(voters))
		return b.Node.Store.Bootstrap(targets, commands)
	})
}

// foundShard begins the Raft group of a new shard, with this node alone. The shard main has given it that right, so the
// cluster is at a version that has shards.
func (b *Bootstrapper) foundShard(location Location) error {
	return b.Node.Start(func() error {
		raise, err := b.Node.Versions.RaiseEntry(location.Version)
		if err != nil {
			return err
		}
		b.Node.Logger.Info("founding a shard", "shard", b.Node.Shard())
		return b.Node.Store.Bootstrap([]peer.Target{b.Node.Self}, [][]byte{raise, location.FirstEntry})
	})
}

// firstVersion is the version that a new cluster starts at: the newest that all its nodes can run, unless one of them
// holds upgrades.
func firstVersion(nodes []health.Report) int {
	version := nodes[0].NewestVersion
	for _, node := range nodes {
		if node.HoldUpgrade {
			return statemachine.FirstVersion
		}
		version = min(version, node.NewestVersion)
	}
	return version
}

func (b *Bootstrapper) firstCommands(version int) ([][]byte, error) {
	first, err := b.Settings.FirstEntry()
	if err != nil {
		return nil, err
	}
	if version == statemachine.FirstVersion {
		return [][]byte{first}, nil
	}
	raise, err := b.Node.Versions.RaiseEntry(version)
	if err != nil {
		return nil, err
	}
	return [][]byte{first, raise}, nil
}
