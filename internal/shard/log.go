package shard

import (
	"context"
	"time"

	"github.com/skiff/skiff/cluster"
	"github.com/skiff/skiff/fsm"
	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/shard/directory"
)

// unconfirmedTimeout is short, because such a question only follows when the leader has already kept a visitor waiting.
const unconfirmedTimeout = 500 * time.Millisecond

type proposal struct {
	Class cluster.Class `cbor:"1,keyasint"`
	Entry []byte        `cbor:"2,keyasint"`
}

func (r *Router) registerLogCalls() {
	node := r.config.Node
	r.proposeCall = NewCall(r, "propose", func(ctx context.Context, p proposal) ([]byte, error) {
		return node.Propose(ctx, p.Class, p.Entry)
	})
	r.proposeCall.forwards = r.forwards.writes

	r.queryCall = NewCall(r, "query", node.Query)
	r.findCall = NewCall(r, "find", func(_ context.Context, question []byte) ([]byte, error) {
		// A replica that is catching up may hold what was changed long ago. One that is back alone is the best that there is.
		isBackAlone := node.ServesAlone() && r.Ready() == nil
		if node.Ready() != nil && !isBackAlone {
			return nil, cluster.ErrBehind
		}
		return r.config.Machine.Query(question)
	})
}

// Propose is cluster.Node.Propose, for any shard. An entry whose outcome is unknown is only ever sent to that same shard
// again, where its client session knows whether it has been applied.
func (r *Router) Propose(ctx context.Context, shard string, class cluster.Class, entry []byte) ([]byte, error) {
	if err := r.CheckAccepted(); err != nil {
		return nil, err
	}
	return r.proposeCall.Do(ctx, shard, proposal{Class: class, Entry: entry})
}

// Query is cluster.Node.Query, for any shard.
func (r *Router) Query(ctx context.Context, shard string, questions []byte) ([]byte, error) {
	if err := r.CheckAccepted(); err != nil {
		return nil, err
	}
	return r.queryCall.Do(ctx, shard, questions)
}

// QueryUnconfirmed has any ready node of a shard answer from what it holds.
func (r *Router) QueryUnconfirmed(shard string, questions []byte) ([]byte, error) {
	if !r.HealthOf(shard).IsReachable {
		return nil, r.errSilent(shard)
	}
	ctx, cancel := context.WithTimeout(r.life, unconfirmedTimeout)
	defer cancel()
	return r.findCall.Do(ctx, shard, questions)
}

// Run has a shard apply a command that is safe to repeat, and so needs no client session.
func Run[R any](ctx context.Context, r *Router, shard string, class cluster.Class, command fsm.Command[R]) (R, error) {
	var none R
	entry, err := fsm.Encode(fsm.Request{}, link.At(r.config.Node.Now()), command)
	if err != nil {
		return none, err
	}
	result, err := r.proposeCall.Do(ctx, shard, proposal{Class: class, Entry: entry})
	if err != nil {
		return none, err
	}
	return fsm.DecodeResult[R](result)
}

// ChangeDirectory runs a command in main that returns the directory, and goes by that directory from then on.
func (r *Router) ChangeDirectory(ctx context.Context, command fsm.Command[*directory.Directory]) (*directory.Directory, error) {
	shards, err := Run(ctx, r, directory.Main, cluster.Upkeep, command)
	if err != nil {
		return nil, err
	}
	r.learn(shards, 0)
	return shards, nil
}
