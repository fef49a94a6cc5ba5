package api_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/skiff/skiff/client"
	"github.com/skiff/skiff/internal/lab/testcluster"
	"github.com/skiff/skiff/internal/node"
	"github.com/skiff/skiff/internal/support/lists"
)

const iPhoneSafari = "Mozilla/5.0 (iPhone; CPU iPhone OS 17_0 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) " +
	"Version/17.0 Mobile/15E148 Safari/604.1"

// eveningInLosAngeles is on 14 January there, and on the 15th in UTC.
var eveningInLosAngeles = time.Date(2041, time.January, 15, 5, 1, 0, 0, time.UTC)

func clockAt(start time.Time) testcluster.Option {
	shift := time.Until(start)
	return func(s *node.Settings) {
		s.ClockShift = func() time.Duration { return shift }
		s.TrustedProxies = []string{"127.0.0.1"}
	}
}

// awaitAnalytics waits until a report of everything has so many visits.
func awaitAnalytics(t *testing.T, api *client.Client, visits int64) {
	t.Helper()
	testcluster.Eventually(t, func() error {
		got, err := api.Analytics(t.Context(), client.AnalyticsQuery{})
		if err == nil && got.Visits != visits {
			return fmt.Errorf("%d visits", got.Visits)
		}
		return err
	})
}

// rowsOf gives a table as "name=visits", with commas between its rows.
func rowsOf(t *testing.T, api *client.Client, query client.AnalyticsQuery) string {
	t.Helper()
	got, err := api.Analytics(t.Context(), query)
	require.NoError(t, err)
	return strings.Join(lists.Convert(got.Rows, func(row client.AnalyticsRow) string { return fmt.Sprint(row.Name, "=", row.Visits) }), ", ")
}

// startCampaign gives a node whose links have had ten visits that evening, and the key of Ada, who owns two of them.
func startCampaign(t *testing.T) (n *testcluster.Node, ada string) {
	n = testcluster.Start(t, 1, clockAt(eveningInLosAngeles)).Nodes[0]
	ada = n.AddUser(client.NewUser{Name: "ada"})
	_, err := n.Client().CreateDomain(t.Context(), client.NewDomain{Host: "go.example"})
	require.NoError(t, err)
	n.MakeLink(ada, client.NewLink{
		OriginalURL: "https://example.com/",
		CustomAlias: "spring",
		Tags:        []string{"sale", "=cmd"},
		UTM:         client.UTM{Source: "poster", Campaign: "spring sale"},
		Rules:       []client.Rule{{When: client.Conditions{Device: []string{"ios"}}, URL: "https://apple.example/"}},
	})
	n.MakeLink(ada, client.NewLink{CustomAlias: "autumn", Tags: []string{"Sale"}})
	n.MakeLink(admin, client.NewLink{CustomAlias: "wiki", Domain: "go.example"})

	for _, host := range []string{"l.facebook.com", "m.facebook.com", "www.facebook.com"} {
		n.Visit("spring", "User-Agent", iPhoneSafari, "Referer", "https://"+host+"/", "CF-IPCountry", "US")
	}
	for range 2 {
		n.Visit("spring", "User-Agent", firefox, "Referer", "https://t.co/x", "CF-IPCountry", "DE")
		n.Visit("wiki", "User-Agent", firefox, "Host", "go.example")
	}
	for range 3 {
		n.Get("autumn")
	}
	n.Visit("spring", "User-Agent", previewBot)
	awaitAnalytics(t, n.Client(), 10)
	return n, ada
}

