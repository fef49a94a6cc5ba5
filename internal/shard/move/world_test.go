package move_test

import (
	"context"
	"errors"
	"log/slog"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/stretchr/testify/require"

	"github.com/skiff/skiff/cluster"
	"github.com/skiff/skiff/fsm"
	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/shard/directory"
	"github.com/skiff/skiff/internal/shard/move"
	"github.com/skiff/skiff/internal/shard/slot"
	"github.com/skiff/skiff/internal/store"
)

// replica is a shard of one node, without Raft.
type replica struct {
	*fsm.Machine
	db *store.Store
	// log has every entry that it has applied.
	log []fsm.Entry
}

func newReplica(t *testing.T) *replica {
	return openReplica(t, filepath.Join(t.TempDir(), "skiff.db"))
}

func openReplica(t *testing.T, path string) *replica {
	db, err := store.Open(path, slog.Default())
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, db.Close()) })
	machine, err := fsm.New(db, nil, prometheus.NewRegistry())
	require.NoError(t, err)
	return &replica{Machine: machine, db: db}
}

func (r *replica) checksum(t *testing.T) string {
	view, err := r.View()
	require.NoError(t, err)
	defer view.Close()
	sum, err := view.Checksum(t.Context())
	require.NoError(t, err)
	return sum
}

// message is an entry on its way to a shard.
type message struct {
	shard string
	entry []byte
}

// world is a move.Shards with a bad network. It runs in one goroutine, so a seed decides all that happens.
type world struct {
	t      *testing.T
	random *rand.Rand
	now    link.Time
	names  []string
	shards map[string]*replica

	// faults is the chance that a message is dropped, and the chance that its answer is.
	faults float64
	sent   []message
	// between is what else happens before each message of a driver.
	between func()
	// holdings has those that the shards have had, for guards that act late.
	holdings []directory.Holding
}

var errLost = errors.New("the message was lost")

func (w *world) Now() link.Time { return w.now }

func (w *world) chance(probability float64) bool { return w.random.Float64() < probability }

// apply delivers an entry, and then checks the rule that must hold at every moment.
func (w *world) apply(shard string, data []byte) []byte {
	r := w.shards[shard]
	if len(data) > 0 {
		require.LessOrEqual(w.t, len(data), cluster.MaxEntryBytes)
		_, err := r.CheckEntry(data)
		require.NoError(w.t, err)
	}
	entry := fsm.Entry{Index: r.AppliedIndex() + 1, Data: data}
	results, err := r.Apply([]fsm.Entry{entry})
	require.NoError(w.t, err)
	r.log = append(r.log, entry)
	w.now += 1000

	if r.Holding().IsMoving() {
		w.holdings = append(w.holdings, *r.Holding())
	}
	var owned slot.Set
	for _, name := range w.names {
		theirs := w.shards[name].Holding().OwnedSlots()
		require.Equal(w.t, theirs, theirs.Without(owned), "a slot has two owners")
		owned = owned.With(theirs)
	}
	return results[0]
}

// Propose may lose the entry or its answer, and may deliver the entry again at any later time.
func (w *world) Propose(_ context.Context, shard string, _ cluster.Class, entry []byte) ([]byte, error) {
	w.between()
	w.sent = append(w.sent, message{shard: shard, entry: entry})
	if w.chance(w.faults) {
		return nil, errLost
	}
	result := w.apply(shard, entry)
	if w.chance(w.faults) {
		return nil, errLost
	}
	return result, nil
}

// StartRead reads at once, so the answer is as old as it can be by the time that it is used.
func (w *world) StartRead(_ context.Context, shard string, question move.Question) func() (move.Answer, error) {
	w.between()
	answer, err := question.AnswerFrom(w.shards[shard].db.Reader)
	require.NoError(w.t, err)
	return func() (move.Answer, error) { return answer, nil }
}

// CompareReplicas has nothing to compare, as a shard has one replica here.
func (w *world) CompareReplicas(context.Context, string) error {
	return nil
}

func (w *world) SyncCatalogue(_ context.Context, shard string) error {
	main := w.shards[directory.Main]
	for shard != directory.Main && w.shards[shard].Holding().Catalogue != main.Holding().Catalogue {
		from := w.shards[shard].Holding().Catalogue
		page, err := main.db.CatalogueAfter(from.Number)
		require.NoError(w.t, err)
		to := directory.Stamp{Origin: main.Holding().Catalogue.Origin, Number: page.Last}
		must(w, shard, fsm.CopyCatalogue{From: from, To: to, Changes: page.Changes, IsLast: page.IsLast})
	}
	return nil
}

// deliverLate delivers any message that has ever been sent, and most often a recent one.
func (w *world) deliverLate() {
	if len(w.sent) > 0 {
		late := mostlyRecent(w, w.sent)
		w.apply(late.shard, late.entry)
	}
}

func mostlyRecent[T any](w *world, history []T) T {
	age := int(w.random.ExpFloat64() * 8)
	if w.chance(0.1) {
		age = w.random.IntN(len(history))
	}
	return history[max(0, len(history)-1-age)]
}

// try applies a command with no fault, and gives its result or its refusal.
func try[R any](w *world, shard string, command fsm.Command[R]) (R, error) {
	entry, err := fsm.Encode(fsm.Request{}, w.now, command)
	require.NoError(w.t, err)
	return fsm.DecodeResult[R](w.apply(shard, entry))
}

func must[R any](w *world, shard string, command fsm.Command[R]) R {
	result, err := try(w, shard, command)
	require.NoError(w.t, err)
	return result
}

func (w *world) start(name string) {
	w.shards[name] = newReplica(w.t)
	raise, err := w.shards[name].RaiseEntry(fsm.ShardsVersion)
	require.NoError(w.t, err)
	w.apply(name, raise)
}

func (w *world) addShard(name string) {
	listed := must(w, directory.Main, fsm.FoundShard{Name: name, Founder: directory.Member{ID: name}, Family: "family"})
	w.start(name)
	must(w, name, fsm.BecomeShard{Name: name, Directory: *listed})
	w.names = append(w.names, name)
	require.NoError(w.t, w.SyncCatalogue(w.t.Context(), name))
}

// requireReplicasAgree applies each log again, in other transactions.
func (w *world) requireReplicasAgree() {
	for _, name := range w.names {
		original, follower := w.shards[name], newReplica(w.t)
		for entries := range slices.Chunk(original.log, 1+w.random.IntN(30)) {
			_, err := follower.Apply(entries)
			require.NoError(w.t, err)
		}
		require.Equal(w.t, original.checksum(w.t), follower.checksum(w.t), name)
	}
}
