package reading

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/skiff/skiff/internal/frozen"
	"github.com/skiff/skiff/internal/history"
	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/store"
	"github.com/skiff/skiff/internal/support/lists"
)

// Changes is store.Reader.Changes over all shards. It also says whether older ones may follow.
func (r *Reader) Changes(ctx context.Context, filter store.AuditFilter) (changes []history.Change, more bool, err error) {
	question := changesQuestion{
		User:       filter.User,
		Since:      filter.Since,
		BeforeTime: filter.Before.Time,
		BeforeID:   filter.Before.ID,
		Limit:      filter.Limit,
	}
	answers, err := r.changes.fromAll(ctx, question, IfPossible)
	if err != nil {
		return nil, false, err
	}

	// Changes that are older than the last one of a shard that has more must wait, as that shard may have newer ones.
	known := store.AuditPosition{Time: math.MinInt64}
	for _, answer := range answers {
		changes = append(changes, lists.Convert(answer.Changes, frozen.PastChange.ToChange)...)
		if !answer.More {
			continue
		}
		more = true
		if last := store.PositionOfChange(changes[len(changes)-1]); last.Compare(known) > 0 {
			known = last
		}
	}

	changes = slices.DeleteFunc(changes, func(c history.Change) bool { return store.PositionOfChange(c).Compare(known) < 0 })
	slices.SortFunc(changes, func(a, b history.Change) int { return store.PositionOfChange(b).Compare(store.PositionOfChange(a)) })
	return changes, more, nil
}

type changesQuestion struct {
	User       string    `cbor:"1,keyasint,omitempty"`
	Since      link.Time `cbor:"2,keyasint"`
	BeforeTime link.Time `cbor:"3,keyasint"`
	BeforeID   string    `cbor:"4,keyasint,omitempty"`
	Limit      int       `cbor:"5,keyasint"`
}

type changesAnswer struct {
	Changes []frozen.PastChange `cbor:"1,keyasint,omitempty"`
	More    bool                `cbor:"2,keyasint,omitempty"`
}

func (r *Reader) readChanges(_ context.Context, state store.State, q changesQuestion) (changesAnswer, error) {
	before := store.AuditPosition{Time: q.BeforeTime, ID: q.BeforeID}
	changes, isCutShort, err := r.replica.Changes(state, store.AuditFilter{User: q.User, Since: q.Since, Before: before, Limit: q.Limit})
	if err != nil {
		return changesAnswer{}, fmt.Errorf("read changes: %w", err)
	}
	return changesAnswer{Changes: lists.Convert(changes, frozen.FromPastChange), More: isCutShort || len(changes) == q.Limit}, nil
}

// CountInBulk is store.Reader.CountInBulk over all shards.
func (r *Reader) CountInBulk(ctx context.Context, filter store.BulkFilter, freshness Freshness) (int, error) {
	answers, err := r.bulkCounts.fromAll(ctx, bulkQuestion{Bulk: filter.Bulk, User: filter.User}, freshness)
	sum := 0
	for _, count := range answers {
		sum += count
	}
	return sum, err
}

// bulkKeysAtOnce bounds one shard's answer.
const bulkKeysAtOnce = 2000

// KeysInBulk gives all the links that a bulk has changed, in order.
func (r *Reader) KeysInBulk(ctx context.Context, filter store.BulkFilter) ([]link.Key, error) {
	question := bulkQuestion{Bulk: filter.Bulk, User: filter.User}
	var all []link.Key
	for {
		answers, err := r.bulkKeys.fromAll(ctx, question, Confirmed)
		if err != nil {
			return nil, err
		}
		// Beyond that many, a shard may have keys that it has not given yet.
		keys := slices.Sorted(slices.Values(slices.Concat(answers...)))
		if len(keys) < bulkKeysAtOnce {
			return append(all, keys...), nil
		}
		all = append(all, keys[:bulkKeysAtOnce]...)
		question.After = keys[bulkKeysAtOnce-1]
	}
}

type bulkQuestion struct {
	Bulk  history.BulkID `cbor:"1,keyasint"`
	User  string         `cbor:"2,keyasint,omitempty"`
	After link.Key       `cbor:"3,keyasint,omitempty"`
}

func (r *Reader) readBulkCount(_ context.Context, state store.State, q bulkQuestion) (int, error) {
	count, err := r.replica.CountInBulk(state, store.BulkFilter{Bulk: q.Bulk, User: q.User})
	if err != nil {
		return 0, fmt.Errorf("count changes: %w", err)
	}
	return count, nil
}

func (r *Reader) readBulkKeys(_ context.Context, state store.State, q bulkQuestion) ([]link.Key, error) {
	keys, err := r.replica.KeysInBulk(state, store.BulkFilter{Bulk: q.Bulk, User: q.User}, q.After, bulkKeysAtOnce)
	if err != nil {
		return nil, fmt.Errorf("read changes: %w", err)
	}
	return keys, nil
}
