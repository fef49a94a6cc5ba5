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
}

// NodeStatus is one member. Only its id, address and vote are known while it is not reachable.
type NodeStatus struct {
	ID        string `json:"id"`
	Address   string `json:"address"`
	Version   string `json:"version"`
	Voter     bool   `json:"voter"`
	Reachable bool   `json:"reachable"`
	Ready     bool   `json:"ready"`
	// CaughtUp means less than a second behind the leader.
	CaughtUp bool `json:"caught_up"`
	// Joining means that the node will get its vote once it has caught up.
	Joining      bool   `json:"joining,omitempty"`
	AppliedIndex uint64 `json:"applied_index"`
	// Links counts stored rows, with expired ones that are not yet swept.
	Links   int64  `json:"links"`
	Problem string `json:"problem,omitempty"`
}

// JoinRequest names a member of the cluster to join.
type JoinRequest struct {
	Peer string `json:"peer"`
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

func changeCluster[In any](ctx context.Context, c *Client, action string, in In) (ClusterStatus, error) {
	return call[In, ClusterStatus](ctx, c, request{method: http.MethodPost, path: "cluster/" + action, patience: answerTimeout}, &in)
}
