package api_test

import (
	"fmt"
	"net/http"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/skiff/skiff/client"
	"github.com/skiff/skiff/internal/lab/testcluster"
	"github.com/skiff/skiff/internal/node"
)

func TestVisitsAddUpOnEveryNode(t *testing.T) {
	c := testcluster.Start(t, 3, func(s *node.Settings) {
		// Only the first node believes the headers of a proxy, and the third counts no visits.
		s.Visits = s.ID != "node3"
		if s.ID == "node1" {
			s.TrustedProxies = []string{"127.0.0.1"}
		}
	})
	c.Nodes[0].MakeLink(admin, client.NewLink{CustomAlias: "a"})
	started := time.Now()
	for _, n := range c.Nodes {
		n.Visit("a", "User-Agent", firefox,
			"Referer", "https://news.example/private/path", "CF-IPCountry", "DE", "X-Forwarded-For", "192.0.2.77")
		n.Get("a")
		n.Visit("a", "User-Agent", previewBot)
		testcluster.Send(t, http.MethodHead, n.Web("a"), nil)
		testcluster.Send(t, http.MethodHead, n.Plain("a"), nil)
	}
	halves := func(name, rest string) []client.Count {
		return []client.Count{{Name: name, Visits: 2}, {Name: rest, Visits: 2}}
	}
	want := client.Stats{
		Visits:    4,
		BotVisits: 2,
		ByDay:     []client.DayCount{{Day: started.UTC().Format(time.DateOnly), Visits: 4}},
		Referrers: halves("direct", "news.example"),
		Browsers:  halves("Firefox", "unknown"),
		Systems:   halves("Linux", "unknown"),
		Countries: []client.Count{{Name: "unknown", Visits: 3}, {Name: "DE", Visits: 1}},
	}
	for _, n := range c.Nodes {
		testcluster.Eventually(t, func() error {
			got, err := n.Client().Stats(t.Context(), "a")
			if err != nil {
				return err
			}
			if !reflect.DeepEqual(want, got) {
				return fmt.Errorf("got %+v", got)
			}
			return nil
		})
	}
	assert.Less(t, time.Since(started), 10*time.Second)

	var backup strings.Builder
	_, err := c.Nodes[0].Client().Backup(t.Context(), &backup)
	require.NoError(t, err)
	assert.NotRegexp(t, `192\.0\.2\.77|private/path`, backup.String())
	// The directory of shards has the nodes' own addresses.
	if !testcluster.HasHiddenShard() {
		assert.NotContains(t, backup.String(), "127.0.0.1")
	}
}

func TestCleanStopWithoutAQuorumLosesNoVisit(t *testing.T) {
	c := testcluster.StartOneShard(t, 3)
	c.Nodes[0].MakeLink(admin, client.NewLink{CustomAlias: "a"})
	c.Settle()
	for _, n := range c.Nodes {
		for range 5 {
			assert.Equal(t, redirected, n.Visit("a"))
		}
		n.Stop()
	}
	assert.FileExists(t, c.Nodes[2].Settings.Data.UnsentVisits())
	for _, n := range c.Nodes {
		n.Start()
	}
	for _, n := range c.Nodes {
		n.AwaitMetric("skiff_visits_unsent", 0)
	}
	leader := c.Settle()
	leader.AwaitMetric("skiff_visits_unfolded_bytes", 0)
	assert.InDelta(t, 15, leader.Metric("skiff_visits_stored"), 0)
}
