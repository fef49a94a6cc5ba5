// Package launch runs Skiff's nodes as processes on this machine, for `skiff dev`, the drill, the benchmark and the
// tests.
//
// It owns the command line of `skiff serve`. A Cluster says what its nodes have in common, and each Node says what it
// is started with next. What counts as ready differs from user to user, so each brings its own condition to Await.
//
// A Cluster and its nodes are to be started, stopped and changed from one goroutine.
package launch

import (
	"fmt"
	"path/filepath"
	"slices"
	"sync"
	"syscall"

	"github.com/skiff/skiff/client"
	"github.com/skiff/skiff/internal/account"
	"github.com/skiff/skiff/internal/node/datadir"
)

// Config describes a cluster whose nodes are alike but for their addresses.
type Config struct {
	// Addresses has one entry for each node.
	Addresses []Addresses
	// Shards is how many shards share those nodes, and must divide their number. The first nodes are main's, the next
	// those of "two", and so on. Zero means one.
	Shards int
	// DataFolder takes a folder for each node, and LogFolder a file. They may be the same, and LogFolder must exist.
	DataFolder, LogFolder string
	// Binary and Flags are what every node has at first.
	Binary string
	Flags  []string
}

// Cluster is the nodes of all shards.
type Cluster struct {
	// Nodes has the nodes of one shard after those of another, and main's first.
	Nodes []*Node
	// Secret and AdminKey go to every node. They are new ones, unless they are replaced before the first start.
	Secret, AdminKey string

	config Config
}

// NewCluster describes a cluster. It starts nothing, and touches no file.
func NewCluster(config Config) *Cluster {
	cluster := &Cluster{Secret: account.NewSecret(), AdminKey: account.NewKey(), config: config}
	shards := max(config.Shards, 1)
	nodesPerShard := len(config.Addresses) / shards
	for index := range shards {
		first := index * nodesPerShard
		cluster.AddShard(config.Addresses[first : first+nodesPerShard])
	}
	return cluster
}

// AddShard describes the nodes of one more shard, with the binary and the flags of the Config, and returns them. The
// cluster may be running. The new nodes are not started, and their shard has no links until a rebalance gives it some.
func (c *Cluster) AddShard(addresses []Addresses) []*Node {
	shard := ShardName(len(c.Shards()))
	for _, nodeAddresses := range addresses {
		id := NodeID(len(c.Nodes))
		c.Nodes = append(c.Nodes, &Node{
			ID:        id,
			Shard:     shard,
			Addresses: nodeAddresses,
			Data:      datadir.Dir(filepath.Join(c.config.DataFolder, id)),
			LogPath:   filepath.Join(c.config.LogFolder, id+".log"),
			Binary:    c.config.Binary,
			Flags:     slices.Clone(c.config.Flags),
			cluster:   c,
		})
	}
	return c.NodesOf(shard)
}

// Shards lists the names of the shards, main first.
func (c *Cluster) Shards() []string {
	var shards []string
	for _, node := range c.Nodes {
		shards = append(shards, node.Shard)
	}
	return slices.Compact(shards)
}

// NodesOf lists the nodes of one shard.
func (c *Cluster) NodesOf(shard string) []*Node {
	var nodes []*Node
	for _, node := range c.Nodes {
		if node.Shard == shard {
			nodes = append(nodes, node)
		}
	}
	return nodes
}

// ShardName is the name that a Cluster gives the shard at that index: "main", "two", "three" and so on.
func ShardName(index int) string {
	names := []string{client.MainShard, "two", "three", "four", "five", "six", "seven", "eight", "nine"}
	if index < len(names) {
		return names[index]
	}
	return fmt.Sprintf("shard%d", index+1)
}

// NodeID is the id that a Cluster gives the node at that index. The first is "node1".
func NodeID(index int) string {
	return fmt.Sprintf("node%d", index+1)
}

// Start starts every node, and does not wait until they are ready. After an error, some of them may be running.
func (c *Cluster) Start() error {
	for _, node := range c.Nodes {
		if err := node.Start(); err != nil {
			return err
		}
	}
	return nil
}

// Stop asks all nodes at once to end, and waits until they have. It kills those that take too long.
func (c *Cluster) Stop() {
	var stopping sync.WaitGroup
	for _, process := range c.Processes() {
		stopping.Go(process.Stop)
	}
	stopping.Wait()
}

// Kill ends all nodes at the same moment, as a power cut would, and waits until they are gone.
func (c *Cluster) Kill() {
	processes := c.Processes()
	for _, process := range processes {
		process.Signal(syscall.SIGKILL)
	}
	for _, process := range processes {
		<-process.Exited()
	}
}

// Processes lists the latest process of each node that has been started.
func (c *Cluster) Processes() []*Process {
	var processes []*Process
	for _, node := range c.Nodes {
		if node.Process != nil {
			processes = append(processes, node.Process)
		}
	}
	return processes
}

// WebAddresses lists the nodes' web ports.
func (c *Cluster) WebAddresses() []string {
	return c.addresses(func(node *Node) string { return node.Web })
}

// PlainAddresses lists the nodes' plain ports.
func (c *Cluster) PlainAddresses() []string {
	return c.addresses(func(node *Node) string { return node.Plain })
}

func (c *Cluster) addresses(addressOf func(*Node) string) []string {
	var addresses []string
	for _, node := range c.Nodes {
		addresses = append(addresses, addressOf(node))
	}
	return addresses
}

// OperatorClient returns a client that may inspect and change the cluster. It tries the nodes in turn.
func (c *Cluster) OperatorClient() (*client.Client, error) {
	return client.New(client.Config{
		Servers:       c.WebAddresses(),
		OperatorToken: account.OperatorToken(c.Secret),
	})
}

// SecretVariables are the variables that give a process the cluster's secret and the admin's key. They also blank the
// variables that name files with those secrets, which the process might inherit.
func (c *Cluster) SecretVariables() []string {
	return []string{
		"SKIFF_SECRET=" + c.Secret,
		"SKIFF_SECRET_FILE=",
		"SKIFF_ADMIN_KEY=" + c.AdminKey,
		"SKIFF_ADMIN_KEY_FILE=",
	}
}
