package usecase

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/skiff/skiff/fsm"
	"github.com/skiff/skiff/internal/domain"
	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/support/batch"
	"github.com/skiff/skiff/internal/support/lists"
)

// questionsAtOnce bounds one trip to a leader.
const questionsAtOnce = 256

// asker confirms misses with one shard's leader. Requests that need it at the same time share one trip.
type asker struct {
	lookups *batch.Batcher[string, answer[*link.Link]]
	finds   *batch.Batcher[fsm.PathRequest, answer[domain.Match]]
}

// answer is that to one of the questions of a trip.
type answer[T any] struct {
	value     T
	isNotMine bool
}

// answersOf gives each question its own part of an fsm.NotMineError.
func answersOf[T any](values []T, err error) ([]answer[T], error) {
	if err != nil && !errors.Is(err, fsm.ErrNotMine) {
		return nil, err
	}
	answers := make([]answer[T], len(values))
	for i, value := range values {
		answers[i] = answer[T]{value: value, isNotMine: fsm.IsNotMineAt(err, i)}
	}
	return answers, nil
}

func valueOf[T any](a answer[T], err error) (T, error) {
	if a.isNotMine {
		return a.value, fsm.ErrNotMine
	}
	return a.value, err
}

func (s *State) newAsker(shard string) *asker {
	lookUpAll := func(ctx context.Context, aliases []string) ([]answer[*link.Link], error) {
		return answersOf(fsm.Ask(aliases, s.queryOf(ctx, shard)))
	}
	findAll := func(ctx context.Context, requests []fsm.PathRequest) ([]answer[domain.Match], error) {
		return answersOf(fsm.AskForPaths(requests, s.queryOf(ctx, shard)))
	}
	limits := batch.Limits{Items: questionsAtOnce, Running: 2, Waiting: 128, Timeout: ConfirmTimeout}
	return &asker{lookups: batch.New(limits, lookUpAll), finds: batch.New(limits, findAll)}
}

func (s *State) queryOf(ctx context.Context, shard string) func(question []byte) ([]byte, error) {
	return func(question []byte) ([]byte, error) { return s.Shards.Query(ctx, shard, question) }
}

// LinkAtLeader confirms a miss. It gives the link that its shard's leader holds under a key, or nil if there is none.
func (s *State) LinkAtLeader(key link.Key) (*link.Link, error) {
	return AtOwner(s, s.ownerOf(key), ConfirmTimeout, func(shard string) (*link.Link, error) {
		return valueOf(s.askers.Of(shard).lookups.Do(string(key), 0))
	})
}

// FindAtLeader is Machine.Find on the leader of the path's shard. It needs fsm.DomainsVersion.
func (s *State) FindAtLeader(request fsm.PathRequest) (domain.Match, error) {
	return AtOwner(s, s.ownerOf(request.SlotKey()), ConfirmTimeout, func(shard string) (domain.Match, error) {
		return valueOf(s.askers.Of(shard).finds.Do(request, 0))
	})
}

// FindHeld is Machine.Find on any node of the path's shard, and needs no leader.
func (s *State) FindHeld(request fsm.PathRequest) (domain.Match, error) {
	shard := s.Shards.ShardOf(request.SlotKey())
	if s.Shards.IsOwn(shard) {
		return s.Machine.Find(request)
	}

	send := func(question []byte) ([]byte, error) { return s.Shards.QueryUnconfirmed(shard, question) }
	matches, err := fsm.AskForPaths([]fsm.PathRequest{request}, send)
	if err != nil {
		return domain.Match{}, err
	}
	return matches[0], nil
}

// LinksUnder gives the link, or nil, under each key. In a cluster of one shard they come from this node's replica.
func (s *State) LinksUnder(ctx context.Context, keys []link.Key) ([]*link.Link, error) {
	links := make([]*link.Link, len(keys))
	if !s.Shards.IsSharded() {
		for i, key := range keys {
			l, found, err := s.Replica.Link(key)
			if err != nil {
				return nil, fmt.Errorf("read link: %w", err)
			}
			if found {
				links[i] = &l
			}
		}
		return links, nil
	}

	keyAt := func(position int) link.Key { return keys[position] }
	err := Scatter(ctx, s, Positions(len(keys)), keyAt, func(shard string, positions []int) ([]int, error) {
		var refused []int
		for chunk := range slices.Chunk(positions, questionsAtOnce) {
			aliases := lists.Convert(chunk, func(position int) string { return string(keys[position]) })
			asking, cancel := context.WithTimeout(ctx, ConfirmTimeout)
			answers, err := answersOf(fsm.Ask(aliases, s.queryOf(asking, shard)))
			cancel()
			if err != nil {
				return nil, err
			}
			for i, position := range chunk {
				links[position] = answers[i].value
				if answers[i].isNotMine {
					refused = append(refused, position)
				}
			}
		}
		return refused, nil
	})
	return links, err
}
