package fsm_test

import (
	"cmp"
	"database/sql"
	"fmt"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/skiff/skiff/fsm"
	"github.com/skiff/skiff/internal/account"
	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/store"
	"github.com/skiff/skiff/internal/visits/report"
	"github.com/skiff/skiff/internal/visits/stats"
)

// reportModel has a replica, and every visit that its links should have.
type reportModel struct {
	*replica
	t      *testing.T
	random *rand.Rand
	owner  member
	now    link.Time
	// live and binned have the visits of each link.
	live, binned map[link.Key][]stats.Tally
	hasVersion2  bool
}

const modelDays = 6

var modelKeys = []link.Key{"a", "b", "c", "d"}

// tagsInModel gives the first two links a tag in common. The last has none.
func tagsInModel(key link.Key) []string {
	return map[link.Key][]string{"a": {"x", "y"}, "b": {"y"}, "c": {"z"}}[key]
}

func TestReportsMatchEveryVisitThroughTheUpgradeTheBinAndRollUps(t *testing.T) {
	for seed := range uint64(4) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			r := openReplica(t, filepath.Join(t.TempDir(), "skiff.db"))
			defer r.close()
			run(r, noSession, 0, fsm.Bootstrap{AdminKey: adminKey})
			m := reportModel{
				replica: r,
				t:       t,
				random:  rand.New(rand.NewPCG(seed, 0)),
				owner:   r.addUser("ada", account.Member, account.Unlimited),
				live:    map[link.Key][]stats.Tally{},
				binned:  map[link.Key][]stats.Tally{},
			}
			for step := range 120 {
				if step == 15 {
					m.raiseVersion()
				}
				m.takeStep()
				m.requireReports()
			}
			m.requireNothingLeftAfterPurge()
		})
	}
}

func (m *reportModel) raiseVersion() {
	raise, err := m.RaiseEntry(fsm.Version)
	require.NoError(m.t, err)
	_, err = m.Apply([]fsm.Entry{{Index: m.AppliedIndex() + 1, Data: raise}})
	require.NoError(m.t, err)
	m.hasVersion2 = true
}

func (m *reportModel) takeStep() {
	m.now += second
	key := modelKeys[m.random.IntN(len(modelKeys))]
	_, isLive := m.live[key]
	_, isBinned := m.binned[key]
	switch choice := m.random.IntN(10); {
	case isBinned && choice < 7:
		run(m.replica, noSession, m.now, fsm.Restore{By: adminKey, Alias: key})
		m.live[key] = m.binned[key]
		delete(m.binned, key)
	case !isLive:
		claim := m.owner.claim(string(key), link.Never)
		claim.Tags = tagsInModel(key)
		run(m.replica, noSession, m.now, create(claim))
		m.live[key] = nil
		delete(m.binned, key)
	case choice == 0 && m.hasVersion2:
		m.deleteWithVisitsPending(key)
	case choice == 1 && m.hasVersion2:
		m.rollUp(key, link.Day(1+m.random.IntN(modelDays)))
	default:
		m.visit(key)
		run(m.replica, noSession, 0, fsm.Aggregate{Bytes: 1 << 20})
	}
}

func (m *reportModel) visit(key link.Key) {
	createdAt := m.link(string(key)).CreatedAt
	tallies := make([]stats.Tally, 1+m.random.IntN(300))
	for i := range tallies {
		quarter := link.QuartersPerDay + link.Quarter(m.random.IntN(modelDays*int(link.QuartersPerDay)))
		source := &stats.Source{Referrer: fmt.Sprint("site", m.random.IntN(5)), Country: "DE", Bot: m.random.IntN(10) == 0}
		tallies[i] = stats.Tally{Key: key, CreatedAt: createdAt, Day: quarter.Day(), Quarter: quarter, Visits: 2, Source: source}
	}
	run(m.replica, noSession, 0, countOf(m.t, tallies...))

	for _, tally := range tallies {
		if !m.hasVersion2 && tally.Source.Bot {
			continue // Format 1 keeps no day for those.
		}
		if !m.hasVersion2 {
			tally.Quarter = 0
		}
		m.live[key] = append(m.live[key], tally)
	}
}

func (m *reportModel) deleteWithVisitsPending(key link.Key) {
	m.visit(key)
	run(m.replica, noSession, m.now, fsm.Delete{By: adminKey, Aliases: []string{string(key)}})
	run(m.replica, noSession, 0, fsm.Aggregate{Bytes: 1 << 20})
	m.binned[key] = m.live[key]
	delete(m.live, key)
}

func (m *reportModel) rollUp(key link.Key, before link.Day) {
	run(m.replica, noSession, 0, fsm.RollUpVisits{Aliases: []link.Key{key}, Before: before, Pages: 1000})
	for i, tally := range m.live[key] {
		if tally.Day < before {
			m.live[key][i].Quarter = 0
		}
	}
}

