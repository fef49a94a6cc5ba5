//go:build browser

package dashboard_test

import (
	"log/slog"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/dustin/go-humanize"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/skiff/skiff/client"
	"github.com/skiff/skiff/internal/lab/testcluster"
	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/store"
	"github.com/skiff/skiff/internal/visits/stats"
)

// addPastVisits gives the tea shop's links eight weeks of visits. They go straight into the stopped node's database.
func addPastVisits(t *testing.T, n *testcluster.Node) {
	n.Stop()
	db, err := store.Open(n.Settings.Data.Database(), slog.Default())
	require.NoError(t, err)
	state, err := db.State()
	require.NoError(t, err)

	keys := []link.Key{"spring", "matcha", "tasting", "brew", "jobs"}
	_, err = db.Update(state.AppliedIndex, func(tx *store.Tx) error {
		rows, err := tx.Visited(keys)
		require.NoError(t, err)
		for rank, key := range keys {
			for _, tally := range pastVisits(rank) {
				require.NoError(t, tx.CountVisits(rows[key], tally))
			}
		}
		return tx.PutVisited(slices.Collect(maps.Values(rows)))
	})
	require.NoError(t, err)
	require.NoError(t, db.Close())
	n.Start()
	n.AwaitReady()
}

// pastVisits grow from week to week, and are fewer at weekends.
func pastVisits(rank int) []stats.Tally {
	random := rand.New(rand.NewPCG(uint64(rank), 0))
	pick := func(names ...string) string { return names[min(random.IntN(len(names)), random.IntN(len(names)))] }

	var tallies []stats.Tally
	today := link.At(time.Now()).Day()
	for day := today - 60; day < today; day++ {
		visits := (400 - 4*int(today-day) + random.IntN(90)) / (rank + 1)
		if weekday := day.Start().UTC().Weekday(); weekday == time.Saturday || weekday == time.Sunday {
			visits /= 2
		}
		for range visits {
			source := &stats.Source{
				Referrer:    pick("l.facebook.com", "", "l.instagram.com", "t.co", "m.facebook.com", "mail.google.com", "www.google.de"),
				Country:     pick("DE", "US", "GB", "AT", "JP", "FR"),
				System:      pick("iOS", "Android", "Windows", "MacOS"),
				Browser:     pick("Safari", "Chrome", "Firefox", "Edge"),
				UTMCampaign: []string{"spring-sale", "matcha-launch", "tasting", "", ""}[rank],
				UTMSource:   []string{"social", "newsletter", "poster", "", ""}[rank],
				UTMMedium:   []string{"paid", "email", "print", "", ""}[rank],
			}
			if rank == 0 {
				source.Target = pick("split 1: https://www.tea.example/spring-a", "split 2: https://www.tea.example/spring-b")
			}
			quarter := day.FirstQuarter() + link.Quarter(random.IntN(int(link.QuartersPerDay)))
			tallies = append(tallies, stats.Tally{Day: day, Quarter: quarter, Visits: 1, Source: source})
		}
	}
	return tallies
}

func TestReadingTheResults(t *testing.T) {
	n, ada := startTeaShop(t)
	addPastVisits(t, n)
	b := openBrowser(t, n)
	b.signIn(ada)
	requireShows := func(query client.AnalyticsQuery) {
		t.Helper()
		query.From = client.Date(b.value("[name=from]"))
		query.Zone = b.value("[name=tz]")
		want, err := n.As(ada).Analytics(t.Context(), query)
		require.NoError(t, err)
		require.Equal(t, humanize.Comma(want.Visits), b.text("#visits"))
	}

	b.press("Analytics")
	assert.Equal(t, "Asia/Tokyo", b.value("[name=tz]"))
	assert.Equal(t, 30, b.count(".chart g"))
	assert.Equal(t, 1, b.count(".chart polyline"))
	assert.Contains(t, b.text(".by-channel li"), "Facebook")
	assert.Contains(t, b.text(".by-country li"), "Germany")
	requireShows(client.AnalyticsQuery{})
	b.inspect("analytics")

	b.press("7 days")
	b.leave(chromedp.Click(chromedp.CSS(".by-tag a[href*='tag=newsletter']")))
	assert.Equal(t, 7, b.count(".chart g"))
	requireShows(client.AnalyticsQuery{Tags: []string{"newsletter"}})
	b.press("hour")
	b.inspect("analytics-of-tag")
	table := evaluate[string](b, `fetch(document.querySelector('.by-link a[href*=csv]').href).then((answer) => answer.text())`)
	assert.Equal(t, "name,visits\nmatcha,"+strings.ReplaceAll(b.text("#visits"), ",", "")+"\n", table)

	b.press("Clear")
	b.press("day")
	b.leave(chromedp.Click(chromedp.CSS(".by-link li a")))
	assert.Equal(t, "tea.link/spring", b.text("h1"))
	assert.Equal(t, 7, b.count(".chart g"))
	assert.Contains(t, b.text(".by-target"), "spring-b")
	requireShows(client.AnalyticsQuery{Alias: "spring"})
	b.inspect("analytics-of-link")

	b.open("-/analytics?days=1&tz=Asia/Kathmandu")
	assert.Equal(t, "Asia/Kathmandu", b.value("[name=tz]"), "the address goes before the browser")
	b.open("-/analytics?tz=Mars")
	assert.Contains(t, b.text("[role=alert]"), "Mars")
	b.inspect("analytics-refused")
}

func TestUTMFieldsAndQRCodes(t *testing.T) {
	n := testcluster.Start(t, 1).Nodes[0]
	b := openBrowser(t, n)
	b.signIn(admin)
	b.click("#composer summary")
	b.click("#utm summary")
	b.fill("original_url", "example.com/?utm_term=tea", "custom_alias", "a", "utm_source", "poster", "utm_campaign", markup)
	b.inspect("utm")
	b.press("Shorten")
	b.click(".at-end summary")
	b.inspect("qr-zip")

	b.open("-/link/edit?alias=a")
	assert.Equal(t, markup, b.value("#utm_campaign"))
	b.fill("utm_campaign", "", "utm_medium", "print")
	b.press("Save")
	assert.Equal(t, "https://example.com/?utm_term=tea&utm_source=poster&utm_medium=print", n.Visit("a").Body)

	b.press("Edit")
	b.fill("original_url", "https://example.com/new?utm_term=own")
	b.press("Save")
	assert.Equal(t, "https://example.com/new?utm_term=own&utm_source=poster&utm_medium=print", n.Visit("a").Body)

	b.click(".code summary")
	b.inspect("qr-style")
	const download = `{
		const form = document.querySelector('.code form');
		fetch(form.action + '?' + new URLSearchParams(new FormData(form))).then((answer) => answer.text());
	}`
	assert.Contains(t, evaluate[string](b, "%s", download), `width="1024"`)
}
