package api

import (
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/skiff/skiff/client"
)

// changeTimeout bounds a change to the cluster. The client waits longer, so that it hears the cause of a failure.
const changeTimeout = 10 * time.Second

func (a *api) clusterStatus(r *http.Request, _ struct{}) (client.ClusterStatus, error) {
	return a.Cluster.Status(r.Context()), nil
}

func (a *api) bootstrap(r *http.Request, _ struct{}) (client.ClusterStatus, error) {
	return a.changeCluster(r, func(context.Context) error { return a.Cluster.Bootstrap() })
}

func (a *api) join(r *http.Request, request client.JoinRequest) (client.ClusterStatus, error) {
	return a.changeCluster(r, func(ctx context.Context) error { return a.Cluster.Join(ctx, request.Peer) })
}

func (a *api) remove(r *http.Request, request client.NodeRequest) (client.ClusterStatus, error) {
	status, err := a.changeCluster(r, func(ctx context.Context) error { return a.Cluster.Remove(ctx, request.ID) })
	// This node may not have heard of the change yet.
	status.Nodes = slices.DeleteFunc(status.Nodes, func(n client.NodeStatus) bool { return n.ID == request.ID })
	return status, err
}

func (a *api) transfer(r *http.Request, request client.NodeRequest) (client.ClusterStatus, error) {
	return a.changeCluster(r, func(ctx context.Context) error { return a.Cluster.Transfer(ctx, request.ID) })
}

func (a *api) verify(r *http.Request, _ struct{}) (client.Verification, error) {
	ctx, cancel := context.WithTimeout(r.Context(), longestRequest)
	defer cancel()
	return a.Cluster.Verify(ctx)
}

func (a *api) changeCluster(r *http.Request, change func(context.Context) error) (client.ClusterStatus, error) {
	ctx, cancel := context.WithTimeout(r.Context(), changeTimeout)
	defer cancel()
	if err := change(ctx); err != nil {
		return client.ClusterStatus{}, err
	}
	return a.Cluster.Status(r.Context()), nil
}
