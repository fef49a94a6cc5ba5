package dev

import (
	"context"

	"github.com/skiff/skiff/client"
	"github.com/skiff/skiff/internal/lab/launch"
)

// cluster is what is known of the nodes while they run.
type cluster struct {
	nodes []*node
	// shards has the names of the shards, main first.
	shards   []string
	adminKey string
	operator *client.Client
}

type node struct {
	*launch.Node
	backend *backend
	// reportedDead is true from when the user is told of the node's death until it is started again.
	reportedDead bool
}

func watchCluster(launched *launch.Cluster) (*cluster, error) {
	operator, err := launched.OperatorClient()
	if err != nil {
		return nil, err
	}
	c := &cluster{shards: launched.Shards(), adminKey: launched.AdminKey, operator: operator}
	for _, member := range launched.Nodes {
		c.nodes = append(c.nodes, &node{Node: member, backend: &backend{address: member.Web}})
	}
	return c, nil
}

func (c *cluster) backends() []*backend {
	var backends []*backend
	for _, node := range c.nodes {
		backends = append(backends, node.backend)
	}
	return backends
}

// poll asks for the cluster's status, and notes which nodes are ready.
func (c *cluster) poll(ctx context.Context) client.ClusterStatus {
	status, _ := c.operator.ClusterStatus(ctx) // If no node answers, the status is empty, and none is ready.
	for _, node := range c.nodes {
		nodeStatus, _ := status.Node(node.ID)
		node.backend.ready.Store(nodeStatus.Ready)
	}
	return status
}

// leadersIn gives the leader of each shard that has one.
func (c *cluster) leadersIn(status client.ClusterStatus) map[string]*node {
	leaders := map[string]*node{}
	for _, node := range c.nodes {
		member, found := status.Node(node.ID)
		if found && status.LeaderOf(member) == node.ID {
			leaders[node.Shard] = node
		}
	}
	return leaders
}

// allReady goes by the last poll.
func (c *cluster) allReady() bool {
	for _, node := range c.nodes {
		if !node.backend.ready.Load() {
			return false
		}
	}
	return true
}

// survivors lists the nodes of a shard that have not been reported dead.
func (c *cluster) survivors(shard string) []*node {
	var survivors []*node
	for _, node := range c.nodes {
		if node.Shard == shard && !node.reportedDead {
			survivors = append(survivors, node)
		}
	}
	return survivors
}
