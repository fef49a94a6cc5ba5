package drill

import (
	"os"

	"github.com/skiff/skiff/client"
	"github.com/skiff/skiff/internal/lab/launch"
	"github.com/skiff/skiff/internal/support/crashpoint"
)

const (
	nodesPerShard = 3
	// MaxShards is the most shards that a drill can have.
	MaxShards = 5
	maxNodes  = MaxShards * nodesPerShard

	mainShard = 0
)

func nodeName(node int) string {
	return launch.NodeID(node)
}

func shardName(shard int) string {
	return launch.ShardName(shard)
}

func shardOf(node int) int {
	return node / nodesPerShard
}

func nodesOf(shard int) []int {
	first := shard * nodesPerShard
	return []int{first, first + 1, first + 2}
}

// shardmates lists the other two nodes of a node's shard, starting with the one after it.
func shardmates(node int) []int {
	members := nodesOf(shardOf(node))
	return []int{members[(node+1)%nodesPerShard], members[(node+2)%nodesPerShard]}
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
	for range options.Shards * nodesPerShard {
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
		node.Variables = []string{crashpoint.HoldsVariable + "=" + folder}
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
