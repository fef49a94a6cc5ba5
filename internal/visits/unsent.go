package visits

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/fxamacker/cbor/v2"
	"github.com/google/renameio/v2"

	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/shard/directory"
)

// maxUnsentBytes bounds what piles up over restarts without a quorum.
const maxUnsentBytes = 64 << 20

// unsentEntry is an entry for the log that has not been acknowledged. A node that stops saves these in its data folder,
// where a later release may find them, so the fields keep their numbers.
type unsentEntry struct {
	Entry []byte `cbor:"1,keyasint"`
	// Tried is when it was first sent, or 0 if it never was.
	Tried link.Time `cbor:"2,keyasint,omitempty"`
	// Shard is where it goes. The first release leaves it out, for main.
	Shard string `cbor:"3,keyasint,omitempty"`
	// tallies is about how many it has, for the metrics.
	tallies int
}

func (e unsentEntry) shard() string {
	return cmp.Or(e.Shard, directory.Main)
}

// loadUnsent reads what saveUnsent wrote. If there is no file, there are no entries.
func loadUnsent(path string) ([]unsentEntry, error) {
	saved, err := os.ReadFile(path)
	if errors.Is(err, os.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	var entries []unsentEntry
	if err := cbor.Unmarshal(saved, &entries); err != nil {
		return nil, err
	}
	return entries, nil
}

// saveUnsent replaces the file in one step, so that a crash never leaves half of it.
func saveUnsent(path string, entries []unsentEntry) error {
	saved, err := cbor.Marshal(entries)
	if err != nil {
		return fmt.Errorf("write %s: %w", path, err)
	}
	if err := renameio.WriteFile(path, saved, 0o600, renameio.WithTempDir(filepath.Dir(path))); err != nil {
		return fmt.Errorf("write %s: %w", path, err)
	}
	return nil
}

// firstThatFit gives the oldest entries, up to maxUnsentBytes.
func firstThatFit(entries []unsentEntry) []unsentEntry {
	size := 0
	for i, entry := range entries {
		size += len(entry.Entry)
		if size > maxUnsentBytes {
			return entries[:i]
		}
	}
	return entries
}
