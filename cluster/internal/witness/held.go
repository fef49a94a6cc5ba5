package witness

import (
	"context"
	"errors"
	"sync"

	"github.com/skiff/skiff/cluster/internal/instance"
	"github.com/skiff/skiff/internal/peer"
	"github.com/skiff/skiff/internal/statemachine"
)

// holdLifetime is how long a state is held for a node that never asks for its digest.
const holdLifetime = 4 * meetingTimeout

var (
	holdMethod    = peer.Method[holdRequest, holdAnswer]{Name: "hold state"}
	releaseMethod = peer.Method[string, struct{}]{Name: "release state"}
	digestMethod  = peer.Method[digestRequest, sentBallot]{Name: "digest", StopsWithCaller: true}
)

// holdRequest has a random token, by which the digest is asked for.
type holdRequest struct {
	Token string `cbor:"1,keyasint"`
	Index uint64 `cbor:"2,keyasint"`
}

type holdAnswer struct {
	IsHeld    bool `cbor:"1,keyasint,omitempty"`
	HasPassed bool `cbor:"2,keyasint,omitempty"`
}

type digestRequest struct {
	Token string            `cbor:"1,keyasint"`
	Part  statemachine.Part `cbor:"2,keyasint"`
}

// held has the states that this node holds open for others.
type held struct {
	node *instance.Instance

	mu      sync.Mutex
	byToken map[string]statemachine.Inspection
	// next is where the latest part that was summed up has ended.
	next []byte
}

func newHeld(node *instance.Instance) *held {
	return &held{node: node, byToken: map[string]statemachine.Inspection{}}
}

func (h *held) openAt(ctx context.Context, index uint64) (statemachine.Inspection, error) {
	var opened statemachine.Inspection
	err := h.node.Applier.At(ctx, index, func() error {
		var err error
		opened, err = h.node.Checks.Inspect()
		return err
	})
	if err != nil {
		return nil, err
	}
	// A copy from the leader may have been installed at that very moment.
	if opened.AppliedIndex() != index {
		opened.Close()
		return nil, instance.ErrPassed
	}
	return opened, nil
}

func (h *held) serveHold(ctx context.Context, request holdRequest) (holdAnswer, error) {
	opened, err := h.openAt(ctx, request.Index)
	if errors.Is(err, instance.ErrPassed) {
		return holdAnswer{HasPassed: true}, nil
	}
	if err != nil {
		return holdAnswer{}, err
	}

	h.mu.Lock()
	defer h.mu.Unlock()
	if h.byToken[request.Token] != nil {
		opened.Close() // The call has been delivered twice.
		return holdAnswer{IsHeld: true}, nil
	}
	h.byToken[request.Token] = opened
	go h.closeIfUnused(request.Token)
	return holdAnswer{IsHeld: true}, nil
}

func (h *held) closeIfUnused(token string) {
	h.node.Life.Pause(holdLifetime)
	h.release(token)
}

func (h *held) release(token string) {
	if unused := h.take(token); unused != nil {
		unused.Close()
	}
}

func (h *held) serveRelease(_ context.Context, token string) (struct{}, error) {
	h.release(token)
	return struct{}{}, nil
}

// take gives nil if nothing is held under the token.
func (h *held) take(token string) statemachine.Inspection {
	h.mu.Lock()
	defer h.mu.Unlock()
	opened := h.byToken[token]
	delete(h.byToken, token)
	return opened
}

func (h *held) serveDigest(ctx context.Context, request digestRequest) (sentBallot, error) {
	opened := h.take(request.Token)
	if opened == nil {
		return sentBallot{}, errors.New("that state is no longer held")
	}
	defer opened.Close()
	digest, err := opened.Digest(ctx, request.Part)
	if err != nil {
		return sentBallot{}, err
	}

	if request.Part.Rows != statemachine.AllRows {
		h.mu.Lock()
		h.next = digest.Next
		h.mu.Unlock()
	}
	return sentBallot{Sum: digest.Sum, IsEcho: h.node.Store.Identity.Get().IsEcho}, nil
}

func (h *held) reached() []byte {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.next
}
