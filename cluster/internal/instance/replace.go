package instance

import (
	"errors"
	"fmt"

	"github.com/hashicorp/raft"

	"github.com/skiff/skiff/cluster/internal/limits"
	"github.com/skiff/skiff/cluster/internal/storage"
	"github.com/skiff/skiff/internal/damage"
	"github.com/skiff/skiff/internal/statemachine"
)

// This file has what the Applier does about a damaged database.

// databaseVersion changes whenever the database is replaced, whether for its damage or with a copy that the leader has sent.
type databaseVersion struct {
	replacements, applied uint64
}

func (a *Applier) databaseVersion() databaseVersion {
	return databaseVersion{replacements: a.replacements.Load(), applied: a.machine.AppliedIndex()}
}

// awaitOtherDatabase reports false if the node has stopped or halted first.
func (a *Applier) awaitOtherDatabase(failed databaseVersion) bool {
	a.isStuck.Store(true)
	defer a.isStuck.Store(false)
	err := a.Progressed.Until(a.node.Life.Context(), func() bool {
		return a.databaseVersion() != failed || a.node.HaltCause() != nil
	})
	return err == nil && a.node.HaltCause() == nil
}

// IsStuck reports whether an entry waits for a sound database.
func (a *Applier) IsStuck() bool {
	return a.isStuck.Load()
}

// mayRefuse reports whether an entry that meets damage can be taken back. That is only so if no other node has it, and no earlier
// run of this one can have told a client that it succeeded.
func (a *Applier) mayRefuse(log *raft.Log) bool {
	isAlone := a.node.Leading() && len(a.node.Others()) == 0
	return isAlone && log.Index > a.loggedAtStart
}

// applyOrRefuse lets a node that has no others go on with the writes that don't need the damaged part.
func (a *Applier) applyOrRefuse(log *raft.Log) ([]Response, error) {
	responses, refusal := a.applyTogether([]*raft.Log{log})
	if !damage.Is(refusal) {
		return responses, refusal
	}
	// On a sound database, the command would succeed if the log were replayed, and could take what a later one was given.
	if err := a.node.Store.Log.Blank(log); err != nil {
		return nil, err
	}
	if _, err := a.machine.Apply([]statemachine.Entry{{Index: log.Index}}); err != nil {
		return nil, err
	}
	return []Response{{Err: refusal}}, nil
}

var errCopyTooOld = errors.New("the copy is older than this node's log can make up for")

// OldestUsable is the lowest index that a copy may have, if it is to replace the database. The log has all that follows it.
func (a *Applier) OldestUsable() uint64 {
	id := a.node.Store.Identity.Get()
	return max(id.SnapshotIndex(), id.CopyIndex)
}

// Replace puts a copy in the place of a damaged database, and brings it as far as that was. The damage is then forgotten.
func (a *Applier) Replace(sound statemachine.Replacement) error {
	a.applying.Lock()
	defer a.applying.Unlock()
	if !a.node.IsDamaged() {
		return nil // Another copy has come first.
	}
	if sound.AppliedIndex() < a.OldestUsable() {
		return errCopyTooOld
	}
	reached := a.machine.AppliedIndex()
	identity := a.node.Store.Identity
	if sound.AppliedIndex() > reached {
		// That lets the node start again with a database that is ahead of its log.
		if err := identity.Update(func(id *storage.Identity) { id.CopyIndex = sound.AppliedIndex() }); err != nil {
			return err
		}
	}

	aside, err := a.installAndReplay(sound, reached)
	if err != nil {
		// The database may be short of the entries that Raft has handed over, so it must not get the next.
		a.node.Halt(fmt.Errorf("replace the damaged database: %w", err))
		a.hasGap = true
		return err
	}
	if err := identity.Update(func(id *storage.Identity) { id.Outvoted = "" }); err != nil {
		return err
	}
	a.node.Damage.Clear()
	a.Results.forget()
	a.replacements.Add(1)
	a.keepAppointments()
	a.Progressed.Fire()
	a.node.Logger.Warn("replaced the damaged database; the old one stays until you delete it", "file", aside)
	return nil
}

// Replacements counts the damaged databases that have been replaced since the start.
func (a *Applier) Replacements() uint64 {
	return a.replacements.Load()
}

func (a *Applier) installAndReplay(sound statemachine.Replacement, through uint64) (aside string, err error) {
	aside, err = sound.Install()
	if err != nil {
		return "", err
	}
	for a.machine.AppliedIndex() < through {
		first := a.machine.AppliedIndex() + 1
		var entries []statemachine.Entry
		for index := first; index <= through && len(entries) < limits.AppendEntries; index++ {
			var log raft.Log
			if err := a.node.Store.Log.GetLog(index, &log); err != nil {
				return "", fmt.Errorf("read entry %d: %w", index, err)
			}
			entries = append(entries, storage.EntryOf(&log))
		}
		if _, err := a.machine.Apply(entries); err != nil {
			return "", err
		}
	}
	return aside, nil
}
