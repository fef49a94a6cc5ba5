package leader

import (
	"context"
	"errors"

	"github.com/skiff/skiff/cluster/internal/fault"
	"github.com/skiff/skiff/cluster/internal/limits"
	"github.com/skiff/skiff/internal/damage"
	"github.com/skiff/skiff/internal/peer"
)

// Witness is a node's word that it was still in a term after a question had come to it.
type Witness struct {
	ID   peer.ID `cbor:"1,keyasint"`
	Term uint64  `cbor:"2,keyasint"`
}

type query struct {
	Asker     Witness `cbor:"1,keyasint"`
	Questions []byte  `cbor:"2,keyasint"`
}

// indexRequest asks how far the leader has come, and says how far the asker has.
type indexRequest struct {
	Asker   Witness `cbor:"1,keyasint"`
	Applied uint64  `cbor:"2,keyasint"`
}

var termMethod = peer.Method[struct{}, uint64]{Name: "term"}

// Reads answers from a state that holds every write that was acknowledged before the question, and writes nothing to any
// disk for that. It is the read index of the Raft thesis, section 6.4.
type Reads struct {
	Parts
	followers *Followers
	queryCall *Call[query, []byte]
	indexCall *Call[indexRequest, uint64]
}

// NewReads also serves the questions of other nodes.
func NewReads(parts Parts, followers *Followers) *Reads {
	r := &Reads{Parts: parts, followers: followers}
	r.queryCall = NewCall(parts, "query", r.serveQuery)
	r.indexCall = NewCall(parts, "index", r.serveIndex)
	termMethod.Handle(parts.Node.Network, func(context.Context, struct{}) (uint64, error) {
		return parts.Node.Term(), nil
	})
	return r
}

func (r *Reads) ownWitness() Witness {
	return Witness{ID: r.Node.Self.ID, Term: r.Node.Term()}
}

// Query has the leader's state machine answer.
func (r *Reads) Query(ctx context.Context, questions []byte) ([]byte, error) {
	return r.queryCall.Do(ctx, func() query { return query{Asker: r.ownWitness(), Questions: questions} })
}

func (r *Reads) serveQuery(ctx context.Context, q query) ([]byte, error) {
	if err := r.confirmFor(ctx, q.Asker); err != nil {
		return nil, err
	}
	answer, err := r.Node.Machine.Query(q.Questions)
	if damage.Is(err) && len(r.Peers.Sound()) > 0 {
		return nil, fault.TryAgain(err) // This node is about to make way for one of those.
	}
	return answer, err
}

// CatchUp returns once this node's own state machine is as far as the leader's was.
func (r *Reads) CatchUp(ctx context.Context) error {
	index, err := r.CommittedIndex(ctx)
	if err != nil {
		return err
	}
	if err := r.Node.Applier.AwaitIndex(ctx, index); err != nil {
		return fault.ErrBehind
	}
	return nil
}

// CommittedIndex gives an index that covers all that was committed before the call.
func (r *Reads) CommittedIndex(ctx context.Context) (uint64, error) {
	return r.indexCall.Do(ctx, func() indexRequest {
		return indexRequest{Asker: r.ownWitness(), Applied: r.Node.Machine.AppliedIndex()}
	})
}

func (r *Reads) serveIndex(ctx context.Context, request indexRequest) (uint64, error) {
	if err := r.confirmFor(ctx, request.Asker); err != nil {
		return 0, err
	}
	index := r.Node.Machine.AppliedIndex()
	asker, isFollower := r.Node.Others().WithID(request.Asker.ID)
	if isFollower && request.Applied < index {
		go r.followers.announceCommit(asker.Target, index)
	}
	return index, nil
}

// Confirm returns, on the leader, once its state machine is known to hold all that was committed before the call.
func (r *Reads) Confirm(ctx context.Context) error {
	return r.confirmFor(ctx, Witness{})
}

// confirmFor is Confirm for a question from a node, whose own term counts towards the majority.
func (r *Reads) confirmFor(ctx context.Context, asker Witness) error {
	term := r.Node.Term()
	if err := r.Node.Applier.Progressed.Until(ctx, r.Node.Leading); err != nil {
		return fault.TryAgain(err)
	}
	committed := r.Node.Raft().CommitIndex()
	if err := r.ConfirmTerm(ctx, term, asker); err != nil {
		return fault.TryAgain(err)
	}
	// A follower may already serve what is committed, and what one node has served no other may deny.
	if err := r.Node.Applier.AwaitIndex(ctx, committed); err != nil {
		return fault.TryAgain(err)
	}
	if r.Node.Term() != term {
		return fault.ErrTryAgain
	}
	return nil
}

// ConfirmTerm hears from a majority of the voters that no later term had begun when the question was asked. So no later
// leader had committed anything. With three voters, the asker and the leader are a majority already.
//
// Raft's VerifyLeader would not do: it counts non-voters, and replies to requests that were sent earlier.
func (r *Reads) ConfirmTerm(ctx context.Context, term uint64, asker Witness) error {
	members := r.Node.Members()
	agreed := map[peer.ID]bool{asker.ID: asker.Term == term}
	agreed[r.Node.Self.ID] = true
	hasAgreed := func(id peer.ID) bool { return agreed[id] }
	if members.Majority(hasAgreed) {
		return nil
	}

	answers := make(chan Witness, len(members))
	asked := 0
	for _, member := range members {
		if member.Voter && !agreed[member.ID] && r.Peers.Reaches(member.ID) {
			asked++
			go func() { answers <- r.askTerm(member.Target) }()
		}
	}
	for range asked {
		select {
		case answer := <-answers:
			agreed[answer.ID] = answer.Term == term
		case <-ctx.Done():
			return ctx.Err()
		}
		if members.Majority(hasAgreed) {
			return nil
		}
	}
	return errors.New("no majority confirmed this leader's term")
}

// askTerm gives term 0, which no leader has, if the voter does not answer.
func (r *Reads) askTerm(voter peer.Target) Witness {
	// The call does not end with the question. Cancelling the slower of two would close its connection, and the next
	// question would pay for a new one.
	ctx, cancel := context.WithTimeout(r.Node.Life.Context(), limits.Silence)
	defer cancel()
	term, err := termMethod.Call(ctx, r.Node.Network, voter, struct{}{})
	if err != nil {
		return Witness{ID: voter.ID}
	}
	return Witness{ID: voter.ID, Term: term}
}