func TestAnalytics(t *testing.T) {
	n, ada := startCampaign(t)

	t.Run("every breakdown adds up", func(t *testing.T) {
		tables := map[client.Dimension]string{
			client.ByLink:        "spring=5, autumn=3, go.example/wiki=2",
			client.ByTag:         "Sale=8, =cmd=5, (none)=2",
			client.ByDomain:      "default=8, go.example=2",
			client.ByChannel:     "direct=5, Facebook=3, X=2",
			client.ByReferrer:    "direct=5, t.co=2, l.facebook.com=1, m.facebook.com=1, www.facebook.com=1",
			client.ByCountry:     "unknown=5, US=3, DE=2",
			client.ByDevice:      "desktop=4, mobile=3, unknown=3",
			client.ByBrowser:     "Firefox=4, Safari=3, unknown=3",
			client.BySystem:      "Linux=4, iOS=3, unknown=3",
			client.ByUTMSource:   "(none)=5, poster=5",
			client.ByUTMMedium:   "(none)=10",
			client.ByUTMCampaign: "(none)=5, spring sale=5",
			client.ByTarget:      "original_url=7, rule 1: https://apple.example/?utm_source=poster&utm_campaign=spring+sale=3",
			client.ByMonth:       "2040-12=0, 2041-01=10",
		}
		for by, want := range tables {
			assert.Equal(t, want, rowsOf(t, n.Client(), client.AnalyticsQuery{By: by}), by)
		}
		assert.Equal(t, "spring=5, (other)=5", rowsOf(t, n.Client(), client.AnalyticsQuery{By: client.ByLink, Limit: 1}))
	})

	t.Run("days are those of the zone", func(t *testing.T) {
		query := client.AnalyticsQuery{From: "2041-01-14", To: "2041-01-15", By: client.ByDay}
		assert.Equal(t, "2041-01-14=0, 2041-01-15=10", rowsOf(t, n.Client(), query))
		query.Zone = "America/Los_Angeles"
		assert.Equal(t, "2041-01-14=10, 2041-01-15=0", rowsOf(t, n.Client(), query))

		query = client.AnalyticsQuery{From: "2041-01-15T04:00:00Z", To: "2041-01-15T11:30:00+05:45", Zone: "Asia/Kathmandu", By: client.ByHour}
		const hours = "2041-01-15T09:00:00+05:45=0, 2041-01-15T10:00:00+05:45=10, 2041-01-15T11:00:00+05:45=0"
		assert.Equal(t, hours, rowsOf(t, n.Client(), query))

		nextWeek, err := n.Client().Analytics(t.Context(), client.AnalyticsQuery{From: "2041-01-21", To: "2041-01-27", By: client.ByDay, Compare: true})
		require.NoError(t, err)
		assert.Zero(t, nextWeek.Visits)
		assert.Equal(t, new(int64(10)), nextWeek.PreviousVisits)
		assert.Equal(t, new(int64(10)), nextWeek.Rows[1].PreviousVisits)
	})

	t.Run("filters narrow it, within what the key sees", func(t *testing.T) {
		filters := map[string]client.AnalyticsQuery{
			"spring=5, autumn=3": {Tags: []string{"sale"}},
			"spring=5":           {Tags: []string{"sale", "=cmd"}, Owner: "ada"},
			"go.example/wiki=2":  {Alias: "http://go.example/wiki"},
			"autumn=3":           {Alias: "autumn", Domain: client.DefaultDomain},
			"":                   {Alias: "autumn", Owner: "admin"},
		}
		for want, query := range filters {
			query.By = client.ByLink
			assert.Equal(t, want, rowsOf(t, n.Client(), query))
		}
		assert.Equal(t, "go.example=2", rowsOf(t, n.Client(), client.AnalyticsQuery{By: client.ByDomain, Alias: "go.example/wiki"}))
		assert.Equal(t, "spring=5, autumn=3", rowsOf(t, n.As(ada), client.AnalyticsQuery{By: client.ByLink}))
		assert.Empty(t, rowsOf(t, n.As(ada), client.AnalyticsQuery{By: client.ByLink, Owner: "admin"}))
		assert.Empty(t, rowsOf(t, n.As(ada), client.AnalyticsQuery{By: client.ByLink, Domain: "go.example"}))
	})

	t.Run("names stay text in CSV", func(t *testing.T) {
		file, err := n.Client().AnalyticsCSV(t.Context(), client.AnalyticsQuery{By: client.ByTag})
		require.NoError(t, err)
		assert.Equal(t, "name,visits\nSale,8\n'=cmd,5\n(none),2\n", string(file))
	})

	t.Run("mistakes are named", func(t *testing.T) {
		mistakes := map[string]string{
			"tz=Mars/Olympus":                       "Mars/Olympus",
			"tz=Local":                              "Local",
			"tz=../../etc/passwd":                   "time zone",
			"from=yesterday":                        "yesterday",
			"to=2041-02-30":                         "2041-02-30",
			"from=2041-01-10&to=2041-01-09":         "after its end",
			"from=0001-01-01":                       "1970",
			"from=1970-01-01&to=9998-01-01&by=hour": "10,000 hours",
			"by=planet":                             "planet",
			"zone=UTC":                              "zone",
		}
		for query, cause := range mistakes {
			reply, _ := call(t, n, admin, "GET analytics?"+query, "")
			assert.Equal(t, http.StatusUnprocessableEntity, reply.Status, query)
			assert.Contains(t, reply.Body, cause)
		}
	})

	t.Run("visits follow their link", func(t *testing.T) {
		byLink := client.AnalyticsQuery{By: client.ByLink}
		_, err := n.Client().On("").RenameLink(t.Context(), "spring", "lenz")
		require.NoError(t, err)
		require.NoError(t, n.Client().DeleteLink(t.Context(), "autumn"))
		assert.Equal(t, "lenz=5, go.example/wiki=2", rowsOf(t, n.Client(), byLink))
		_, err = n.Client().On("").RestoreLink(t.Context(), "autumn")
		require.NoError(t, err)
		assert.Equal(t, "lenz=5, autumn=3, go.example/wiki=2", rowsOf(t, n.Client(), byLink))
	})
}

