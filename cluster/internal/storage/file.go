package storage

import (
	"errors"
	"fmt"
	"runtime/debug"
	"time"

	"github.com/hashicorp/raft"
	raftboltdb "github.com/hashicorp/raft-boltdb/v2"
	"go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"github.com/skiff/skiff/internal/damage"
	"github.com/skiff/skiff/internal/support/lists"
)

// file is the library's store, with checksums. It turns whatever damage it meets into an error.
type file struct {
	bolt *raftboltdb.BoltStore
	// onDamage is nil until the node runs.
	onDamage func(error)
}

func openFile(path string) (*file, error) {
	if err := checkStructure(path); err != nil {
		return nil, err
	}
	bolt, err := raftboltdb.New(raftboltdb.Options{
		Path:                    path,
		MsgpackUseNewTimeFormat: true,
		BoltOptions: &bbolt.Options{
			// By default bbolt waits for its file lock for ever.
			Timeout: time.Second,
			// By default it also rewrites its whole free list with every append.
			NoFreelistSync: true,
			FreelistType:   bbolt.FreelistMapType,
		},
	})
	if err != nil {
		return nil, fmt.Errorf("open %s: %w", path, err)
	}
	return &file{bolt: bolt}, nil
}

// guard survives damage that has come since the file was opened. bbolt panics at a malformed page, and reads the file
// through a mapping that faults if the file is cut off or the disk fails.
func (f *file) guard(access func() error) (err error) {
	wasPanicking := debug.SetPanicOnFault(true)
	defer func() {
		debug.SetPanicOnFault(wasPanicking)
		if cause := recover(); cause != nil {
			err = damaged("it is cut off or malformed, or the disk can't read it (%v)", cause)
		}
		if damage.Is(err) && f.onDamage != nil {
			f.onDamage(err)
		}
	}()
	return access()
}

func guarded[T any](f *file, read func() (T, error)) (T, error) {
	var value T
	err := f.guard(func() error {
		var err error
		value, err = read()
		return err
	})
	return value, err
}

func (f *file) FirstIndex() (uint64, error) {
	return guarded(f, f.bolt.FirstIndex)
}

func (f *file) LastIndex() (uint64, error) {
	return guarded(f, f.bolt.LastIndex)
}

// ends gives the indexes of the first and the last entry. Both are 0 if the log is empty.
func (f *file) ends() (first, last uint64, err error) {
	first, err = f.FirstIndex()
	if err != nil {
		return 0, 0, err
	}
	last, err = f.LastIndex()
	if err != nil {
		return 0, 0, err
	}
	return first, last, nil
}

func (f *file) GetLog(index uint64, entry *raft.Log) error {
	return f.guard(func() error {
		err := f.readEntry(index, entry)
		if !errors.Is(err, raft.ErrLogNotFound) || !f.spans(index) {
			return err
		}
		// It may have been appended in between.
		err = f.readEntry(index, entry)
		if errors.Is(err, raft.ErrLogNotFound) && f.spans(index) {
			return damaged("entry %d is missing", index)
		}
		return err
	})
}

// spans reports whether an index lies between the log's ends.
func (f *file) spans(index uint64) bool {
	// These only fail once the file is closed, and then give 0.
	first, _ := f.bolt.FirstIndex()
	last, _ := f.bolt.LastIndex()
	return first < index && index < last
}

// entryDamage is damage within one entry, which leaves the structure of the file sound.
type entryDamage struct {
	error
	index uint64
}

func (e entryDamage) Unwrap() error { return e.error }

func (f *file) readEntry(index uint64, entry *raft.Log) error {
	// The decoder would leave the fields that it does not find as they are.
	*entry = raft.Log{}
	err := f.bolt.GetLog(index, entry)
	if errors.Is(err, raft.ErrLogNotFound) || errors.Is(err, bolterrors.ErrDatabaseNotOpen) {
		return err
	}
	if err != nil {
		return entryDamage{error: damaged("entry %d can't be read: %.200s", index, err.Error()), index: index}
	}
	if entry.Index != index || !takeChecksum(entry) {
		return entryDamage{error: damaged("entry %d fails its checksum", index), index: index}
	}
	return nil
}

func (f *file) StoreLog(entry *raft.Log) error {
	return f.StoreLogs([]*raft.Log{entry})
}

func (f *file) StoreLogs(entries []*raft.Log) error {
	return f.guard(func() error { return f.bolt.StoreLogs(lists.Convert(entries, withChecksum)) })
}

func (f *file) DeleteRange(first, last uint64) error {
	return f.guard(func() error { return f.bolt.DeleteRange(first, last) })
}

func (f *file) Get(key []byte) ([]byte, error) {
	return guarded(f, func() ([]byte, error) { return f.bolt.Get(key) })
}

func (f *file) Set(key, value []byte) error {
	return f.guard(func() error { return f.bolt.Set(key, value) })
}

func (f *file) GetUint64(key []byte) (uint64, error) {
	return guarded(f, func() (uint64, error) {
		stored, err := f.bolt.Get(key)
		if err != nil {
			return 0, err
		}
		term, isSound := decodeTerm(stored)
		if !isSound {
			return 0, damaged("its %s fails its checksum", key)
		}
		return term, nil
	})
}

func (f *file) SetUint64(key []byte, term uint64) error {
	return f.Set(key, encodeTerm(term))
}

func (f *file) Close() error {
	return f.bolt.Close()
}
