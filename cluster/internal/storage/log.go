package storage

import (
	"errors"
	"fmt"
	"log/slog"
	"math"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/hashicorp/raft"
	raftboltdb "github.com/hashicorp/raft-boltdb/v2"
	"golang.org/x/time/rate"

	"github.com/skiff/skiff/internal/statemachine"
	"github.com/skiff/skiff/internal/support/crashpoint"
)

const (
	// cachedEntries covers what is between the log and the state machine on a busy node.
	cachedEntries = 64
	// entryOverhead is roughly what an entry takes in the file beyond its data. With it, a bound on the log's bytes
	// also bounds the number of its entries, all of which Raft reads at a start.
	entryOverhead = 512
	// trimStep is how many entries one transaction deletes. Appends get their turn between two.
	trimStep = 2048
	// slowWrite is long enough for users to notice.
	slowWrite = 250 * time.Millisecond
	// StallLimit is how long a write to the log may take before the node stops taking part in Raft. A leader is then
	// replaced within the 2 s for which a visitor waits to have a miss confirmed.
	StallLimit = time.Second
)

// Log is Raft's LogStore and StableStore. It adds to the library's what a node needs to survive a failing disk.
type Log struct {
	*raft.LogCache
	file         *file
	identity     *IdentityStore
	onFailure    func(error)
	logger       *slog.Logger
	slowWarnings rate.Sometimes

	// AppendedBytes is how much the log has grown since the last snapshot.
	AppendedBytes atomic.Int64
	// writingSince is nil between writes.
	writingSince atomic.Pointer[time.Time]
}

func newLog(f *file, identity *IdentityStore, logger *slog.Logger) (*Log, error) {
	cache, err := raft.NewLogCache(cachedEntries, f)
	if err != nil {
		return nil, err
	}
	return &Log{LogCache: cache, file: f, identity: identity, logger: logger, slowWarnings: rate.Sometimes{Interval: time.Second}}, nil
}

// OnFailure names the function that takes the node out of Raft when a write fails. It must come before Raft starts.
func (l *Log) OnFailure(halt func(error)) {
	l.onFailure = halt
}

// StoreLog appends one entry.
func (l *Log) StoreLog(entry *raft.Log) error {
	return l.StoreLogs([]*raft.Log{entry})
}

// StoreLogs appends entries, and syncs them.
func (l *Log) StoreLogs(entries []*raft.Log) error {
	endWrite := l.BeginWrite(time.Now())
	defer endWrite()
	if err := l.append(entries); err != nil {
		l.onFailure(fmt.Errorf("write Raft log: %w", err))
		return err
	}
	for _, entry := range entries {
		l.AppendedBytes.Add(sizeOf(entry))
	}
	return nil
}

func (l *Log) append(entries []*raft.Log) error {
	last, err := l.LastIndex()
	if err != nil {
		return err
	}
	if follows := entries[0].Index - 1; follows > max(last, l.identity.Get().SnapshotIndex()) {
		// bbolt has gone back to an earlier transaction, as it does when its newer meta page is damaged.
		return l.file.guard(func() error { return damaged("it has lost the entries from %d to %d", last+1, follows) })
	}
	// Any other gap means that a received snapshot has overtaken the log. Raft would keep the old log, with entries that were
	// never committed. As a later leader, it could send those to a follower as if they were.
	if last > 0 && entries[0].Index > last+1 {
		if err := l.TrimThrough(last); err != nil {
			return err
		}
		crashpoint.Reach(crashpoint.OldLogDiscarded)
	}
	return l.LogCache.StoreLogs(entries)
}

func sizeOf(entry *raft.Log) int64 {
	return int64(len(entry.Data)) + entryOverhead
}

// BeginWrite notes that a write is under way, until the function that it returns is called. Raft makes one write at a
// time, so one note is enough.
func (l *Log) BeginWrite(began time.Time) (end func()) {
	l.writingSince.Store(&began)
	return func() {
		l.writingSince.Store(nil)
		took := time.Since(began)
		if took > slowWrite {
			l.slowWarnings.Do(func() { l.logger.Warn("the disk is slow", "sync", took) })
		}
	}
}

// Stalled reports whether a write has hung. Raft's heartbeats would go on, and keep a leader in place that can commit
// nothing (hashicorp/raft#503).
func (l *Log) Stalled() bool {
	since := l.writingSince.Load()
	return since != nil && time.Since(*since) > StallLimit
}

// Blank takes an entry's command out of the log. No other node may have been sent it.
func (l *Log) Blank(entry *raft.Log) error {
	blanked := *entry
	blanked.Data = nil
	return l.LogCache.StoreLog(&blanked)
}

// TrimThrough deletes the log up to and including an index.
func (l *Log) TrimThrough(index uint64) error {
	for {
		first, err := l.FirstIndex()
		if err != nil {
			return err
		}
		if first == 0 || first > index {
			return nil
		}
		if err := l.DeleteRange(first, min(index, first+trimStep)); err != nil {
			return err
		}
	}
}

// Clear deletes the whole log.
func (l *Log) Clear() error {
	l.AppendedBytes.Store(0)
	return l.TrimThrough(math.MaxUint64)
}

// measureSince sets AppendedBytes after a start, from the entries that follow the last snapshot.
func (l *Log) measureSince(snapshotIndex uint64) error {
	last, err := l.LastIndex()
	if err != nil {
		return err
	}
	var total int64
	for index := snapshotIndex + 1; index <= last; index++ {
		var entry raft.Log
		if err := l.GetLog(index, &entry); err != nil {
			return err
		}
		total += sizeOf(&entry)
	}
	l.AppendedBytes.Store(total)
	return nil
}

// Get reads Raft's vote.
func (l *Log) Get(key []byte) ([]byte, error) {
	return l.file.Get(key)
}

// GetUint64 reads one of Raft's terms.
func (l *Log) GetUint64(key []byte) (uint64, error) {
	return l.file.GetUint64(key)
}

// Set saves Raft's vote. If that fails, it does not return.
func (l *Log) Set(key, value []byte) error {
	endWrite := l.BeginWrite(time.Now())
	defer endWrite()
	if err := l.file.Set(key, value); err != nil {
		l.abandonRaft(err)
	}
	return nil
}

// SetUint64 saves one of Raft's terms. If that fails, it does not return.
func (l *Log) SetUint64(key []byte, value uint64) error {
	// Raft writes its term at each start, when the disk may be full. So a write that changes nothing is skipped.
	stored, err := l.file.GetUint64(key)
	wasRead := err == nil || errors.Is(err, raftboltdb.ErrKeyNotFound)
	if wasRead && stored == value {
		return nil
	}

	endWrite := l.BeginWrite(time.Now())
	defer endWrite()
	if err := l.file.SetUint64(key, value); err != nil {
		l.abandonRaft(err)
	}
	return nil
}

// abandonRaft ends Raft's goroutine, because its term or vote could not be saved. Raft must not go on as if they were.
// It would answer an error with a panic, which would also stop the node from serving the links that it holds.
func (l *Log) abandonRaft(cause error) {
	l.onFailure(fmt.Errorf("save Raft term: %w", cause))
	runtime.Goexit()
}

// EntryOf gives an entry as the state machine gets it. A change of membership is passed on too, without its data, so
// that the applied index covers it.
func EntryOf(log *raft.Log) statemachine.Entry {
	if log.Type != raft.LogCommand {
		return statemachine.Entry{Index: log.Index}
	}
	return statemachine.Entry{Index: log.Index, Data: log.Data}
}