func TestAViewerLearnsNoPartOfAProtectedTarget(t *testing.T) {
	n := testcluster.Start(t, 1).Nodes[0]
	viewer := n.As(n.AddUser(client.NewUser{Name: "val", Role: client.RoleViewer}))
	owner := n.AddUser(client.NewUser{Name: "ada"})
	everybody := []client.Rule{{When: client.Conditions{After: "2020-01-01"}, URL: "https://example.com/plan"}}
	n.MakeLink(owner, client.NewLink{CustomAlias: "always", MaxVisits: 5, UTM: client.UTM{Campaign: "merger"}})
	n.MakeLink(owner, client.NewLink{CustomAlias: "later", Rules: everybody})
	n.Visit("always")
	n.Visit("later")
	awaitAnalytics(t, viewer, 2)
	_, err := n.Client().EditLink(t.Context(), "later", client.LinkChange{Visibility: client.Set(client.Private)})
	require.NoError(t, err)

	// The first is read from the sums, and the second from the links.
	for _, query := range []client.AnalyticsQuery{{}, {Owner: "ada"}} {
		query.By = client.ByTarget
		assert.Equal(t, "original_url=1, rule 1: (hidden)=1", rowsOf(t, viewer, query))
		assert.Equal(t, "original_url=1, rule 1: https://example.com/plan=1", rowsOf(t, n.As(owner), query))
		query.By = client.ByUTMCampaign
		assert.Equal(t, "(hidden)=1, (none)=1", rowsOf(t, viewer, query))
		assert.Equal(t, "(none)=1, merger=1", rowsOf(t, n.As(owner), query))
		assert.Equal(t, "(none)=1, merger=1", rowsOf(t, n.Client(), query))
	}
	assert.Equal(t, "rule 1: (hidden)=1", rowsOf(t, viewer, client.AnalyticsQuery{Alias: "later", By: client.ByTarget}))

	seen, err := viewer.Link(t.Context(), "always")
	require.NoError(t, err)
	assert.Zero(t, seen.UTM)
}

func TestUTMValuesThatArePassedOnCount(t *testing.T) {
	n := testcluster.Start(t, 1).Nodes[0]
	own := client.UTM{Source: "own"}
	n.MakeLink(admin, client.NewLink{CustomAlias: "passes", UTM: own, ForwardQuery: true, OverrideQuery: true})
	n.MakeLink(admin, client.NewLink{CustomAlias: "keeps", UTM: own})
	for _, path := range []string{"passes?utm_source=poster", "passes", "keeps?utm_source=poster"} {
		n.Visit(path)
	}
	awaitAnalytics(t, n.Client(), 3)
	assert.Equal(t, "own=2, poster=1", rowsOf(t, n.Client(), client.AnalyticsQuery{By: client.ByUTMSource}))
}

func TestOldVisitsAreRolledUpAndKeepTheirDays(t *testing.T) {
	n := testcluster.StartOneShard(t, 1, clockAt(eveningInLosAngeles)).Nodes[0]
	n.MakeLink(admin, client.NewLink{CustomAlias: "a"})
	n.Visit("a", "Referer", "https://t.co/")
	awaitAnalytics(t, n.Client(), 1)
	before, err := n.Client().Stats(t.Context(), "a")
	require.NoError(t, err)

	n.Stop()
	clockAt(eveningInLosAngeles.AddDate(0, 0, 91))(&n.Settings)
	n.Start()
	n.AwaitReady()
	query := client.AnalyticsQuery{From: "2041-01-14", To: "2041-01-15", Zone: "America/Los_Angeles", By: client.ByDay}
	testcluster.Eventually(t, func() error {
		got, err := n.Client().Analytics(t.Context(), query)
		if err == nil && (got.CoarseVisits != 1 || got.CoarseUntil != "2041-01-15") {
			return fmt.Errorf("got %+v", got)
		}
		return err
	})
	assert.Equal(t, "2041-01-14=0, 2041-01-15=1", rowsOf(t, n.Client(), query))
	query.By = client.ByChannel
	assert.Equal(t, "unknown=1", rowsOf(t, n.Client(), query))

	after, err := n.Client().Stats(t.Context(), "a")
	require.NoError(t, err)
	assert.Equal(t, before, after)
}
