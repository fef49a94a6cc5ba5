package frozen

import (
	"crypto/sha256"

	"github.com/fxamacker/cbor/v2"

	"github.com/skiff/skiff/internal/link"
)

// Rows is all that one table has under some keys, on its way from one shard's database to another's.
type Rows struct {
	// Table is the number that package store has given the table.
	Table uint8 `cbor:"1,keyasint"`
	// Keys are values of the table's first column. One that no row has is to be deleted.
	Keys [][]byte `cbor:"2,keyasint,omitempty"`
	Rows []Row    `cbor:"3,keyasint,omitempty"`
}

// Row has one value for each column: nil, an integer, a float, a text or a blob. It has no more precise type, so that a
// new table takes no code to be copied. The first value is the key, or nil if that is the same as in the row before.
type Row []any

// Checksum is the same for the same keys and rows, on whichever node they were read.
func (r Rows) Checksum() ([]byte, error) {
	encoded, err := cbor.Marshal(r)
	if err != nil {
		return nil, err
	}
	sum := sha256.Sum256(encoded)
	return sum[:], nil
}

// RowChange says that the rows under a key have changed while their slot was being moved.
type RowChange struct {
	_     struct{} `cbor:",toarray"`
	Table uint8
	Key   []byte
	// Count is how often. If it has risen, the rows have changed again since they were read.
	Count int64
}

// Total is how many links and visits the slots of a move have, in all or of one owner or domain.
type Total struct {
	_ struct{} `cbor:",toarray"`
	// Of and ID say whose total it is, as the table moved_totals does.
	Of     uint8
	ID     int64
	Links  int64
	Visits int64
}

// StrayVisits are tallies that were still pending in a shard when their links left it.
type StrayVisits struct {
	_ struct{} `cbor:",toarray"`
	// ID rises from each to the next.
	ID int64
	// Tallies is what EncodeTallies gives.
	Tallies []byte
}

// Made is how many links one shard has counted for a user on one day.
type Made struct {
	_     struct{} `cbor:",toarray"`
	User  link.UserID
	Links int64
}
