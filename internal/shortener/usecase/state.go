package usecase

import (
	"context"
	"time"

	"github.com/skiff/skiff/cluster"
	"github.com/skiff/skiff/fsm"
	"github.com/skiff/skiff/internal/domain"
	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/shard"
	"github.com/skiff/skiff/internal/shard/reading"
	"github.com/skiff/skiff/internal/shard/slot"
	"github.com/skiff/skiff/internal/store"
)

// ConfirmTimeout is how long a read waits for the leader. It is short enough for a balancer to try another node.
const ConfirmTimeout = 2 * time.Second

// Shards is the way to the replicated log of each shard. Until a cluster adds one, there is only main. Package shard
// describes the methods.
type Shards interface {
	IsSharded() bool
	IsOwn(shard string) bool
	TrustsCatalogue() bool
	Names() []string
	ShardOf(key link.Key) string
	ShardOfSlot(s slot.Slot) string
	HealthOf(name string) shard.Health
	Reroute(ctx context.Context, refusedBy string) error

	Propose(ctx context.Context, shard string, class cluster.Class, entry []byte) ([]byte, error)
	Query(ctx context.Context, shard string, questions []byte) ([]byte, error)
	QueryUnconfirmed(shard string, questions []byte) ([]byte, error)

	CatchUpWithCatalogue() error
	SpreadCatalogue(ctx context.Context) error
	OfferCatalogue(ctx context.Context)
}

// Machine is this node's state machine. It may lag behind the leader's.
type Machine interface {
	ClusterVersion() int
	// IsWithheld reports whether the replica is too damaged to answer for links.
	IsWithheld() bool
	Domains() *domain.Set
	Find(request fsm.PathRequest) (domain.Match, error)
}

// Versions knows the cluster version.
type Versions interface {
	// RequireVersion returns nil if the cluster has reached the version, and otherwise names the nodes that hold it up.
	RequireVersion(version int) error
}

// StateConfig is what a State works with.
type StateConfig struct {
	Shards   Shards
	Links    *reading.Reader
	Replica  store.Reader
	Machine  Machine
	Versions Versions
	Clock    func() time.Time
}

// State is one node's way to the replicated state. The functions of submit.go write to it.
type State struct {
	Shards Shards
	// Links reads links and their totals, from whichever shards hold them.
	Links *reading.Reader
	// Replica and Machine are this node's own, and may lag behind the leader's. They have the whole catalogue, which is the
	// users, keys and domains. Of the links they only have one shard's.
	Replica store.Reader
	Machine Machine

	versions Versions
	clock    func() time.Time
	sessions shard.Each[clientSessions]
	askers   shard.Each[asker]
}

// NewState returns the way to the state that the logs replicate.
func NewState(config StateConfig) *State {
	s := &State{
		Shards:   config.Shards,
		Links:    config.Links,
		Replica:  config.Replica,
		Machine:  config.Machine,
		clock:    config.Clock,
		versions: config.Versions,
	}
	s.sessions.Make = func(string) *clientSessions { return &clientSessions{} }
	s.askers.Make = s.newAsker
	return s
}

// HasVersion reports whether commands of that cluster version can be sent. It may be a moment late in saying so.
func (s *State) HasVersion(version int) bool {
	return s.Machine.ClusterVersion() >= version
}

// RequireVersion returns nil if commands of that cluster version can be sent. Otherwise its error names the nodes that
// hold the version up, and is a cluster.ErrRefused.
func (s *State) RequireVersion(version int) error {
	if s.HasVersion(version) {
		return nil
	}
	if err := s.CatchUp(); err != nil {
		return err
	}
	return s.versions.RequireVersion(version)
}

// Now is the cluster's time.
func (s *State) Now() link.Time {
	return link.At(s.clock())
}

// CatchUp returns nil once the replica holds every write to the catalogue, and to its own shard's links, that was
// acknowledged before the call.
func (s *State) CatchUp() error {
	return s.Shards.CatchUpWithCatalogue()
}

// CatchUpIfPossible is for reads that show what they can: the latest state if there is a quorum, and otherwise what
// this node holds.
func (s *State) CatchUpIfPossible() {
	_ = s.CatchUp()
}

// FreshnessAfterCatchUp is for a read of links that follows a CatchUpIfPossible. Only other shards have yet to catch up.
func (s *State) FreshnessAfterCatchUp() reading.Freshness {
	if s.Shards.IsSharded() {
		return reading.IfPossible
	}
	return reading.AsHeld
}

// FindConfirmed looks a key up in the catalogue, with one of the replica's methods. The value may be too new for this
// node, so after a miss it catches up and looks again.
func FindConfirmed[K, V any](state *State, find func(K) (V, bool, error), key K) (V, bool, error) {
	value, found, err := find(key)
	if err != nil {
		return value, false, err
	}
	if found && state.Shards.TrustsCatalogue() {
		return value, true, nil
	}

	if err := state.CatchUp(); err != nil {
		return value, false, err
	}
	return find(key)
}

// AliasKey gives the cluster's secret for derived aliases.
func (s *State) AliasKey() (string, error) {
	find := func(struct{}) (string, bool, error) {
		key, err := s.Replica.AliasKey()
		return key, key != "", err
	}
	key, _, err := FindConfirmed(s, find, struct{}{})
	return key, err
}
