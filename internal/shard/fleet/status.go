package fleet

import (
	"context"
	"time"

	"github.com/skiff/skiff/cluster/status"
	"github.com/skiff/skiff/internal/shard"
	"github.com/skiff/skiff/internal/shard/directory"
	"github.com/skiff/skiff/internal/shard/slot"
	"github.com/skiff/skiff/internal/support/lists"
)

// statusTimeout gives another shard's node time to wait for a silent member of its own.
const statusTimeout = 1500 * time.Millisecond

// shardReport is what a node says of its own shard.
type shardReport struct {
	Status  status.ClusterStatus `cbor:"1,keyasint"`
	Holding *directory.Holding   `cbor:"2,keyasint,omitempty"`
	// Directory is the newest that it knows.
	Directory *directory.Directory `cbor:"3,keyasint,omitempty"`
}

func (f *Fleet) serveStatus(ctx context.Context, _ struct{}) (shardReport, error) {
	own := f.Node.Status(ctx)
	return shardReport{Status: own, Holding: f.router.Machine().Holding(), Directory: f.router.Directory()}, nil
}

// links is how many the shard has, by its leader if it has one, and else by the node that has come furthest.
func (r shardReport) links() int64 {
	if leader, found := r.Status.Node(r.Status.Leader); found {
		return leader.Links
	}
	var furthest status.NodeStatus
	for _, node := range r.Status.Nodes {
		if node.AppliedIndex > furthest.AppliedIndex {
			furthest = node
		}
	}
	return furthest.Links
}

// survey is the reports of all shards at one moment.
type survey struct {
	shards *directory.Directory
	// reports lacks the shards of which no node has answered.
	reports map[string]shardReport
}

func (f *Fleet) survey(ctx context.Context, shards *directory.Directory) survey {
	ctx, cancel := context.WithTimeout(ctx, statusTimeout)
	defer cancel()

	names := lists.Convert(shards.Shards, func(listed directory.Shard) string { return listed.Name })
	answers := shard.AskEach(names, func(name string) (shardReport, error) {
		return f.statusCall.Once(ctx, name, struct{}{})
	})

	found := survey{shards: shards, reports: map[string]shardReport{}}
	for _, answer := range answers {
		if answer.Err != nil {
			continue
		}
		found.reports[answer.Shard] = answer.Value
		// Whoever has just asked for a rebalance must see it, on whichever node.
		if answer.Value.Directory.Stamp().IsAfter(found.shards.Stamp()) {
			found.shards = answer.Value.Directory
		}
	}
	return found
}

// Status asks every node of every shard how it is. It needs no quorum.
func (f *Fleet) Status(ctx context.Context) status.ClusterStatus {
	shards := f.router.Directory()
	if shards == nil || !f.InCluster() {
		return f.statusOfOneShard(ctx)
	}

	found := f.survey(ctx, shards)
	main := found.reports[directory.Main].Status
	whole := status.ClusterStatus{Leader: main.Leader, Term: main.Term}
	for _, listed := range found.shards.Shards {
		report, hasAnswered := found.reports[listed.Name]
		if !hasAnswered {
			report.Status.Nodes = lists.Convert(listed.Members, func(member directory.Member) status.NodeStatus {
				return silentNode(listed.Name, member)
			})
		}
		whole.ClusterVersion = max(whole.ClusterVersion, report.Status.ClusterVersion)
		whole.Nodes = append(whole.Nodes, report.Status.Nodes...)
		whole.Shards = append(whole.Shards, status.ShardStatus{
			Name:     listed.Name,
			Leader:   report.Status.Leader,
			Slots:    listed.Slots.Size(),
			Links:    report.links(),
			Draining: listed.Draining,
		})
	}

	if found.shards.IsRebalancing() {
		whole.Rebalance = &status.Rebalance{Moves: found.movesLeft(found.shards), Problem: f.rebalanceProblem(ctx, found)}
	}
	return whole
}

func (f *Fleet) statusOfOneShard(ctx context.Context) status.ClusterStatus {
	own := f.Node.Status(ctx)
	if len(own.Nodes) > 0 && f.Shard() == directory.Main {
		links := shardReport{Status: own}.links()
		own.Shards = []status.ShardStatus{{Name: directory.Main, Leader: own.Leader, Slots: slot.Count, Links: links}}
	}
	return own
}

func silentNode(shardName string, member directory.Member) status.NodeStatus {
	return status.NodeStatus{
		ID:      shard.TargetOf(member).ID.Name(),
		Address: member.Address,
		Shard:   shardName,
		Voter:   member.Voter,
		Problem: "no node of its shard answers",
	}
}

func (f *Fleet) rebalanceProblem(ctx context.Context, found survey) string {
	leaderName := found.reports[directory.Main].Status.Leader
	leader, isListed := shard.MemberNamed(*found.shards.Named(directory.Main), leaderName)
	if !isListed {
		return "the shard main has no leader"
	}
	ctx, cancel := context.WithTimeout(ctx, statusTimeout/2)
	defer cancel()
	return f.driver.ProblemAt(ctx, shard.TargetOf(leader))
}

// movesLeft describes the moves of a directory, which may be only a plan.
func (s survey) movesLeft(planned *directory.Directory) []status.Move {
	return lists.Convert(planned.MovesLeft(), func(next directory.Move) status.Move {
		source := s.reports[next.From]
		described := status.Move{From: next.From, To: next.To, Slots: next.Slots.Size(), Stage: status.Waiting}
		if source.Holding == nil {
			return described
		}

		part := source.Holding.Part
		if next.ID == 0 || part.Move.ID != next.ID {
			described.Links = source.links() * int64(described.Slots) / int64(max(1, source.Holding.Slots.Size()))
			return described
		}

		described.Links = part.Links
		described.Stage = status.Copying
		if destination := s.reports[next.To].Holding; destination != nil && destination.Part.Move.ID == next.ID {
			described.LinksDone = destination.Part.LinksDone
		}
		isPublished := planned.Named(next.To).Slots.Includes(next.Slots)
		if isPublished {
			described.Stage = status.Cleaning
			described.LinksDone = part.LinksDone
		} else if part.Phase != directory.Sending {
			described.Stage = status.Switching
		}
		return described
	})
}
