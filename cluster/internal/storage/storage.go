// Package storage is what Raft keeps on disk: the log, the term and vote, the description of the last snapshot, and the
// node's identity. They share one bbolt file, so that none of them can be lost or put back without the others.
package storage

import (
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"sync"

	"github.com/hashicorp/raft"

	"github.com/skiff/skiff/internal/support/durable"
)

// Store is the open file.
type Store struct {
	Log      *Log
	Identity *IdentityStore

	path string
	file *file
	// recording makes changes to the MembersFile take turns.
	recording sync.Mutex
}

// Open opens the file at path, and creates it if there is none. It checks all of it, and refuses one that is damaged.
func Open(path string, logger *slog.Logger) (*Store, error) {
	opened, err := openFile(path)
	if err != nil {
		return nil, err
	}
	s := &Store{path: path, file: opened}
	if err := s.load(logger); err != nil {
		return nil, errors.Join(err, opened.Close())
	}
	return s, nil
}

func (s *Store) load(logger *slog.Logger) error {
	// Without this, a power cut could take a new file away, with every promise in it.
	if err := durable.SyncFolder(filepath.Dir(s.path)); err != nil {
		return fmt.Errorf("sync data folder: %w", err)
	}
	identity, err := readIdentity(s.file)
	if err != nil {
		return err
	}
	s.Identity = &IdentityStore{file: s.file, current: identity}
	s.Log, err = newLog(s.file, s.Identity, logger)
	if err != nil {
		return err
	}
	return s.checkContent()
}

// OnDamage names the function that hears of damage that the file has to be replaced for. It must come before Raft starts.
func (s *Store) OnDamage(report func(error)) {
	s.file.onDamage = func(found error) { s.meetDamage(found, report) }
}

// Close closes the file.
func (s *Store) Close() error {
	return s.file.Close()
}

// TermAt gives the term of the entry at an index. It is 0 for an entry that this node does not have.
func (s *Store) TermAt(index uint64) uint64 {
	if snapshot := s.Identity.Get().Snapshot; snapshot != nil && snapshot.Index == index {
		return snapshot.Term
	}
	var entry raft.Log
	if err := s.Log.GetLog(index, &entry); err != nil {
		return 0
	}
	return entry.Term
}
