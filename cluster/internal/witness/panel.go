// Package witness has several replicas look at the same state, and lets the majority say what that is. Checksums can't show that a
// row is missing, and don't cover every table. Only another replica can.
package witness

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/skiff/skiff/cluster/internal/health"
	"github.com/skiff/skiff/cluster/internal/instance"
	"github.com/skiff/skiff/cluster/internal/limits"
	"github.com/skiff/skiff/cluster/internal/roster"
	"github.com/skiff/skiff/internal/peer"
	"github.com/skiff/skiff/internal/statemachine"
)

const (
	// maxDistance is how many entries a replica may be from this one, to be worth asking.
	maxDistance = 8 * limits.AppendEntries
	// meetingTimeout is how long the replicas get to reach an index.
	meetingTimeout = 500 * time.Millisecond
)

// headStarts says how far ahead of this node's index the replicas are asked to meet, in one attempt after the other. An idle log gets
// no further, and a busy one is past a near index before the others hear of it.
var headStarts = []uint64{0, 4, 16, 0, 64, 256, 0}

// Panel gathers the replicas of this node's shard, and is one of them for the other nodes.
type Panel struct {
	node  *instance.Instance
	peers *health.Monitor
	held  *held
	// CheckRoom says why the disk has no room for a copy of the database, or gives nil.
	CheckRoom func() error
}

// NewPanel also serves the requests of other nodes.
func NewPanel(node *instance.Instance, peers *health.Monitor, checkRoom func() error) *Panel {
	p := &Panel{node: node, peers: peers, held: newHeld(node), CheckRoom: checkRoom}
	if node.Checks != nil {
		holdMethod.Handle(node.Network, p.held.serveHold)
		releaseMethod.Handle(node.Network, p.held.serveRelease)
		digestMethod.Handle(node.Network, p.held.serveDigest)
		resultsMethod.Handle(node.Network, p.serveResults)
		outvotedMethod.Handle(node.Network, p.serveOutvoted)
		echoMethod.Handle(node.Network, p.serveEcho)
	}
	return p
}

// meeting is one state, which this node and some others hold open.
type meeting struct {
	token     string
	own       statemachine.Inspection
	witnesses roster.Members
}

// meet opens one state on this node, and on as many sound members as can get there. They may be none.
func (p *Panel) meet(ctx context.Context, except peer.ID) (meeting, error) {
	for _, headStart := range headStarts {
		applied := p.node.Machine.AppliedIndex()
		invited := slices.DeleteFunc(p.peers.Sound().Without(except), func(member roster.Member) bool {
			return p.peers.Last(member.ID).Applied+maxDistance < applied
		})
		if len(invited) == 0 {
			break
		}
		met, hasMet := p.tryToMeet(ctx, holdRequest{Token: rand.Text(), Index: applied + headStart}, invited)
		if hasMet {
			return met, nil
		}
		if ctx.Err() != nil {
			return meeting{}, ctx.Err()
		}
	}
	own, err := p.node.Checks.Inspect()
	return meeting{own: own}, err
}

// tryToMeet does without a member that is slow or silent. It fails if one is past the index already, as a later index may do.
func (p *Panel) tryToMeet(ctx context.Context, request holdRequest, invited roster.Members) (meeting, bool) {
	ctx, cancel := context.WithTimeout(ctx, meetingTimeout)
	defer cancel()

	var answers []holdAnswer
	var asking sync.WaitGroup
	asking.Go(func() {
		answers = roster.AskAll(invited, func(member roster.Member) holdAnswer {
			answer, _ := holdMethod.Call(ctx, p.node.Network, member.Target, request) // After a failure it holds nothing.
			return answer
		})
	})
	own, err := p.held.openAt(ctx, request.Index)
	asking.Wait()

	met := meeting{token: request.Token, own: own}
	hasAnyPassed := false
	for i, answer := range answers {
		hasAnyPassed = hasAnyPassed || answer.HasPassed
		if answer.IsHeld {
			met.witnesses = append(met.witnesses, invited[i])
		}
	}
	if err != nil || hasAnyPassed {
		p.cancel(met)
		return meeting{}, false
	}
	return met, true
}

// cancel closes all that a meeting holds open, as no node can empty its WAL meanwhile.
func (p *Panel) cancel(met meeting) {
	if met.own != nil {
		met.own.Close()
	}
	ctx, cancel := context.WithTimeout(p.node.Life.Context(), meetingTimeout)
	defer cancel()
	roster.AskAll(met.witnesses, func(member roster.Member) error {
		_, err := releaseMethod.Call(ctx, p.node.Network, member.Target, met.token)
		return err // A node that does not hear of it closes its own a moment later.
	})
}

// hear has the witnesses sum up a part, and gives the ballots of those that could.
func (p *Panel) hear(ctx context.Context, met meeting, part statemachine.Part) []ballot {
	ballots := roster.AskAll(met.witnesses, func(member roster.Member) *ballot {
		// A large part takes long, so it is the polls that tell a slow node from a hung one.
		ctx, cancel := p.peers.WhileReachable(ctx, member.ID)
		defer cancel()
		ctx, stop := context.WithTimeout(ctx, peer.WholeDatabaseTimeout)
		defer stop()
		answer, err := digestMethod.Call(ctx, p.node.Network, member.Target, digestRequest{Token: met.token, Part: part})
		if err != nil {
			return nil // If it has met damage, it knows that itself.
		}
		return answer.from(member.Target)
	})
	return cast(ballots)
}

// ownWork is what this node does with the state, while the witnesses sum it up. It has to give the same digest.
type ownWork func(context.Context, statemachine.Inspection) (statemachine.Digest, error)

// compare has this node do its own work on a state, while the witnesses sum up the same part of it.
func (p *Panel) compare(
	ctx context.Context, except peer.ID, part statemachine.Part, work ownWork,
) (Comparison, error) {
	met, err := p.meet(ctx, except)
	if err != nil {
		return Comparison{}, err
	}
	index := met.own.AppliedIndex()
	started := time.Now()

	hearing, stopHearing := context.WithCancel(ctx)
	defer stopHearing()
	heard := make(chan []ballot, 1)
	go func() { heard <- p.hear(hearing, met, part) }()
	digest, err := work(ctx, met.own)
	met.own.Close()
	if err != nil {
		return Comparison{}, err
	}
	ballots := append(<-heard, p.ownBallot(digest.Sum))
	if ctx.Err() != nil {
		return Comparison{}, ctx.Err() // The witnesses were broken off, so their silence means nothing.
	}

	comparison := Comparison{
		Replicas: len(ballots),
		AreAlike: areAlike(ballots),
		Next:     digest.Next,
		Took:     time.Since(started),
	}
	return comparison, p.settle(ballots, fmt.Sprintf("content at index %d", index))
}

// Comparison tells of one part that has been compared.
type Comparison struct {
	// Replicas is how many had a say, with this one.
	Replicas int
	AreAlike bool
	// Next is where the next part begins, or nil at the end.
	Next []byte
	// Took leaves out the wait for the replicas to meet.
	Took time.Duration
}

// Compare compares one part of the replicas, and tells each that is outvoted. It gives a DisputeError if no majority agrees, and
// a finding if this node's own replica is damaged.
func (p *Panel) Compare(ctx context.Context, part statemachine.Part) (Comparison, error) {
	return p.compare(ctx, "", part, func(ctx context.Context, own statemachine.Inspection) (statemachine.Digest, error) {
		return own.Digest(ctx, part)
	})
}

// Reached is where the latest comparison that this node had a part in has stopped, or nil if that got to the end.
func (p *Panel) Reached() []byte {
	return p.held.reached()
}
