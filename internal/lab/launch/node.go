package launch

import (
	"slices"
	"strconv"
	"strings"

	"github.com/skiff/skiff/client"
	"github.com/skiff/skiff/internal/node/datadir"
)

// Addresses are where a node listens.
type Addresses struct {
	Web, Plain, Peer string
	// Metrics is the port for /metrics alone. If it is empty, the node's own settings decide.
	Metrics string
	// PeerProxy, if it is set, is where the other nodes call this one. The user runs a proxy from there to Peer.
	PeerProxy string
}

// FreeAddresses takes a web, a plain and a peer address from the reserved ports.
func FreeAddresses(ports *Ports) (Addresses, error) {
	web, err := ports.Next()
	if err != nil {
		return Addresses{}, err
	}
	plain, err := ports.Next()
	if err != nil {
		return Addresses{}, err
	}
	peer, err := ports.Next()
	if err != nil {
		return Addresses{}, err
	}
	return Addresses{Web: web, Plain: plain, Peer: peer}, nil
}

// Node is one member of a Cluster. It outlives its processes: every Start reads the fields anew, so a node can come
// back with another binary or other flags.
type Node struct {
	ID string
	// Shard is the name of the shard that the node belongs to.
	Shard string
	Addresses
	Data datadir.Dir
	// LogPath is the file that the output of every start is appended to.
	LogPath string

	// Binary is the path of the skiff to run.
	Binary string
	// Flags come after those that Start derives from the other fields, and so override them.
	Flags []string
	// Variables, each NAME=value, are added to those of this process.
	Variables []string
	// Wrapper, if it is set, is a command that runs the binary, such as taskset with its arguments. It has to replace
	// itself with the binary, so that signals reach the node.
	Wrapper []string

	// Process is that of the latest start, and may have ended. It is nil before the first.
	Process *Process

	cluster *Cluster
}

// Start runs `skiff serve`, and does not wait until the node is ready. Any earlier process must have ended.
func (n *Node) Start() error {
	command := slices.Concat(n.Wrapper, []string{n.Binary, "serve"}, n.derivedFlags(), n.Flags)
	variables := slices.Concat(n.cluster.SecretVariables(), n.Variables)
	process, err := Start(command[0], command[1:], variables, n.LogPath)
	if err != nil {
		return err
	}
	n.Process = process
	return nil
}

// derivedFlags give the node its place in the cluster. They are flags, so that no variable or file of settings can
// make two nodes clash.
func (n *Node) derivedFlags() []string {
	var mainPeers []string
	for _, node := range n.cluster.NodesOf(client.MainShard) {
		mainPeers = append(mainPeers, node.advertisedAddress())
	}

	flags := []string{
		"--id", n.ID,
		"--data", string(n.Data),
		"--listen", n.Web,
		"--plain-listen", n.Plain,
		"--peer-listen", n.Peer,
		"--advertise", n.advertisedAddress(),
		"--join", strings.Join(mainPeers, ","),
	}
	if n.Shard == client.MainShard {
		// Main is the default, and is left unnamed because the first release does not know the flag.
		flags = append(flags, "--bootstrap-expect", strconv.Itoa(len(mainPeers)))
	} else {
		flags = append(flags, "--shard", n.Shard)
	}
	if n.Metrics != "" {
		flags = append(flags, "--metrics-listen", n.Metrics)
	}
	return flags
}

// advertisedAddress is where the other nodes call this one.
func (n *Node) advertisedAddress() string {
	if n.PeerProxy != "" {
		return n.PeerProxy
	}
	return n.Peer
}
