package benchmark

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/skiff/skiff/internal/lab/loadclient"
	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/store"
	"github.com/skiff/skiff/internal/support/lists"
	"github.com/skiff/skiff/internal/visits/stats"
)

// pastDays is how far back the visits of the part "analytics" go. None is old enough to be rolled up.
const pastDays = 90

// visitedLink is a link of the dataset, and how many visits it is to get.
type visitedLink struct {
	key    link.Key
	visits int
}

// drawVisitedLinks spreads visits over the links of a lone node as the Zipfian reads do. The most visited come first.
func drawVisitedLinks(records, visits uint64) []visitedLink {
	drawRecord := loadclient.Reads(records, loadclient.Zipfian)
	byRecord := map[uint64]int{}
	for range visits {
		byRecord[drawRecord()]++
	}
	// A few records share their alias.
	byKey := map[link.Key]int{}
	for record, count := range byRecord {
		byKey[link.Key(aliasOf(siteURL(record)))] += count
	}

	links := make([]visitedLink, 0, len(byKey))
	for key, count := range byKey {
		links = append(links, visitedLink{key: key, visits: count})
	}
	slices.SortFunc(links, func(a, b visitedLink) int { return cmp.Compare(b.visits, a.visits) })
	return links
}

// storePastVisits counts visits in the database of a node that is stopped, as its aggregation would have over the months.
func storePastVisits(path string, links []visitedLink) error {
	db, err := store.Open(path, slog.Default())
	if err != nil {
		return err
	}
	return errors.Join(countPastVisits(db, links), db.Close())
}

func countPastVisits(db *store.Store, links []visitedLink) error {
	state, err := db.State()
	if err != nil {
		return err
	}
	inOrder := slices.SortedFunc(slices.Values(links), func(a, b visitedLink) int { return cmp.Compare(a.key, b.key) })
	visitors := newPastVisitors()

	const linksAtOnce = 50_000
	for chunk := range slices.Chunk(inOrder, linksAtOnce) {
		count := func(tx *store.Tx) error { return visitors.visitAll(tx, chunk) }
		if _, err := db.Update(state.AppliedIndex, count); err != nil {
			return err
		}
	}
	return nil
}

// pastVisitors draws when a visitor came, and from where. Each trait has a few common names and many rare ones.
type pastVisitors struct {
	random *rand.Rand
	now    link.Quarter

	referrers, countries, systems, browsers []string
}

func newPastVisitors() pastVisitors {
	v := pastVisitors{
		random:    rand.New(rand.NewPCG(1, 1)), //nolint:gosec // It only makes up visitors.
		now:       link.At(time.Now()).Quarter(),
		referrers: []string{"", "l.facebook.com", "t.co", "www.google.com", "m.facebook.com", "www.linkedin.com"},
		systems:   []string{"iOS", "Android", "Windows", "MacOS", "Linux"},
		browsers:  []string{"Chrome", "Safari", "Edge", "Firefox", "Samsung Browser"},
	}
	for i := range 500 {
		v.referrers = append(v.referrers, fmt.Sprintf("blog%d.example.org", i))
	}
	for i := range 150 {
		v.countries = append(v.countries, string([]rune{'A' + rune(i/26), 'A' + rune(i%26)}))
	}
	return v
}

// pick gives the name at position n about as often as 1/n says.
func (v pastVisitors) pick(names []string) string {
	position := int(math.Pow(float64(len(names)+1), v.random.Float64())) - 1
	return names[position]
}

func (v pastVisitors) visitAll(tx *store.Tx, links []visitedLink) error {
	rows, err := tx.Visited(lists.Convert(links, func(visited visitedLink) link.Key { return visited.key }))
	if err != nil {
		return err
	}
	changed := make([]*store.Visited, 0, len(links))
	for _, visited := range links {
		row, found := rows[visited.key]
		if !found {
			return fmt.Errorf("the dataset has no link %s", visited.key)
		}
		for _, quarter := range v.drawTimes(visited.visits) {
			if err := tx.CountVisits(row, v.drawVisit(quarter)); err != nil {
				return err
			}
		}
		changed = append(changed, row)
	}
	return tx.PutVisited(changed)
}

func (v pastVisitors) drawTimes(count int) []link.Quarter {
	times := make([]link.Quarter, count)
	for i := range times {
		times[i] = v.now - link.Quarter(v.random.IntN((pastDays-1)*int(link.QuartersPerDay)))
	}
	slices.Sort(times)
	return times
}

func (v pastVisitors) drawVisit(quarter link.Quarter) stats.Tally {
	source := &stats.Source{
		Referrer: v.pick(v.referrers),
		Country:  v.pick(v.countries),
		System:   v.pick(v.systems),
		Browser:  v.pick(v.browsers),
	}
	return stats.Tally{Day: quarter.Day(), Quarter: quarter, Visits: 1, Source: source}
}
