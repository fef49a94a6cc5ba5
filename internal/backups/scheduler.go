package backups

import (
	"context"
	"io"
	"log/slog"
	"time"

	"github.com/fxamacker/cbor/v2"
	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/time/rate"

	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/shortener/duties"
	"github.com/skiff/skiff/internal/shortener/usecase"
	"github.com/skiff/skiff/internal/support/backoff"
	"github.com/skiff/skiff/internal/support/excerpt"
	"github.com/skiff/skiff/internal/support/notify"
)

const (
	dutyName = "backups"
	// logName is the name of the duty's one note.
	logName       = "log"
	watchInterval = 250 * time.Millisecond

	firstRetry      = 5 * time.Second
	longestRetry    = 15 * time.Minute
	maxProblemBytes = 500
)

// backupLog is what the cluster remembers of its backups. It is stored, so it follows the rules of package frozen.
type backupLog struct {
	Last goodBackup `cbor:"1,keyasint"`
	// Failures counts the failed tries since Last. If it is 0 and Problem is set, the pruning has failed.
	Failures int       `cbor:"2,keyasint,omitempty"`
	FailedAt link.Time `cbor:"3,keyasint,omitempty"`
	Problem  string    `cbor:"4,keyasint,omitempty"`
}

// goodBackup is one that has passed its check.
type goodBackup struct {
	BegunAt link.Time `cbor:"1,keyasint,omitempty"`
	Place   string    `cbor:"2,keyasint,omitempty"`
	Name    string    `cbor:"3,keyasint,omitempty"`
	Bytes   int64     `cbor:"4,keyasint,omitempty"`
	Node    string    `cbor:"5,keyasint,omitempty"`
}

// Source is the node that a Scheduler runs on.
type Source struct {
	Name string
	// Make gives a backup of all shards, with every write that this node has caught up with.
	Make func(context.Context) (io.ReadCloser, error)
	// Check reads a backup to its end, and returns an error unless it could be restored.
	Check func(context.Context, io.Reader) error
	// HasRoom reports whether the disk of the node's data may take more.
	HasRoom func() bool
}

// Config is what a Scheduler works with.
type Config struct {
	// Settings must have passed their check.
	Settings Settings
	Source   Source
	State    *usecase.State
	Metrics  prometheus.Registerer
	Logger   *slog.Logger
}

// Scheduler takes this node's turn at making the cluster's backups.
type Scheduler struct {
	config    Config
	place     Place
	duty      *duties.Duty
	startedAt link.Time
}

// New returns a Scheduler.
func New(config Config) (*Scheduler, error) {
	place, err := PlaceAt(config.Settings.To)
	if err != nil {
		return nil, err
	}
	s := &Scheduler{config: config, place: place, duty: duties.New(config.State, dutyName), startedAt: config.State.Now()}
	s.registerMetrics()
	return s, nil
}

// Run makes backups as they fall due, until the context ends.
func (s *Scheduler) Run(ctx context.Context) {
	warnings := rate.Sometimes{Interval: time.Minute}
	for notify.Pause(ctx, watchInterval) {
		log, err := s.readLog()
		if err == nil && s.isDue(log) {
			err = s.duty.Do(ctx, s.backUpIfDue)
		}
		if err != nil && ctx.Err() == nil {
			warnings.Do(func() { s.config.Logger.Warn("a scheduled backup waits", "error", err) })
		}
	}
}

func (s *Scheduler) readLog() (backupLog, error) {
	var log backupLog
	encoded, found, err := s.duty.Note(logName)
	if err != nil || !found {
		return log, err
	}
	err = cbor.Unmarshal(encoded, &log)
	return log, err
}

func (s *Scheduler) writeLog(ctx context.Context, shift duties.Shift, log backupLog) error {
	log.Problem = excerpt.Of(log.Problem, maxProblemBytes)
	encoded, err := cbor.Marshal(log)
	if err != nil {
		return err
	}
	return shift.Write(ctx, logName, encoded)
}

// isDue also holds right after a restart, if the place has changed or the last try has failed. So the operator soon learns
// whether a change of the settings has worked.
func (s *Scheduler) isDue(log backupLog) bool {
	now := s.duty.Now()
	every := s.config.Settings.Every
	if log.Failures > 0 && log.FailedAt > s.startedAt {
		wait := backoff.Doubling(firstRetry, longestRetry, log.Failures)
		return now >= min(link.Lifetime(wait), every).From(log.FailedAt)
	}
	isNewPlace := log.Last.Place != s.place.String() && log.Last.BegunAt < s.startedAt
	return isNewPlace || now >= every.From(log.Last.BegunAt)
}

func (s *Scheduler) backUpIfDue(ctx context.Context, shift duties.Shift) error {
	log, err := s.readLog()
	if err != nil || !s.isDue(log) {
		return err
	}
	aliasKey, err := s.config.State.AliasKey()
	if err != nil {
		return err
	}
	name := fileName{cluster: clusterTag(aliasKey), madeAt: s.duty.Now().UTC()}

	size, err := s.backUp(ctx, name)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if err != nil {
		s.config.Logger.Error("a scheduled backup has failed", "error", err)
		log.Failures++
		log.FailedAt = s.duty.Now()
		log.Problem = "the last try, on " + s.config.Source.Name + ", has failed: " + err.Error()
		return s.writeLog(ctx, shift, log)
	}

	s.config.Logger.Info("made a backup", "place", s.place.String(), "name", name.String(), "bytes", size)
	good := goodBackup{BegunAt: link.At(name.madeAt), Place: s.place.String(), Name: name.String(), Bytes: size, Node: s.config.Source.Name}
	// This comes before the pruning, because it fails if another node has taken over.
	if err := s.writeLog(ctx, shift, backupLog{Last: good}); err != nil {
		return err
	}
	if err := s.prune(ctx, name); err != nil {
		s.config.Logger.Warn("could not delete old backups", "error", err)
		return s.writeLog(ctx, shift, backupLog{Last: good, Problem: "old backups could not be deleted: " + err.Error()})
	}
	return nil
}
