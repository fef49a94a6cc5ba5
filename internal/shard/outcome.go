package shard

import (
	"context"
	"errors"
	"fmt"

	"github.com/skiff/skiff/cluster"
	"github.com/skiff/skiff/fsm"
	"github.com/skiff/skiff/internal/damage"
	"github.com/skiff/skiff/internal/support/batch"
)

// outcome is the answer to a Call: a value or an error, which errors.Is still knows after its trip.
type outcome[T any] struct {
	Value T `cbor:"1,keyasint"`
	// Failure is empty if there is no error.
	Failure string `cbor:"2,keyasint,omitempty"`
	// Kind is the error's place in knownErrors.
	Kind    int         `cbor:"3,keyasint,omitempty"`
	Refusal fsm.Refusal `cbor:"4,keyasint,omitempty"`
}

// knownErrors gives each error its number between nodes. A number never gets another meaning.
var knownErrors = [...]error{
	0: errors.New("a node of another shard has failed"),
	1: cluster.ErrNoQuorum,
	2: cluster.ErrBehind,
	3: cluster.ErrOverloaded,
	4: cluster.ErrDiskLow,
	5: cluster.ErrClock,
	6: cluster.ErrRefused,
	7: batch.ErrFull,
	8: damage.ErrFound,
}

func pack[T any](value T, err error) outcome[T] {
	if err == nil {
		return outcome[T]{Value: value}
	}
	if errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		// The asker is still there, so this node is stopping, or has taken too long.
		err = fmt.Errorf("%w: %s", cluster.ErrNoQuorum, err.Error())
	}

	failed := outcome[T]{Failure: err.Error()}
	for kind, known := range knownErrors {
		if errors.Is(err, known) {
			failed.Kind = kind
			break
		}
	}
	if failed.Kind == 0 {
		failed.Refusal, _ = errors.AsType[fsm.Refusal](err)
	}
	return failed
}

// unpack names the shard in an error, unless that is "".
func (o outcome[T]) unpack(shard string) (T, error) {
	if o.Failure == "" {
		return o.Value, nil
	}
	if err := o.Refusal.Err(); err != nil {
		return o.Value, err
	}

	failure := remoteError{text: o.Failure, kind: knownErrors[0]}
	if o.Kind > 0 && o.Kind < len(knownErrors) {
		failure.kind = knownErrors[o.Kind]
	}
	if shard != "" {
		failure.text = fmt.Sprintf("in the shard %s: %s", shard, o.Failure)
	}
	return o.Value, failure
}

type remoteError struct {
	text string
	kind error
}

func (e remoteError) Error() string { return e.text }
func (e remoteError) Unwrap() error { return e.kind }
