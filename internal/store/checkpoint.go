package store

import (
	"context"
	"errors"
	"time"

	"github.com/skiff/skiff/internal/notify"
)

const (
	// walLimit is the size past which the WAL is emptied by force.
	walLimit = 64 << 20
	// checkpointInterval is long enough for a page that is written often to be copied once.
	checkpointInterval = 500 * time.Millisecond
)

var errCheckpointBlocked = errors.New("a reader is keeping the write-ahead log from being emptied")

func (s *Store) keepCheckpointing(ctx context.Context) {
	for {
		select {
		case <-s.committed:
		case <-ctx.Done():
			return
		}
		if !notify.Pause(ctx, checkpointInterval) {
			return
		}
		if err := s.checkpoint(); errors.Is(err, errCheckpointBlocked) {
			s.wantCheckpoint()
		} else if err != nil {
			s.logger.Warn("checkpoint failed", "error", err)
		}
	}
}

func (s *Store) wantCheckpoint() {
	select {
	case s.committed <- struct{}{}:
	default:
	}
}

// checkpoint copies the WAL into the database. SQLite starts the WAL again only at a moment with no reader in it and no
// write since the copy, which a busy node never has, so past walLimit the writer is held off to make one.
func (s *Store) checkpoint() error {
	// A copy or checksum under way pins the WAL: holding off the writer would gain nothing.
	if !s.slowUse.TryLock() {
		return errCheckpointBlocked
	}
	s.slowUse.Unlock()

	s.slowUse.RLock()
	defer s.slowUse.RUnlock()
	if _, err := s.db.checkpointer.Exec(`PRAGMA wal_checkpoint(PASSIVE)`); err != nil {
		return err
	}
	if _, wal := s.FileSizes(); wal <= walLimit {
		return nil
	}
	s.writing.Lock()
	defer s.writing.Unlock()
	return s.db.emptyWAL()
}

func (db *database) emptyWAL() error {
	var blocked bool
	var pages, copied int
	err := db.checkpointer.QueryRow(`PRAGMA wal_checkpoint(TRUNCATE)`).Scan(&blocked, &pages, &copied)
	if err == nil && blocked {
		return errCheckpointBlocked
	}
	return err
}
