// Package reading is for the reads of the API and the dashboard. It reads one link from its shard, and lists and totals
// from all shards.
//
// Each shard's answer names the slots that it covers. Unless those are all slots, each once, the read is repeated or
// fails. So a result is never a silent part, not even while links move.
package reading

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/skiff/skiff/cluster"
	"github.com/skiff/skiff/fsm"
	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/shard"
	"github.com/skiff/skiff/internal/shard/directory"
	"github.com/skiff/skiff/internal/shard/slot"
	"github.com/skiff/skiff/internal/store"
	"github.com/skiff/skiff/internal/support/batch"
	"github.com/skiff/skiff/internal/visits/report"
)

const (
	// catchUpTimeout is short enough for a balancer to try another node.
	catchUpTimeout = 2 * time.Second
	// shortTimeout bounds a read that takes no time besides catching up, and longTimeout one that may be a search.
	shortTimeout = 3 * time.Second
	longTimeout  = 15 * time.Second
	// reportTimeout allows for a report that has to read millions of links.
	reportTimeout = 2 * time.Minute
)

// Freshness says whether a replica catches up with its leader before it is read.
type Freshness uint8

// The numbers travel between nodes.
const (
	// AsHeld does not wait for the leader.
	AsHeld Freshness = 0
	// IfPossible has the latest state if there is a quorum, and otherwise what the node holds.
	IfPossible Freshness = 1
	// Confirmed has every write that was acknowledged before, or fails.
	Confirmed Freshness = 2
)

// Reader reads links from whichever shard holds them.
type Reader struct {
	router   *shard.Router
	replica  store.Reader
	catchUps *batch.Batcher[struct{}, struct{}]

	links      *read[linkQuestion, linkAnswer]
	pages      *read[pageQuestion, pageAnswer]
	totals     *read[totalsQuestion, Totals]
	counts     *read[sentFilter, sentCount]
	tags       *read[*sentSight, []sentTagCount]
	changes    *read[changesQuestion, changesAnswer]
	bulkCounts *read[bulkQuestion, int]
	bulkKeys   *read[bulkQuestion, []link.Key]
	neighbours *read[neighboursQuestion, []link.Key]
	tries      *read[[]byte, []byte]
	reports    *read[reportQuestion, report.Report]
	webhooks   *read[webhookQuestion, []WebhookActivity]
	bots       *read[[]link.Key, map[link.Key]int64]
}

// New returns a Reader. It must be called before the node answers its peers.
func New(router *shard.Router, replica store.Reader) *Reader {
	r := &Reader{router: router, replica: replica}
	limits := batch.Limits{Items: 256, Running: 2, Waiting: 128, Timeout: catchUpTimeout}
	r.catchUps = batch.New(limits, func(ctx context.Context, waiting []struct{}) ([]struct{}, error) {
		return waiting, router.Node().CatchUp(ctx)
	})

	r.links = newRead(r, "read link", shortTimeout, r.readLink)
	r.pages = newRead(r, "read page", longTimeout, r.readPage)
	r.totals = newRead(r, "read totals", shortTimeout, r.readTotals)
	r.counts = newRead(r, "read count", longTimeout, r.readCount)
	r.tags = newRead(r, "read tags", longTimeout, r.readTags)
	r.changes = newRead(r, "read changes", longTimeout, r.readChanges)
	r.bulkCounts = newRead(r, "count bulk", longTimeout, r.readBulkCount)
	r.bulkKeys = newRead(r, "read bulk", longTimeout, r.readBulkKeys)
	r.neighbours = newRead(r, "read neighbours", shortTimeout, r.readNeighbours)
	r.tries = newRead(r, "try entry", longTimeout, r.tryEntry)
	r.reports = newRead(r, "read report", reportTimeout, r.readReport)
	r.webhooks = newRead(r, "read webhooks", shortTimeout, r.readWebhookActivity)
	r.bots = newRead(r, "read bots", shortTimeout, r.readBotVisits)
	return r
}

// read is one kind of read, which any shard can do.
type read[Question, Answer any] struct {
	reader  *Reader
	call    *shard.Call[request[Question], part[Answer]]
	timeout time.Duration
}

type request[Question any] struct {
	Question  Question  `cbor:"1,keyasint"`
	Freshness Freshness `cbor:"2,keyasint,omitempty"`
}

// part is one shard's answer.
type part[Answer any] struct {
	Answer Answer `cbor:"1,keyasint"`
	// Slots are those that the shard has owned throughout the read.
	Slots slot.Set `cbor:"2,keyasint"`
	// IsConfirmed means that the replica had caught up.
	IsConfirmed bool `cbor:"3,keyasint,omitempty"`
}

