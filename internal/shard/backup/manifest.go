// Package backup makes one backup of all shards, and restores it.
//
// A backup is an archive, as package archive frames it. In a cluster that has never added a shard, the archive holds the
// database. Otherwise it holds these, in order:
//
//   - the line "skiff shards 1\n"
//   - the manifest's size, as 4 bytes, big-endian
//   - the manifest, in CBOR
//   - an archive of each shard's database, in the manifest's order
package backup

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"io"

	"github.com/fxamacker/cbor/v2"

	"github.com/skiff/skiff/internal/shard/directory"
	"github.com/skiff/skiff/internal/shard/slot"
	"github.com/skiff/skiff/internal/support/lists"
)

const manifestMark = "skiff shards 1\n"

type manifest struct {
	// Family is random. A cluster that is restored from the backup takes it, so that it never meets the original.
	Family string `cbor:"1,keyasint"`
	// Shards has main first.
	Shards []directory.Holding `cbor:"2,keyasint"`
}

func (m manifest) encode() ([]byte, error) {
	encoded, err := cbor.Marshal(m)
	if err != nil {
		return nil, err
	}
	start := binary.BigEndian.AppendUint32([]byte(manifestMark), uint32(len(encoded)))
	return append(start, encoded...), nil
}

// readManifest gives nil, and takes nothing, if the content is a database.
func readManifest(content *bufio.Reader) (*manifest, error) {
	start, _ := content.Peek(len(manifestMark)) // Content that is too short for the mark is no manifest.
	if string(start) != manifestMark {
		return nil, nil
	}
	if _, err := content.Discard(len(manifestMark)); err != nil {
		return nil, err
	}

	var size uint32
	if err := binary.Read(content, binary.BigEndian, &size); err != nil {
		return nil, err
	}
	encoded, err := io.ReadAll(io.LimitReader(content, int64(size)))
	if err != nil {
		return nil, err
	}
	var m manifest
	if err := cbor.Unmarshal(encoded, &m); err != nil {
		return nil, fmt.Errorf("read manifest: %w", err)
	}
	return &m, nil
}

func (m manifest) names() []string {
	return lists.Convert(m.Shards, func(holding directory.Holding) string { return holding.Shard })
}

// slotsOf gives the slots whose true rows are in a shard's database. Those that were between two owners are the new one's.
func (m manifest) slotsOf(holding directory.Holding) slot.Set {
	move := holding.Part.Move
	for _, source := range m.Shards {
		if holding.Part.Phase == directory.Receiving && source.HasGivenUp(move) {
			return holding.Slots.With(move.Slots)
		}
	}
	return holding.Slots
}

// straysPassedBy gives the last stray visits of a source that its destination has got.
func (m manifest) straysPassedBy(source directory.Holding) int64 {
	for _, destination := range m.Shards {
		if destination.Shard != source.Shard && destination.Part.Move.ID == source.Part.Move.ID {
			return destination.Part.LastStrayVisits
		}
	}
	return 0
}

func (m manifest) isWhole() bool {
	return slot.CoverAllOnce(lists.Convert(m.Shards, m.slotsOf))
}
