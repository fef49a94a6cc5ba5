package store

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"sync"

	"github.com/skiff/skiff/internal/damage"
)

// Store is an open database.
type Store struct {
	Reader
	path   string
	logger *slog.Logger

	// Each use of db holds one of these locks, and Replace takes them all, in this order. They are separate so that
	// waiting for a slow user, such as a copy, a view or a checkpoint, holds up no lookup.
	slowUse sync.RWMutex
	writing sync.Mutex
	reading sync.RWMutex
	db      *database
	// forRedirects is what ForRedirects gives.
	forRedirects Reader

	checkpointWanted chan struct{}
	stopCheckpoints  context.CancelFunc
	checkpointing    sync.WaitGroup
}

// Open opens the database at path, and creates it if there is none.
func Open(path string, logger *slog.Logger) (*Store, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	db, err := openDatabase(path)
	if err != nil {
		return nil, err
	}
	known := &memory{damage: damage.NewRecord(logger)}
	if err := known.load(db.writer.reader()); err != nil {
		return nil, errors.Join(fmt.Errorf("open %s: %w", path, err), db.close())
	}

	ctx, stop := context.WithCancel(context.Background())
	s := &Store{
		path:             path,
		logger:           logger,
		db:               db,
		checkpointWanted: make(chan struct{}, 1),
		stopCheckpoints:  stop,
	}
	s.Reader = known.readerOf(s.eachCommittedRow)
	s.forRedirects = known.readerOf(s.eachRowForRedirect)
	s.removeScratchFiles()
	s.checkpointing.Go(func() { s.keepCheckpointing(ctx) })
	return s, nil
}

// eachCommittedRow runs a query on one of the readers' connections.
func (s *Store) eachCommittedRow(visit func(row) error, query string, args ...any) error {
	s.reading.RLock()
	defer s.reading.RUnlock()
	return s.memory.note(s.db.reads.eachRow(visit, query, args...))
}

// ForRedirects never waits for other work, as it has connections of its own.
func (s *Store) ForRedirects() Reader {
	return s.forRedirects
}

func (s *Store) eachRowForRedirect(visit func(row) error, query string, args ...any) error {
	// Each commit empties the page cache of every connection but the writer's. So between two transactions, that one needs
	// fewer pages from the kernel. A write then waits for this one read at most.
	if s.writing.TryLock() {
		defer s.writing.Unlock()
		return s.memory.note(s.db.writer.eachRow(visit, query, args...))
	}

	s.reading.RLock()
	defer s.reading.RUnlock()
	return s.memory.note(s.db.lookups.eachRow(visit, query, args...))
}

// Damage has all that any query has found wrong with the database.
func (s *Store) Damage() *damage.Record {
	return s.memory.damage
}

// Close waits for those who use the database, and closes it.
func (s *Store) Close() error {
	s.stopCheckpoints()
	s.checkpointing.Wait()

	s.lockAll()
	defer s.unlockAll()
	return s.db.close()
}

func (s *Store) lockAll() {
	s.slowUse.Lock()
	s.writing.Lock()
	s.reading.Lock()
}

func (s *Store) unlockAll() {
	s.reading.Unlock()
	s.writing.Unlock()
	s.slowUse.Unlock()
}

// Sync makes every commit so far durable.
//
// A checkpoint would not do, as it syncs nothing while a reader is in its way. A commit with synchronous=FULL syncs the
// whole write-ahead log, and setting user_version, even to the value that it has, is a write that SQLite never
// optimises away.
func (s *Store) Sync() error {
	s.writing.Lock()
	defer s.writing.Unlock()

	format, err := s.db.writer.reader().readFormat()
	if err != nil {
		return err
	}
	const syncedCommit = `
		PRAGMA synchronous = FULL;
		PRAGMA user_version = %d;
		PRAGMA synchronous = NORMAL`
	return s.db.writer.runScript(fmt.Sprintf(syncedCommit, format))
}

// FileSizes gives the bytes on disk of the database and its write-ahead log.
func (s *Store) FileSizes() (database, wal int64) {
	return fileSize(s.path), fileSize(s.path + walSuffix)
}

// fileSize gives 0 for a file that is missing.
func fileSize(path string) int64 {
	info, err := os.Stat(path)
	if err != nil {
		return 0
	}
	return info.Size()
}
