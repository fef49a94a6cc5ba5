package dashboard

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/skiff/skiff/client"
)

const (
	// electionTime is about as long as a write waits for a leader.
	electionTime = 5 * time.Second
	// maxOutageGap is how far apart two pages may find no leader, and still be taken to have met the same outage.
	// Further apart, they may have met two elections.
	maxOutageGap = time.Minute
)

// quorumWatch tells a lost quorum from an election, which writes simply wait out. It only looks at the cluster when a
// page is shown.
type quorumWatch struct {
	cluster Cluster

	mu sync.Mutex
	// firstSeen and lastSeen are when pages found no leader, in the latest outage.
	firstSeen time.Time
	lastSeen  time.Time
}

// paused reports whether a change would be refused.
func (w *quorumWatch) paused(ctx context.Context) bool {
	if w.cluster.HasLeader() {
		w.endOutage()
		return false
	}
	if w.noteOutage() >= electionTime {
		return true
	}
	return lacksQuorum(w.cluster.Status(ctx))
}

func (w *quorumWatch) endOutage() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.lastSeen = time.Time{}
}

// noteOutage records that there is no leader, and gives how long that is known to have lasted.
func (w *quorumWatch) noteOutage() time.Duration {
	w.mu.Lock()
	defer w.mu.Unlock()
	now := time.Now()
	if now.Sub(w.lastSeen) > maxOutageGap {
		w.firstSeen = now
	}
	w.lastSeen = now
	return now.Sub(w.firstSeen)
}

// takesPart reports whether a node runs Raft, and can be reached.
func takesPart(node client.NodeStatus) bool {
	return node.Reachable && !node.Halted
}

// lacksQuorum reports whether any shard has too few voters to elect a leader.
func lacksQuorum(status client.ClusterStatus) bool {
	if len(status.Shards) <= 1 {
		return !canElect(status.Nodes)
	}
	return slices.ContainsFunc(status.Shards, func(shard client.ShardStatus) bool {
		return !canElect(nodesOf(status, shard.Name))
	})
}

// canElect reports whether a majority of the voters among one shard's nodes takes part.
func canElect(nodes []client.NodeStatus) bool {
	var voters, present int
	for _, node := range nodes {
		if !node.Voter {
			continue
		}
		voters++
		if takesPart(node) {
			present++
		}
	}
	return present > voters/2
}
