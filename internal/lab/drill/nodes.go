package drill

import (
	"os"
	"slices"

	"github.com/skiff/skiff/client"
	"github.com/skiff/skiff/internal/lab/launch"
	"github.com/skiff/skiff/internal/support/crashpoint"
)

const (
	// MaxShards is the most shards that a drill can have.
	MaxShards = 5
	maxNodes  = MaxShards * int(ThreeVoters)

	mainShard = 0
)

func nodeName(node int) string {
	return launch.NodeID(node)
}

func shardName(shard int) string {
	return launch.ShardName(shard)
}

// Voters is how many nodes each shard has.
type Voters int

// A drill with five voters has only one shard.
const (
	ThreeVoters Voters = 3
	FiveVoters  Voters = 5
)

func (v Voters) shardOf(node int) int {
	return node / int(v)
}

func (v Voters) nodesOf(shard int) []int {
	var nodes []int
	for position := range int(v) {
		nodes = append(nodes, shard*int(v)+position)
	}
	return nodes
}

// shardmates lists the other nodes of a node's shard, starting with the one after it.
func (v Voters) shardmates(node int) []int {
	members := v.nodesOf(v.shardOf(node))
	position := node % int(v)
	return slices.Concat(members[position+1:], members[:position])
}

// majority is how many nodes of a shard make a quorum.
func (v Voters) majority() int {
	return int(v)/2 + 1
}

// nodeFlags are the only settings that are not the defaults: a short log, so that most faults end in a snapshot, and a
// short drain.
var nodeFlags = []string{"--log-segment", "64KiB", "--drain", "500ms"}

// prepareNodes describes the nodes of all shards, and starts none.
func prepareNodes(options Options, built binaries, folder string, ports *launch.Ports) (*launch.Cluster, error) {
	config := launch.Config{
		Shards:     options.Shards,
		DataFolder: folder,
		LogFolder:  options.Logs,
		Binary:     built.current,
		Flags:      nodeFlags,
	}
	for range options.Shards * int(options.Voters) {
		addresses, err := launch.FreeAddresses(ports)
		if err != nil {
			return nil, err
		}
		addresses.PeerProxy, err = ports.Next()
		if err != nil {
			return nil, err
		}
		config.Addresses = append(config.Addresses, addresses)
	}

	nodes := launch.NewCluster(config)
	for _, node := range nodes.Nodes {
		node.Variables = []string{crashpoint.HoldsVariable + "=" + folder, crashpoint.ClockVariable + "=" + string(clockOf(node))}
		if built.release != "" && node.Shard == client.MainShard {
			node.Binary = built.release
		}
		// A log is appended to, and would otherwise start with that of an earlier drill.
		if err := os.RemoveAll(node.LogPath); err != nil {
			return nil, err
		}
	}
	return nodes, nil
}
