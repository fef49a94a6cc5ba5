// Package testcluster runs real nodes on loopback inside a test's process, where the race detector sees them.
// Each node has its own ports and a temporary folder, and is stopped when the test ends.
package testcluster

import (
	"fmt"
	"log/slog"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/skiff/skiff/client"
	"github.com/skiff/skiff/internal/lab/launch"
	"github.com/skiff/skiff/internal/node"
	"github.com/skiff/skiff/internal/node/datadir"
)

// The credentials of every test cluster.
const (
	Secret   = "a test secret of thirty-two characters"
	AdminKey = "a-test-admin-key"
)

// Patience bounds every wait. It is reached only when a test fails.
const Patience = 30 * time.Second

// pollInterval is how long Eventually waits between two checks.
const pollInterval = 20 * time.Millisecond

// Cluster is a set of nodes that end with the test.
type Cluster struct {
	Nodes []*Node

	t       *testing.T
	ports   *launch.Ports
	options []Option
	// shard is empty for main. The nodes of another shard join through main.
	shard string
	// name begins the ids of the nodes.
	name string
	main *Cluster
}

// Option changes a node's settings.
type Option func(*node.Settings)

// New returns a cluster with no nodes yet. The options apply to each that is added.
func New(t *testing.T, options ...Option) *Cluster {
	t.Helper()
	ports, err := launch.ReservePorts(1)
	require.NoError(t, err)
	t.Cleanup(ports.Release)
	return &Cluster{t: t, name: "node", ports: ports, options: options}
}

// StartOneShard returns a cluster whose nodes have bootstrapped it together and are ready.
func StartOneShard(t *testing.T, size int, options ...Option) *Cluster {
	t.Helper()
	c := New(t, options...)
	c.bootstrap(size)
	return c
}

func (c *Cluster) bootstrap(size int) {
	c.t.Helper()
	for range size {
		c.Add()
	}
	for _, n := range c.Nodes {
		n.Settings.Join = c.PeerAddresses()
		n.Settings.BootstrapExpect = size
		n.Start()
	}
	c.Settle()
}

// Add prepares one more node, and does not start it.
func (c *Cluster) Add(options ...Option) *Node {
	settings := c.nextSettings()
	for _, option := range slices.Concat(c.options, options) {
		option(&settings)
	}
	logger := slog.New(slog.NewTextHandler(c.t.Output(), nil))
	n := &Node{Settings: settings, t: c.t, logger: logger.With("on", settings.ID)}
	c.t.Cleanup(n.Stop)
	c.Nodes = append(c.Nodes, n)
	return n
}

// nextSettings gives the next node its name, folder and ports.
func (c *Cluster) nextSettings() node.Settings {
	folder := c.t.TempDir()
	settings := node.Defaults()
	settings.ID = fmt.Sprintf("%s%d", c.name, len(c.Nodes)+1)
	if c.shard != "" {
		settings.Shard = c.shard
		settings.Join = c.main.PeerAddresses()
	}
	settings.Secret = Secret
	settings.AdminKey = AdminKey
	settings.Data = datadir.Dir(filepath.Join(folder, "data"))
	settings.EventLog = filepath.Join(folder, "events.log")
	settings.DiskReserve = 0
	settings.Drain = 0
	settings.Listen = c.Address()
	settings.PlainListen = c.Address()
	settings.PeerListen = c.Address()
	return settings
}

// Grow starts one more node, which joins the others, and waits until it has.
func (c *Cluster) Grow(options ...Option) *Node {
	c.t.Helper()
	n := c.Add(options...)
	n.Settings.Join = append(n.Settings.Join, c.PeerAddresses()...)
	n.Start()
	c.Settle()
	return n
}

// Address gives a loopback address that nothing listens on.
func (c *Cluster) Address() string {
	address, err := c.ports.Next()
	require.NoError(c.t, err)
	return address
}

// PeerAddresses lists all the nodes' peer ports.
func (c *Cluster) PeerAddresses() []string {
	var addresses []string
	for _, n := range c.Nodes {
		addresses = append(addresses, n.Settings.PeerListen)
	}
	return addresses
}

// Running lists the nodes that are started.
func (c *Cluster) Running() []*Node {
	return slices.DeleteFunc(slices.Clone(c.Nodes), func(n *Node) bool { return n.server == nil })
}

// Settle waits until every running node is a ready member that has all that the leader had, and returns the leader.
func (c *Cluster) Settle() *Node {
	c.t.Helper()
	var leader *Node
	var targetIndex uint64
	Eventually(c.t, func() error {
		status, err := c.Running()[0].Client().ClusterStatus(c.t.Context())
		if err != nil {
			return err
		}
		// The target is set only once, so that the nodes can reach it while writes go on.
		leaderStatus, found := status.Node(c.leaderIn(status))
		if found && targetIndex == 0 {
			targetIndex = leaderStatus.AppliedIndex
		}
		leader, err = c.settledLeader(status, targetIndex)
		if err != nil {
			return err
		}
		return c.checkVotesAreKnown(status)
	})
	return leader
}

// checkVotesAreKnown fails while a running node has yet to hear of a member's vote. The leader counts that at once, and the
// applied index does not show it.
func (c *Cluster) checkVotesAreKnown(first client.ClusterStatus) error {
	for _, n := range c.Running()[1:] {
		own, err := n.Client().ClusterStatus(c.t.Context())
		if err != nil {
			return err
		}
		for _, other := range c.Running() {
			want, _ := first.Node(other.Settings.ID)
			got, isKnown := own.Node(other.Settings.ID)
			if !isKnown || got.Voter != want.Voter {
				return fmt.Errorf("%s has not heard of the place of %s: %+v", n.Settings.ID, other.Settings.ID, own)
			}
		}
	}
	return nil
}

// settledLeader returns the leader, if the status shows every running node as a ready member that has reached the index.
func (c *Cluster) settledLeader(status client.ClusterStatus, index uint64) (*Node, error) {
	var leader *Node
	for _, n := range c.Running() {
		member, _ := status.Node(n.Settings.ID)
		if !member.HasReached(index) || member.Joining {
			return nil, fmt.Errorf("%s is not a ready member: %+v", n.Settings.ID, status)
		}
		if c.leaderIn(status) == n.Settings.ID {
			leader = n
		}
	}
	if leader == nil {
		return nil, fmt.Errorf("there is no leader: %+v", status)
	}
	return leader, nil
}

// Others lists the running nodes but one.
func (c *Cluster) Others(except *Node) []*Node {
	return slices.DeleteFunc(c.Running(), func(n *Node) bool { return n == except })
}

// Eventually waits for check to return nil, and fails the test with its last error if it never does.
func Eventually(t *testing.T, check func() error) {
	t.Helper()
	err := check()
	deadline := time.Now().Add(Patience)
	for err != nil && time.Now().Before(deadline) {
		time.Sleep(pollInterval)
		err = check()
	}
	require.NoError(t, err)
}
