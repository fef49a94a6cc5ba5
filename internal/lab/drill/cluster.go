package drill

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"syscall"
	"time"

	"github.com/skiff/skiff/client"
	"github.com/skiff/skiff/internal/account"
	"github.com/skiff/skiff/internal/lab/launch"
	"github.com/skiff/skiff/internal/support/crashpoint"
)

const (
	// awaitTimeout bounds every wait for the cluster. Reaching it is a violation.
	awaitTimeout  = time.Minute
	awaitInterval = 20 * time.Millisecond
	// statusInterval is longer, because each request for the status goes on to every node.
	statusInterval = 100 * time.Millisecond
)

// await waits for check to return nil, and otherwise returns its last error.
func await(ctx context.Context, check func() error) error {
	return launch.Await(ctx, awaitInterval, awaitTimeout, check)
}

// cluster is the nodes under test, and the ways to ask how they are. Its requests are no part of the history.
type cluster struct {
	*launch.Cluster
	voters   Voters
	operator *client.Client
	// nodeOperators each call one node alone.
	nodeOperators []*client.Client
	httpClient    *http.Client
	clock         *clock

	// shards is how many shards have been added, main included. The nodes of the others are not running.
	shards int
	// draining means that the last of them is being drained, and so may retire at any moment.
	draining bool
	// retired means that awaitWhole has found it gone.
	retired bool
	// lastListedAt is the latest time at which the status still had that shard.
	lastListedAt time.Duration

	// These are as of the last time that awaitWhole succeeded. The term is main's.
	leaders [MaxShards]int
	term    uint64
	// heldSince says that every node holds those of its shard's links that were acknowledged before then.
	heldSince time.Duration
}

func newCluster(nodes *launch.Cluster, voters Voters, httpClient *http.Client, clock *clock) (*cluster, error) {
	token := account.OperatorToken(nodes.Secret)
	// Only main's nodes are sure to belong to the cluster at all times.
	operator, err := client.New(client.Config{Servers: nodes.WebAddresses()[:voters], OperatorToken: token})
	if err != nil {
		return nil, err
	}
	c := &cluster{Cluster: nodes, voters: voters, operator: operator, httpClient: httpClient, clock: clock}
	for _, address := range nodes.WebAddresses() {
		nodeOperator, err := client.New(client.Config{Servers: []string{address}, OperatorToken: token})
		if err != nil {
			return nil, err
		}
		c.nodeOperators = append(c.nodeOperators, nodeOperator)
	}
	return c, nil
}

// status gives the cluster as any node of main sees it.
func (c *cluster) status(ctx context.Context) (client.ClusterStatus, error) {
	askedAt := c.clock.now()
	status, err := c.operator.ClusterStatus(ctx)
	if err != nil {
		return client.ClusterStatus{}, err
	}
	if _, isListed := status.Shard(shardName(c.lastShard())); isListed {
		c.lastListedAt = askedAt
	}
	return status, nil
}

// statusThrough gives the cluster as one node sees it.
func (c *cluster) statusThrough(ctx context.Context, node int) (client.ClusterStatus, error) {
	return c.nodeOperators[node].ClusterStatus(ctx)
}

// lastShard is the one that was added last.
func (c *cluster) lastShard() int {
	return c.shards - 1
}

// members lists the nodes of the shards that have been added.
func (c *cluster) members() []int {
	var members []int
	for shard := range c.shards {
		members = append(members, c.voters.nodesOf(shard)...)
	}
	return members
}

// membersExcept lists the members that are not among the nodes.
func (c *cluster) membersExcept(nodes ...int) []int {
	return slices.DeleteFunc(c.members(), func(member int) bool { return slices.Contains(nodes, member) })
}

// newPhase gives a phase that starts now. The nodes of shards that have not been added owe nothing in it.
func (c *cluster) newPhase(duties Duties) Phase {
	for shard := c.shards; shard < len(c.Shards()); shard++ {
		duties = duties.exceptAll(c.voters.nodesOf(shard), Nothing)
	}
	if c.retired {
		// Nothing tells when such a node has recovered from a fault, as it never becomes ready again.
		duties = duties.exceptAll(c.voters.nodesOf(c.lastShard()), Nothing)
	}
	return Phase{Start: c.clock.now(), Duties: duties, HeldSince: c.heldSince}
}

// addShard starts the nodes of the next shard, and waits until the cluster is whole with them.
func (c *cluster) addShard(ctx context.Context) error {
	for _, node := range c.voters.nodesOf(c.shards) {
		if err := c.Nodes[node].Start(); err != nil {
			return err
		}
	}
	c.shards++
	return c.awaitWhole(ctx)
}

// killNodes ends the nodes at the same moment, and waits until they are gone.
func (c *cluster) killNodes(nodes ...int) {
	for _, node := range nodes {
		c.Nodes[node].Process.Signal(syscall.SIGKILL)
	}
	for _, node := range nodes {
		<-c.Nodes[node].Process.Exited()
	}
}

// awaitWhole waits until each shard has a leader, and all its voters, each with all that was acknowledged before the call.
func (c *cluster) awaitWhole(ctx context.Context) error {
	calledAt := c.clock.now()
	// The index to reach is the first that a leader reports. Under traffic, the followers may never reach its latest.
	var targetIndexes [MaxShards]uint64
	return launch.Await(ctx, statusInterval, awaitTimeout, func() error {
		status, err := c.status(ctx)
		if err != nil {
			return err
		}
		for shard := range c.shards {
			members := membersOf(status, shard)
			if c.draining && shard == c.lastShard() && len(members) == 0 {
				c.retired = true
				continue
			}
			leader, hasLeader := c.leaderIn(status, shard)
			if hasLeader && targetIndexes[shard] == 0 {
				leaderStatus, _ := status.Node(nodeName(leader))
				targetIndexes[shard] = leaderStatus.AppliedIndex
			}
			if !hasLeader || !c.allAreVotersAt(members, targetIndexes[shard]) {
				return fmt.Errorf("the shard %s did not become whole: %+v", shardName(shard), status)
			}
			c.leaders[shard] = leader
		}
		c.term = status.Term
		c.heldSince = calledAt
		return nil
	})
}

