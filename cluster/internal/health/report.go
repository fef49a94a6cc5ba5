// Package health knows how this node and the other members are doing. The nodes poll each other for reports. From those,
// it judges whether this node is ready for requests, whether the leader has gone, and what holds up an upgrade.
package health

import (
	"cmp"
	"errors"
	"time"

	"github.com/hashicorp/raft"

	"github.com/skiff/skiff/cluster/internal/fault"
	"github.com/skiff/skiff/cluster/internal/instance"
	"github.com/skiff/skiff/cluster/status"
	"github.com/skiff/skiff/internal/damage"
	"github.com/skiff/skiff/internal/peer"
)

// Report is what a node says of itself. Nodes of all releases exchange it, so a field keeps its number, and a new field
// must mean "nothing special" when it is absent.
type Report struct {
	Node peer.Target `cbor:"1,keyasint"`
	// Release is the name of its build.
	Release string `cbor:"2,keyasint"`
	// NewestVersion is the highest cluster version that it can run.
	NewestVersion int  `cbor:"3,keyasint"`
	InCluster     bool `cbor:"4,keyasint"`
	// NonVoter is what its settings ask for, which the cluster may not have acted on yet.
	NonVoter bool `cbor:"5,keyasint"`

	// Role is raft.Shutdown while it takes no part in Raft.
	Role    raft.RaftState `cbor:"6,keyasint"`
	Leading bool           `cbor:"7,keyasint"`
	// Leaderless means that it knows no leader, or has seen the one that it knows go.
	Leaderless bool   `cbor:"8,keyasint"`
	Term       uint64 `cbor:"9,keyasint"`
	LastTerm   uint64 `cbor:"10,keyasint"`
	LastIndex  uint64 `cbor:"11,keyasint"`
	Applied    uint64 `cbor:"12,keyasint"`

	Links    int64 `cbor:"13,keyasint"`
	Ready    bool  `cbor:"14,keyasint"`
	CaughtUp bool  `cbor:"15,keyasint"`
	// Halted is the reason why it has left Raft, if it has.
	Halted  string `cbor:"16,keyasint,omitempty"`
	DiskLow bool   `cbor:"17,keyasint"`
	// Clock is its machine's time, in milliseconds since 1970.
	Clock int64 `cbor:"18,keyasint"`
	// Process tells a node from one that runs on a copy of its data folder.
	Process string `cbor:"19,keyasint"`
	Leaving bool   `cbor:"20,keyasint"`
	// Alone means that no majority of the voters answers it.
	Alone bool `cbor:"21,keyasint"`
	// CantCall is a leader that it knows but gets no answer from.
	CantCall peer.ID `cbor:"22,keyasint,omitempty"`
	// Web is the address of its web port.
	Web string `cbor:"23,keyasint,omitempty"`

	CacheHits    int64 `cbor:"24,keyasint,omitempty"`
	CacheLookups int64 `cbor:"25,keyasint,omitempty"`

	HoldUpgrade bool `cbor:"26,keyasint,omitempty"`
	// ClusterVersion is the one that its replica has reached. The first release leaves it out.
	ClusterVersion int `cbor:"27,keyasint,omitempty"`
	// ClusterClock is the cluster's time as it knows it, in the unit of Clock. It is 0 if it does not.
	ClusterClock int64 `cbor:"28,keyasint,omitempty"`
	// Shard is empty for the shard main.
	Shard string `cbor:"29,keyasint,omitempty"`
	// Silent has the members that its edits would not wait for.
	Silent []peer.ID `cbor:"30,keyasint,omitempty"`

	// Damage has the first of the things that are wrong with its database, and Findings counts them all.
	Damage   []damage.Finding `cbor:"31,keyasint,omitempty"`
	Findings int              `cbor:"32,keyasint,omitempty"`
	// Unfit means that it won't lead, because of that damage.
	Unfit    bool `cbor:"33,keyasint,omitempty"`
	Diverged bool `cbor:"34,keyasint,omitempty"`
	// Sound means that it has caught up once, knows of no damage, and can check a copy of its database.
	Sound bool `cbor:"35,keyasint,omitempty"`
	// Dispute says which replicas it has found to differ, without a majority for any.
	Dispute string             `cbor:"36,keyasint,omitempty"`
	Results instance.ResultSum `cbor:"37,keyasint,omitzero"`
	// OutOfTouch is an early form of Alone, after a shorter silence.
	OutOfTouch bool `cbor:"38,keyasint,omitempty"`
}

// reportedFindings keeps a report small.
const reportedFindings = 20

// ShardName gives the name of its shard.
func (r Report) ShardName() string {
	return cmp.Or(r.Shard, status.MainShard)
}

// reportMethod is open to a node that is too old for the cluster. It has to see the leader move on, to stop being ready.
var reportMethod = peer.Method[struct{}, Report]{Name: "report", ForAnyVersion: true}

// Report describes this node. It never waits for Raft's loop, so that a slow disk is not taken for death.
func (s *Self) Report() Report {
	node := s.node
	report := Report{
		Node:           node.Self,
		Process:        node.Process,
		Shard:          node.Store.Identity.Get().Shard,
		Silent:         s.silentMembers(),
		Web:            s.settings.WebAddress,
		Release:        s.settings.Release,
		NonVoter:       s.settings.NonVoter,
		HoldUpgrade:    s.settings.HoldUpgrade,
		NewestVersion:  node.Versions.NewestVersion(),
		ClusterVersion: node.Versions.ClusterVersion(),

		InCluster:  node.InCluster(),
		Role:       raft.Shutdown,
		Leading:    node.Leading(),
		Leaderless: s.peers.Leaderless(),
		Term:       node.Term(),
		Applied:    node.Machine.AppliedIndex(),
		Links:      node.Machine.Links(),

		Ready:      s.Ready() == nil,
		CaughtUp:   s.CaughtUp(),
		Leaving:    s.leaving.Load(),
		Alone:      !node.Members().Majority(s.peers.Reaches),
		OutOfTouch: s.peers.isOutOfTouch(),
		DiskLow:    s.settings.DiskLow(),
		Clock:      s.Clock.ownTimeAt(time.Now()).UnixMilli(),
	}
	if s.Clock.IsKnown() {
		report.ClusterClock = s.Clock.Now().UnixMilli()
	}

	leader, _ := node.Leader()
	if s.peers.Last(leader.ID).Failure != nil {
		report.CantCall = leader.ID
	}
	if s.settings.CacheCounts != nil {
		report.CacheHits, report.CacheLookups = s.settings.CacheCounts()
	}
	if cause := node.HaltCause(); cause != nil {
		report.Halted = cause.Error()
	}
	if r := node.Raft(); r != nil && !node.Muted() {
		report.Role = r.State()
		if node.IsBeatenCandidate() {
			// Otherwise failover would take it for a rival, and never pick it.
			report.Role = raft.Follower
		}
		report.LastIndex = r.LastIndex()
		report.LastTerm = node.Store.TermAt(report.LastIndex)
	}
	s.reportDamage(&report)
	return report
}

func (s *Self) reportDamage(report *Report) {
	node := s.node
	report.Damage = node.Damage.First(reportedFindings)
	report.Findings = node.Damage.Count()
	report.Unfit = node.IsUnfit()
	report.Diverged = errors.Is(node.HaltCause(), fault.ErrDiverged)
	report.Sound = s.IsSound()
	report.Dispute = node.Dispute()
	report.Results = node.Applier.Results.Latest()
	if report.Unfit && report.Role != raft.Shutdown {
		// It sends nothing as a leader or a candidate, so the others need not wait for Raft to notice.
		report.Role = raft.Follower
	}
}
