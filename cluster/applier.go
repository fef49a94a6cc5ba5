package cluster

import (
	"errors"
	"fmt"
	"io"
	"sync/atomic"

	"github.com/hashicorp/raft"

	"github.com/skiff/skiff/fsm"
	"github.com/skiff/skiff/internal/notify"
)

var errReplicaStopped = errors.New("this replica has stopped applying the log")

// applier adapts the state machine to Raft.
//
// Raft's own applied index only means "queued", so everything in this package goes by the state machine's.
type applier struct {
	machine StateMachine
	fail    func(error)

	stopped    bool          // only Raft's goroutine for the state machine uses it
	term       atomic.Uint64 // of the last entry applied
	progressed notify.Signal
}

// applied is the response to one entry.
type applied struct {
	result []byte
	err    error
}

func (a *applier) Apply(entry *raft.Log) any { return a.ApplyBatch([]*raft.Log{entry})[0] }

// ApplyBatch passes on changes of membership too, without their data, so that the applied index covers them.
func (a *applier) ApplyBatch(logs []*raft.Log) []any {
	entries := make([]fsm.Entry, len(logs))
	for i, log := range logs {
		entries[i].Index = log.Index
		if log.Type == raft.LogCommand {
			entries[i].Data = log.Data
		}
	}
	results, err := a.apply(entries)
	responses := make([]any, len(logs))
	for i := range responses {
		if err != nil {
			responses[i] = applied{err: err}
		} else {
			responses[i] = applied{result: results[i]}
		}
	}
	if err == nil {
		a.term.Store(logs[len(logs)-1].Term)
		a.progressed.Fire()
	}
	return responses
}

// apply never goes past an entry that failed, although Raft has more queued.
func (a *applier) apply(entries []fsm.Entry) ([][]byte, error) {
	if a.stopped {
		return nil, errReplicaStopped
	}
	results, err := a.machine.Apply(entries)
	if err != nil {
		a.stopped = true
		a.fail(fmt.Errorf("apply log: %w", err))
	}
	return results, err
}

// Snapshot has nothing to capture: the database is the snapshot, and snapshotSink makes it durable.
func (a *applier) Snapshot() (raft.FSMSnapshot, error) {
	if a.stopped {
		return nil, errReplicaStopped
	}
	return emptySnapshot{}, nil
}

// Restore has nothing to do: acceptCopy has installed the database before Raft hears of a snapshot.
func (a *applier) Restore(io.ReadCloser) error { return nil }

type emptySnapshot struct{}

func (emptySnapshot) Persist(raft.SnapshotSink) error { return nil }
func (emptySnapshot) Release()                        {}
