package visits

import (
	"context"
	"errors"
	"iter"
	"log/slog"
	"math/rand/v2"
	"os"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/skiff/skiff/cluster"
	"github.com/skiff/skiff/fsm"
	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/shard"
	"github.com/skiff/skiff/internal/support/lists"
	"github.com/skiff/skiff/internal/support/pace"
	"github.com/skiff/skiff/internal/visits/stats"
)

const (
	sendInterval   = 2 * time.Second
	proposeTimeout = 5 * time.Second
	// lastSendTimeout is short, because whatever the last send leaves is saved.
	lastSendTimeout = time.Second
)

// Node is the way to the log of each shard, and to the cluster's time.
type Node interface {
	Names() []string
	ShardOf(key link.Key) string
	IsMoving(key link.Key) bool
	ClusterVersion() int
	Propose(ctx context.Context, shard string, class cluster.Class, entry []byte) ([]byte, error)
	Now() time.Time
}

// Recorder counts this node's visits and sends them.
type Recorder struct {
	counter
	node Node
	// path is the file in which unsent entries wait while the node is stopped.
	path   string
	logger *slog.Logger

	// lastRequest is the newest of the Recorder's client session. Each entry gets the next number, so it can be sent
	// again until it is acknowledged, and still counts once.
	lastRequest fsm.Request
	unsent      []unsentEntry
	// hasFile means that the file has entries which are still unsent, or were until a moment ago.
	hasFile bool
	// held has the tallies that wait for a shard which takes nothing just now, or that a shard has turned away. They are
	// apart from the new ones, so that they can't take the room of the other shards' visits.
	held counter
}

// Open gives a Recorder, which takes up the entries that an earlier run left at the path.
func Open(path string, node Node, metrics prometheus.Registerer, logger *slog.Logger) *Recorder {
	unsent, err := loadUnsent(path)
	if err != nil {
		logger.Warn("the visits that were counted before the last stop are lost", "file", path, "error", err)
	}
	r := &Recorder{
		counter: counter{
			current:     newTallySet(0),
			undelivered: len(unsent), // Each entry has at least one tally.
			sendEarly:   make(chan struct{}, 1),
		},
		node:        node,
		path:        path,
		logger:      logger,
		lastRequest: fsm.Request{Lane: rand.Int64()}, //nolint:gosec // It has to be unique, not secret.
		unsent:      unsent,
		hasFile:     len(unsent) > 0 || err != nil,
		held:        counter{current: newTallySet(0)},
	}
	r.registerMetrics(metrics)
	return r
}

func (r *Recorder) registerMetrics(metrics prometheus.Registerer) {
	factory := promauto.With(metrics)
	factory.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "skiff_visits_unsent",
		Help: "Tallies of visits that this node has not got into the log yet.",
	}, func() float64 { return float64(r.unsentTallies() + r.held.unsentTallies()) })
	factory.NewCounterFunc(prometheus.CounterOpts{
		Name: "skiff_visits_dropped_total",
		Help: "Visits that were not counted, because too many tallies were waiting.",
	}, func() float64 { return float64(r.droppedVisits() + r.held.droppedVisits()) })
}

// Run sends every few seconds until the context ends, which must be after the last visit and before the log closes.
func (r *Recorder) Run(ctx context.Context) {
	ticker := time.NewTicker(sendInterval)
	defer ticker.Stop()
	for ctx.Err() == nil {
		select {
		case <-ticker.C:
			r.flush(ctx)
		case <-r.sendEarly:
			r.flush(ctx)
		case <-ctx.Done():
		}
	}
	r.flushOrSave()
}

// flush sends the entries that are left from earlier, and then what has been counted since.
func (r *Recorder) flush(ctx context.Context) {
	r.sendQueued(ctx)

	// While an entry is stuck, its shard's new visits stay in a counter. There they go on merging, in bounded memory.
	stuck := r.shardsWithUnsent()
	isFree := func(name string) bool { return !slices.Contains(stuck, name) }
	if !slices.ContainsFunc(r.node.Names(), isFree) {
		return
	}
	r.queueCounted(stuck)
	r.sendQueued(ctx)
}

// flushOrSave makes a last attempt to send all, and saves what is left for the next run.
func (r *Recorder) flushOrSave() {
	ctx, cancel := context.WithTimeout(context.Background(), lastSendTimeout)
	defer cancel()

	// In the second round, any tallies that a shard has turned away go to their new one.
	for range 2 {
		r.queueCounted(nil)
		r.sendQueued(ctx)
	}

	// Only entries can be saved.
	r.queueCounted(nil)
	if len(r.unsent) > 0 {
		r.save()
	}
}

func (r *Recorder) save() {
	kept := firstThatFit(r.unsent)
	if len(kept) < len(r.unsent) {
		r.logger.Warn("too many visits have waited for a quorum; the latest are lost")
	}
	if err := saveUnsent(r.path, kept); err != nil {
		r.logger.Error("the last visits are lost", "error", err)
	}
}

