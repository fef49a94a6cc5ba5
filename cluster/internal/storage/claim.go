package storage

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"

	"github.com/hashicorp/raft"

	"github.com/skiff/skiff/cluster/internal/roster"
	"github.com/skiff/skiff/internal/damage"
	"github.com/skiff/skiff/internal/peer"
)

// Claimant is a starting node, as its settings describe it.
type Claimant struct {
	// Name may be empty. Then a data folder keeps its name, and a new one takes Address.
	Name    string
	Address string
	Secret  string
	// Shard may be empty. Then a data folder that has a cluster keeps its shard, and any other is of main.
	Shard string
	// RotateSecret accepts a secret other than the one that the data folder last ran with.
	RotateSecret bool
}

// Claim checks that the settings belong with this log. It gives a data folder that has no cluster yet its id.
func (s *Store) Claim(node Claimant) error {
	id := s.Identity.Get()
	inCluster := id.Cluster != ""
	if inCluster && node.Name != "" && node.Name != id.ID.Name() {
		return fmt.Errorf("the data folder belongs to node %s, not %s: correct --id or --data", id.ID.Name(), node.Name)
	}
	if inCluster && node.Shard != "" && node.Shard != id.ShardName() {
		return fmt.Errorf("the data folder belongs to the shard %s, not %s: correct --shard or --data",
			id.ShardName(), node.Shard)
	}

	secretHash := hashSecret(node.Secret)
	secretChanged := id.SecretHash != "" && id.SecretHash != secretHash
	if inCluster && secretChanged && !node.RotateSecret {
		return errors.New("the cluster secret is not the one that this data folder last ran with: " +
			"set SKIFF_SECRET to it, or, if the whole cluster is changing its secret, pass --rotate-secret")
	}

	name := cmp.Or(node.Name, node.Address)
	return s.Identity.Update(func(id *Identity) {
		if !inCluster && id.ID.Name() != name {
			id.ID = peer.NewID(name)
		}
		if !inCluster {
			id.SetShard(node.Shard)
		}
		id.SecretHash = secretHash
	})
}

func hashSecret(secret string) string {
	sum := sha256.Sum256([]byte("skiff secret hash " + secret))
	return hex.EncodeToString(sum[:])
}

// The log and the database must have been written along with each other.
var (
	errLogMissing = errors.New("the data folder has a database but its Raft log is missing")
	errLogOlder   = errors.New("the Raft log is older than the database, as after copying a running node's folder")
)

// checkCovers refuses a log that lacks entries which the database has applied. New entries would get their indexes.
func (s *Store) checkCovers(applied uint64) error {
	id := s.Identity.Get()
	logged, err := s.Log.LastIndex()
	if err != nil {
		return fmt.Errorf("read Raft log: %w", err)
	}
	switch {
	case id.ForceNewCluster:
		return nil
	case id.Cluster == "" && applied > 0:
		return errLogMissing
	case applied > max(logged, id.SnapshotIndex(), id.CopyIndex):
		return errLogOlder
	}
	return nil
}

// CheckDatabase refuses a database that the log can't bring up to date. Raft would not notice, and would never apply the
// entries in between.
func (s *Store) CheckDatabase(applied uint64) error {
	if snapshot := s.Identity.Get().SnapshotIndex(); applied < snapshot {
		return damage.Found("the database is at index %d but should have reached %d, so it was lost or replaced", applied, snapshot)
	}
	return nil
}

// HasOthers reports whether the newest membership that the file knows has another node than this one.
func (s *Store) HasOthers() (bool, error) {
	id := s.Identity.Get()
	var members raft.Configuration
	if id.Snapshot != nil {
		members = id.Snapshot.Configuration
	}
	last, err := s.Log.LastIndex()
	if err != nil {
		return false, err
	}
	for index := id.SnapshotIndex() + 1; index <= last; index++ {
		var entry raft.Log
		if err := s.Log.GetLog(index, &entry); err != nil {
			return false, err
		}
		if entry.Type == raft.LogConfiguration {
			members = raft.DecodeConfiguration(entry.Data)
		}
	}
	return len(roster.Of(members).Without(id.ID)) > 0, nil
}
