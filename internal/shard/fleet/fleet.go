// Package fleet is what operators do with a cluster, for all its shards at once: status, verification, removing a node,
// moving a leadership, and rebalancing. Package cluster does most of that for one shard.
package fleet

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/skiff/skiff/cluster"
	"github.com/skiff/skiff/cluster/status"
	"github.com/skiff/skiff/internal/shard"
	"github.com/skiff/skiff/internal/shard/directory"
	"github.com/skiff/skiff/internal/shard/move"
)

// Fleet is this node's view of the whole cluster. What it does not override is about the node's own shard.
type Fleet struct {
	*cluster.Node
	router *shard.Router
	driver *move.Driver

	statusCall   *shard.Call[struct{}, shardReport]
	holdingCall  *shard.Call[struct{}, *directory.Holding]
	verifyCall   *shard.Call[struct{}, status.Verification]
	removeCall   *shard.Call[string, struct{}]
	transferCall *shard.Call[string, struct{}]
}

// New returns a Fleet. It must be called before the node answers its peers.
func New(router *shard.Router, driver *move.Driver) *Fleet {
	node := router.Node()
	f := &Fleet{Node: node, router: router, driver: driver}

	f.statusCall = shard.NewCall(router, "status", f.serveStatus)
	f.holdingCall = shard.NewCall(router, "holding", f.serveHolding)
	f.verifyCall = shard.NewCall(router, "verify", func(ctx context.Context, _ struct{}) (status.Verification, error) {
		return node.Verify(ctx)
	})
	f.removeCall = shard.NewCall(router, "remove", func(ctx context.Context, name string) (struct{}, error) {
		return struct{}{}, node.Remove(ctx, name)
	})
	f.transferCall = shard.NewCall(router, "transfer", func(ctx context.Context, name string) (struct{}, error) {
		return struct{}{}, node.Transfer(ctx, name)
	})
	return f
}

// Remove takes the named node out of its shard.
func (f *Fleet) Remove(ctx context.Context, name string) error {
	itsShard, err := f.shardOfNode(name)
	if err != nil {
		return err
	}
	if shards := f.router.Directory(); shards != nil && itsShard != directory.Main {
		if listed := shards.Named(itsShard); listed != nil && len(listed.Members) == 1 {
			return fmt.Errorf("%w: %s is the only node of the shard %s; `skiff cluster rebalance --drain %s` retires that",
				cluster.ErrRefused, name, itsShard, itsShard)
		}
	}
	_, err = f.removeCall.Once(ctx, itsShard, name)
	return err
}

// Transfer makes the named node the leader of its shard or, with no name, any other node the leader of main.
func (f *Fleet) Transfer(ctx context.Context, name string) error {
	itsShard := directory.Main
	if name != "" {
		var err error
		itsShard, err = f.shardOfNode(name)
		if err != nil {
			return err
		}
	}
	_, err := f.transferCall.Once(ctx, itsShard, name)
	return err
}

func (f *Fleet) shardOfNode(name string) (string, error) {
	shards := f.router.Directory()
	// The node's own shard knows its members before the directory does.
	isInOwnShard := slices.ContainsFunc(f.Members(), func(member cluster.Member) bool { return member.ID.Name() == name })
	if shards == nil || (isInOwnShard && !f.router.IsRetired()) {
		return f.Shard(), nil
	}

	var names []string
	for _, listed := range shards.Shards {
		if _, found := shard.MemberNamed(listed, name); found {
			return listed.Name, nil
		}
		for _, member := range listed.Members {
			names = append(names, shard.TargetOf(member).ID.Name())
		}
	}
	return "", fmt.Errorf("%w: no node has the id %q; the members are: %s", cluster.ErrRefused, name, strings.Join(names, ", "))
}
