package storage

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"sync"

	"github.com/hashicorp/raft"
	raftboltdb "github.com/hashicorp/raft-boltdb/v2"

	"github.com/skiff/skiff/cluster/status"
	"github.com/skiff/skiff/internal/peer"
)

// Identity is what a data folder knows of itself. It lives in the log's file, so that it can't outlast the votes and
// acknowledgements that were given under it. The JSON names are stored, and never change.
type Identity struct {
	ID peer.ID `json:"id"`
	// Cluster is empty until the node bootstraps or joins one. Raft never runs without it.
	Cluster string `json:"cluster,omitempty"`
	// Shard is empty for the shard main.
	Shard      string `json:"shard,omitempty"`
	SecretHash string `json:"secret_hash,omitempty"`
	// Established is set once the node has caught up as a member. From then on its data is worth serving alone, and
	// being absent from the cluster means that it was removed.
	Established bool `json:"established,omitempty"`
	// ForceNewCluster makes the next start begin a new cluster around the database.
	ForceNewCluster bool `json:"refound,omitempty"`
	// CopyIndex is that of the last copy received. A copy is the one way for the database to get ahead of the log.
	CopyIndex uint64 `json:"copy_index,omitempty"`
	// Snapshot describes the last point at which the database was made durable.
	Snapshot *raft.SnapshotMeta `json:"snapshot,omitempty"`
}

// ShardName gives the name of the data folder's shard.
func (id Identity) ShardName() string {
	return cmp.Or(id.Shard, status.MainShard)
}

// SetShard takes the name of a shard, or "" for main.
func (id *Identity) SetShard(name string) {
	id.Shard = name
	if name == status.MainShard {
		id.Shard = ""
	}
}

// SnapshotIndex is 0 before the first snapshot.
func (id Identity) SnapshotIndex() uint64 {
	if id.Snapshot == nil {
		return 0
	}
	return id.Snapshot.Index
}

var identityKey = []byte("SkiffIdentity")

// IdentityStore keeps the identity on disk, and a copy of it in memory.
type IdentityStore struct {
	bolt *raftboltdb.BoltStore

	// saving makes updates take turns.
	saving sync.Mutex
	// mu guards current. It is never held during a write, which may hang.
	mu      sync.Mutex
	current Identity
}

func loadIdentity(bolt *raftboltdb.BoltStore) (*IdentityStore, error) {
	s := &IdentityStore{bolt: bolt}
	stored, err := bolt.Get(identityKey)
	if errors.Is(err, raftboltdb.ErrKeyNotFound) {
		return s, nil
	}
	if err != nil {
		return nil, fmt.Errorf("read node identity: %w", err)
	}
	if err := json.Unmarshal(stored, &s.current); err != nil {
		return nil, fmt.Errorf("read node identity: %w", err)
	}
	return s, nil
}

// Get never waits for the disk.
func (s *IdentityStore) Get() Identity {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.current
}

// Update saves a change, and only then shows it to Get.
func (s *IdentityStore) Update(change func(*Identity)) error {
	s.saving.Lock()
	defer s.saving.Unlock()

	before := s.Get()
	after := before
	change(&after)
	if after == before {
		return nil
	}
	encoded, err := json.Marshal(after)
	if err != nil {
		return fmt.Errorf("encode node identity: %w", err)
	}
	if err := s.bolt.Set(identityKey, encoded); err != nil {
		return fmt.Errorf("save node identity: %w", err)
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	s.current = after
	return nil
}