func (r *Recorder) shardsWithUnsent() []string {
	names := lists.Convert(r.unsent, unsentEntry.shard)
	slices.Sort(names)
	return slices.Compact(names)
}

// group is tallies that may share an entry. A shard refuses an entry as a whole, so those of links that are being moved
// travel apart.
type group struct {
	shard    string
	isMoving bool
}

// queueCounted turns what has been counted into unsent entries, but for the tallies of the stuck shards.
func (r *Recorder) queueCounted(stuck []string) {
	var pacer pace.Pacer
	groups := map[group][]stats.Tally{}
	// Each shard's list starts at about its final size, because growing it would make much garbage.
	perShard := r.unsentTallies() / max(1, len(r.node.Names()))
	for _, taken := range []iter.Seq[stats.Tally]{r.held.take(), r.take()} {
		for tally := range taken {
			pacer.Yield()
			g := group{shard: r.node.ShardOf(tally.Key), isMoving: r.node.IsMoving(tally.Key)}
			if groups[g] == nil && !g.isMoving {
				groups[g] = make([]stats.Tally, 0, perShard)
			}
			groups[g] = append(groups[g], tally)
		}
	}

	for g, tallies := range groups {
		if slices.Contains(stuck, g.shard) {
			r.held.putBack(tallies)
			continue
		}
		if err := r.queue(g.shard, tallies); err != nil {
			r.logger.Error("visits are lost", "error", err)
		}
	}
	r.countUndelivered()
}

func (r *Recorder) queue(name string, tallies []stats.Tally) error {
	commands, err := pack(tallies, r.node.ClusterVersion())
	if err != nil {
		return err
	}
	for _, command := range commands {
		r.lastRequest.Sequence++
		entry, err := fsm.Encode(r.lastRequest, link.At(r.node.Now()), command)
		if err != nil {
			return err
		}
		r.unsent = append(r.unsent, unsentEntry{Entry: entry, Shard: name, tallies: len(tallies) / len(commands)})
	}
	return nil
}

func (r *Recorder) countUndelivered() {
	tallies := 0
	for _, entry := range r.unsent {
		tallies += max(1, entry.tallies)
	}
	r.setUndelivered(tallies)
	r.held.setUndelivered(0)
}

// sendQueued sends each shard its unsent entries, in order, until one fails.
func (r *Recorder) sendQueued(ctx context.Context) {
	before := len(r.unsent)
	answers := shard.AskEach(r.shardsWithUnsent(), func(name string) ([]unsentEntry, error) {
		isForOther := func(entry unsentEntry) bool { return entry.shard() != name }
		queue := slices.DeleteFunc(slices.Clone(r.unsent), isForOther)
		for len(queue) > 0 {
			if err := r.send(ctx, &queue[0]); err != nil {
				return queue, err
			}
			queue = queue[1:]
		}
		return nil, nil
	})

	r.unsent = nil
	for _, answer := range answers {
		r.unsent = append(r.unsent, answer.Value...)
		if answer.Err != nil {
			r.logger.Debug("visits wait to be sent", "error", answer.Err)
		}
	}
	r.countUndelivered()

	// An entry that was turned away must leave the file before its tallies are sent anew, or a crash could double them.
	switch {
	case r.hasFile && len(r.unsent) == 0:
		_ = os.Remove(r.path)
		r.hasFile = false
	case r.hasFile && len(r.unsent) < before:
		r.save()
	}
}

// send returns nil if the entry need not be sent again.
func (r *Recorder) send(ctx context.Context, entry *unsentEntry) error {
	now := r.node.Now()
	isUntried := entry.Tried == 0
	if isUntried {
		entry.Tried = link.At(now)
	}
	if now.Sub(entry.Tried.UTC()) > fsm.ClientSessionLifetime/2 {
		// It may have been applied, and its client session may soon be forgotten. Then it would count twice.
		return nil
	}

	ctx, cancel := context.WithTimeout(ctx, proposeTimeout)
	defer cancel()
	// The entry may have been made before this node learnt the right time, and the leader would never take that stamp.
	result, err := r.node.Propose(ctx, entry.shard(), cluster.Growth, fsm.Restamp(entry.Entry, link.At(now)))

	isGone := errors.Is(err, shard.ErrGone)
	switch {
	case fsm.IsNotMine(result), isGone && isUntried:
		r.takeBack(*entry)
		return nil
	case errors.Is(err, cluster.ErrRefused), isGone:
		// Either the leader can't decode it, as after damage to the saved file, or nobody is left who knows whether it was
		// applied. It would hold up all later visits for ever.
		r.logger.Error("visits are lost", "error", err)
		return nil
	default:
		return err
	}
}

// takeBack is for an entry that certainly has not been applied. Its tallies are sorted by shard anew.
func (r *Recorder) takeBack(entry unsentEntry) {
	tallies, err := fsm.TalliesIn(entry.Entry)
	if err != nil {
		r.logger.Error("visits are lost", "error", err)
		return
	}
	r.held.putBack(tallies)
}
