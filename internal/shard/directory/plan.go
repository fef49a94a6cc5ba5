package directory

import (
	"cmp"
	"slices"

	"github.com/skiff/skiff/internal/shard/slot"
)

// Rebalance deals the slots out evenly among the shards that are not draining. It only says how many each should have.
func (d *Directory) Rebalance() {
	var staying []*Shard
	for i := range d.Shards {
		shard := &d.Shards[i]
		shard.Wanted = 0
		if !shard.Draining {
			staying = append(staying, shard)
		}
	}

	// The slots that are left over stay with the shards that have most, so that none moves needlessly.
	slices.SortStableFunc(staying, func(a, b *Shard) int { return cmp.Compare(b.Slots.Size(), a.Slots.Size()) })
	leftOver := slot.Count % len(staying)
	for i, shard := range staying {
		shard.Wanted = slot.Count / len(staying)
		if i < leftOver {
			shard.Wanted++
		}
	}
}

// IsRebalancing reports whether a slot has still to be moved, or a shard to be retired. It is false for no directory.
func (d *Directory) IsRebalancing() bool {
	if d == nil {
		return false
	}
	isUnsettled := func(shard Shard) bool { return shard.Draining || shard.Slots.Size() != shard.Wanted }
	return d.Move != nil || slices.ContainsFunc(d.Shards, isUnsettled)
}

// NextMove gives a move, without its ID, from a shard that has too many slots to one that has too few. It gives nil if
// all have what they should.
func (d *Directory) NextMove() *Move {
	from := slices.IndexFunc(d.Shards, func(shard Shard) bool { return shard.Slots.Size() > shard.Wanted })
	to := slices.IndexFunc(d.Shards, func(shard Shard) bool { return shard.Slots.Size() < shard.Wanted })
	if from < 0 || to < 0 {
		return nil
	}

	source, destination := d.Shards[from], d.Shards[to]
	surplus := source.Slots.Size() - source.Wanted
	lack := destination.Wanted - destination.Slots.Size()
	return &Move{From: source.Name, To: destination.Name, Slots: source.Slots.Highest(min(surplus, lack))}
}

// Publish gives a move's slots to its destination. It is safe to repeat.
func (d *Directory) Publish(move Move) {
	source, destination := d.Named(move.From), d.Named(move.To)
	source.Slots = source.Slots.Without(move.Slots)
	destination.Slots = destination.Slots.With(move.Slots)
}

// MayCallOff reports whether a move is better given up, if its slots have not changed hands yet. That is so if its
// destination is being drained and owns nothing, which is how an operator gets rid of a new shard that has died.
func (d *Directory) MayCallOff(move Move) bool {
	destination := d.Named(move.To)
	return destination.Draining && destination.Slots.Size() == 0
}

// RetireDrained takes out the draining shards that own nothing, and take no part in the move.
func (d *Directory) RetireDrained() {
	d.Shards = slices.DeleteFunc(d.Shards, func(shard Shard) bool {
		return shard.Draining && shard.Slots.Size() == 0 && !d.Move.Involves(shard.Name)
	})
}

// MovesLeft lists the move that is under way, and those that will follow it.
func (d *Directory) MovesLeft() []Move {
	future := d.Clone()
	var moves []Move
	if d.Move != nil && !d.MayCallOff(*d.Move) {
		moves = append(moves, *d.Move)
		future.Publish(*d.Move)
	}
	for next := future.NextMove(); next != nil; next = future.NextMove() {
		moves = append(moves, *next)
		future.Publish(*next)
	}
	return moves
}
