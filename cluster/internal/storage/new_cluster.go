package storage

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/hashicorp/raft"

	"github.com/skiff/skiff/cluster/internal/roster"
	"github.com/skiff/skiff/internal/damage"
	"github.com/skiff/skiff/internal/peer"
	"github.com/skiff/skiff/internal/statemachine"
)

// A cluster begins in one of two ways. Bootstrap begins one with nothing. ForceNewCluster begins one around an existing
// database, which is how restoring a backup and recovering from one survivor both end.

// firstTerm is the term that a new cluster's log begins in.
const firstTerm = 1

// currentTermKey is where Raft keeps its term.
var currentTermKey = []byte("CurrentTerm")

// Bootstrap writes the start of a new cluster's log, and gives the cluster its id. The first commands go in with the
// first membership, so that no cluster ever exists without them, whichever of the voters leads first.
func (s *Store) Bootstrap(voters []peer.Target, commands [][]byte) error {
	if err := s.resetLog(); err != nil {
		return err
	}
	configuration := raft.EncodeConfiguration(roster.Configuration(voters...))
	entries := []*raft.Log{{Index: 1, Term: firstTerm, Type: raft.LogConfiguration, Data: configuration}}
	for _, command := range commands {
		index := uint64(len(entries) + 1)
		entries = append(entries, &raft.Log{Index: index, Term: firstTerm, Type: raft.LogCommand, Data: command})
	}
	if err := s.file.StoreLogs(entries); err != nil {
		return fmt.Errorf("start Raft log: %w", err)
	}
	// The id comes last. After a crash before it, the node has no cluster, and the log is cleared at the next attempt.
	return s.Identity.Update(func(id *Identity) { id.Cluster = rand.Text() })
}

func (s *Store) resetLog() error {
	if err := s.Log.Clear(); err != nil {
		return fmt.Errorf("clear Raft log: %w", err)
	}
	if err := s.file.SetUint64(currentTermKey, firstTerm); err != nil {
		return fmt.Errorf("start Raft log: %w", err)
	}
	return nil
}

// MarkToForceNewCluster makes the stopped node whose log is at path call ForceNewCluster at its next start. Marking
// takes one write, so a crash can't leave it half done. The shard is that of the node's database, or "" to keep the one
// that the log has.
func MarkToForceNewCluster(path, shard string) error {
	store, err := Open(path, slog.Default())
	if damage.Is(err) {
		store, err = replaceFile(path, slog.Default())
	}
	if err != nil {
		return err
	}
	if err := removeMembersFile(path); err != nil {
		return errors.Join(err, store.Close())
	}
	err = store.Identity.Update(func(id *Identity) {
		id.ForceNewCluster = true
		id.SetShard(cmp.Or(shard, id.Shard))
	})
	return errors.Join(err, store.Close())
}

// ForceNewCluster begins a cluster of one around the state machine's database. After a crash it can start again from
// the top.
//
// The cluster gets a new id, so that the old members are turned away. Its log begins above the database's index, so
// that the state machine does not take new entries for applied ones.
func (s *Store) ForceNewCluster(node Claimant, machine statemachine.Machine) error {
	if err := s.applyWholeLog(machine); err != nil {
		return fmt.Errorf("apply the end of the old log: %w", err)
	}
	if err := machine.Sync(); err != nil {
		return fmt.Errorf("sync database: %w", err)
	}
	if err := s.resetLog(); err != nil {
		return err
	}

	name := cmp.Or(node.Name, s.Identity.Get().ID.Name(), node.Address)
	self := peer.Target{ID: peer.NewID(name), Address: node.Address}
	index := machine.AppliedIndex()
	snapshot := &raft.SnapshotMeta{
		Version:            raft.SnapshotVersionMax,
		ID:                 "refounded",
		Index:              index,
		Term:               firstTerm,
		Configuration:      roster.Configuration(self),
		ConfigurationIndex: index,
	}
	return s.Identity.Update(func(id *Identity) {
		*id = Identity{ID: self.ID, Cluster: rand.Text(), Shard: id.Shard, Established: true, Snapshot: snapshot}
	})
}

// applyWholeLog includes entries that this node never saw committed, as they may have been acknowledged all the same.
func (s *Store) applyWholeLog(machine statemachine.Machine) error {
	for {
		var log raft.Log
		err := s.Log.GetLog(machine.AppliedIndex()+1, &log)
		if errors.Is(err, raft.ErrLogNotFound) {
			return nil
		}
		if err != nil {
			return err
		}
		if _, err := machine.Apply([]statemachine.Entry{EntryOf(&log)}); err != nil {
			return err
		}
	}
}

// LogTail describes the end of a stopped node's log.
type LogTail struct {
	// Unapplied counts the entries that follow on from the database.
	Unapplied uint64
	// LastWritten is when the newest entry was made, or zero if that is unknown.
	LastWritten time.Time
	// LogDamage says why nothing of the log can be used, if that is so.
	LogDamage string
}

// InspectLog reads the log at path, for a database that is at the applied index. What can't be read is left zero: the
// result only informs an operator, who may be recovering from that very damage.
func InspectLog(path string, applied uint64) (LogTail, error) {
	store, err := Open(path, slog.Default())
	if damage.Is(err) {
		return LogTail{LogDamage: err.Error()}, nil
	}
	if err != nil {
		return LogTail{}, err
	}
	defer store.Close()

	var tail LogTail
	last, err := store.Log.LastIndex()
	if err != nil {
		return tail, nil
	}
	var entry raft.Log
	if err := store.Log.GetLog(last, &entry); err != nil {
		return tail, nil
	}
	tail.LastWritten = entry.AppendedAt
	if err := store.Log.GetLog(applied+1, &entry); err != nil {
		return tail, nil
	}
	tail.Unapplied = last - applied
	return tail, nil
}
