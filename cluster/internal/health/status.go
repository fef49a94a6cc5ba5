package health

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/skiff/skiff/cluster/internal/fault"
	"github.com/skiff/skiff/cluster/internal/limits"
	"github.com/skiff/skiff/cluster/internal/roster"
	"github.com/skiff/skiff/cluster/status"
	"github.com/skiff/skiff/internal/damage"
	"github.com/skiff/skiff/internal/support/lists"
)

// Survey asks the members for their reports afresh, all at once, and gives a sighting of each, in their order.
func (s *Self) Survey(ctx context.Context, members roster.Members) []Sighting {
	ctx, cancel := context.WithTimeout(ctx, limits.Silence)
	defer cancel()
	return roster.AskAll(members, func(member roster.Member) Sighting {
		if member.ID == s.node.Self.ID {
			return s.ownSighting()
		}
		asked := time.Now()
		report, err := s.peers.Probe(ctx, member.Target)
		return Sighting{Report: report, Asked: asked, Failure: err}
	})
}

func (s *Self) ownSighting() Sighting {
	return Sighting{Report: s.Report(), Asked: time.Now()}
}

// Status asks every member how it is. It needs no quorum.
func (s *Self) Status(ctx context.Context) status.ClusterStatus {
	members := s.node.Members()
	sightings := s.Survey(ctx, members)

	cluster := status.ClusterStatus{Nodes: make([]status.NodeStatus, len(members))}
	// The highest version that anybody knows of is the cluster's, as a replica may lag behind the rise.
	var newestVersion int
	for _, seen := range sightings {
		if seen.Leading && seen.Term >= cluster.Term {
			cluster.Leader = seen.Node.ID.Name()
			cluster.Term = seen.Term
		}
		cluster.ClusterVersion = max(cluster.ClusterVersion, seen.ClusterVersion)
		newestVersion = max(newestVersion, seen.NewestVersion)
	}

	for i, member := range members {
		node := nodeStatus(member, sightings[i])
		node.Shard = s.node.Shard()
		offset := s.clockOffset(sightings[i])
		node.ClockOffset = int64(offset.Round(time.Second).Seconds())
		node.Problem = cmp.Or(problemOf(sightings[i], cluster.ClusterVersion), clockProblem(offset))
		if cluster.ClusterVersion < newestVersion {
			node.HoldsUpgrade = sightings[i].Obstacle(cluster.ClusterVersion + 1)
		}
		cluster.Nodes[i] = node
	}
	slices.SortFunc(cluster.Nodes, func(a, b status.NodeStatus) int { return strings.Compare(a.ID, b.ID) })
	return cluster
}

// clockOffset is how far a member's clock is ahead of the cluster's time. It is zero if the two agree.
func (s *Self) clockOffset(seen Sighting) time.Duration {
	if !seen.Reachable() {
		return 0
	}
	theirs := time.UnixMilli(seen.Clock)
	ours := s.Clock.timeAt(seen.Asked)
	if agree(theirs, ours) {
		return 0
	}
	return theirs.Sub(ours)
}

func nodeStatus(member roster.Member, seen Sighting) status.NodeStatus {
	return status.NodeStatus{
		ID:           member.ID.Name(),
		Address:      member.Address,
		Voter:        member.Voter,
		Reachable:    seen.Reachable(),
		Joining:      seen.Reachable() && !member.Voter && !seen.NonVoter,
		Web:          seen.Web,
		Version:      seen.Release,
		Ready:        seen.Ready,
		CaughtUp:     seen.CaughtUp,
		Halted:       seen.Halted != "",
		Diverged:     seen.Diverged,
		Damage:       lists.ConvertOrNil(seen.Damage, damage.Finding.Error),
		AppliedIndex: seen.Applied,
		Links:        seen.Links,
		CacheHits:    seen.CacheHits,
		CacheLookups: seen.CacheLookups,
	}
}

func problemOf(seen Sighting, clusterVersion int) string {
	switch {
	case seen.Failure != nil:
		return seen.Failure.Error()
	case seen.Halted != "":
		return "has left Raft: " + seen.Halted
	case seen.Findings > 0:
		return damageProblem(seen.Report)
	case seen.Dispute != "":
		return seen.Dispute
	case seen.NewestVersion < clusterVersion:
		return fmt.Sprintf("its Skiff is too old for cluster version %d: upgrade it", clusterVersion)
	case seen.DiskLow:
		return fault.ErrDiskLow.Error()
	}
	return ""
}

func damageProblem(report Report) string {
	problem := "its data is damaged, and no sound node answers from which it could heal"
	if report.Unfit {
		problem = "its data is damaged, and is being replaced from a sound node"
	}
	if unlisted := report.Findings - len(report.Damage); unlisted > 0 {
		problem += fmt.Sprintf("; its log has further findings: %d", unlisted)
	}
	return problem
}

// WebAddresses lists where this node, and the members that it has heard from, have their web ports.
func (s *Self) WebAddresses() []string {
	addresses := []string{s.settings.WebAddress}
	for _, member := range s.node.Others() {
		if web := s.peers.Last(member.ID).Web; web != "" {
			addresses = append(addresses, web)
		}
	}
	return addresses
}
