// Package directory has the replicated state of sharding. The Directory, which the shard main keeps, lists the shards
// and says who should own which slot. Each shard's own Holding says what it really owns, and only that decides what the
// shard answers.
//
// Like package link, it does no I/O, and the state machine calls it. Its types are stored and sent, so they follow the
// rules of package frozen.
package directory

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"

	"github.com/skiff/skiff/cluster/status"
	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/shard/slot"
)

// Main is the shard that every cluster has. It keeps the catalogue, and its leader drives the moves.
const Main = status.MainShard

// MaxShards leaves each shard enough slots for all to be within 5% of even.
const MaxShards = 128

// Directory lists the shards of a cluster. A cluster has none until it adds its first shard.
//
// Many requests share one, so it must be cloned before it is changed.
type Directory struct {
	// Family is random. By it, the nodes of different shards know that they belong to one cluster.
	Family string `cbor:"1,keyasint"`
	// Revision rises with each change.
	Revision uint64 `cbor:"2,keyasint"`
	// Shards has main first, and then the others by name.
	Shards []Shard `cbor:"3,keyasint"`
	// Move is the one that is under way, if any.
	Move *Move `cbor:"4,keyasint,omitempty"`
	// Epoch rises whenever somebody takes charge of the moves. See Step.
	Epoch uint64 `cbor:"5,keyasint,omitempty"`
	// HeldUntil keeps moves from going on while a backup is made.
	HeldUntil link.Time `cbor:"6,keyasint,omitempty"`
}

// Shard is one Raft group.
type Shard struct {
	Name string `cbor:"1,keyasint"`
	// Founded is when the group began. It tells the group from an earlier one of the same name, which has been retired, or
	// replaced by a recovery.
	Founded link.Time `cbor:"2,keyasint"`
	Members []Member  `cbor:"3,keyasint,omitempty"`
	Slots   slot.Set  `cbor:"4,keyasint"`
	// Wanted is how many slots it is to have when the rebalance is done.
	Wanted int `cbor:"5,keyasint,omitempty"`
	// Draining means that it is retired once it has no slots. That can't be called off.
	Draining bool `cbor:"6,keyasint,omitempty"`
}

// Member is a node of a shard.
type Member struct {
	// ID is the text of a peer.ID.
	ID      string `cbor:"1,keyasint"`
	Address string `cbor:"2,keyasint"`
	Voter   bool   `cbor:"3,keyasint,omitempty"`
}

// Move takes slots from one shard to another.
type Move struct {
	// ID is higher than that of any earlier move.
	ID    uint64   `cbor:"1,keyasint"`
	From  string   `cbor:"2,keyasint"`
	To    string   `cbor:"3,keyasint"`
	Slots slot.Set `cbor:"4,keyasint"`
}

// Involves reports whether the shard is the move's source or its destination. It is false for no move.
func (m *Move) Involves(shard string) bool {
	return m != nil && (m.From == shard || m.To == shard)
}

var validName = regexp.MustCompile(`^[a-z0-9][a-z0-9_-]{0,62}$`)

// CheckName accepts a name for a shard.
func CheckName(name string) error {
	if !validName.MatchString(name) {
		return fmt.Errorf("%.80q is no name for a shard: write up to 63 small letters, digits, hyphens and underscores", name)
	}
	return nil
}

// New gives the directory of a cluster that has only main.
func New(family string, founded link.Time, members []Member) *Directory {
	main := Shard{Name: Main, Founded: founded, Members: members, Slots: slot.All(), Wanted: slot.Count}
	return &Directory{Family: family, Shards: []Shard{main}}
}

// Clone gives a copy that may be changed. The lists of members and the move are shared: replace those.
func (d *Directory) Clone() *Directory {
	clone := *d
	clone.Shards = slices.Clone(d.Shards)
	return &clone
}

// Named finds a shard. It gives nil if there is none of that name.
func (d *Directory) Named(name string) *Shard {
	for i := range d.Shards {
		if d.Shards[i].Name == name {
			return &d.Shards[i]
		}
	}
	return nil
}

// Add lists one more shard.
func (d *Directory) Add(shard Shard) {
	d.Shards = append(d.Shards, shard)
	others := d.Shards[1:]
	slices.SortFunc(others, func(a, b Shard) int { return cmp.Compare(a.Name, b.Name) })
}

// Stamp orders the states of something that main keeps, even across a recovery of main, after which numbers may repeat.
type Stamp struct {
	// Origin is when main's group was founded.
	Origin link.Time `cbor:"1,keyasint,omitempty"`
	Number uint64    `cbor:"2,keyasint,omitempty"`
}

// IsAfter reports whether this is the later of the two.
func (s Stamp) IsAfter(other Stamp) bool {
	return cmp.Or(cmp.Compare(s.Origin, other.Origin), cmp.Compare(s.Number, other.Number)) > 0
}

// Stamp says how new the directory is. It is zero for no directory.
func (d *Directory) Stamp() Stamp {
	if d == nil {
		return Stamp{}
	}
	return Stamp{Origin: d.Shards[0].Founded, Number: d.Revision}
}
