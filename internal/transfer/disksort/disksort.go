// Package disksort sorts any amount of records in a fixed amount of memory.
//
// It is an external merge sort. Whenever half of the memory is full, its records are sorted and written to a file, which is
// called a run. The other half is filled meanwhile. In the end all runs are merged.
//
// The libraries for this bound their memory by a number of records, which is no bound when a record may have 20 bytes
// or 32 KiB. This one counts bytes, and merges in tiers so that the open runs stay few.
package disksort

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
)

const (
	// fanIn is how many runs of one tier are merged into one run of the next.
	fanIn = 64
	// runBufferBytes is the size of the buffer through which a run is written or read.
	runBufferBytes = 64 << 10
)

// ErrDisk is wrapped by a failure to write a run.
var ErrDisk = errors.New("sort on disk")

// Sorter orders records by their bytes.
type Sorter struct {
	folder string
	memory int

	// filling takes the new records.
	filling *buffer

	// While a run is being written, the fields below belong to the goroutine that writes it.
	spilling sync.WaitGroup
	spilled  *buffer
	spillErr error
	// tiers has the runs. Those of tier 0 came from memory, and each of a higher tier from a merge of the tier below.
	tiers [][]*os.File
}

// visitor is given records in order.
type visitor = func(record []byte) error

// New returns a Sorter that holds about that many bytes in memory, and the rest in nameless files in the folder.
func New(folder string, memory int) *Sorter {
	return &Sorter{folder: folder, memory: memory, filling: &buffer{}, spilled: &buffer{}}
}

// Add takes a copy of the record. Its error may be that of writing earlier records.
func (s *Sorter) Add(record []byte) error {
	if s.filling.size()+len(record) > s.memory/2 {
		if err := s.startSpill(); err != nil {
			return err
		}
	}
	s.filling.add(record)
	return nil
}

// Each visits the records in order. A record is valid only during its visit.
func (s *Sorter) Each(visit func(record []byte) error) error {
	if err := s.awaitSpill(); err != nil {
		return err
	}
	if len(s.tiers) == 0 {
		return s.filling.eachInOrder(visit)
	}
	if err := s.spill(s.filling); err != nil {
		return err
	}
	// All records are on disk, so the memory can be freed for the time of the merge.
	s.filling = &buffer{}
	s.spilled = &buffer{}
	return merge(slices.Concat(s.tiers...), visit)
}

// Close frees the disk space.
func (s *Sorter) Close() {
	s.spilling.Wait()
	for _, runs := range s.tiers {
		closeAll(runs)
	}
}

// startSpill has the full half of the memory written in the background, and goes on with the other half.
func (s *Sorter) startSpill() error {
	if err := s.awaitSpill(); err != nil {
		return err
	}
	s.filling, s.spilled = s.spilled, s.filling
	s.spilling.Go(func() { s.spillErr = s.spill(s.spilled) })
	return nil
}

// awaitSpill goes on failing once a run has failed, because that run's records are gone.
func (s *Sorter) awaitSpill() error {
	s.spilling.Wait()
	return s.spillErr
}

// spill empties a buffer into a new run.
func (s *Sorter) spill(records *buffer) error {
	defer records.empty()
	if err := s.writeRun(0, records.eachInOrder); err != nil {
		return s.diskError(err)
	}
	// The new run may fill its tier, and the merge of that tier may fill the next.
	for tier := 0; len(s.tiers[tier]) == fanIn; tier++ {
		if err := s.mergeTier(tier); err != nil {
			return s.diskError(err)
		}
	}
	return nil
}

// mergeTier replaces all runs of a tier with one run in the next.
func (s *Sorter) mergeTier(tier int) error {
	runs := s.tiers[tier]
	s.tiers[tier] = nil
	defer closeAll(runs)
	return s.writeRun(tier+1, func(visit visitor) error { return merge(runs, visit) })
}

// writeRun adds a run to a tier, with the records that eachRecord visits. In the file, each record follows its length.
func (s *Sorter) writeRun(tier int, eachRecord func(visitor) error) error {
	run, err := os.CreateTemp(s.folder, "skiff-sort-")
	if err != nil {
		return err
	}
	if tier == len(s.tiers) {
		s.tiers = append(s.tiers, nil)
	}
	s.tiers[tier] = append(s.tiers[tier], run)
	// Without a name, the file goes with the process, however that ends.
	if err := os.Remove(run.Name()); err != nil {
		return err
	}

	w := bufio.NewWriterSize(run, runBufferBytes)
	err = eachRecord(func(record []byte) error {
		framed := binary.AppendUvarint(w.AvailableBuffer(), uint64(len(record)))
		framed = append(framed, record...)
		_, err := w.Write(framed)
		return err
	})
	if err != nil {
		return err
	}
	return w.Flush()
}

func (s *Sorter) diskError(cause error) error {
	if s.folder == "" {
		return fmt.Errorf("%w (TMPDIR chooses the folder): %w", ErrDisk, cause)
	}
	return fmt.Errorf("%w: %w", ErrDisk, cause)
}

func closeAll(runs []*os.File) {
	for _, run := range runs {
		_ = run.Close() // Its content is no longer wanted.
	}
}
