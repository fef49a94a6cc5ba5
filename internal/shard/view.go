package shard

import (
	"slices"

	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/shard/directory"
	"github.com/skiff/skiff/internal/shard/slot"
	"github.com/skiff/skiff/internal/support/lists"
)

// view is what a node believes of the shards at one moment. It never changes, so requests read it without a lock.
type view struct {
	// stored and holding are what the state machine had when the view was made.
	stored  *directory.Directory
	holding *directory.Holding

	// shards is the newest directory that the node knows. It is nil if there is only main.
	shards *directory.Directory
	// owners has, for each slot, its shard's place in the directory.
	owners *[slot.Count]uint8
	// hasSwitched means that the move's slots have left their source, although the directory may not say so yet.
	hasSwitched bool
	// remotes has each shard at its place in the directory, and nil for this node's own.
	remotes []*remote
	// isOutcast means that this node's Raft group is not in the directory.
	isOutcast bool
	// listedFounded is when the directory says that this node's shard was founded.
	listedFounded link.Time
}

func (v *view) shardOfKey(key link.Key) string {
	if v.shards == nil {
		return directory.Main
	}
	return v.shardOf(slot.Of(key))
}

func (v *view) shardOf(s slot.Slot) string {
	if v.shards == nil {
		return directory.Main
	}
	return v.shards.Shards[v.owners[s]].Name
}

func (v *view) names() []string {
	if v.shards == nil {
		return []string{directory.Main}
	}
	return lists.Convert(v.shards.Shards, func(shard directory.Shard) string { return shard.Name })
}

func (v *view) ownerNames() []string {
	if v.shards == nil {
		return v.names()
	}
	var names []string
	for place, shard := range v.shards.Shards {
		if slices.Contains(v.owners[:], uint8(place)) {
			names = append(names, shard.Name)
		}
	}
	return names
}

// current gives the view, which it first renews if the state machine has moved on.
func (r *Router) current() *view {
	v := r.view.Load()
	machine := r.config.Machine
	if v.stored == machine.Directory() && v.holding == machine.Holding() {
		return v
	}

	r.mu.Lock()
	defer r.mu.Unlock()
	return r.renewView()
}

// learn takes note of what another node has said. The directory may be nil.
func (r *Router) learn(shards *directory.Directory, givenUp uint64) {
	r.mu.Lock()
	defer r.mu.Unlock()

	isNewer := shards.Stamp().IsAfter(r.heard.Stamp())
	if !isNewer && givenUp <= r.givenUp {
		return
	}
	if isNewer {
		r.heard = shards
	}
	r.givenUp = max(r.givenUp, givenUp)
	r.renewView()
}

// renewView must be called with the lock held.
func (r *Router) renewView() *view {
	before := r.view.Load()
	machine := r.config.Machine
	v := &view{stored: machine.Directory(), holding: machine.Holding()}

	v.shards = v.stored
	if r.heard.Stamp().IsAfter(v.stored.Stamp()) {
		v.shards = r.heard
	}
	if v.shards != nil && v.shards.Move != nil {
		v.hasSwitched = r.givenUp == v.shards.Move.ID || v.holding.HasGivenUp(*v.shards.Move)
	}

	// The state machine has a new holding after each of its transactions, so this is the usual case.
	isSameMap := v.shards.Stamp() == before.shards.Stamp() && v.hasSwitched == before.hasSwitched
	// Until a new node has a holding, it can't tell whether its group is the one in the directory.
	knewOwnShard := before.holding != nil
	if v.shards == nil || (isSameMap && knewOwnShard) {
		v.owners = before.owners
		v.remotes = before.remotes
		v.isOutcast = before.isOutcast
		v.listedFounded = before.listedFounded
		r.view.Store(v)
		return v
	}

	v.owners = ownersIn(v.shards, v.hasSwitched)
	v.isOutcast = isOutcast(v.holding, v.shards)
	if listed := v.shards.Named(r.own); listed != nil {
		v.listedFounded = listed.Founded
	}
	v.remotes = r.followShards(v)
	r.view.Store(v)
	r.changed.Fire()
	return v
}

func ownersIn(shards *directory.Directory, hasSwitched bool) *[slot.Count]uint8 {
	if hasSwitched {
		shards = shards.Clone()
		shards.Publish(*shards.Move)
	}
	var owners [slot.Count]uint8
	for place, shard := range shards.Shards {
		for s := range slot.Slot(slot.Count) {
			if shard.Slots.Has(s) {
				owners[s] = uint8(place)
			}
		}
	}
	return &owners
}

// awaitsAcceptance reports whether this node's Raft group has been recovered, and main has not yet checked that it holds
// the right slots.
func (v *view) awaitsAcceptance() bool {
	if v.shards == nil || v.holding == nil || v.isOutcast {
		return false
	}
	return v.holding.Founded > v.listedFounded
}

// isOutcast reports whether a Raft group has been retired, or replaced by a later one of its name.
func isOutcast(holding *directory.Holding, shards *directory.Directory) bool {
	if holding == nil {
		return false
	}
	listed := shards.Named(holding.Shard)
	return listed == nil || listed.Founded > holding.Founded
}
