package formattest

import (
	"cmp"
	"encoding/json"
	"net/http"
	"net/url"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/skiff/skiff/client"
	"github.com/skiff/skiff/internal/lab/testcluster"
	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/node"
)

const (
	password  = "open sesame, please"
	publicURL = "https://s.example"
)

// timeless keeps what the fixtures show from depending on the day or the port.
func timeless(s *node.Settings) {
	const twoCenturies = link.Lifetime(200 * 365 * 24 * time.Hour)
	s.PublicURL = publicURL
	s.DefaultTTL = twoCenturies
	s.KeepExpired = twoCenturies
	s.KeepDeleted = twoCenturies
	s.KeepVisits = twoCenturies
}

// newCluster gives one with no nodes yet, for the fixtures of a format.
//
// The history and the audit are swept after a year. So for the formats that have them, it is always the day after the writing.
func newCluster(t *testing.T, format int) *testcluster.Cluster {
	if format < companyFormat {
		return testcluster.New(t, timeless)
	}
	newestLink := readShown(t, fixtures(format)+"/data.json").Links[0]
	shift := time.Until(newestLink.CreationDate.AddDate(0, 0, 1))
	dayAfter := func(s *node.Settings) {
		s.ClockShift = func() time.Duration { return shift }
	}
	return testcluster.New(t, timeless, dayAfter)
}

// shown is all that the API tells an admin.
type shown struct {
	Links []client.Link
	Stats map[string]client.Stats
	Users []client.User
	Keys  []client.Key
	// Company is nil for the formats before companyFormat.
	Company *shownOfCompany `json:",omitempty"`
}

type shownOfCompany struct {
	Domains   []client.Domain
	Teams     []client.Team
	Deleted   []client.Link
	Histories map[string][]client.Change
	// Audit has no changes to links. Those of a removed user's links depend on whether the sweep has come first.
	Audit     []client.AuditEntry
	Webhooks  []client.Webhook
	Analytics map[client.Dimension][]client.AnalyticsRow
}

func readFile(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return data
}

func show(t *testing.T, n *testcluster.Node, format int) shown {
	ctx := t.Context()
	admin := n.Client()
	s := shown{Stats: map[string]client.Stats{}}

	links, err := admin.Links(ctx, client.LinkQuery{Limit: 100})
	require.NoError(t, err)
	s.Links = links.Links
	for _, l := range s.Links {
		if l.Domain == nil {
			s.Stats[l.Alias], err = admin.Stats(ctx, l.Alias)
		} else {
			s.Stats[l.ShortURL], err = admin.On(*l.Domain).Stats(ctx, l.Alias)
		}
		require.NoError(t, err)
	}

	users, err := admin.Users(ctx, "")
	require.NoError(t, err)
	for _, user := range users.Users {
		user.QuotaUsed = 0 // It depends on the day.
		s.Users = append(s.Users, user)

		keys, err := admin.Keys(ctx, user.Name, "")
		require.NoError(t, err)
		s.Keys = append(s.Keys, keys.Keys...)
	}

	if format >= companyFormat {
		s.Company = showCompany(t, admin, s.Links)
	}
	return s
}

func showCompany(t *testing.T, admin *client.Client, links []client.Link) *shownOfCompany {
	ctx := t.Context()
	domains, err := admin.Domains(ctx)
	require.NoError(t, err)
	teams, err := admin.Teams(ctx)
	require.NoError(t, err)
	deleted, err := admin.Links(ctx, client.LinkQuery{State: client.Deleted})
	require.NoError(t, err)
	webhooks, err := admin.Webhooks(ctx)
	require.NoError(t, err)

	return &shownOfCompany{
		Domains:   domains,
		Teams:     teams,
		Deleted:   deleted.Links,
		Histories: showHistories(t, admin, links),
		Audit:     showAudit(t, admin),
		Webhooks:  webhooks,
		Analytics: showAnalytics(t, admin),
	}
}

// showHistories has those of the links on registered domains, which have been through the most.
func showHistories(t *testing.T, admin *client.Client, links []client.Link) map[string][]client.Change {
	histories := map[string][]client.Change{}
	for _, l := range links {
		if l.Domain == nil {
			continue
		}
		changes, err := admin.On(*l.Domain).History(t.Context(), l.Alias)
		require.NoError(t, err)
		histories[l.ShortURL] = changes
	}
	return histories
}

func showAudit(t *testing.T, admin *client.Client) []client.AuditEntry {
	var entries []client.AuditEntry
	for _, kind := range []string{"user", "key", "team", "domain", "webhook"} {
		page, err := admin.Audit(t.Context(), client.AuditQuery{Kind: kind, Limit: 100})
		require.NoError(t, err)
		entries = append(entries, page.Changes...)
	}
	return entries
}

func showAnalytics(t *testing.T, admin *client.Client) map[client.Dimension][]client.AnalyticsRow {
	analytics := map[client.Dimension][]client.AnalyticsRow{}
	for _, by := range []client.Dimension{client.ByLink, client.ByDomain, client.ByChannel, client.ByDevice, client.ByTarget} {
		report, err := admin.Analytics(t.Context(), client.AnalyticsQuery{From: "2020-01-01", To: "2069-12-31", By: by})
		require.NoError(t, err)
		analytics[by] = report.Rows
	}
	return analytics
}

func readShown(t *testing.T, path string) shown {
	var s shown
	require.NoError(t, json.Unmarshal(readFile(t, path), &s))
	// The first release had no such lists, and today's shows them empty.
	for i := range s.Links {
		s.Links[i].Rules = append([]client.Rule{}, s.Links[i].Rules...)
		s.Links[i].Split = append([]client.Share{}, s.Links[i].Split...)
		s.Links[i].FormerAliases = append([]string{}, s.Links[i].FormerAliases...)
		s.Links[i].State = cmp.Or(s.Links[i].State, stateOfReleased(s.Links[i]))
	}
	return s
}

// stateOfReleased works out what the first release did not show. It had no start dates.
func stateOfReleased(l client.Link) client.State {
	hasEnded := l.ExpireDate != nil && l.ExpireDate.Before(time.Now())
	isUsedUp := l.VisitsLeft != nil && *l.VisitsLeft == 0
	if hasEnded || isUsedUp {
		return client.Expired
	}
	return client.Live
}

// awaitRest waits until the node has sent and aggregated all visits, and swept all but so many links.
func awaitRest(n *testcluster.Node, links int) {
	n.AwaitReady()
	n.AwaitMetric("skiff_visits_unsent", 0)
	n.AwaitMetric("skiff_visits_unfolded_bytes", 0)
	n.AwaitMetric("skiff_links_stored", float64(links))
}

func postForm(t *testing.T, n *testcluster.Node, path string, form url.Values, headers ...string) (int, http.Header) {
	headers = append(headers, "Content-Type", "application/x-www-form-urlencoded")
	body := strings.NewReader(form.Encode())
	reply, header := testcluster.Send(t, http.MethodPost, n.Web(path), body, headers...)
	return reply.Status, header
}

func signIn(t *testing.T, n *testcluster.Node, name string) (cookie string) {
	status, header := postForm(t, n, "-/sign-in", url.Values{"name": {name}, "password": {password}})
	require.Equal(t, http.StatusSeeOther, status)
	cookie, _, _ = strings.Cut(header.Get("Set-Cookie"), ";")
	return cookie
}
