package client

import (
	"context"
	"net/http"

	"github.com/skiff/skiff/cluster/status"
)

// MainShard is the name of the shard that every cluster has.
const MainShard = status.MainShard

// What a cluster reports of its shards. Package status describes the fields.
type (
	// ShardStatus is one shard.
	ShardStatus = status.ShardStatus
	// Rebalance is the work that is left until the links are spread as an operator has asked.
	Rebalance = status.Rebalance
	// Move takes some slots, with their links, from one shard to another.
	Move = status.Move
)

// RebalanceRequest asks that the links be spread evenly over the shards.
type RebalanceRequest struct {
	// Drain names a shard that is to be emptied, and then retired.
	Drain string `json:"drain,omitempty"`
	// DryRun only says what would be moved.
	DryRun bool `json:"dry_run,omitempty"`
	// Force goes ahead even if links would go to a shard that has fewer voters than main, or a shard is down.
	Force bool `json:"force,omitempty"`
}

// Rebalance starts a rebalance, and gives the moves that it takes. The cluster makes them by itself, and its status has
// a Rebalance until they are done.
func (c *Client) Rebalance(ctx context.Context, wanted RebalanceRequest) (Rebalance, error) {
	r := request{method: http.MethodPost, path: "cluster/rebalance", timeout: answerTimeout}
	return call[RebalanceRequest, Rebalance](ctx, c, r, &wanted)
}
