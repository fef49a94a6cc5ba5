package visits

import (
	"context"
	"fmt"
	"log/slog"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/skiff/skiff/cluster"
	"github.com/skiff/skiff/fsm"
	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/store"
	"github.com/skiff/skiff/internal/visits/stats"
)

// oneShard sends all to one log.
type oneShard struct {
	log Leader
}

func (oneShard) Names() []string         { return []string{"main"} }
func (oneShard) ShardOf(link.Key) string { return "main" }
func (oneShard) ClusterVersion() int     { return 1 }
func (oneShard) IsMoving(link.Key) bool  { return false }
func (oneShard) Now() time.Time          { return time.Now() }

func (s oneShard) Propose(ctx context.Context, _ string, class cluster.Class, entry []byte) ([]byte, error) {
	return s.log.Propose(ctx, class, entry)
}

// flakyLog applies every entry, and may lose the answer.
type flakyLog struct {
	*fsm.Machine
	mu           sync.Mutex
	losesAnswers atomic.Bool
}

func (*flakyLog) Leading() bool  { return true }
func (*flakyLog) Now() time.Time { return time.Now() }

func (l *flakyLog) Propose(_ context.Context, _ cluster.Class, entry []byte) ([]byte, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if _, err := l.Apply([]fsm.Entry{{Index: l.AppliedIndex() + 1, Data: entry}}); err != nil {
		return nil, err
	}
	if l.losesAnswers.Load() {
		return nil, cluster.ErrNoQuorum
	}
	return nil, nil
}

// runWithTenVisits is one run of a node, from its start to a clean stop. It lasts for several sends.
func runWithTenVisits(t *testing.T, path string, log Leader, visited link.Link) {
	recorder := Open(path, oneShard{log: log}, prometheus.NewRegistry(), slog.Default())
	ctx, stop := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() { recorder.Run(ctx) })
	for range 10 {
		<-time.After(1100 * time.Millisecond)
		recorder.Count(visited, stats.Source{}, 0)
	}
	stop()
	running.Wait()
}

func TestLostAnswersAndRestartsNeitherLoseNorRepeatAVisit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		folder := t.TempDir()
		l := link.Link{Alias: "a", URL: "u", ExpiresAt: link.Never}
		db, err := store.Open(filepath.Join(folder, "skiff.db"), slog.Default())
		require.NoError(t, err)
		defer db.Close()
		_, err = db.Update(0, func(tx *store.Tx) error { return tx.Insert(0, link.Record{Link: l}) })
		require.NoError(t, err)
		log := &flakyLog{}
		log.Machine, err = fsm.New(db, nil, prometheus.NewRegistry())
		require.NoError(t, err)

		path := filepath.Join(folder, "visits.unsent")
		for _, losesAnswers := range []bool{true, true, false} {
			log.losesAnswers.Store(losesAnswers)
			runWithTenVisits(t, path, log, l)
		}
		assert.NoFileExists(t, path)

		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		before := log.AppliedIndex()
		Aggregate(ctx, log, log.PendingVisitBytes, slog.Default())
		assert.Equal(t, before+1, log.AppliedIndex(), "with nothing pending, nothing is written")
		record, _, err := db.Record("a")
		require.NoError(t, err)
		assert.EqualValues(t, 30, record.Visits)
	})
}

// checkingLog refuses what the leader would, and counts the rest.
type checkingLog struct {
	accepted int
}

func (*checkingLog) Leading() bool  { return true }
func (*checkingLog) Now() time.Time { return time.Now() }

func (l *checkingLog) Propose(_ context.Context, _ cluster.Class, entry []byte) ([]byte, error) {
	if string(entry) == "damaged" {
		return nil, cluster.ErrRefused
	}
	l.accepted++
	return nil, nil
}

func TestASavedEntryThatIsRefusedHoldsUpNoLaterVisits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		path := filepath.Join(t.TempDir(), "visits.unsent")
		require.NoError(t, saveUnsent(path, []unsentEntry{{Entry: []byte("damaged")}}))

		log := &checkingLog{}
		runWithTenVisits(t, path, log, link.Link{Alias: "a"})
		assert.Positive(t, log.accepted)
		assert.NoFileExists(t, path)
	})
}

func TestMemoryAndEntriesStayBounded(t *testing.T) {
	c := counter{current: newTallySet(0)}
	long := strings.Repeat("𝔸", link.MaxAliasLength-6)
	for i := range 100_000 {
		visited := link.Link{Alias: long + fmt.Sprint(i%2)}
		source := stats.Source{Referrer: fmt.Sprintf("%0250d", i), Browser: "Firefox"}
		c.Count(visited, source, 0)
	}
	tallies := slices.Collect(c.take())
	assert.Len(t, tallies, maxVisitors+2, "each of the two links has one more tally, for all other referrers")
	var visits int64
	for _, tally := range tallies {
		visits += tally.Visits
	}
	assert.EqualValues(t, 100_000, visits)

	commands, err := pack(tallies, fsm.GroupedTalliesVersion)
	require.NoError(t, err)
	for _, command := range commands {
		entry, err := fsm.Encode(fsm.Request{}, 0, command)
		require.NoError(t, err)
		assert.Less(t, len(entry), cluster.MaxEntryBytes)
	}

	// Tallies that are in the log no longer count as unsent.
	c.setUndelivered(0)
	for i := range maxTallies + 10 {
		c.Count(link.Link{Alias: fmt.Sprint(i)}, stats.Source{}, 0)
	}
	// This visit finds a tally, because its source is left out.
	c.Count(link.Link{Alias: "0"}, stats.Source{Browser: "Firefox"}, 0)
	assert.Equal(t, maxTallies, c.unsentTallies())
	assert.EqualValues(t, 10, c.droppedVisits())
}
