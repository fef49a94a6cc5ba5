// Package limits has the times and sizes that several parts of a cluster's node must agree on.
package limits

import "time"

const (
	// RaftTimeout is Raft's heartbeat timeout, election timeout and leader's lease. It is long, so that a slow sync on
	// a busy disk costs no election. Package health notices much sooner when a leader has really gone.
	RaftTimeout = 1500 * time.Millisecond
	// RPCTimeout bounds one exchange of Raft's.
	RPCTimeout = 3 * time.Second
	// Tick is how often a node polls its peers and reviews its own situation.
	Tick = 100 * time.Millisecond
	// QuickTick takes the place of Tick for the polls and for failover, while writes may be waiting for a new leader.
	QuickTick = 20 * time.Millisecond
	// Silence is how long a peer may go without answering before it counts as unreachable.
	Silence = 800 * time.Millisecond
	// LeaderSilence is how long a leader may be out of touch before it is replaced. It can be shorter than Silence, because it
	// has to hold for a majority of the voters at once. Monitor.Leaderless in package health has the exact rule.
	LeaderSilence = 400 * time.Millisecond
	// CloseLag is how far behind the leader a node may be and count as caught up.
	CloseLag = time.Second
)

// Raft's own limits count entries. With a cap on each entry, these bound the bytes too.
const (
	// EntryBytes is the size of the largest entry.
	EntryBytes = 512 << 10
	// AppendEntries is how many entries the leader sends a follower in one request.
	AppendEntries = 32
	// AppendBytes is how many bytes of entries it sends in one request.
	AppendBytes = 2 << 20
	// LeaderBacklog is how many entries the leader appends beyond those that it has applied.
	LeaderBacklog = 64
	// FollowerBacklog is how many committed entries a follower lets wait before it slows the leader down.
	FollowerBacklog = 32
)
