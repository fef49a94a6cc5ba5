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
	// Outvoted says how the database differs from those of the others, until it has been replaced. Nothing in the database itself
	// would show that after a restart.
	Outvoted string `json:"outvoted,omitempty"`
	// IsEcho means that the database is a copy which no second replica has vouched for. It then has no vote of its own in a
	// comparison, or one damaged replica could make itself a majority.
	IsEcho bool `json:"echo,omitempty"`
	// Diverged says how this node's history differs from its cluster's. The node then never takes part in that cluster again.
	Diverged string `json:"diverged,omitempty"`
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
	file *file

	// saving makes updates take turns.
	saving sync.Mutex
	// mu guards current. It is never held during a write, which may hang.
	mu      sync.Mutex
	current Identity
}

// readIdentity gives the zero Identity for a new file.
func readIdentity(f *file) (Identity, error) {
	stored, err := f.Get(identityKey)
	if errors.Is(err, raftboltdb.ErrKeyNotFound) {
		return Identity{}, nil
	}
	if err != nil {
		return Identity{}, fmt.Errorf("read node identity: %w", err)
	}
	return guarded(f, func() (Identity, error) {
		var id Identity
		if !isSoundIdentity(stored) || json.Unmarshal(stored, &id) != nil {
			return Identity{}, damaged("the node's identity fails its checksum")
		}
		return id, nil
	})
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
	if err := s.file.Set(identityKey, withIdentityChecksum(encoded)); err != nil {
		return fmt.Errorf("save node identity: %w", err)
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	s.current = after
	return nil
}