// newRead takes the function that answers from this node's replica, which is in that state.
func newRead[Question, Answer any](
	r *Reader, name string, timeout time.Duration, answer func(context.Context, store.State, Question) (Answer, error),
) *read[Question, Answer] {
	serve := func(ctx context.Context, asked request[Question]) (part[Answer], error) {
		var served part[Answer]
		if asked.Freshness != AsHeld {
			_, err := r.catchUps.Do(struct{}{}, 0)
			if err != nil && asked.Freshness == Confirmed {
				return served, err
			}
			served.IsConfirmed = err == nil
		}

		before, err := r.ownState()
		if err != nil {
			return served, err
		}
		served.Answer, err = answer(ctx, before, asked.Question)
		if err != nil {
			return served, err
		}
		after, err := r.ownState()
		if err != nil {
			return served, err
		}

		served.Slots = before.Holding.OwnedSlots()
		if after.Holding.OwnedSlots() != served.Slots {
			return served, fsm.ErrNotMine
		}
		return served, nil
	}
	return &read[Question, Answer]{reader: r, call: shard.NewCall(r.router, name, serve), timeout: timeout}
}

func (r *Reader) ownState() (store.State, error) {
	if r.router.Machine().IsWithheld() {
		// A node of another shard takes that as a reason to ask the next.
		return store.State{}, fmt.Errorf("%w: %w", cluster.ErrNoQuorum, fsm.ErrWithheld)
	}
	state, err := r.replica.State()
	if err != nil {
		return store.State{}, fmt.Errorf("read state: %w", err)
	}
	// An empty database would take itself for the only shard.
	if state.Holding == nil && r.router.Node().Shard() != directory.Main {
		return store.State{}, cluster.ErrBehind
	}
	return state, r.router.CheckAccepted()
}

// ask has one shard answer. The timeout is for the way to another shard: this node's own replica needs none.
func (k *read[Question, Answer]) ask(ctx context.Context, name string, asked request[Question]) (part[Answer], error) {
	if k.reader.router.IsOwn(name) {
		return k.call.Do(ctx, name, asked)
	}
	limited, cancel := context.WithTimeout(ctx, k.timeout)
	defer cancel()
	answered, err := k.call.Do(limited, name, asked)
	if ctx.Err() != nil {
		return answered, ctx.Err()
	}
	return answered, err
}

func isWrongShard(err error) bool {
	return errors.Is(err, fsm.ErrNotMine) || errors.Is(err, shard.ErrGone)
}

// fromOwner asks the shard that owns a link.
func (k *read[Question, Answer]) fromOwner(
	ctx context.Context, key link.Key, question Question, freshness Freshness,
) (part[Answer], error) {
	router := k.reader.router
	rerouting, cancel := context.WithTimeout(ctx, shortTimeout)
	defer cancel()
	for {
		owner := router.ShardOf(key)
		answered, err := k.ask(ctx, owner, request[Question]{Question: question, Freshness: freshness})
		if err == nil && answered.Slots.Has(slot.Of(key)) {
			return answered, nil
		}
		if err != nil && !isWrongShard(err) {
			return answered, err
		}
		if err := router.Reroute(rerouting, owner); err != nil {
			return answered, err
		}
	}
}

var errNoCover = fmt.Errorf("%w: some links are on their way between two shards; try again", cluster.ErrNoQuorum)

// fromAll asks every shard that owns a slot, until their answers cover each slot once.
func (k *read[Question, Answer]) fromAll(ctx context.Context, question Question, freshness Freshness) ([]Answer, error) {
	router := k.reader.router
	var giveUpAt time.Time
	for {
		owners := router.Owners()
		asked := request[Question]{Question: question, Freshness: freshness}
		parts := shard.AskEach(owners, func(name string) (part[Answer], error) { return k.ask(ctx, name, asked) })

		var answers []Answer
		var covered []slot.Set
		for _, answered := range parts {
			if isWrongShard(answered.Err) {
				continue
			}
			if answered.Err != nil {
				return nil, answered.Err
			}
			answers = append(answers, answered.Value.Answer)
			covered = append(covered, answered.Value.Slots)
		}
		if slot.CoverAllOnce(covered) {
			return answers, nil
		}

		if giveUpAt.IsZero() {
			giveUpAt = time.Now().Add(catchUpTimeout)
		}
		if err := rerouteAll(ctx, router, owners, giveUpAt); err != nil {
			return nil, errNoCover
		}
		freshness = max(freshness, IfPossible)
	}
}

func rerouteAll(ctx context.Context, router *shard.Router, shards []string, deadline time.Time) error {
	ctx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	reroute := func(name string) (struct{}, error) { return struct{}{}, router.Reroute(ctx, name) }
	return shard.FirstError(shard.AskEach(shards, reroute))
}
