package api

import (
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/skiff/skiff/client"
)

const (
	// changeTimeout bounds a change to the cluster. The client waits longer, so that it hears the cause of a failure.
	changeTimeout = 10 * time.Second
	// longestRequest is for work whose time grows with the database.
	longestRequest = 6 * time.Hour
)

type status = body[client.ClusterStatus]

func (a *api) addClusterRoutes() {
	op := func(method, path, id, summary string, errors ...int) huma.Operation {
		return huma.Operation{Method: method, Path: path, OperationID: id, Summary: summary, Tags: []string{"Cluster"}, Errors: errors}
	}
	change := func(action, summary string) huma.Operation {
		return op(http.MethodPost, "cluster/"+action, "cluster_"+action, summary, http.StatusConflict)
	}
	route(a, operators, op(http.MethodGet, "cluster", "cluster_status", "Read every node's state"), a.clusterStatus)
	route(a, operators, change("bootstrap", "Tell this waiting node to found a cluster"), a.bootstrap)
	route(a, operators, change("join", "Tell this waiting node to join a peer's cluster"), a.join)
	route(a, operators, change("remove", "Take a node out of the cluster"), a.remove)
	route(a, operators, change("transfer", "Make a node, or any other, the leader"), a.transfer)
	route(a, operators, op(http.MethodPost, "cluster/verify", "cluster_verify", "Compare the replicas"), a.verify)

	backup := op(http.MethodGet, "backup", "backup", "Download a backup")
	backup.Description = client.UnconfirmedHeader + " is set if it was made without a quorum, which takes the cluster secret."
	backup.Responses = fileResponses(backupType)
	route(a, operators, backup, a.backup)
}

func (a *api) clusterStatus(c call, _ *struct{}) (*status, error) {
	return answer(a.Cluster.Status(c), nil)
}

func (a *api) bootstrap(c call, _ *struct{}) (*status, error) {
	return a.changeCluster(c, func(context.Context) error { return a.Cluster.Bootstrap() })
}

func (a *api) join(c call, in *body[client.JoinRequest]) (*status, error) {
	return a.changeCluster(c, func(ctx context.Context) error { return a.Cluster.Join(ctx, in.Body.Peer) })
}

func (a *api) remove(c call, in *body[client.NodeRequest]) (*status, error) {
	after, err := a.changeCluster(c, func(ctx context.Context) error { return a.Cluster.Remove(ctx, in.Body.ID) })
	if err == nil {
		// This node may not have heard of the change yet.
		after.Body.Nodes = slices.DeleteFunc(after.Body.Nodes, func(n client.NodeStatus) bool { return n.ID == in.Body.ID })
	}
	return after, err
}

func (a *api) transfer(c call, in *body[*client.NodeRequest]) (*status, error) {
	var id string
	if in.Body != nil {
		id = in.Body.ID
	}
	return a.changeCluster(c, func(ctx context.Context) error { return a.Cluster.Transfer(ctx, id) })
}

func (a *api) verify(c call, _ *struct{}) (*body[client.Verification], error) {
	c.takeTime()
	ctx, cancel := context.WithTimeout(c, longestRequest)
	defer cancel()
	return answer(a.Cluster.Verify(ctx))
}

// takeTime lifts the server's limit on how long an answer may take.
func (c call) takeTime() {
	_ = http.NewResponseController(c.w).SetWriteDeadline(time.Now().Add(longestRequest)) // Only a closed connection refuses.
}

func (a *api) changeCluster(c call, change func(context.Context) error) (*status, error) {
	ctx, cancel := context.WithTimeout(c, changeTimeout)
	defer cancel()
	if err := change(ctx); err != nil {
		return nil, err
	}
	return a.clusterStatus(c, nil)
}
