package fsm

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/skiff/skiff/internal/damage"
	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/statemachine"
	"github.com/skiff/skiff/internal/store"
)

// ErrWithheld is the answer of a database that is not to be trusted with links.
var ErrWithheld = fmt.Errorf("%w: this node does not answer from its own database", damage.ErrFound)

// undecodableError is the failure of an entry that this build can't read. It says nothing about the database.
type undecodableError struct{ error }

// blame notes the failure of an entry as damage, unless it has another cause.
func (m *Machine) blame(err error) error {
	if _, isOfEntry := errors.AsType[undecodableError](err); isOfEntry {
		return err
	}
	return m.Damage().Note(store.SuspectDamage(err))
}

// Damage has what has been found wrong with the database.
func (m *Machine) Damage() *damage.Record {
	return m.store.Damage()
}

// Withhold makes Link, Find and Query give ErrWithheld, or ends that.
func (m *Machine) Withhold(isWithheld bool) {
	m.isWithheld.Store(isWithheld)
}

// IsWithheld reports what Withhold has last said.
func (m *Machine) IsWithheld() bool {
	return m.isWithheld.Load()
}

// Scrub reads the whole database, and notes what it finds in Damage.
func (m *Machine) Scrub(ctx context.Context, rest func() error) error {
	return m.store.Scrub(ctx, rest)
}

// Inspect opens the state as it is now, to be compared or copied while Apply goes on.
func (m *Machine) Inspect() (statemachine.Inspection, error) {
	inspection, err := m.store.Inspect()
	if err != nil {
		return nil, err
	}
	return inspection, nil
}

// Receive checks a copy that is to replace a damaged database.
func (m *Machine) Receive(ctx context.Context, from io.Reader) (statemachine.Replacement, error) {
	staged, err := m.store.Stage(ctx, from)
	if err != nil {
		return nil, fmt.Errorf("receive copy: %w", err)
	}
	return replacement{Staged: staged, machine: m}, nil
}

type replacement struct {
	*store.Staged
	machine *Machine
}

func (r replacement) AppliedIndex() uint64 {
	return r.State.AppliedIndex
}

func (r replacement) Install() (aside string, err error) {
	m := r.machine
	m.changing.Lock()
	defer m.changing.Unlock()
	aside, err = m.store.ReplaceDamaged(r.Staged)
	return aside, m.afterReplacing(err)
}

// confirmingLinks is for an answer that others take as the truth. It makes sure that no miss comes from damage.
type confirmingLinks struct {
	store.Reader
}

func (c confirmingLinks) Link(key link.Key) (link.Link, bool, error) {
	l, found, err := c.Reader.Link(key)
	if err != nil || found {
		return l, found, err
	}
	return link.Link{}, false, c.CheckMiss(key)
}
