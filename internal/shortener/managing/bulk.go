package managing

import (
	"context"
	"errors"
	"strings"

	"github.com/skiff/skiff/fsm"
	"github.com/skiff/skiff/internal/account"
	"github.com/skiff/skiff/internal/history"
	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/shard/reading"
	"github.com/skiff/skiff/internal/shortener/usecase"
	"github.com/skiff/skiff/internal/store"
	"github.com/skiff/skiff/internal/support/turns"
)

const (
	// MaxBulk is how many links one request may change. Their keys are in memory meanwhile.
	MaxBulk = 200_000
	// maxFailures is how many failures a result lists.
	maxFailures = 1000
	// bulksAtOnce is how many a node runs at the same time, each for another user.
	bulksAtOnce = 2
)

// Bulks changes many links at once, and undoes that.
//
// It first finds all the links, so that a change can't make the selection grow or shrink under its hands.
type Bulks struct {
	state    *usecase.State
	targets  *usecase.Targets
	selector *usecase.Selector
	fields   fieldChecker
	keeping  fsm.Keeping
	turns    *turns.Queue[link.UserID]
}

// NewBulks returns a Bulks.
func NewBulks(config Config) *Bulks {
	return &Bulks{
		state:    config.State,
		targets:  config.Targets,
		selector: config.Selector,
		fields:   newFieldChecker(config),
		keeping:  config.keeping(),
		turns:    turns.New[link.UserID](bulksAtOnce, 1),
	}
}

// BulkResult says what became of the links of a bulk, or what would. Those that are neither changed nor failed were as
// the bulk wants them already.
type BulkResult struct {
	ID      history.BulkID
	Matched int
	Changed int
	Failed  int
	// Failures has the first of the failed links.
	Failures []BulkFailure
	// Samples has the first few changes of a preview.
	Samples []BulkSample
}

// BulkFailure is a link that stays as it is.
type BulkFailure struct {
	Link usecase.Ref
	Err  error
}

// BulkSample is what would become of one link.
type BulkSample struct {
	Link        usecase.Ref
	Differences []history.Difference
}

func (r *BulkResult) addFailure(ref usecase.Ref, err error) {
	r.Failed++
	if len(r.Failures) < maxFailures {
		r.Failures = append(r.Failures, BulkFailure{Link: ref, Err: err})
	}
}

// Preview says what Run would do, under which id, and changes nothing.
func (b *Bulks) Preview(ctx context.Context, by usecase.Caller, idempotencyKey string, request BulkRequest) (BulkResult, error) {
	endTurn, err := b.start(ctx, by)
	if err != nil {
		return BulkResult{}, err
	}
	defer endTurn()

	planned, err := b.plan(ctx, by, request)
	if err != nil {
		return BulkResult{}, err
	}
	planned.result.ID = request.id(by.ID, idempotencyKey)
	planned.result.Changed = len(planned.keys)
	return planned.result, nil
}

// Run makes the changes. Once it has begun with them, it goes on even if the context ends.
//
// After an error some links may be changed. A repeat with the same idempotency key changes only the others.
func (b *Bulks) Run(ctx context.Context, by usecase.Caller, idempotencyKey string, request BulkRequest) (BulkResult, error) {
	endTurn, err := b.start(ctx, by)
	if err != nil {
		return BulkResult{}, err
	}
	defer endTurn()

	planned, err := b.plan(ctx, by, request)
	if err != nil {
		return BulkResult{}, err
	}
	id := request.id(by.ID, idempotencyKey)
	run := b.newRun(by, id, planned.keys, planned.result)
	// Deleting and purging must work on a nearly full disk, as the way to free it. The bin takes space at first, so only
	// a few links are deleted at a time there.
	isSmallDeletion := request.Action == BulkDelete && len(planned.keys) <= MaxBatch
	run.ignoresReserve = isSmallDeletion || request.Action == BulkPurge
	run.commandFor = func(keys []link.Key) fsm.Command[[]fsm.BulkOutcome] {
		return fsm.Bulk{By: by.Credential, ID: id, Aliases: keys, Work: planned.work, Keeping: b.keeping, Checked: planned.checkedTargets(keys)}
	}
	return run.finish(ctx)
}

// Undo takes back what a bulk has done, but for the links that have changed since. It is safe to repeat.
func (b *Bulks) Undo(ctx context.Context, by usecase.Caller, undone history.BulkID) (BulkResult, error) {
	endTurn, err := b.start(ctx, by)
	if err != nil {
		return BulkResult{}, err
	}
	defer endTurn()

	keys, err := b.state.Links.KeysInBulk(ctx, bulkOf(by, undone))
	if err != nil {
		return BulkResult{}, err
	}
	if len(keys) == 0 {
		return BulkResult{}, fsm.ErrNoChange
	}

	id := UndoID(undone)
	run := b.newRun(by, id, keys, BulkResult{Matched: len(keys)})

	run.commandFor = func(keys []link.Key) fsm.Command[[]fsm.BulkOutcome] {
		return fsm.UndoBulk{By: by.Credential, ID: id, Aliases: keys, Undone: undone, Keeping: b.keeping}
	}
	return run.finish(ctx)
}

// Progress counts the links that a bulk has changed so far, on whichever node it runs.
func (b *Bulks) Progress(ctx context.Context, by usecase.Caller, id history.BulkID) (int, error) {
	return b.state.Links.CountInBulk(ctx, bulkOf(by, id), reading.IfPossible)
}

// bulkOf lets users reach only their own bulks, and editors and admins all.
func bulkOf(by usecase.Caller, id history.BulkID) store.BulkFilter {
	// The id has to travel as text.
	filter := store.BulkFilter{Bulk: history.BulkID(strings.ToValidUTF8(string(id), "?"))}
	if !by.ManagesAll() {
		filter.User = by.Name
	}
	return filter
}

// start checks that the caller may change links in bulk at all, and waits for their turn.
func (b *Bulks) start(ctx context.Context, by usecase.Caller) (endTurn func(), err error) {
	if err := by.Check(account.WriteScope); err != nil {
		return nil, err
	}
	if err := b.state.RequireVersion(fsm.PeopleVersion); err != nil {
		return nil, err
	}
	return b.turns.Take(ctx, by.ID, 1)
}

// RenameTag gives a tag another name on all the caller's links, which merges it with any of that name. An empty name takes
// the tag off.
func (b *Bulks) RenameTag(ctx context.Context, by usecase.Caller, tag, name string) (BulkResult, error) {
	if strings.TrimSpace(tag) == "" {
		return BulkResult{}, usecase.InvalidField("tag", "tag: it is empty")
	}
	if _, err := link.StoredTags([]string{name}); err != nil {
		return BulkResult{}, usecase.BlameIfInvalid("name", err)
	}

	request := BulkRequest{Selection: &usecase.Selection{Tags: []string{tag}}, RemoveTags: []string{tag}, AddTags: []string{name}}
	result, err := b.Run(ctx, by, "", request)
	if err == nil && result.Matched == 0 {
		return BulkResult{}, ErrNoTag
	}
	return result, err
}

// ErrNoTag means that none of the caller's links has the tag.
var ErrNoTag = errors.New("none of your links has that tag")
