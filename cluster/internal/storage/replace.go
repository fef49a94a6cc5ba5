package storage

import (
	"errors"
	"fmt"
	"log/slog"
	"os"

	"github.com/hashicorp/raft"

	"github.com/skiff/skiff/internal/damage"
	"github.com/skiff/skiff/internal/peer"
	"github.com/skiff/skiff/internal/statemachine"
)

// A node whose file is damaged has forgotten what it promised: the entries that it has acknowledged, and its vote. So it must not
// go on under its id. It comes back as a new member, as a wiped node does, but keeps its database.

// Starter is a starting node, as far as that decides what becomes of a damaged file.
type Starter struct {
	Machine statemachine.Machine
	// MayBeginAlone means that nothing but the file ties it to other nodes: it is told to join none, and has no other shards.
	MayBeginAlone bool
	Logger        *slog.Logger
}

// OpenOrReplace is Open for a starting node. It sets a file aside that is damaged, or lacks entries that the database has.
func OpenOrReplace(path string, node Starter) (*Store, error) {
	recorded := readMembersFile(path)
	s, unusable := openUsable(path, recorded, node)
	if unusable == nil {
		return s, nil
	}
	identity, err := chooseIdentity(path, unusable, recorded, node)
	if err != nil {
		return nil, err
	}

	s, err = replaceFile(path, node.Logger)
	if err != nil {
		return nil, err
	}
	if err := s.beginAs(identity, recorded); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// chooseIdentity says as whom a node goes on without its file. It gives an error if the operator has to decide that.
func chooseIdentity(path string, unusable error, recorded MembersFile, node Starter) (Identity, error) {
	hasLostEntries := errors.Is(unusable, errLogMissing) || errors.Is(unusable, errLogOlder)
	if !damage.Is(unusable) && !hasLostEntries {
		return Identity{}, unusable
	}
	logger := node.Logger.With("reason", unusable)
	applied := node.Machine.AppliedIndex()

	if len(recorded.Others) > 0 {
		logger.Error("setting the Raft log aside, to join the cluster again as a new member; " +
			"if a majority of the nodes has lost its log, run `skiff cluster recover` on one")
		identity := Identity{ID: peer.NewID(recorded.Name), Cluster: recorded.Cluster, Shard: recorded.Shard, CopyIndex: applied}
		// The database stays, and so must what is known against it.
		old := salvageIdentity(path)
		identity.Outvoted = old.Outvoted
		identity.Diverged = old.Diverged
		return identity, nil
	}
	if recorded.Cluster == "" && applied == 0 {
		logger.Error("setting the Raft log aside, to start anew, as the node has no data yet")
		return Identity{}, nil
	}
	if recorded.Cluster == "" || hasLostEntries || !node.MayBeginAlone || applied == 0 {
		return Identity{}, fmt.Errorf("%w: empty the folder and start with --join, or keep its links with `skiff cluster recover`",
			unusable)
	}

	if err := salvageEntries(path, node.Machine); err != nil {
		return Identity{}, errors.Join(unusable, err)
	}
	logger.Error("setting the Raft log aside, to go on with the database; after a power cut, the last writes may be lost",
		"index", node.Machine.AppliedIndex())
	return Identity{ID: peer.NewID(recorded.Name), ForceNewCluster: true}, nil
}

// salvageIdentity gives the zero Identity if it can't be read.
func salvageIdentity(path string) Identity {
	opened, err := openFile(path)
	if err != nil {
		return Identity{}
	}
	defer opened.Close()
	id, _ := readIdentity(opened)
	return id
}

// salvageEntries applies the entries that follow on from the database, for as long as they can be read. It is only right for a
// cluster of one, whose whole log is committed.
func salvageEntries(path string, machine statemachine.Machine) error {
	opened, err := openFile(path)
	if damage.Is(err) {
		return nil
	}
	if err != nil {
		return err
	}
	defer opened.Close()

	var entry raft.Log
	for opened.GetLog(machine.AppliedIndex()+1, &entry) == nil {
		if _, err := machine.Apply([]statemachine.Entry{EntryOf(&entry)}); err != nil {
			return err
		}
	}
	return machine.Sync()
}

func openUsable(path string, recorded MembersFile, node Starter) (*Store, error) {
	if recorded.LogDamage != "" && exists(path) {
		return nil, damage.Finding(recorded.LogDamage)
	}
	s, err := Open(path, node.Logger)
	if err != nil {
		return nil, err
	}
	if err := s.checkCovers(node.Machine.AppliedIndex()); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func replaceFile(path string, logger *slog.Logger) (*Store, error) {
	aside, err := damage.SetAside(path)
	if err != nil {
		return nil, err
	}
	logger.Warn("the old Raft log stays until you delete it", "file", aside)
	return Open(path, logger)
}

func (s *Store) beginAs(identity Identity, recorded MembersFile) error {
	if err := s.Identity.Update(func(id *Identity) { *id = identity }); err != nil {
		return err
	}
	if recorded.LogDamage == "" {
		return nil
	}
	recorded.LogDamage = ""
	return writeMembersFile(s.path, recorded)
}

// CanRefill reports whether a stopped node that loses its database can get all of it back: from its log, or from other nodes.
func CanRefill(path string) (bool, error) {
	s, err := Open(path, slog.Default())
	if damage.Is(err) {
		return len(readMembersFile(path).Others) > 0, nil
	}
	if err != nil {
		return false, err
	}
	defer s.Close()

	id := s.Identity.Get()
	if id.ForceNewCluster {
		return false, nil
	}
	if id.Cluster == "" {
		return len(readMembersFile(path).Others) > 0, nil
	}
	if id.SnapshotIndex() == 0 && id.CopyIndex == 0 {
		return true, nil
	}
	return s.HasOthers()
}
