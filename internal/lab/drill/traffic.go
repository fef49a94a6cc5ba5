package drill

import (
	"context"
	"math/rand/v2"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/skiff/skiff/internal/lab/launch"
	"github.com/skiff/skiff/internal/support/notify"
)

// withdrawnPause is how long a client waits before it looks again whether its node is back.
const withdrawnPause = 5 * time.Millisecond

// shardedThinning is how many times less traffic a cluster of several shards gets, over all its nodes. Its requests take
// more hops and are read back from more nodes, and the moves need their share. With the traffic of one shard, two cores
// are saturated, and the limits on waits would measure only that.
const shardedThinning = 4

// fiveVotersThinning is the same for each node of five. There are more of them, and each applies the writes of all.
const fiveVotersThinning = 3

// traffic is all clients of the cluster.
type traffic struct {
	clients *clients
	plain   *plainTraffic
	web     *webTraffic
	routed  *routedTraffic
}

func newTraffic(nodes *launch.Cluster, voters Voters, httpClient *http.Client, clock *clock) (*traffic, error) {
	clients := newClients(len(nodes.Nodes), voters)
	web, err := newWebTraffic(nodes, clients, httpClient, clock)
	if err != nil {
		return nil, err
	}
	plain := newPlainTraffic(nodes, clients, httpClient, clock)
	return &traffic{clients: clients, plain: plain, web: web, routed: newRoutedTraffic(web)}, nil
}

// start runs the clients until the context ends. Requests under way then still get their answers. It leaves out
// the routed traffic, which may have to wait for an upgrade.
func (t *traffic) start(ctx context.Context) error {
	t.plain.start(ctx)
	return t.web.start(ctx)
}

// clients are the goroutines that send requests. Each sticks to one node, so that a hung node holds up no other's
// requests.
type clients struct {
	voters  Voters
	running sync.WaitGroup
	// withdrawn has an entry for each node of every shard.
	withdrawn []atomic.Bool
}

// newClients begins with every node withdrawn, as none is running yet.
func newClients(nodeCount int, voters Voters) *clients {
	c := &clients{voters: voters, withdrawn: make([]atomic.Bool, nodeCount)}
	for node := range nodeCount {
		c.withdraw(node)
	}
	return c
}

// nodeCount includes the nodes that are withdrawn.
func (c *clients) nodeCount() int {
	return len(c.withdrawn)
}

// nextNode gives the node after this one, or the first after the last. It passes over those that are withdrawn.
func (c *clients) nextNode(node int) int {
	for offset := 1; offset < c.nodeCount(); offset++ {
		next := (node + offset) % c.nodeCount()
		if !c.isWithdrawn(next) {
			return next
		}
	}
	return node
}

// stretch takes a client's pause for one shard, and gives that for this cluster.
func (c *clients) stretch(pause time.Duration) time.Duration {
	shards := c.nodeCount() / int(c.voters)
	if c.voters == FiveVoters {
		return pause * fiveVotersThinning
	}
	if shards == 1 {
		return pause
	}
	return pause * time.Duration(shards*shardedThinning)
}

// once starts a client that takes one step.
func (c *clients) once(step func()) {
	c.running.Go(step)
}

// repeat starts a client of the node that pauses and takes a step, over and over, until the context ends.
func (c *clients) repeat(ctx context.Context, node int, pause time.Duration, step func()) {
	pause = c.stretch(pause)
	c.running.Go(func() {
		for notify.Pause(ctx, pause) {
			if c.isWithdrawn(node) {
				notify.Pause(ctx, withdrawnPause)
				continue
			}
			step()
		}
	})
}

// wait returns once every client has ended.
func (c *clients) wait() {
	c.running.Wait()
}

// withdraw keeps the clients away from nodes, as a balancer does for those that say that they are not ready.
func (c *clients) withdraw(nodes ...int) {
	for _, node := range nodes {
		c.withdrawn[node].Store(true)
	}
}

// restore undoes withdraw.
func (c *clients) restore(nodes ...int) {
	for _, node := range nodes {
		c.withdrawn[node].Store(false)
	}
}

func (c *clients) isWithdrawn(node int) bool {
	return c.withdrawn[node].Load()
}

// recorder gathers requests from many goroutines.
type recorder[T any] struct {
	mu sync.Mutex
	// all may be read without the lock once those goroutines have ended.
	all []T
}

func (r *recorder[T]) add(request T) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.all = append(r.all, request)
}

// pick gives one of those gathered so far, at random.
func (r *recorder[T]) pick() (picked T, found bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.all) == 0 {
		return picked, false
	}
	return r.all[rand.IntN(len(r.all))], true //nolint:gosec // It picks a link to read.
}
