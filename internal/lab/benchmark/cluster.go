package benchmark

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/skiff/skiff/client"
	"github.com/skiff/skiff/internal/lab/launch"
)

const restInterval = 100 * time.Millisecond

// cluster has default settings but for its addresses and folders, and the flags that it is started with.
type cluster struct {
	*launch.Cluster
	// records is how many of the dataset's were loaded, and inserted how many after those have been used.
	records, inserted uint64
}

// restart gives the nodes new processes with those flags, and so empty caches. It waits until they are at rest.
func (c *cluster) restart(ctx context.Context, flags ...string) error {
	c.Stop()
	for _, node := range c.Nodes {
		node.Flags = flags
	}
	if err := c.Start(); err != nil {
		return err
	}
	_, err := c.awaitRest(ctx)
	return err
}

// restingState is what the nodes agree on once nothing is under way. For several shards it has the sums.
type restingState struct {
	appliedIndex, links, visits float64
}

// awaitRest waits until every node has applied every entry, has sent and aggregated every visit, and has merged every link.
func (c *cluster) awaitRest(ctx context.Context) (restingState, error) {
	var latest restingState
	err := await(ctx, restInterval, func() error {
		previous := latest
		latest = restingState{}
		for _, shard := range c.Shards() {
			state, err := restingStateOf(ctx, c.NodesOf(shard))
			if err != nil {
				return err
			}
			latest.appliedIndex += state.appliedIndex
			latest.links += state.links
			latest.visits += state.visits
		}
		// A shard may have got visits from another just after it was looked at. A second look shows that.
		if len(c.Shards()) > 1 && latest != previous {
			return errors.New("the shards do not come to rest")
		}
		return nil
	})
	return latest, err
}

// restingStateOf takes the nodes of one shard. It fails unless all are at rest, and agree.
func restingStateOf(ctx context.Context, nodes []*launch.Node) (restingState, error) {
	var agreed restingState
	for i, node := range nodes {
		metrics, err := scrape(ctx, node)
		if err != nil {
			return restingState{}, err
		}
		state := restingState{
			appliedIndex: metrics.sum("skiff_raft_applied_index"),
			links:        metrics.sum("skiff_links_stored"),
			visits:       metrics.sum("skiff_visits_stored"),
		}
		if i == 0 {
			agreed = state
		}
		if !isAtRest(metrics) || state != agreed {
			return restingState{}, fmt.Errorf("%s does not come to rest", node.Data)
		}
	}
	return agreed, nil
}

// isAtRest goes by the metrics of one node.
func isAtRest(metrics readings) bool {
	ready := metrics.sum("skiff_ready") == 1 && metrics.sum("skiff_raft_has_leader") == 1
	allApplied := metrics.sum("skiff_raft_applied_index") >= metrics.sum("skiff_raft_last_index")
	allVisitsCounted := metrics.sum("skiff_visits_unsent") == 0 && metrics.sum("skiff_visits_unfolded_bytes") == 0
	allLinksMerged := metrics.sum("skiff_links_pending") == 0
	return ready && allApplied && allVisitsCounted && allLinksMerged
}

// checkVisitsOf runs a load, and checks that the visits rose by the reads that it reports. Up to underWay more may have
// been under way at its end.
func (c *cluster) checkVisitsOf(ctx context.Context, underWay int64, load func() (reads int64, err error)) error {
	before, err := c.awaitRest(ctx)
	if err != nil {
		return err
	}
	reads, err := load()
	if err != nil {
		return err
	}
	after, err := c.awaitRest(ctx)
	if err != nil {
		return err
	}
	return checkCount("visits", int64(after.visits-before.visits), reads, underWay)
}

// nodeWithRole gives the first node that is a "leader" or a "follower".
func (c *cluster) nodeWithRole(ctx context.Context, role string) (*launch.Node, error) {
	for _, node := range c.Nodes {
		metrics, err := scrape(ctx, node)
		if err != nil {
			return nil, err
		}
		if metrics.sum(`skiff_raft_role{role="`+role+`"}`) == 1 {
			return node, nil
		}
	}
	return nil, fmt.Errorf("there is no %s", role)
}

func (c *cluster) adminClient() (*client.Client, error) {
	return client.New(client.Config{Servers: c.WebAddresses(), Key: c.AdminKey})
}

func (c *cluster) processIDs() []int {
	var ids []int
	for _, process := range c.Processes() {
		ids = append(ids, process.ID())
	}
	return ids
}
