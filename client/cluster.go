package client

import (
	"context"
	"net/http"
	"time"
)

// statusTimeout is short, because a node answers from what it can learn within a second.
const statusTimeout = 3 * time.Second

// ClusterStatus is the cluster as one node sees it.
type ClusterStatus struct {
	// Leader is the id of the leader, or "" if there is none.
	Leader string       `json:"leader"`
	Term   uint64       `json:"term"`
	Nodes  []NodeStatus `json:"nodes"`
	// Problem says why a node that is trying to join a cluster has none yet.
	Problem string `json:"problem,omitempty"`
}

// Node finds a member by its id.
func (s ClusterStatus) Node(id string) (node NodeStatus, found bool) {
	for _, node := range s.Nodes {
		if node.ID == id {
			return node, true
		}
	}
	return NodeStatus{}, false
}

// NodeStatus is one member. Only its id, address and vote are known while it is not reachable.
type NodeStatus struct {
	ID      string `json:"id"`
	Address string `json:"address"`
	// Web is the address of its web port.
	Web       string `json:"web,omitempty"`
	Version   string `json:"version"`
	Voter     bool   `json:"voter"`
	Reachable bool   `json:"reachable"`
	Ready     bool   `json:"ready"`
	// CaughtUp means less than a second behind the leader.
	CaughtUp bool `json:"caught_up"`
	// Halted means that the node has left Raft after a fault, which Problem names.
	Halted bool `json:"halted,omitempty"`
	// Joining means that the node will get its vote once it has caught up.
	Joining      bool   `json:"joining,omitempty"`
	AppliedIndex uint64 `json:"applied_index"`
	// Links counts stored rows, with expired ones that are not yet swept.
	Links int64 `json:"links"`
	// CacheHits and CacheLookups count since the node started, for its clients and for its peers.
	CacheHits    int64  `json:"cache_hits"`
	CacheLookups int64  `json:"cache_lookups"`
	Problem      string `json:"problem,omitempty"`
}

// HasReached reports whether the node is ready, keeps up with the leader, and has applied the index.
func (n NodeStatus) HasReached(index uint64) bool {
	return n.Ready && n.CaughtUp && !n.Halted && n.AppliedIndex >= index
}

// Role is leader, follower, joining or non-voter, given the leader's id.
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

// State is ready, catching up, halted or unreachable.
func (n NodeStatus) State() string {
	switch {
	case !n.Reachable:
		return "unreachable"
	case n.Halted:
		return "halted"
	case n.Ready && !n.Joining:
		return "ready"
	}
	return "catching up"
}

// JoinRequest names a member of the cluster to join.
type JoinRequest struct {
	Peer string `json:"peer"`
}

// NodeRequest names a member by its id.
type NodeRequest struct {
	ID string `json:"id,omitempty"`
}

// Verification compares the replicas at one index of the log.
type Verification struct {
	Index uint64 `json:"index"`
	// Identical means that every member was checked, and all agree.
	Identical bool              `json:"identical"`
	Nodes     []ReplicaChecksum `json:"nodes"`
}

// ReplicaChecksum sums up one member's database, or has the Problem that kept it from that.
type ReplicaChecksum struct {
	ID       string `json:"id"`
	Checksum string `json:"checksum,omitempty"`
	Links    int64  `json:"links"`
	Problem  string `json:"problem,omitempty"`
}

// ClusterStatus needs no quorum.
func (c *Client) ClusterStatus(ctx context.Context) (ClusterStatus, error) {
	return call[struct{}, ClusterStatus](ctx, c, request{method: http.MethodGet, path: "cluster", patience: statusTimeout}, nil)
}

// Bootstrap tells a waiting node to found a cluster.
func (c *Client) Bootstrap(ctx context.Context) (ClusterStatus, error) {
	return changeCluster(ctx, c, "bootstrap", struct{}{})
}

// Join tells a waiting node to join the cluster of the node with that peer address.
func (c *Client) Join(ctx context.Context, peer string) (ClusterStatus, error) {
	return changeCluster(ctx, c, "join", JoinRequest{Peer: peer})
}

// Remove takes a node out of the cluster. If it is running, it stops.
func (c *Client) Remove(ctx context.Context, id string) (ClusterStatus, error) {
	return changeCluster(ctx, c, "remove", NodeRequest{ID: id})
}

// Transfer makes a node the leader; with an empty id, any other than the present one.
func (c *Client) Transfer(ctx context.Context, id string) (ClusterStatus, error) {
	return changeCluster(ctx, c, "transfer", NodeRequest{ID: id})
}

// Verify has every node read its whole database, which takes some seconds for each million links.
func (c *Client) Verify(ctx context.Context) (Verification, error) {
	return call[struct{}, Verification](ctx, c, request{method: http.MethodPost, path: "cluster/verify"}, nil)
}

func changeCluster[In any](ctx context.Context, c *Client, action string, in In) (ClusterStatus, error) {
	return call[In, ClusterStatus](ctx, c, request{method: http.MethodPost, path: "cluster/" + action, patience: answerTimeout}, &in)
}

// Ready returns nil if one of the servers is ready, and otherwise their reasons. It needs no key.
func (c *Client) Ready(ctx context.Context) error {
	return c.do(ctx, request{method: http.MethodGet, path: "/-/ready", patience: dialTimeout}, func(*http.Response) error { return nil })
}
