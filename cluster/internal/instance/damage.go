package instance

import (
	"errors"
	"fmt"
	"runtime"
	"sync/atomic"

	"github.com/hashicorp/raft"

	"github.com/skiff/skiff/cluster/internal/fault"
	"github.com/skiff/skiff/cluster/internal/storage"
	"github.com/skiff/skiff/internal/damage"
)

// These are the words for what is wrong with a node's database:
//
//	damaged      something has been found in it. What passes its checksums is still right
//	outvoted     most other replicas differ from it
//	diverged     it has applied entries that its cluster has lost
//	distrusted   it is outvoted, diverged or lost, so even what passes its checksums may be wrong
//	stuck        an entry can't be applied until it has been replaced
//	sound        it is none of these
//
// And these are for what the node does about it:
//
//	unfit        it does not lead, but still follows and votes
//	withheld     it asks the leader for every link, and is not ready

// standing is how far a node has stepped back because of damage. Package repair decides that.
type standing struct {
	isUnfit    atomic.Bool
	isWithheld atomic.Bool
	// dispute says which replicas differ without a majority for any.
	dispute atomic.Pointer[string]
}

func (i *Instance) watchForDamage() {
	i.Damage = damage.NewRecord(i.Logger)
	if i.Checks != nil {
		i.Damage = i.Checks.Damage()
	}
	i.Store.OnDamage(i.abandonLog)

	id := i.Store.Identity.Get()
	if id.Outvoted != "" {
		_ = i.Damage.Note(damage.Finding(id.Outvoted))
	}
	_ = i.Damage.Note(i.Store.CheckDatabase(i.Machine.AppliedIndex()))
	if id.Diverged != "" {
		i.leaveAsDiverged(id.Diverged)
	}
	if i.IsDistrusted() {
		i.stepBackFully()
	}
}

// abandonLog has the process start again, which is when a damaged log is replaced.
func (i *Instance) abandonLog(found error) {
	if i.HaltCause() != nil {
		return
	}
	i.leaveRaft(found, "this node has left Raft, and restarts to replace its log")
	if err := i.Store.RecordDamage(found); err != nil {
		i.Logger.Warn("could not note the damage for the next start", "error", err)
	}
	i.Life.Fail(fmt.Errorf("%w: %w", fault.ErrRestart, found))
}

// IsDamaged reports whether the database is known to be damaged.
func (i *Instance) IsDamaged() bool {
	return i.Damage.Count() > 0
}

// IsDistrusted reports whether the database may give wrong answers that pass their checksums.
func (i *Instance) IsDistrusted() bool {
	id := i.Store.Identity.Get()
	isDiverged := errors.Is(i.HaltCause(), fault.ErrDiverged)
	isLost := i.Machine.AppliedIndex() < id.SnapshotIndex()
	return id.Outvoted != "" || isDiverged || isLost
}

func (i *Instance) stepBackFully() {
	i.SetUnfit(true)
	i.SetWithheld(true)
}

// SetUnfit says whether the node must not lead.
func (i *Instance) SetUnfit(isUnfit bool) {
	i.standing.isUnfit.Store(isUnfit)
}

// SetWithheld says whether the node must not answer from its own database.
func (i *Instance) SetWithheld(isWithheld bool) {
	i.standing.isWithheld.Store(isWithheld)
	if i.Checks != nil {
		i.Checks.Withhold(isWithheld)
	}
}

// IsUnfit reports whether the node must not lead.
func (i *Instance) IsUnfit() bool {
	return i.standing.isUnfit.Load()
}

// IsWithheld reports whether the node must not answer from its own database.
func (i *Instance) IsWithheld() bool {
	return i.standing.isWithheld.Load()
}

// SetDispute says which replicas differ without a majority for any. It takes "" for none.
func (i *Instance) SetDispute(dispute string) {
	i.standing.dispute.Store(&dispute)
}

// Dispute gives what SetDispute has last said.
func (i *Instance) Dispute() string {
	if dispute := i.standing.dispute.Load(); dispute != nil {
		return *dispute
	}
	return ""
}

// Outvote marks the database as damaged, because most other replicas agree on something else.
func (i *Instance) Outvote(difference string) {
	_ = i.Damage.Note(damage.Finding(difference))
	if err := i.Store.Identity.Update(func(id *storage.Identity) { id.Outvoted = difference }); err != nil {
		i.Halt(err)
	}
	i.stepBackFully()
}

// Diverge takes the node out of its cluster for good, because it has applied entries that the cluster no longer has. Its data
// is left as it is: it may be the only copy of writes that were acknowledged.
func (i *Instance) Diverge(difference string) {
	note := func(id *storage.Identity) {
		id.Diverged = difference
		id.Outvoted = "" // That is explained now, and must not keep an operator from recovering this data.
	}
	if err := i.Store.Identity.Update(note); err != nil {
		i.Logger.Warn("could not note for the next start that this node has diverged", "error", err)
	}
	i.leaveAsDiverged(difference)
	i.stepBackFully()
}

func (i *Instance) leaveAsDiverged(difference string) {
	i.leaveRaft(fmt.Errorf("%w: %s", fault.ErrDiverged, difference), "this node has diverged from its leader, and serves no links")
}

// raftLog is the log as Raft itself gets it.
type raftLog struct {
	*storage.Log
	node *Instance
}

// GetLog ends Raft's goroutine at a damaged entry, which Raft would answer with a panic. The node has left Raft by then.
func (l raftLog) GetLog(index uint64, entry *raft.Log) error {
	err := l.Log.GetLog(index, entry)
	if !damage.Is(err) {
		return err
	}
	if l.node.HaltCause() == nil {
		return raft.ErrLogNotFound // The log could do without it, and has been trimmed.
	}
	if l.node.Raft() != nil {
		runtime.Goexit()
	}
	return err
}

// DeleteRange is only called for entries that conflict with the leader's. Those can't have been committed, and so not applied,
// unless the other nodes have lost data. The exception is a database that came as a copy: this log may then still have
// uncommitted entries at indexes that the copy covers.
func (l raftLog) DeleteRange(first, last uint64) error {
	applied := l.node.Machine.AppliedIndex()
	if first > applied || first <= l.node.Store.Identity.Get().CopyIndex {
		return l.Log.DeleteRange(first, last)
	}
	l.node.Diverge(fmt.Sprintf("it has applied the log up to index %d, and the leader has other entries from %d on", applied, first))
	return fault.ErrDiverged
}
