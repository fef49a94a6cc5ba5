package storage

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"slices"

	"github.com/hashicorp/raft"
)

// Each entry, term and identity is stored with a checksum. A node may go back to the first release with the same file, so each
// checksum lies where that ignores it. What that release has written has none, and is taken as it is.
//
// The name of the node that was voted for needs none: if it changes, the node only refuses to repeat its vote.

const checksumBytes = 4

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// entryMark comes before an entry's checksum, at the end of its extensions.
const entryMark = "\x00crc"

func sumOfEntry(entry *raft.Log) uint32 {
	header := binary.BigEndian.AppendUint64(nil, entry.Index)
	header = binary.BigEndian.AppendUint64(header, entry.Term)
	header = append(header, byte(entry.Type))
	header = binary.BigEndian.AppendUint64(header, uint64(len(entry.Data)))

	sum := crc32.Checksum(header, castagnoli)
	sum = crc32.Update(sum, castagnoli, entry.Data)
	return crc32.Update(sum, castagnoli, entry.Extensions)
}

// withChecksum gives a copy of an entry, as it is stored.
func withChecksum(entry *raft.Log) *raft.Log {
	stored := *entry
	marked := slices.Concat(entry.Extensions, []byte(entryMark))
	stored.Extensions = binary.BigEndian.AppendUint32(marked, sumOfEntry(entry))
	return &stored
}

// takeChecksum is the reverse of withChecksum, in place.
func takeChecksum(entry *raft.Log) (isSound bool) {
	markAt := len(entry.Extensions) - len(entryMark) - checksumBytes
	if markAt < 0 {
		return true
	}
	checksum, isMarked := bytes.CutPrefix(entry.Extensions[markAt:], []byte(entryMark))
	if !isMarked {
		return false // The only other extension is the label of a mark, which is shorter.
	}
	entry.Extensions = entry.Extensions[:markAt]
	if markAt == 0 {
		entry.Extensions = nil
	}
	return binary.BigEndian.Uint32(checksum) == sumOfEntry(entry)
}

const termBytes = 8

func encodeTerm(term uint64) []byte {
	encoded := binary.BigEndian.AppendUint64(nil, term)
	return binary.BigEndian.AppendUint32(encoded, crc32.Checksum(encoded, castagnoli))
}

func decodeTerm(stored []byte) (term uint64, isSound bool) {
	if len(stored) < termBytes {
		return 0, false
	}
	term = binary.BigEndian.Uint64(stored)
	return term, len(stored) == termBytes || bytes.Equal(stored, encodeTerm(term))
}

// An identity is a JSON object, whose first field is the checksum of the text of all the others.
const identityStart = `{"checksum":"`

func withIdentityChecksum(object []byte) []byte {
	fields := object[len("{"):]
	return fmt.Appendf(nil, `%s%08x",%s`, identityStart, crc32.Checksum(fields, castagnoli), fields)
}

func isSoundIdentity(stored []byte) bool {
	if !bytes.HasPrefix(stored, []byte(identityStart)) {
		return true
	}
	_, fields, _ := bytes.Cut(stored, []byte(","))
	return bytes.Equal(stored, withIdentityChecksum(slices.Concat([]byte("{"), fields)))
}
