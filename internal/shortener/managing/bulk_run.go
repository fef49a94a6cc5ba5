package managing

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/skiff/skiff/cluster"
	"github.com/skiff/skiff/fsm"
	"github.com/skiff/skiff/internal/history"
	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/shard/reading"
	"github.com/skiff/skiff/internal/shortener/usecase"
	"github.com/skiff/skiff/internal/support/batch"
	"github.com/skiff/skiff/internal/support/lists"
	"github.com/skiff/skiff/internal/support/notify"
)

const (
	// stepLinks is few enough that a redirect or a write which waits for a step hardly notices.
	stepLinks = 50
	// stepPatience is how long a step is tried while its shard takes no writes. It outlasts several elections.
	stepPatience = 30 * time.Second
	retryPause   = 100 * time.Millisecond
)

// bulkRun sends the links of one bulk to their shards, in short steps.
type bulkRun struct {
	state     *usecase.State
	by        usecase.Caller
	describer usecase.Describer
	keys      []link.Key
	// commandFor gives the step for some of the keys.
	commandFor func([]link.Key) fsm.Command[[]fsm.BulkOutcome]
	// ignoresReserve lets it go on while the disk is nearly full.
	ignoresReserve bool

	// outcomes has that of each key, as far as it is known.
	outcomes []fsm.BulkOutcome
	result   BulkResult
}

func (b *Bulks) newRun(by usecase.Caller, id history.BulkID, keys []link.Key, planned BulkResult) *bulkRun {
	planned.ID = id
	planned.Samples = nil
	// In the order of their keys, the links of one step share pages of the database.
	slices.Sort(keys)
	return &bulkRun{
		state:     b.state,
		by:        by,
		describer: usecase.NewDescriber(b.state, by),
		keys:      keys,
		outcomes:  make([]fsm.BulkOutcome, len(keys)),
		result:    planned,
	}
}

func (r *bulkRun) finish(ctx context.Context) (BulkResult, error) {
	// A closed tab must not leave half of the links changed.
	ctx = context.WithoutCancel(ctx)

	keyAt := func(position int) link.Key { return r.keys[position] }
	sendTo := func(shard string, positions []int) ([]int, error) { return r.sendTo(ctx, shard, positions) }
	if err := usecase.Scatter(ctx, r.state, usecase.Positions(len(r.keys)), keyAt, sendTo); err != nil {
		return BulkResult{}, fmt.Errorf("the change %s stopped part-way; repeat it to go on, or undo it: %w", r.result.ID, err)
	}

	for position, outcome := range r.outcomes {
		if outcome.Refusal != 0 {
			onDomain, alias := r.keys[position].Split()
			r.result.addFailure(usecase.Ref{Domain: r.describer.HostInPast(onDomain), Alias: alias}, outcome.Refusal)
		}
	}

	// An earlier try may have changed links that the request no longer picks. They count all the same.
	changed, err := r.state.Links.CountInBulk(ctx, bulkOf(r.by, r.result.ID), reading.IfPossible)
	if err != nil {
		return BulkResult{}, err
	}
	r.result.Changed = changed
	r.result.Matched = max(r.result.Matched, r.result.Changed+r.result.Failed)
	return r.result, nil
}

// sendTo gives a shard its links, and returns those that it does not own.
func (r *bulkRun) sendTo(ctx context.Context, shard string, positions []int) (elsewhere []int, err error) {
	class := cluster.Bulk
	if r.ignoresReserve {
		class = cluster.Edit
	}

	for step := range slices.Chunk(positions, stepLinks) {
		started := time.Now()
		keys := lists.Convert(step, func(position int) link.Key { return r.keys[position] })
		outcomes, err := submitPatiently(ctx, r.state, shard, class, r.commandFor(keys))
		if err != nil {
			return nil, err
		}
		for i, outcome := range outcomes {
			r.outcomes[step[i]] = outcome
			if outcome.Refusal == fsm.ErrNotMine {
				elsewhere = append(elsewhere, step[i])
			}
		}
		notify.Pause(ctx, restAfter(time.Since(started)))
	}

	return elsewhere, r.awaitFollowers(ctx, shard)
}

// awaitFollowers is needed because bulk entries don't wait for them. An edit does, even one that deletes nothing, and a
// node that has applied it has all the entries before it.
func (r *bulkRun) awaitFollowers(ctx context.Context, shard string) error {
	_, err := submitPatiently(ctx, r.state, shard, cluster.Edit, fsm.Delete{})
	return err
}

// restAfter leaves the nodes some time for redirects. A step that was slow for another reason, such as an election, needs
// no long rest.
func restAfter(took time.Duration) time.Duration {
	const longestRest = 20 * time.Millisecond
	return min(took/4, longestRest)
}

// submitPatiently is usecase.Submit for a command that is safe to repeat, and tries again while the shard takes none.
func submitPatiently[R any](
	ctx context.Context, state *usecase.State, shard string, class cluster.Class, command fsm.Command[R],
) (R, error) {
	giveUpAt := time.Now().Add(stepPatience)
	for {
		result, err := usecase.Submit(ctx, state, shard, class, command)
		mayPass := errors.Is(err, cluster.ErrNoQuorum) || errors.Is(err, cluster.ErrOverloaded) || errors.Is(err, batch.ErrFull)
		if !mayPass || time.Now().After(giveUpAt) {
			return result, err
		}
		notify.Pause(ctx, retryPause)
	}
}
