// Package fsm is the replicated state machine: the commands, their encoding, and what each does to the database.
//
// What a command does depends on no clock, no randomness and no setting, so replicas are identical at the same index.
// For the same reason, a released command never changes its effect or its result, even to mend a fault: old logs are
// replayed, and nodes of two releases apply the same entries during an upgrade. See version.go for how to change one.
//
// The package knows nothing of Raft. It is wiring for the skiff command; other programs use package client.
package fsm

import (
	"context"
	"fmt"
	"io"
	"sync"
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/skiff/skiff/internal/domain"
	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/node/eventlog"
	"github.com/skiff/skiff/internal/shard/directory"
	"github.com/skiff/skiff/internal/statemachine"
	"github.com/skiff/skiff/internal/store"
	"github.com/skiff/skiff/internal/support/lists"
)

// Entry is one committed entry of the log. One without data only moves the applied index.
type Entry = statemachine.Entry

// Watcher hears of changes to stored links after their commit, and before the applied index shows them. A new link
// under an alias that was free is no change.
type Watcher interface {
	// Changed names the links that the entries up to the index have changed or removed. Each alias is the text of a
	// link.Key.
	Changed(index uint64, aliases []string)
	// Replaced says that the whole database is now a copy that was made at the index.
	Replaced(index uint64)
}

// Machine applies entries to one node's database.
type Machine struct {
	store     *store.Store
	events    *eventlog.Log
	swept     prometheus.Counter
	moveSteps atomic.Int64
	watchers  []Watcher

	// changing makes Apply and Install take turns.
	changing sync.Mutex
	// state is published only after the watchers have heard of a change.
	state atomic.Pointer[store.State]
	// domains is kept in memory, because every redirect needs it.
	domains atomic.Pointer[domain.Set]
	shards  atomic.Pointer[directory.Directory]
	// isWithheld is set while the database is not to be trusted with links.
	isWithheld atomic.Bool
}

// New continues from what the database holds.
func New(db *store.Store, events *eventlog.Log, metrics prometheus.Registerer) (*Machine, error) {
	state, err := db.State()
	if err != nil {
		return nil, fmt.Errorf("read applied index: %w", err)
	}

	m := &Machine{store: db, events: events}
	if err := m.loadCatalogue(); err != nil {
		return nil, err
	}
	m.state.Store(&state)
	m.registerMetrics(metrics)
	return m, nil
}

// loadCatalogue reads the parts of the catalogue that are kept in memory.
func (m *Machine) loadCatalogue() error {
	domains, err := readDomains(m.store.Reader)
	if err != nil {
		return err
	}
	shards, err := m.store.Directory()
	if err != nil {
		return fmt.Errorf("read directory: %w", err)
	}
	m.domains.Store(domains)
	m.shards.Store(shards)
	return nil
}

// Watch adds a watcher. It must come before the first Apply.
func (m *Machine) Watch(watcher Watcher) {
	m.watchers = append(m.watchers, watcher)
}

// AppliedIndex is the index of the last entry whose effects readers see.
func (m *Machine) AppliedIndex() uint64 {
	return m.state.Load().AppliedIndex
}

// Links counts the links that the shard owns, with those that have expired and are not yet swept.
func (m *Machine) Links() int64 {
	return m.state.Load().Links
}

// PendingVisitBytes measures the tallies that wait for an Aggregate.
func (m *Machine) PendingVisitBytes() int64 {
	return m.state.Load().PendingVisitBytes
}

// Apply applies entries in one transaction and returns a result for each. It skips those already applied.
//
// After an error nothing has changed, and the caller must not go on to later entries.
func (m *Machine) Apply(entries []Entry) ([][]byte, error) {
	m.changing.Lock()
	defer m.changing.Unlock()

	results := make([][]byte, len(entries))
	if len(entries) == 0 {
		return results, nil
	}
	applied := m.AppliedIndex()
	lastIndex := entries[len(entries)-1].Index
	if lastIndex <= applied {
		return results, nil
	}

	a := application{domains: m.Domains(), shards: m.Directory()}
	state, err := m.store.Update(lastIndex, func(tx *store.Tx) error {
		a.tx = tx
		for i, entry := range entries {
			if entry.Index <= applied || len(entry.Data) == 0 {
				continue
			}
			result, err := a.applyEntry(entry.Data)
			if err != nil {
				return fmt.Errorf("entry %d: %w", entry.Index, err)
			}
			results[i] = result
		}
		return nil
	})
	if err != nil {
		return nil, m.blame(err)
	}
	m.publish(state, &a)
	return results, nil
}

// publish makes a committed transaction known. The index comes last, so that whoever sees it finds no older link in
// the cache.
func (m *Machine) publish(state store.State, a *application) {
	m.domains.Store(a.domains)
	m.shards.Store(a.shards)
	changed := lists.ConvertOrNil(a.changed, func(key link.Key) string { return string(key) })
	for _, watcher := range m.watchers {
		watcher.Changed(state.AppliedIndex, changed)
	}
	for _, key := range a.written {
		m.events.LocalWrite(string(key))
	}
	m.swept.Add(float64(a.swept))
	m.moveSteps.Add(int64(a.moveSteps))
	m.state.Store(&state)
}

// Try gives the result that an entry would have on this replica now, and changes nothing.
func (m *Machine) Try(entry []byte) ([]byte, error) {
	var result []byte
	err := m.store.Try(func(tx *store.Tx) error {
		a := application{tx: tx, domains: m.Domains(), shards: m.Directory()}
		var err error
		result, err = a.applyEntry(entry)
		return err
	})
	return result, err
}

// Sync makes all that has been applied durable, so that the log before it may go.
func (m *Machine) Sync() error {
	return m.store.Sync()
}

// View opens the state as it is now, to be summed up while Apply goes on.
func (m *Machine) View() (statemachine.View, error) {
	view, err := m.store.View()
	if err != nil {
		return nil, err
	}
	return view, nil
}

// Copy returns the whole state, for Install on another node. It fails if the state is damaged.
func (m *Machine) Copy() (io.ReadCloser, error) {
	return m.store.Copy()
}

// Install replaces the state with a copy, unless it is as far already. It is safe at any moment: a copy holds only
// committed entries, and Apply skips those.
func (m *Machine) Install(from io.Reader, beforeReplacing func(index uint64) error) error {
	staged, err := m.store.Stage(context.Background(), from)
	if err != nil {
		return fmt.Errorf("receive copy: %w", err)
	}
	defer staged.Discard()

	m.changing.Lock()
	defer m.changing.Unlock()
	if staged.State.AppliedIndex <= m.AppliedIndex() {
		return nil
	}
	if err := beforeReplacing(staged.State.AppliedIndex); err != nil {
		return err
	}

	return m.afterReplacing(m.store.Replace(staged))
}

// afterReplacing takes the error of the replacement, which may have come before or after the files were swapped. So that has to
// wait until the database has said which of the two it is now, and the watchers have been told.
func (m *Machine) afterReplacing(replaceErr error) error {
	state, err := m.store.State()
	if err != nil {
		return fmt.Errorf("reopen database: %w", err)
	}
	if err := m.loadCatalogue(); err != nil {
		return err
	}
	for _, watcher := range m.watchers {
		watcher.Replaced(state.AppliedIndex)
	}
	m.state.Store(&state)
	return replaceErr
}
