// Package shortener holds the use cases, and decides who may do what. It works the same on every node: writes go
// through the log, and whatever this node can't find is confirmed with the leader before it is denied.
package shortener

import (
	"context"
	"errors"
	"time"

	"github.com/skiff/skiff/cluster"
	"github.com/skiff/skiff/fsm"
	"github.com/skiff/skiff/internal/account"
	"github.com/skiff/skiff/internal/batch"
	"github.com/skiff/skiff/internal/eventlog"
	"github.com/skiff/skiff/internal/link"
)

var (
	// ErrNotFound means that an alias is unknown or has expired.
	ErrNotFound = errors.New("no such link")
	// ErrUnauthorized means that a key is missing or not valid.
	ErrUnauthorized = errors.New("a valid admin key is needed")
)

const (
	// writeTimeout outlasts an election, and still refuses within the promised 5 s.
	writeTimeout = 4500 * time.Millisecond
	// confirmTimeout is short enough for a balancer to try another node.
	confirmTimeout = 2 * time.Second

	// entryBudget is the weight of the links in one entry. One more link of the largest size still fits the log's limit.
	entryBudget = cluster.MaxEntryBytes / 2
	// linkOverhead is at least what a link takes in an entry besides its alias and URL.
	linkOverhead = 32
)

// Log is the replicated log.
type Log interface {
	Propose(ctx context.Context, class cluster.Class, entry []byte) ([]byte, error)
	Query(ctx context.Context, questions []byte) ([]byte, error)
}

// Links finds a link without the leader. It may be out of date, and may return one that has expired.
type Links interface {
	Link(alias string) (link.Link, bool, error)
}

// Keys finds a key in this node's replica.
type Keys interface {
	IsAdminKey(account.KeyHash) (bool, error)
}

// Config is what a Service works with.
type Config struct {
	Log             Log
	Links           Links
	Keys            Keys
	Events          *eventlog.Log
	DefaultLifetime link.Lifetime
	Now             func() time.Time
}

// Service carries out the use cases.
type Service struct {
	config    Config
	lanes     lanes
	claims    *batch.Batcher[fsm.Claim, string]
	questions *batch.Batcher[fsm.Question, fsm.Answer]
}

// New returns a Service.
func New(config Config) *Service {
	s := &Service{config: config}
	s.claims = batch.New(batch.Limits{Items: 512, Weight: entryBudget, Running: 2, Waiting: 16, Timeout: writeTimeout},
		func(ctx context.Context, claims []fsm.Claim) ([]string, error) {
			return submit(ctx, s, cluster.Growth, fsm.Create{Claims: claims})
		})
	s.questions = batch.New(batch.Limits{Items: 256, Running: 2, Waiting: 128, Timeout: confirmTimeout},
		func(ctx context.Context, questions []fsm.Question) ([]fsm.Answer, error) {
			return fsm.Ask(questions, func(data []byte) ([]byte, error) { return config.Log.Query(ctx, data) })
		})
	return s
}

func (s *Service) now() link.Time { return link.At(s.config.Now()) }

// CheckAdminKey returns nil for an admin key. One that this node does not know may be new, so it is confirmed.
func (s *Service) CheckAdminKey(key string) error {
	if key == "" {
		return ErrUnauthorized
	}
	hash := account.HashKey(key)
	if known, err := s.config.Keys.IsAdminKey(hash); known || err != nil {
		return err
	}
	answer, err := s.questions.Do(fsm.Question{Key: &hash}, 0)
	if err == nil && !answer.AdminKey {
		return ErrUnauthorized
	}
	return err
}
