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

const password = "open sesame, please"

// timeless keeps what the fixtures show from depending on the day or the port.
func timeless(s *node.Settings) {
	const twoCenturies = link.Lifetime(200 * 365 * 24 * time.Hour)
	s.PublicURL = "https://s.example"
	s.DefaultTTL = twoCenturies
	s.KeepExpired = twoCenturies
}

// shown is all that the API tells an admin.
type shown struct {
	Links []client.Link
	Stats map[string]client.Stats
	Users []client.User
	Keys  []client.Key
}

func readFile(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return data
}

func show(t *testing.T, n *testcluster.Node) shown {
	ctx := t.Context()
	admin := n.Client()
	s := shown{Stats: map[string]client.Stats{}}

	links, err := admin.Links(ctx, client.LinkQuery{Limit: 100})
	require.NoError(t, err)
	s.Links = links.Links
	for _, l := range s.Links {
		s.Stats[l.Alias], err = admin.Stats(ctx, l.Alias)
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
	return s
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
