package witness

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/skiff/skiff/cluster/internal/instance"
	"github.com/skiff/skiff/cluster/internal/limits"
	"github.com/skiff/skiff/cluster/internal/roster"
	"github.com/skiff/skiff/internal/damage"
	"github.com/skiff/skiff/internal/peer"
)

var (
	// outvotedMethod tells a node how its replica differs from the majority.
	outvotedMethod = peer.Method[string, struct{}]{Name: "outvoted"}
	resultsMethod  = peer.Method[instance.Span, sentBallot]{Name: "results"}
)

// ballot is what one replica has made of the same thing as the others.
type ballot struct {
	node   peer.Target
	sum    uint64
	isEcho bool
}

// sentBallot is a ballot on its way.
type sentBallot struct {
	Sum    uint64 `cbor:"1,keyasint"`
	IsEcho bool   `cbor:"2,keyasint,omitempty"`
}

func (s sentBallot) from(sender peer.Target) *ballot {
	return &ballot{node: sender, sum: s.Sum, isEcho: s.IsEcho}
}

func (p *Panel) ownBallot(sum uint64) ballot {
	return ballot{node: p.node.Self, sum: sum, isEcho: p.node.Store.Identity.Get().IsEcho}
}

func areAlike(ballots []ballot) bool {
	return !slices.ContainsFunc(ballots, func(b ballot) bool { return b.sum != ballots[0].sum })
}

// cast leaves out the nodes that had nothing to say.
func cast(answers []*ballot) []ballot {
	var ballots []ballot
	for _, answer := range answers {
		if answer != nil {
			ballots = append(ballots, *answer)
		}
	}
	return ballots
}

// count splits the ballots. If they differ, a sum needs two votes, and more than half of all. Otherwise it reports false.
func count(ballots []ballot) (majority, outvoted []ballot, isDecided bool) {
	if areAlike(ballots) {
		return ballots, nil, true
	}
	votes := map[uint64]int{}
	allVotes := 0
	for _, b := range ballots {
		if !b.isEcho {
			votes[b.sum]++
			allVotes++
		}
	}
	for _, b := range ballots {
		if votes[b.sum] >= 2 && 2*votes[b.sum] > allVotes {
			majority = append(majority, b)
		} else {
			outvoted = append(outvoted, b)
		}
	}
	return majority, outvoted, len(majority) > 0
}

func namesOf(ballots []ballot) string {
	var names []string
	for _, b := range ballots {
		names = append(names, b.node.ID.Name())
	}
	slices.Sort(names)
	return strings.Join(names, ", ")
}

// DisputeError says that replicas differ, and that nothing shows which is right.
type DisputeError struct {
	nodes string
}

func (e DisputeError) Error() string {
	return fmt.Sprintf("the replicas of %s differ, and no majority says which is right; "+
		"start the nodes that are down, and empty no data folder meanwhile", e.nodes)
}

// Is matches damage.ErrFound, as one of them must be damaged.
func (DisputeError) Is(target error) bool {
	return target == damage.ErrFound
}

// settle tells each replica that is outvoted on the subject. It returns nil if this node's own is among the majority.
func (p *Panel) settle(ballots []ballot, subject string) error {
	majority, outvoted, isDecided := count(ballots)
	if !isDecided {
		return DisputeError{nodes: namesOf(ballots)}
	}

	difference := fmt.Sprintf("it differs from %s in its %s", namesOf(majority), subject)
	var ownDamage error
	for _, loser := range outvoted {
		if loser.node.ID == p.node.Self.ID {
			p.node.Outvote(difference)
			ownDamage = damage.Finding(difference)
			continue
		}
		p.tellOutvoted(loser.node, difference)
	}
	return ownDamage
}

func (p *Panel) tellOutvoted(node peer.Target, difference string) {
	logger := p.node.Logger.With("node", node.ID.Name())
	logger.Warn("a replica is outvoted, and has to be replaced", "reason", difference)
	ctx, cancel := context.WithTimeout(p.node.Life.Context(), limits.RPCTimeout)
	defer cancel()
	if _, err := outvotedMethod.Call(ctx, p.node.Network, node, difference); err != nil {
		logger.Warn("could not tell it so; the next comparison will", "error", err)
	}
}

func (p *Panel) serveOutvoted(_ context.Context, difference string) (struct{}, error) {
	p.node.Outvote(difference)
	return struct{}{}, nil
}

// CompareResults is Compare for what some entries have given.
func (p *Panel) CompareResults(ctx context.Context, span instance.Span) error {
	own, isKnown := p.node.Applier.Results.Sum(span)
	if !isKnown {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, meetingTimeout)
	defer cancel()
	answers := roster.AskAll(p.peers.Sound(), func(member roster.Member) *ballot {
		answer, err := resultsMethod.Call(ctx, p.node.Network, member.Target, span)
		if err != nil {
			return nil
		}
		return answer.from(member.Target)
	})
	ballots := append(cast(answers), p.ownBallot(own))
	return p.settle(ballots, fmt.Sprintf("results for the entries %d to %d", span.After+1, span.Through))
}

func (p *Panel) serveResults(ctx context.Context, span instance.Span) (sentBallot, error) {
	if err := p.node.Applier.AwaitMark(ctx, span.Through); err != nil {
		return sentBallot{}, err
	}
	sum, isKnown := p.node.Applier.Results.Sum(span)
	if !isKnown {
		return sentBallot{}, errors.New("this node does not know those results")
	}
	return sentBallot{Sum: sum, IsEcho: p.node.Store.Identity.Get().IsEcho}, nil
}
