package store

import (
	"context"
	"errors"
	"time"

	"github.com/skiff/skiff/internal/support/notify"
)

const (
	// walLimit is the size past which the WAL is started again by force.
	walLimit  = 32 << 20
	pageBytes = 4096
	// checkpointInterval is the shortest time between two. It keeps each checkpoint's sync small, as the Raft log's syncs queue behind it.
	checkpointInterval = 100 * time.Millisecond
	// Its two syncs cost as much as copying a few hundred pages. So under light writes, a checkpoint waits for about
	// fewPages, but no longer than calmInterval.
	fewPages     = 500
	calmInterval = time.Second
)

// checkpointMode is one of SQLite's ways to copy the WAL into the database.
type checkpointMode string

const (
	// passiveCheckpoint copies what it can without waiting for anybody.
	passiveCheckpoint checkpointMode = "PASSIVE"
	// restartCheckpoint copies all, and waits for the readers, so that the next write starts at the WAL's beginning.
	restartCheckpoint checkpointMode = "RESTART"
	// truncateCheckpoint does the same, and cuts the file to nothing as well.
	truncateCheckpoint checkpointMode = "TRUNCATE"
)

var errCheckpointBlocked = errors.New("a reader is keeping the write-ahead log from being emptied")

// keepCheckpointing makes a checkpoint soon after each commit, until the context ends.
func (s *Store) keepCheckpointing(ctx context.Context) {
	interval := checkpointInterval
	for {
		select {
		case <-s.checkpointWanted:
		case <-ctx.Done():
			return
		}
		if !notify.Pause(ctx, interval) {
			return
		}

		pages, err := s.checkpoint()
		switch {
		case err == nil:
			interval = nextInterval(interval, pages)
		case errors.Is(err, errCheckpointBlocked):
			s.wantCheckpoint()
		case err != nil:
			s.logger.Warn("checkpoint failed", "error", s.memory.note(explain(err)))
		}
	}
}

// nextInterval gives the time in which fewPages will be written, if the writes go on as they did.
func nextInterval(last time.Duration, pages int) time.Duration {
	wanted := last * fewPages / time.Duration(max(1, pages))
	return min(max(wanted, checkpointInterval), calmInterval)
}

// wantCheckpoint asks for a checkpoint, and never waits.
func (s *Store) wantCheckpoint() {
	select {
	case s.checkpointWanted <- struct{}{}:
	default:
	}
}

// checkpoint copies the WAL into the database, and keeps the WAL from growing without end. It returns how many pages the
// WAL had. Under light writes those are all new, because SQLite starts the WAL again after each checkpoint.
func (s *Store) checkpoint() (int, error) {
	// A copy or a view that is under way pins the WAL, so holding off the writer would gain nothing.
	if s.inSlowUse() {
		return 0, errCheckpointBlocked
	}
	s.slowUse.RLock()
	defer s.slowUse.RUnlock()

	pages, err := s.db.copyWAL(passiveCheckpoint)
	if err != nil {
		return 0, err
	}
	if pages*pageBytes <= walLimit {
		return pages, nil
	}
	return pages, s.restartWAL()
}

func (s *Store) inSlowUse() bool {
	if !s.slowUse.TryLock() {
		return true
	}
	s.slowUse.Unlock()
	return false
}

// restartWAL makes the next write go to the beginning of the WAL. By itself, SQLite does that only at a moment when no
// reader is in the WAL and nothing was written since the last checkpoint. A busy node never has such a moment, so the
// writer is held off to make one.
func (s *Store) restartWAL() error {
	// Most of what was written meanwhile is copied before the writer has to wait.
	if _, err := s.db.copyWAL(passiveCheckpoint); err != nil {
		return err
	}
	s.writing.Lock()
	defer s.writing.Unlock()
	// The file is not truncated, because writing over it costs far less than growing it again.
	_, err := s.db.copyWAL(restartCheckpoint)
	return err
}

// copyWAL makes one checkpoint, and returns how many pages the WAL has.
func (db *database) copyWAL(mode checkpointMode) (int, error) {
	var blocked bool
	var pages, copied int
	result := db.checkpointer.QueryRow(`PRAGMA wal_checkpoint(` + string(mode) + `)`)
	if err := result.Scan(&blocked, &pages, &copied); err != nil {
		return 0, err
	}
	if blocked {
		return 0, errCheckpointBlocked
	}
	return pages, nil
}
