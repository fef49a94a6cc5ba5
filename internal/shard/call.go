package shard

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/skiff/skiff/cluster"
	"github.com/skiff/skiff/internal/damage"
	"github.com/skiff/skiff/internal/peer"
	"github.com/skiff/skiff/internal/shard/directory"
	"github.com/skiff/skiff/internal/support/notify"
)

// retryPause separates two attempts of a call, unless another node comes to be preferred sooner.
const retryPause = 20 * time.Millisecond

// Call is a piece of work that some node of a given shard does, whichever node asks for it. It must be safe to repeat,
// because nobody knows how far a failed node has come with it.
type Call[Request, Response any] struct {
	router   *Router
	method   peer.Method[envelope[Request], outcome[Response]]
	serve    func(context.Context, Request) (Response, error)
	forwards prometheus.Counter
}

type envelope[Request any] struct {
	Request Request `cbor:"1,keyasint"`
	// Catalogue says how new the asker's is. What it asks may rest on a user or a domain that the other shard lacks.
	Catalogue directory.Stamp `cbor:"2,keyasint"`
}

// NewCall registers a call on the peer port.
func NewCall[Request, Response any](
	r *Router, name string, serve func(context.Context, Request) (Response, error),
) *Call[Request, Response] {
	method := peer.Method[envelope[Request], outcome[Response]]{
		Name:         "shard " + name,
		AcrossShards: true,
		// A search must stop when its client has gone, in whichever shard it runs.
		StopsWithCaller: true,
	}
	method.Handle(r.config.Node.Network(), func(ctx context.Context, e envelope[Request]) (outcome[Response], error) {
		r.catchUpWithAsker(e.Catalogue)
		return pack(serve(ctx, e.Request)), nil
	})
	return &Call[Request, Response]{router: r, method: method, serve: serve, forwards: r.forwards.reads}
}

// Do has a shard serve a request. It goes from one of its nodes to the next until the context ends, or the shard has been
// silent for long.
func (c *Call[Request, Response]) Do(ctx context.Context, shard string, request Request) (Response, error) {
	var none Response
	if c.router.IsOwn(shard) {
		return c.serve(ctx, request)
	}

	c.forwards.Inc()
	// cutOff has the nodes that have answered that they can't reach a leader, and noQuorum is the last such answer.
	var cutOff []*contact
	var noQuorum error
	for {
		other, found := c.router.remote(shard)
		if !found {
			return none, c.router.errUnknown(shard)
		}
		node, preference := other.choiceBesides(cutOff)
		if node == nil && noQuorum != nil {
			return none, noQuorum
		}

		if node != nil {
			response, hasAnswered, err := c.attempt(ctx, preference, other, node, request)
			// A node that has just halted, been cut off or met damage does not speak for its shard.
			isUnfit := errors.Is(err, cluster.ErrNoQuorum) || damage.Is(err)
			if hasAnswered && isUnfit && ctx.Err() == nil {
				cutOff = append(cutOff, node)
				noQuorum = err
				continue
			}
			if hasAnswered {
				return response, err
			}
		}

		if ctx.Err() != nil || other.isDown() {
			return none, c.router.errSilent(shard)
		}
		notify.Pause(preference, retryPause)
	}
}

// attempt asks one node once, and gives up on it as soon as another is preferred.
func (c *Call[Request, Response]) attempt(
	ctx, preference context.Context, other *remote, node *contact, request Request,
) (response Response, hasAnswered bool, err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stopWatching := context.AfterFunc(preference, cancel)
	defer stopWatching()

	answer, err := c.method.Call(ctx, c.router.config.Node.Network(), node.node, c.envelop(request))
	if err == nil {
		response, err = answer.unpack(other.name)
		return response, true, err
	}
	if _, hasArrived := errors.AsType[peer.RemoteError](err); hasArrived {
		return response, true, fmt.Errorf("the shard %s: %w", other.name, err)
	}
	if ctx.Err() == nil {
		other.note(node, nil)
	}
	return response, false, err
}

// Once is Do with one attempt, for work that changes who leads, and so would be started again by Do.
func (c *Call[Request, Response]) Once(ctx context.Context, shard string, request Request) (Response, error) {
	if c.router.IsOwn(shard) {
		return c.serve(ctx, request)
	}
	var none Response
	node, err := c.router.PreferredNode(shard)
	if err != nil {
		return none, err
	}
	answer, err := c.method.Call(ctx, c.router.config.Node.Network(), node, c.envelop(request))
	if err != nil {
		return none, c.router.errSilent(shard)
	}
	return answer.unpack(shard)
}

// PreferredNode gives the node of another shard that calls go to: its leader, if it has one.
func (r *Router) PreferredNode(shard string) (peer.Target, error) {
	other, found := r.remote(shard)
	if !found {
		return peer.Target{}, r.errUnknown(shard)
	}
	preferred, _ := other.choice()
	if preferred == nil {
		return peer.Target{}, r.errSilent(shard)
	}
	return preferred.node, nil
}

// At has one particular node serve a request, with one attempt.
func (c *Call[Request, Response]) At(ctx context.Context, node peer.Target, request Request) (Response, error) {
	if node.ID == c.router.config.Node.Self().ID {
		return c.serve(ctx, request)
	}
	answer, err := c.method.Call(ctx, c.router.config.Node.Network(), node, c.envelop(request))
	if err != nil {
		var none Response
		return none, err
	}
	return answer.unpack("")
}

func (c *Call[Request, Response]) envelop(request Request) envelope[Request] {
	return envelope[Request]{Request: request, Catalogue: c.router.catalogueStamp()}
}

// errSilent is a cluster.ErrNoQuorum that does not sound as if the whole cluster were down.
func (r *Router) errSilent(shard string) error {
	text := fmt.Sprintf("no node of the shard %s answers", shard)
	if !slices.Contains(r.Owners(), shard) {
		text += fmt.Sprintf("; it has no links, so if it is gone for good, run `skiff cluster rebalance --drain %s`", shard)
	}
	return remoteError{text: text, kind: cluster.ErrNoQuorum}
}

// ErrGone is the cluster.ErrNoQuorum of a shard that has been retired since the request was routed to it.
var ErrGone = fmt.Errorf("%w: the shard has been retired", cluster.ErrNoQuorum)

func (r *Router) errUnknown(shard string) error {
	if r.Directory() == nil {
		return fmt.Errorf("%w: this node has not joined the cluster yet", cluster.ErrNoQuorum)
	}
	return fmt.Errorf("%s: %w", shard, ErrGone)
}

// Answer is what one shard has made of a request.
type Answer[Response any] struct {
	Shard string
	Value Response
	Err   error
}

// AskEach runs ask for all the shards at the same time, and gives the answers in their order.
func AskEach[Response any](shards []string, ask func(shard string) (Response, error)) []Answer[Response] {
	answers := make([]Answer[Response], len(shards))
	answerAt := func(i int) {
		value, err := ask(shards[i])
		answers[i] = Answer[Response]{Shard: shards[i], Value: value, Err: err}
	}
	if len(shards) == 1 {
		answerAt(0)
		return answers
	}

	var asking sync.WaitGroup
	for i := range shards {
		asking.Go(func() { answerAt(i) })
	}
	asking.Wait()
	return answers
}

// FirstError gives the error of the first shard that has failed, or nil.
func FirstError[Response any](answers []Answer[Response]) error {
	for _, answer := range answers {
		if answer.Err != nil {
			return answer.Err
		}
	}
	return nil
}
