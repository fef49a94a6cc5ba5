package storage

import (
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/hashicorp/raft"
	raftboltdb "github.com/hashicorp/raft-boltdb/v2"

	"github.com/skiff/skiff/internal/damage"
)

// The library keeps the log in one bucket, and all else in another.
const (
	entriesBucket = "logs"
	valuesBucket  = "conf"
)

var (
	// Raft keeps its vote under these keys.
	lastVoteTermKey = []byte("LastVoteTerm")
	lastVoteKey     = []byte("LastVoteCand")
	// A damaged key would pass for a value that was never set.
	knownKeys = []string{string(currentTermKey), string(lastVoteTermKey), string(lastVoteKey), string(identityKey)}
)

func damaged(format string, args ...any) error {
	return damage.Found("the Raft log is damaged: "+format, args...)
}

// checkStructure takes the path of a file that may be missing.
func checkStructure(path string) error {
	file, err := os.Open(filepath.Clean(path))
	if errors.Is(err, os.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	defer file.Close()

	var lastIndex uint64
	checkKey := func(bucket string, key []byte) error {
		if bucket == valuesBucket && slices.Contains(knownKeys, string(key)) {
			return nil
		}
		if bucket != entriesBucket || len(key) != binary.Size(lastIndex) {
			return malformed("it has the unknown key %.20q", key)
		}
		index := binary.BigEndian.Uint64(key)
		if lastIndex != 0 && index != lastIndex+1 {
			return malformed("entry %d follows entry %d", index, lastIndex)
		}
		lastIndex = index
		return nil
	}
	err = walkPages(file, checkKey)
	if _, isMalformed := errors.AsType[malformedError](err); isMalformed {
		return damaged("%v", err)
	}
	return err
}

// checkContent verifies all that a node needs to start, and that the log, the term and the snapshot fit together. The entries
// up to the snapshot are left to the scrub.
func (s *Store) checkContent() error {
	if err := s.checkValues(); err != nil {
		return err
	}
	first, last, err := s.file.ends()
	if err != nil {
		return err
	}
	id := s.Identity.Get()
	if id.Cluster == "" || id.ForceNewCluster {
		// A crash may have left any part of a log that is about to be cleared. But what is there may still be applied.
		return s.Scrub(func() error { return nil })
	}
	if first > id.SnapshotIndex()+1 {
		return damaged("it begins at entry %d, and the last snapshot is at %d", first, id.SnapshotIndex())
	}
	if err := s.Log.measureSince(id.SnapshotIndex()); err != nil {
		return err
	}
	term, err := s.file.GetUint64(currentTermKey)
	if err != nil && !errors.Is(err, raftboltdb.ErrKeyNotFound) {
		return err
	}
	if lastTerm := s.TermAt(last); term < lastTerm {
		return damaged("it is in term %d, and has an entry of term %d", term, lastTerm)
	}
	return nil
}

// meetDamage rids the log of a damaged entry that the last snapshot covers, and reports any other damage. Such entries are
// only kept for followers, which can be sent a copy instead.
func (s *Store) meetDamage(found error, report func(error)) {
	entry, isOfEntry := errors.AsType[entryDamage](found)
	if !isOfEntry || entry.index > s.Identity.Get().SnapshotIndex() {
		report(found)
		return
	}
	s.Log.logger.Error("deleting the start of the Raft log, which the database no longer needs", "reason", found)
	if err := s.Log.TrimThrough(entry.index); err != nil {
		report(errors.Join(found, err))
	}
}

// scrubStepBytes is about a millisecond's worth of entries.
const scrubStepBytes = 512 << 10

func (s *Store) checkValues() error {
	for _, key := range [][]byte{currentTermKey, lastVoteTermKey} {
		if _, err := s.file.GetUint64(key); err != nil && !errors.Is(err, raftboltdb.ErrKeyNotFound) {
			return err
		}
	}
	_, err := readIdentity(s.file)
	return err
}

// Scrub verifies all that is in the file, up to the first damage. After each short step it calls rest, and it stops if that fails.
func (s *Store) Scrub(rest func() error) error {
	if err := s.checkValues(); err != nil {
		return err
	}
	first, last, err := s.file.ends()
	if err != nil {
		return err
	}
	var read int64
	for index := first; index <= last; index++ {
		var entry raft.Log
		// An entry may have been trimmed meanwhile.
		if err := s.file.GetLog(index, &entry); err != nil && !errors.Is(err, raft.ErrLogNotFound) {
			return err
		}
		read += sizeOf(&entry)
		if read < scrubStepBytes {
			continue
		}
		read = 0
		if err := rest(); err != nil {
			return err
		}
	}
	return nil
}