// membersOf picks a shard's nodes from a status.
func membersOf(status client.ClusterStatus, shard int) []client.NodeStatus {
	var members []client.NodeStatus
	for _, node := range status.Nodes {
		// A node of the first release names no shard.
		if cmp.Or(node.Shard, client.MainShard) == shardName(shard) {
			members = append(members, node)
		}
	}
	return members
}

// leaderIn finds the node that leads the shard according to a status.
func (c *cluster) leaderIn(status client.ClusterStatus, shard int) (leader int, found bool) {
	for _, node := range c.voters.nodesOf(shard) {
		member, isMember := status.Node(nodeName(node))
		if isMember && status.LeaderOf(member) == member.ID {
			return node, true
		}
	}
	return 0, false
}

// allAreVotersAt reports whether the members are all of a shard's voters, and have all reached the index.
func (c *cluster) allAreVotersAt(members []client.NodeStatus, index uint64) bool {
	for _, member := range members {
		if !member.Voter || !member.HasReached(index) {
			return false
		}
	}
	return len(members) == int(c.voters)
}

// verifyReplicas gives what `cluster verify` says of each member, in the order of the nodes.
func (c *cluster) verifyReplicas(ctx context.Context) ([]client.ReplicaChecksum, error) {
	verification, err := c.operator.Verify(ctx)
	if err != nil {
		return nil, err
	}
	if verification.Problem != "" {
		return nil, fmt.Errorf("verify: %s", verification.Problem)
	}
	byID := map[string]client.ReplicaChecksum{}
	for _, replica := range verification.Nodes {
		if replica.Problem != "" {
			return nil, fmt.Errorf("verify %s: %s", replica.ID, replica.Problem)
		}
		byID[replica.ID] = replica
	}

	var replicas []client.ReplicaChecksum
	for _, node := range c.members() {
		replica, found := byID[nodeName(node)]
		if !found {
			return nil, fmt.Errorf("verify has left out %s", nodeName(node))
		}
		replicas = append(replicas, replica)
	}
	return replicas, nil
}

// awaitHealthy waits until the node's process serves requests. It need not have a quorum.
func (c *cluster) awaitHealthy(ctx context.Context, node int) error {
	return c.awaitStatus(ctx, node, "/-/healthy", func(status int) bool { return status == http.StatusOK })
}

// awaitNotReady waits until the node asks for no more traffic, or no longer answers.
func (c *cluster) awaitNotReady(ctx context.Context, node int) error {
	return c.awaitStatus(ctx, node, "/-/ready", func(status int) bool { return status != http.StatusOK })
}

func (c *cluster) awaitStatus(ctx context.Context, node int, path string, isWanted func(status int) bool) error {
	return await(ctx, func() error {
		reply := c.get(node, path)
		if !isWanted(reply.status) {
			return fmt.Errorf("%s on %s still gives %d %s", path, nodeName(node), reply.status, reply.text)
		}
		return nil
	})
}

// awaitCrashAt waits for the end of a node that was started to die at the point.
func (c *cluster) awaitCrashAt(ctx context.Context, node int, point crashpoint.Point) error {
	process := c.Nodes[node].Process
	return await(ctx, func() error {
		// A crash point ends the process by a signal. One that exited by itself failed in some other way.
		if process.Running() || process.Ending().Exited() {
			return fmt.Errorf("%s did not die at %q", nodeName(node), point)
		}
		return nil
	})
}

// awaitNothingPending waits until no node has visits that the links don't show yet, or links to merge.
func (c *cluster) awaitNothingPending(ctx context.Context) error {
	// A visit is first sent to the log, and then aggregated. Each step has to reach every node.
	for _, backlog := range []string{"skiff_visits_unsent", "skiff_visits_unfolded_bytes", "skiff_links_pending"} {
		for _, node := range c.members() {
			if err := c.awaitMetricZero(ctx, node, backlog); err != nil {
				return err
			}
		}
		if err := c.awaitWhole(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (c *cluster) awaitMetricZero(ctx context.Context, node int, series string) error {
	return await(ctx, func() error {
		value, err := c.metric(node, series)
		if err != nil {
			return err
		}
		if value > 0 {
			return fmt.Errorf("%s on %s stays at %v", series, nodeName(node), value)
		}
		return nil
	})
}

func (c *cluster) awaitMetricAtLeast(ctx context.Context, node int, series string, least float64) error {
	return await(ctx, func() error {
		value, err := c.metric(node, series)
		if err != nil {
			return err
		}
		if value < least {
			return fmt.Errorf("%s on %s is %v and not yet %v", series, nodeName(node), value, least)
		}
		return nil
	})
}

// metric reads one series, which is named with all of its labels.
func (c *cluster) metric(node int, series string) (float64, error) {
	reply := c.get(node, "/metrics")
	line := regexp.MustCompile(`(?m)^` + regexp.QuoteMeta(series) + ` (\S+)$`)
	match := line.FindStringSubmatch(reply.text)
	if match == nil {
		return 0, fmt.Errorf("%s does not report %s", nodeName(node), series)
	}
	return strconv.ParseFloat(match[1], 64)
}

// get asks the node's plain port.
func (c *cluster) get(node int, path string) reply {
	return fetch(c.httpClient, http.MethodGet, "http://"+c.Nodes[node].Plain+path, "")
}
