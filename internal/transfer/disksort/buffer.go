package disksort

import (
	"bytes"
	"encoding/binary"
	"slices"
)

// spanBytes is the size of a span, which counts against the memory like the record itself.
const spanBytes = 16

// buffer holds records in memory.
type buffer struct {
	// arena has the records, end to end. There is a span for each of them.
	arena []byte
	spans []span
}

// span locates a record in the arena.
type span struct {
	// prefix is the record's first eight bytes. It decides most comparisons without a look into the arena.
	prefix     uint64
	start, end uint32
}

// size is in bytes.
func (b *buffer) size() int {
	return len(b.arena) + spanBytes*len(b.spans)
}

func (b *buffer) add(record []byte) {
	var prefix [8]byte
	copy(prefix[:], record)
	start := len(b.arena)
	b.arena = append(b.arena, record...)
	b.spans = append(b.spans, span{
		prefix: binary.BigEndian.Uint64(prefix[:]),
		start:  uint32(start),
		end:    uint32(len(b.arena)),
	})
}

// empty keeps the memory for the next records.
func (b *buffer) empty() {
	b.arena = b.arena[:0]
	b.spans = b.spans[:0]
}

// eachInOrder sorts the records, and visits them.
func (b *buffer) eachInOrder(visit visitor) error {
	slices.SortFunc(b.spans, func(first, second span) int {
		switch {
		case first.prefix < second.prefix:
			return -1
		case first.prefix > second.prefix:
			return 1
		default:
			return bytes.Compare(b.record(first), b.record(second))
		}
	})
	for _, at := range b.spans {
		if err := visit(b.record(at)); err != nil {
			return err
		}
	}
	return nil
}

func (b *buffer) record(at span) []byte {
	return b.arena[at.start:at.end]
}
