package membership

import (
	"context"
	"errors"
	"fmt"
)

// Location says where a node that has no cluster yet finds its shard.
type Location struct {
	// Members has the peer addresses of the shard's nodes.
	Members []string
	// FirstEntry is set instead if the shard is new, and this node is the one that may found it. It is the first command of
	// the shard's log, and Version is the cluster version.
	FirstEntry []byte
	Version    int
}

// errOtherShard means that the node at an address is in the cluster, but in another shard than this one.
var errOtherShard = errors.New("it belongs to another shard")

// joinThroughOtherShard asks a node of another shard for this node's own, and then joins or founds that.
func (j *Joiner) joinThroughOtherShard(ctx context.Context, address string) error {
	if j.Node.InCluster() || j.settings.Locate == nil {
		return fmt.Errorf("peer %s: %w", address, errOtherShard)
	}

	locating, cancel := context.WithTimeout(ctx, joinTimeout)
	defer cancel()
	location, err := j.settings.Locate(locating, address)
	if err != nil {
		return err
	}
	if location.FirstEntry != nil {
		return j.bootstrapper.foundShard(location)
	}

	var failures []error
	for _, member := range location.Members {
		err := j.announceThrough(ctx, member)
		if err == nil || isHopeless(err) {
			return err
		}
		if !errors.Is(err, errIsSelf) {
			failures = append(failures, err)
		}
	}
	// The shard may only be starting, or electing a leader.
	failure := fmt.Errorf("the shard %s %w", j.Node.Shard(), errShardSilent)
	return errors.Join(failure, errors.Join(failures...))
}

var errShardSilent = errors.New("exists, and is never founded twice, but none of its nodes admits this one; " +
	"start them or, if they are lost for good, bring the shard back with `skiff cluster recover` or `skiff restore --rejoin`")
