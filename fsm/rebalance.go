package fsm

import (
	"fmt"

	"github.com/skiff/skiff/internal/frozen"
	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/shard/directory"
)

// These commands are the shard main's side of moves. Each returns the directory, and is safe to repeat. The side of the
// two shards that a move is between is in move.go.

// Rebalance asks that the slots be spread evenly.
type Rebalance struct {
	ofShards
	// Drain names a shard that is to be emptied, if any.
	Drain string `cbor:"1,keyasint,omitempty"`
}

func (Rebalance) kind() kind { return kindRebalance }

// Onto gives the directory as the command would leave it.
func (c Rebalance) Onto(shards *directory.Directory) (*directory.Directory, error) {
	if shards == nil {
		return nil, ErrNoShard
	}
	edited := shards.Clone()
	if c.Drain != "" {
		drained := edited.Named(c.Drain)
		if drained == nil || c.Drain == directory.Main {
			return nil, ErrNoShard
		}
		drained.Draining = true
	}
	edited.Rebalance()
	return edited, nil
}

func (c Rebalance) apply(a *application) (*directory.Directory, error) {
	edited, err := c.Onto(a.shards)
	if err != nil {
		return nil, err
	}
	return a.putDirectory(edited)
}

// DriveMoves puts its sender in charge of the moves, under a new epoch. If none is under way, it retires the shards that
// have been drained, and records the next move.
type DriveMoves struct {
	ofShards
}

func (DriveMoves) kind() kind { return kindDriveMoves }

func (DriveMoves) apply(a *application) (*directory.Directory, error) {
	edited, err := a.takeChargeOfMoves()
	if err != nil {
		return nil, err
	}
	edited.RetireDrained()
	if edited.Move == nil {
		if next := edited.NextMove(); next != nil {
			next.ID = edited.Epoch
			edited.Move = next
		}
	}
	return a.putDirectory(edited)
}

func (a *application) takeChargeOfMoves() (*directory.Directory, error) {
	edited, err := a.editDirectory()
	if err != nil {
		return nil, err
	}
	if a.now < edited.HeldUntil {
		return nil, ErrMovesHeld
	}
	edited.Epoch = nextNumber(edited.Epoch, a.now)
	return edited, nil
}

// PublishMove gives a move's slots to its destination, on the map by which requests are sent.
type PublishMove struct {
	ofShards
	Move uint64 `cbor:"1,keyasint"`
}

func (PublishMove) kind() kind { return kindPublishMove }

func (c PublishMove) apply(a *application) (*directory.Directory, error) {
	edited, err := a.editMove(c.Move)
	if err != nil {
		return nil, err
	}
	edited.Publish(*edited.Move)
	return a.putDirectory(edited)
}

// FinishMove closes a move that is done, or has been called off.
type FinishMove struct {
	ofShards
	Move uint64 `cbor:"1,keyasint"`
	// Made has the links that a source which is now empty has counted for users today. Main counts them from here on.
	Made []frozen.Made `cbor:"2,keyasint,omitempty"`
}

func (FinishMove) kind() kind { return kindFinishMove }

func (c FinishMove) apply(a *application) (*directory.Directory, error) {
	edited, err := a.editMove(c.Move)
	if err != nil {
		return nil, err
	}
	for _, made := range c.Made {
		user, found, err := a.tx.User(made.User)
		if err != nil {
			return nil, fmt.Errorf("read user: %w", err)
		}
		if !found {
			continue
		}
		if err := countAsMade(a, user, made.Links); err != nil {
			return nil, err
		}
	}

	edited.Move = nil
	return a.putDirectory(edited)
}

// editMove is editDirectory, if that move is the one under way.
func (a *application) editMove(id uint64) (*directory.Directory, error) {
	if a.shards == nil || a.shards.Move == nil || a.shards.Move.ID != id {
		return nil, ErrStaleStep
	}
	return a.editDirectory()
}

// HoldMoves keeps anybody from driving the moves until a time. A hold ends by itself, in case its holder dies.
type HoldMoves struct {
	ofShards
	// Epoch is 0 for a new hold, which gets a new epoch. With that epoch, its holder prolongs it or ends it.
	Epoch uint64    `cbor:"1,keyasint,omitempty"`
	Until link.Time `cbor:"2,keyasint,omitempty"`
}

func (HoldMoves) kind() kind { return kindHoldMoves }

func (c HoldMoves) apply(a *application) (*directory.Directory, error) {
	edited, err := c.directoryToEdit(a)
	if err != nil {
		return nil, err
	}
	edited.HeldUntil = c.Until
	return a.putDirectory(edited)
}

func (c HoldMoves) directoryToEdit(a *application) (*directory.Directory, error) {
	if c.Epoch == 0 {
		return a.takeChargeOfMoves()
	}
	if a.shards == nil || a.shards.Epoch != c.Epoch {
		return nil, ErrStaleStep
	}
	return a.editDirectory()
}
