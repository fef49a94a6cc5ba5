// Package fault has the errors of a cluster, and carries them between nodes so that errors.Is still knows them.
package fault

import (
	"errors"
	"fmt"

	"github.com/skiff/skiff/internal/damage"
)

// Package cluster exports these, and describes them.
var (
	ErrNoQuorum   = errors.New("the cluster has no quorum")
	ErrBehind     = errors.New("this node is still catching up")
	ErrOverloaded = errors.New("the cluster is overloaded")
	ErrDiskLow    = errors.New("free disk space is below the reserve")
	ErrClock      = errors.New("the nodes' clocks disagree")
	ErrRefused    = errors.New("refused")
	ErrRemoved    = errors.New("this node was removed from its cluster, or replaced by a node of the same id; " +
		"to make it a member again, empty its data folder and start it with --join")
)

var (
	// ErrCopiedFolder stops a node that has the id of one that is still running.
	ErrCopiedFolder = errors.New("this data folder is a copy of a running node's; " +
		"empty it, and start with --join and an --id of its own")
	// ErrTryAgain means that the node that was asked is not, or no longer, able to lead.
	ErrTryAgain = errors.New("not the leader")
	// ErrReplicaStopped is the answer of a node that has failed to apply an entry.
	ErrReplicaStopped = errors.New("this replica has stopped applying the log")

	// ErrFewCompared ends a comparison that has found no fault, but in which no majority took part.
	ErrFewCompared = errors.New("too few replicas could be compared")
	// ErrDiverged is the state of a node that has applied entries which its cluster no longer has.
	ErrDiverged = errors.New("this node has diverged from its leader, as after old data folders were put back on other nodes; " +
		"to keep its data, run `skiff cluster recover` on it, and to keep theirs, move its data folder aside and start it with --join")
	// ErrRestart asks for the node to be started again.
	ErrRestart = errors.New("the node has to restart")

	errInternal = errors.New("the leader failed")
)

// TryAgain marks a failure as one that another leader may not have.
func TryAgain(cause error) error {
	return fmt.Errorf("%w: %w", ErrTryAgain, cause)
}

// byCode gives each error its number between nodes. A number never gets another meaning.
//
// An error that matches several travels as the first. So ErrTryAgain is not hidden by a cause that is listed after it.
var byCode = [...]error{
	0: errInternal,
	1: ErrTryAgain,
	2: ErrOverloaded,
	3: ErrDiskLow,
	4: ErrRefused,
	5: ErrRemoved,
	6: ErrCopiedFolder,
	7: ErrClock,
	8: damage.ErrFound,
}

// Remote is an error that has come from another node.
type Remote struct {
	Code    int    `cbor:"1,keyasint"`
	Message string `cbor:"2,keyasint"`
}

func (r *Remote) Error() string {
	return r.Message
}

// Is makes the error match the same value as before its trip.
func (r *Remote) Is(target error) bool {
	isKnown := r.Code >= 0 && r.Code < len(byCode)
	return isKnown && target == byCode[r.Code]
}

// Outcome is the answer to a call between nodes: a value, and the error that came with it, if any.
type Outcome[T any] struct {
	Value T       `cbor:"1,keyasint"`
	Fault *Remote `cbor:"2,keyasint,omitempty"`
}

// Pack makes an Outcome of what a function has returned.
func Pack[T any](value T, err error) Outcome[T] {
	if err == nil {
		return Outcome[T]{Value: value}
	}
	remote := &Remote{Message: err.Error()}
	for code, known := range byCode {
		if errors.Is(err, known) {
			remote.Code = code
			break
		}
	}
	return Outcome[T]{Value: value, Fault: remote}
}

// Unpack is the reverse of Pack.
func (o Outcome[T]) Unpack() (T, error) {
	if o.Fault != nil {
		return o.Value, o.Fault
	}
	return o.Value, nil
}
