package cluster

import (
	"testing"
	"time"

	"github.com/hashicorp/raft"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/skiff/skiff/cluster/internal/limits"
)

// loseElection has two followers stand at once, until one of them is beaten within the term that both have begun.
func loseElection(t *testing.T, nodes []*Node) (loser *Node) {
	t.Helper()
	eventually(t, func() bool {
		for _, n := range nodes {
			if n.instance.IsBeatenCandidate() {
				loser = n
				return true
			}
		}

		followers := currentFollowers(nodes)
		if len(followers) == 2 {
			followers[0].transport.StandForElection()
			followers[1].transport.StandForElection()
		}
		return false
	})
	return loser
}

// currentFollowers gives the nodes that have caught up with a leader other than themselves.
func currentFollowers(nodes []*Node) []*Node {
	var followers []*Node
	for _, n := range nodes {
		if !n.Leading() && n.IsCurrent() {
			followers = append(followers, n)
		}
	}
	return followers
}

func TestANodeThatHasJustLostAnElectionCanStandAgainAtOnce(t *testing.T) {
	leader, followers := startThree(t)
	loser := loseElection(t, append(followers, leader))
	assert.Equal(t, raft.Follower, loser.self.Report().Role, "failover only picks a follower")

	// Only the prompt can raise the term. Raft's own timer begins none while the others have a leader.
	lostTerm := loser.Term()
	loser.transport.StandForElection()
	eventually(t, func() bool { return loser.Term() > lostTerm })
	require.NoError(t, create(t, loser, "afterwards"))
}

func TestANodeThatHasJustLostAnElectionCanBeHandedTheLeadership(t *testing.T) {
	leader, followers := startThree(t)
	loser := loseElection(t, append(followers, leader))

	began := time.Now()
	require.NoError(t, loser.Transfer(t.Context(), loser.instance.Self.ID.Name()))
	assert.Less(t, time.Since(began), limits.RaftTimeout, "writes wait during a transfer, which must not need Raft's timers")
	eventually(t, loser.Leading)
}
