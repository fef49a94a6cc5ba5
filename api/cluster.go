package api

import (
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/skiff/skiff/client"
)

// changeTimeout bounds a change to the cluster. The client waits longer, so that it hears the cause of a failure.
const changeTimeout = 10 * time.Second

// clusterRoutes serves the routes with which operators watch and change the cluster.
type clusterRoutes struct {
	node           Cluster
	startRebalance func(context.Context, client.RebalanceRequest) (client.Rebalance, error)
}

// statusAnswer is the state of every node. Each change is answered with it too.
type statusAnswer = body[client.ClusterStatus]

func addClusterRoutes(rest *restAPI, config Config) {
	routes := clusterRoutes{node: config.Cluster, startRebalance: config.Rebalance}
	route(rest, operators, huma.Operation{
		Method:      http.MethodGet,
		Path:        "cluster",
		OperationID: "cluster_status",
		Summary:     "Read every node's state",
		Tags:        []string{clusterTag},
	}, routes.status)
	route(rest, operators, clusterChange("bootstrap", "Tell this waiting node to bootstrap a cluster"), routes.bootstrap)
	route(rest, operators, clusterChange("join", "Tell this waiting node to join a peer's cluster"), routes.join)
	route(rest, operators, clusterChange("remove", "Take a node out of the cluster"), routes.remove)
	route(rest, operators, clusterChange("transfer", "Make a node, or any other, the leader"), routes.transfer)
	if config.Rebalance != nil {
		route(rest, operators, rebalanceOperation(), routes.rebalance)
	}
	route(rest, operators, huma.Operation{
		Method:      http.MethodPost,
		Path:        "cluster/verify",
		OperationID: "cluster_verify",
		Summary:     "Compare the replicas",
		Tags:        []string{clusterTag},
	}, routes.verify)
}

// clusterChange describes the operation that changes the cluster by that action.
func clusterChange(action, summary string) huma.Operation {
	return huma.Operation{
		Method:      http.MethodPost,
		Path:        "cluster/" + action,
		OperationID: "cluster_" + action,
		Summary:     summary,
		Tags:        []string{clusterTag},
		Errors:      []int{http.StatusConflict},
	}
}

func rebalanceOperation() huma.Operation {
	operation := clusterChange("rebalance", "Spread the links evenly over the shards, or drain one")
	operation.Description = "It answers with the moves, which the cluster then makes by itself. " +
		"The cluster's status shows how far they are."
	operation.RejectUnknownQueryParameters = true
	return operation
}

// rebalance may come without a body.
func (cr clusterRoutes) rebalance(c call, in *body[*client.RebalanceRequest]) (*body[client.Rebalance], error) {
	var request client.RebalanceRequest
	if in.Body != nil {
		request = *in.Body
	}

	ctx, cancel := context.WithTimeout(c.ctx, changeTimeout)
	defer cancel()
	plan, err := cr.startRebalance(ctx, request)
	if err != nil {
		return nil, err
	}
	return answer(plan), nil
}

func (cr clusterRoutes) status(c call, _ *noInput) (*statusAnswer, error) {
	return answer(cr.node.Status(c.ctx)), nil
}

func (cr clusterRoutes) bootstrap(c call, _ *noInput) (*statusAnswer, error) {
	return cr.change(c, func(context.Context) error { return cr.node.Bootstrap() })
}

func (cr clusterRoutes) join(c call, in *body[client.JoinRequest]) (*statusAnswer, error) {
	return cr.change(c, func(ctx context.Context) error { return cr.node.Join(ctx, in.Body.Peer) })
}

func (cr clusterRoutes) remove(c call, in *body[client.NodeRequest]) (*statusAnswer, error) {
	after, err := cr.change(c, func(ctx context.Context) error { return cr.node.Remove(ctx, in.Body.ID) })
	if err != nil {
		return nil, err
	}
	// This node may not have heard of the change yet.
	isRemoved := func(node client.NodeStatus) bool { return node.ID == in.Body.ID }
	after.Body.Nodes = slices.DeleteFunc(after.Body.Nodes, isRemoved)
	return after, nil
}

// transfer may come without a body, and then any other node becomes the leader.
func (cr clusterRoutes) transfer(c call, in *body[*client.NodeRequest]) (*statusAnswer, error) {
	var id string
	if in.Body != nil {
		id = in.Body.ID
	}
	return cr.change(c, func(ctx context.Context) error { return cr.node.Transfer(ctx, id) })
}

func (cr clusterRoutes) verify(c call, _ *noInput) (*body[client.Verification], error) {
	c.allowLongAnswer()
	ctx, cancel := context.WithTimeout(c.ctx, longestRequest)
	defer cancel()
	verification, err := cr.node.Verify(ctx)
	if err != nil {
		return nil, err
	}
	return answer(verification), nil
}

// change makes a change within changeTimeout, and gives the state after it.
func (cr clusterRoutes) change(c call, apply func(context.Context) error) (*statusAnswer, error) {
	ctx, cancel := context.WithTimeout(c.ctx, changeTimeout)
	defer cancel()
	if err := apply(ctx); err != nil {
		return nil, err
	}
	return answer(cr.node.Status(c.ctx)), nil
}
