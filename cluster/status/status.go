// Package status has the reports that a cluster gives of itself. Package cluster makes them, the API sends them as JSON,
// and package client has them under the same names.
package status

import (
	"fmt"
	"strings"
)

// ClusterStatus is the cluster as one node sees it.
type ClusterStatus struct {
	// Leader is the id of the leader of the shard main, or "" if there is none.
	Leader string `json:"leader"`
	Term   uint64 `json:"term"`
	// ClusterVersion says which features the cluster has. It is 1 for the first release, and rises by itself once every
	// member can run the next. It is 0 on a node that is in no cluster yet.
	ClusterVersion int          `json:"cluster_version"`
	Nodes          []NodeStatus `json:"nodes"`
	// Shards has main first, and then the others by name.
	Shards []ShardStatus `json:"shards,omitempty"`
	// Rebalance is set while links are being moved between shards.
	Rebalance *Rebalance `json:"rebalance,omitempty"`
	// Backup is set if the node that answers has backups scheduled.
	Backup *Backup `json:"backup,omitempty"`
	// Problem says why a node that is trying to join a cluster has none yet.
	Problem string `json:"problem,omitempty"`
}

// Node finds a member by its id.
func (s ClusterStatus) Node(id string) (NodeStatus, bool) {
	for _, node := range s.Nodes {
		if node.ID == id {
			return node, true
		}
	}
	return NodeStatus{}, false
}

// UpgradeNote explains what keeps the cluster version from rising, in a sentence. It is empty if nothing does.
func (s ClusterStatus) UpgradeNote() string {
	var reasons []string
	for _, node := range s.Nodes {
		if node.HoldsUpgrade != "" {
			reasons = append(reasons, node.ID+" "+node.HoldsUpgrade)
		}
	}
	if len(reasons) == 0 {
		return ""
	}
	return fmt.Sprintf("The cluster stays at version %d: %s.", s.ClusterVersion, strings.Join(reasons, ", "))
}

// NodeStatus is one member. Only its id, address and vote are known while it is not reachable.
type NodeStatus struct {
	ID      string `json:"id"`
	Address string `json:"address"`
	// Shard is the name of the shard that it belongs to.
	Shard string `json:"shard,omitempty"`
	// Web is the address of its web port.
	Web string `json:"web,omitempty"`
	// Version is the name of its build of Skiff.
	Version   string `json:"version"`
	Voter     bool   `json:"voter"`
	Reachable bool   `json:"reachable"`
	Ready     bool   `json:"ready"`
	// CaughtUp means less than a second behind the leader.
	CaughtUp bool `json:"caught_up"`
	// Halted means that the node has left Raft after a fault, which Problem names.
	Halted bool `json:"halted,omitempty"`
	// Diverged means that it has halted because it holds writes that its leader lacks. It serves no links.
	Diverged bool `json:"diverged,omitempty"`
	// Damage has the first things that the node has found wrong with its database, until it has replaced that.
	Damage []string `json:"damage,omitempty"`
	// Joining means that the node will get its vote once it has caught up.
	Joining      bool   `json:"joining,omitempty"`
	AppliedIndex uint64 `json:"applied_index"`
	// Links counts stored rows, with expired ones that are not yet swept.
	Links int64 `json:"links"`
	// CacheHits and CacheLookups count since the node started, for its clients and for its peers.
	CacheHits    int64  `json:"cache_hits"`
	CacheLookups int64  `json:"cache_lookups"`
	Problem      string `json:"problem,omitempty"`
	// ClockOffset is how many seconds its clock is ahead of the cluster's time. It is 0 while the two agree.
	ClockOffset int64 `json:"clock_offset,omitempty"`
	// HoldsUpgrade says why this member keeps the cluster version from rising, if it does.
	HoldsUpgrade string `json:"holds_upgrade,omitempty"`
}

// HasReached reports whether the node is ready, keeps up with the leader, and has applied the index.
func (n NodeStatus) HasReached(index uint64) bool {
	return n.Ready && n.CaughtUp && !n.Halted && n.AppliedIndex >= index
}

// Role is leader, follower, joining or non-voter, given the id of its shard's leader.
func (n NodeStatus) Role(leader string) string {
	switch {
	case n.ID == leader:
		return "leader"
	case n.Voter:
		return "follower"
	case n.Joining:
		return "joining"
	}
	return "non-voter"
}

// State is ready, catching up, damaged, diverged, halted or unreachable.
func (n NodeStatus) State() string {
	switch {
	case !n.Reachable:
		return "unreachable"
	case n.Diverged:
		return "diverged"
	case n.Halted:
		return "halted"
	case len(n.Damage) > 0:
		return "damaged"
	case n.Ready && !n.Joining:
		return "ready"
	}
	return "catching up"
}

// Verification compares the replicas of each shard, at one index of that shard's log.
type Verification struct {
	// Index is that of the shard main.
	Index uint64 `json:"index"`
	// Identical means that every member was checked, that those of each shard agree, and that there is no Problem.
	Identical bool              `json:"identical"`
	Nodes     []ReplicaChecksum `json:"nodes"`
	// Problem says what is wrong between the shards, such as a slot that two of them own.
	Problem string `json:"problem,omitempty"`
}

// ReplicaChecksum sums up one member's database, or has the Problem that kept it from that.
type ReplicaChecksum struct {
	ID string `json:"id"`
	// Shard is only set in a cluster that has added one.
	Shard    string `json:"shard,omitempty"`
	Checksum string `json:"checksum,omitempty"`
	Links    int64  `json:"links"`
	Problem  string `json:"problem,omitempty"`
}
