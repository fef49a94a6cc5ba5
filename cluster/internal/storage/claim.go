package storage

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"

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

// Claim checks that the settings and the database, which is at the applied index, belong with this log. It gives a data
// folder that has no cluster yet its id.
func (s *Store) Claim(node Claimant, applied uint64) error {
	if err := s.checkDatabase(applied); err != nil {
		return err
	}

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

// checkDatabase refuses a database that can't have been written along with this log.
func (s *Store) checkDatabase(applied uint64) error {
	id := s.Identity.Get()
	logged, err := s.Log.LastIndex()
	if err != nil {
		return fmt.Errorf("read Raft log: %w", err)
	}
	switch {
	case id.Cluster == "" && applied > 0:
		return errors.New("the data folder has a database but its Raft log is missing: " +
			"empty the folder and start with --join, or keep its links with `skiff cluster recover`")
	case applied < id.SnapshotIndex():
		// Raft would not notice, and would never apply the entries in between.
		return fmt.Errorf("the database is at index %d but should have reached %d, so it was lost or replaced: "+
			"empty the data folder and start with --join, or restore a backup", applied, id.SnapshotIndex())
	case applied > max(logged, id.SnapshotIndex(), id.CopyIndex):
		// New entries would get indexes that the database takes for applied.
		return errors.New("the Raft log is older than the database, as after copying a running node's folder: " +
			"empty the folder and start with --join, or keep its links with `skiff cluster recover`")
	}
	return nil
}
