package statemachine

import (
	"context"
	"io"

	"github.com/skiff/skiff/internal/damage"
)

// Checked is what a Machine offers besides, if it can find damage in its state and have that replaced.
type Checked interface {
	// Damage has what the machine has found.
	Damage() *damage.Record
	// Withhold says whether the state must not be used to answer for links.
	Withhold(bool)
	// Scrub reads the whole state, and notes what it finds in Damage. It calls rest after each short step, and stops if that fails.
	Scrub(ctx context.Context, rest func() error) error
	// Inspect opens the state as it is now.
	Inspect() (Inspection, error)
	// Receive checks a copy and keeps it at hand. It changes nothing else.
	Receive(ctx context.Context, from io.Reader) (Replacement, error)
}

// Inspection is the state as it was at one index, while later entries are applied. It is for one goroutine, and one use.
type Inspection interface {
	AppliedIndex() uint64
	// Digest is the same on all replicas that hold the same in that part. It fails if it meets damage.
	Digest(ctx context.Context, part Part) (Digest, error)
	// Copy gives the whole state once that has passed every check, and the Digest of all of it.
	Copy(ctx context.Context) (io.ReadCloser, Digest, error)
	Close()
}

// Part is a piece of the state. The numbers of its fields travel between nodes.
type Part struct {
	// From is nil for the start, and otherwise the Next of an earlier Digest, from any replica.
	From []byte `cbor:"1,keyasint,omitempty"`
	// Rows is about how many it has.
	Rows int `cbor:"2,keyasint,omitempty"`
}

// AllRows makes a Part reach to the end.
const AllRows = 0

// Digest sums up a Part.
type Digest struct {
	Sum uint64
	// Next is where the next part begins, or nil at the end.
	Next []byte
}

// Replacement is a copy that has been checked, for a state that is damaged.
type Replacement interface {
	AppliedIndex() uint64
	// Install makes it the state, even if that is further. It gives the path at which the old one has been set aside.
	Install() (aside string, err error)
	// Discard does nothing after Install.
	Discard()
}
