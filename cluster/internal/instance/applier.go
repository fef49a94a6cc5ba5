package instance

import (
	"context"
	"fmt"
	"io"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/hashicorp/raft"

	"github.com/skiff/skiff/cluster/internal/fault"
	"github.com/skiff/skiff/cluster/internal/storage"
	"github.com/skiff/skiff/internal/damage"
	"github.com/skiff/skiff/internal/statemachine"
	"github.com/skiff/skiff/internal/support/crashpoint"
	"github.com/skiff/skiff/internal/support/lists"
	"github.com/skiff/skiff/internal/support/notify"
)

// Applier is Raft's FSM. It hands committed entries to the state machine.
//
// Raft's own applied index only means that an entry is queued, so the whole node goes by the state machine's.
type Applier struct {
	// Progressed fires whenever the state machine's applied index may have moved.
	Progressed notify.Signal
	Views      *Views

	Results Results

	node    *Instance
	machine statemachine.Machine
	// loggedAtStart is the last entry that an earlier run may have acknowledged.
	loggedAtStart uint64
	// stopped is set once an entry has failed. Only Raft's goroutine for the state machine uses it.
	stopped bool
	// lastTerm and lastIndex are those of the last entry applied. They are set after any view at it has been opened.
	lastTerm  atomic.Uint64
	lastIndex atomic.Uint64

	// isStuck is set while an entry waits for a sound database, and replacements counts those that have come.
	isStuck      atomic.Bool
	replacements atomic.Uint64

	// applying is held while the state machine moves on. It also guards the fields below.
	applying     sync.Mutex
	appointments []*appointment
	// hasGap is set if a replacement has failed half way.
	hasGap bool
}

// Response is what Raft's future gives for an entry.
type Response struct {
	Result []byte
	Err    error
}

func newApplier(node *Instance) *Applier {
	// A log that can't be read stops the node's start a moment later.
	logged, _ := node.Store.Log.LastIndex()
	return &Applier{Views: newViews(node.Life.Context()), node: node, machine: node.Machine, loggedAtStart: logged}
}

// AwaitIndex returns once the state machine has applied the index.
func (a *Applier) AwaitIndex(ctx context.Context, index uint64) error {
	return a.Progressed.Until(ctx, func() bool { return a.machine.AppliedIndex() >= index })
}

// AwaitMark returns once this node is past the index of a mark, and has opened its view there if it ever will.
func (a *Applier) AwaitMark(ctx context.Context, index uint64) error {
	return a.Progressed.Until(ctx, func() bool { return a.lastIndex.Load() >= index })
}

// Apply gives a Response.
func (a *Applier) Apply(log *raft.Log) any {
	return a.ApplyBatch([]*raft.Log{log})[0]
}

// ApplyBatch gives a Response for each entry. It never goes past an entry that has failed, although Raft has more queued. If
// damage is the cause, it waits for the database to be replaced.
func (a *Applier) ApplyBatch(logs []*raft.Log) []any {
	responses := make([]any, 0, len(logs))
	for len(responses) < len(logs) && !a.stopped {
		before := a.databaseVersion()
		done, err := a.applyFirst(logs[len(responses):])
		for _, response := range done {
			responses = append(responses, response)
		}
		switch {
		case err == nil:
		case damage.Is(err) && a.node.Checks != nil:
			a.stopped = !a.awaitOtherDatabase(before)
		default:
			a.stopped = true
			a.node.Halt(fmt.Errorf("apply log: %w", err))
		}
	}
	for len(responses) < len(logs) {
		responses = append(responses, Response{Err: fault.ErrReplicaStopped})
	}
	return responses
}

// applyFirst applies as many of the entries as can share a transaction. One ends at each mark and each appointment, so that
// a view can be opened at exactly that index.
func (a *Applier) applyFirst(logs []*raft.Log) ([]Response, error) {
	a.applying.Lock()
	defer a.applying.Unlock()
	if a.hasGap {
		return nil, fault.ErrReplicaStopped
	}
	if err := a.node.Store.CheckDatabase(a.machine.AppliedIndex()); err != nil {
		return nil, a.node.Damage.Note(err)
	}
	endsTransaction := func(log *raft.Log) bool { return isMark(log) || a.hasAppointmentAt(log.Index) }
	if end := slices.IndexFunc(logs, endsTransaction); end >= 0 {
		logs = logs[:end+1]
	}

	responses, err := a.applyTogether(logs)
	if damage.Is(err) && a.mayRefuse(logs[0]) {
		logs = logs[:1]
		responses, err = a.applyOrRefuse(logs[0])
	}
	if err != nil {
		return nil, err
	}

	last := logs[len(logs)-1]
	if isMark(last) {
		a.Views.openOn(a.machine)
	}
	a.keepAppointments()
	a.lastTerm.Store(last.Term)
	a.lastIndex.Store(last.Index)
	a.Progressed.Fire()
	return responses, nil
}

func (a *Applier) applyTogether(logs []*raft.Log) ([]Response, error) {
	appliedBefore := a.machine.AppliedIndex()
	results, err := a.machine.Apply(lists.Convert(logs, storage.EntryOf))
	if err != nil {
		return nil, err
	}
	responses := make([]Response, len(logs))
	for i, log := range logs {
		responses[i].Result = results[i]
		isEmpty := len(storage.EntryOf(log).Data) == 0
		// An entry that came in a copy was skipped, and has no result here.
		wasSkipped := log.Index <= appliedBefore || (!isEmpty && results[i] == nil)
		a.Results.note(log.Index, results[i], wasSkipped)
	}
	return responses, nil
}

// Snapshot has nothing to capture. The database is the snapshot, and package storage makes it durable.
func (a *Applier) Snapshot() (raft.FSMSnapshot, error) {
	if a.stopped {
		return nil, fault.ErrReplicaStopped
	}
	return emptySnapshot{}, nil
}

// Restore has nothing to do. Package transport has installed the copy of the database before Raft hears of a snapshot.
func (a *Applier) Restore(io.ReadCloser) error {
	crashpoint.Reach(crashpoint.SnapshotNoted)
	return nil
}

type emptySnapshot struct{}

func (emptySnapshot) Persist(raft.SnapshotSink) error { return nil }
func (emptySnapshot) Release()                        {}