func (m *reportModel) requireReports() {
	// These are the days of a zone that is 5:45 ahead of UTC.
	edgeOf := func(day link.Day) report.Edge { return report.Edge{Quarter: day.FirstQuarter() - 23, Day: day} }
	first := link.Day(2 + m.random.IntN(3))
	question := report.Question{
		Range:      report.Edges{edgeOf(first), edgeOf(first + 1), edgeOf(first + 2)},
		Earlier:    report.Edges{edgeOf(first - 1), edgeOf(first)},
		WithLabels: true,
		WithTags:   true,
		TopLinks:   2,
	}

	filters := []struct {
		filter store.Filter
		keys   []link.Key
	}{
		{store.Filter{}, modelKeys},
		{store.Filter{Owner: m.owner.id}, modelKeys},
		{store.Filter{Tags: []string{"Y"}}, []link.Key{"a", "b"}},
	}
	for _, next := range filters {
		got, err := m.db.Report(m.t.Context(), next.filter, question)
		require.NoError(m.t, err)
		m.requireReport(got, question, next.keys)
	}
	got, err := m.db.ReportOfLink(m.t.Context(), "a", store.Filter{}, question)
	require.NoError(m.t, err)
	m.requireReport(got, question, []link.Key{"a"})
}

// partIn gives the position of the part that has a tally, or -1.
func partIn(edges report.Edges, tally stats.Tally) int {
	for part := range len(edges) - 1 {
		start, end := edges[part], edges[part+1]
		if tally.Quarter == 0 && start.Day <= tally.Day && tally.Day < end.Day {
			return part
		}
		if tally.Quarter != 0 && start.Quarter <= tally.Quarter && tally.Quarter < end.Quarter {
			return part
		}
	}
	return -1
}

func (m *reportModel) requireReport(got report.Report, question report.Question, keys []link.Key) {
	want := report.Report{Series: make([]int64, 2), Earlier: make([]int64, 1)}
	names := map[string]int64{}
	byLink := map[link.Key]int64{}
	for _, key := range keys {
		for _, tally := range m.live[key] {
			if partIn(question.Earlier, tally) == 0 && !tally.Source.Bot {
				want.Earlier[0] += tally.Visits
			}
			part := partIn(question.Range, tally)
			if part < 0 {
				continue
			}
			if tally.Source.Bot {
				want.Bots += tally.Visits
				continue
			}
			want.Series[part] += tally.Visits
			byLink[key] += tally.Visits
			for _, tag := range tagsInModel(key) {
				names["tag "+tag] += tally.Visits
			}
			if tally.Quarter == 0 {
				want.Coarse += tally.Visits
				continue
			}
			names[tally.Source.Referrer] += tally.Visits
			names[tally.Source.Country] += tally.Visits
		}
	}

	require.Equal(m.t, want.Series, got.Series)
	require.Equal(m.t, want.Series[0]+want.Series[1], got.Visits)
	require.Equal(m.t, want.Earlier, got.Earlier)
	require.Equal(m.t, want.Bots, got.Bots)
	require.Equal(m.t, want.Coarse, got.Coarse)
	require.Equal(m.t, got.Visits-byLink["d"], got.Tagged)
	require.Equal(m.t, names, namesIn(got))

	ranked := slices.SortedFunc(maps.Values(byLink), func(a, b int64) int { return cmp.Compare(b, a) })
	require.Len(m.t, got.Links, min(len(ranked), question.TopLinks))
	for place, top := range got.Links {
		require.Equal(m.t, ranked[place], top.Visits)
		require.Equal(m.t, byLink[top.Key], top.Visits)
	}
}

func namesIn(found report.Report) map[string]int64 {
	names := map[string]int64{}
	for _, count := range found.Labels {
		names[count.Name] = count.Visits
	}
	for _, count := range found.Tags {
		names["tag "+count.Name] = count.Visits
	}
	return names
}

func (m *reportModel) requireNothingLeftAfterPurge() {
	for _, key := range modelKeys {
		run(m.replica, noSession, m.now, fsm.Delete{By: adminKey, Aliases: []string{string(key)}, Purge: true})
	}
	for run(m.replica, noSession, 0, fsm.RollUpSums{Before: modelDays + 1}) {
	}
	clear(m.live)
	m.requireReports()

	db, err := sql.Open("sqlite3", m.path)
	require.NoError(m.t, err)
	defer db.Close()
	for _, table := range []string{"visits", "visit_days", "visit_pages", "visit_sums WHERE has_detail"} {
		var rows int
		require.NoError(m.t, db.QueryRow(`SELECT count(*) FROM `+table).Scan(&rows))
		require.Zero(m.t, rows, table)
	}
}
