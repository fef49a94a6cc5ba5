package api_test

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/skiff/skiff/client"
	"github.com/skiff/skiff/internal/lab/testcluster"
	"github.com/skiff/skiff/internal/node"
)

// Two user agents.
const (
	firefox    = "Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0"
	previewBot = "Slackbot-LinkExpanding 1.0 (+https://api.slack.com/robots)"
)

func TestTargetsArriveByteForByte(t *testing.T) {
	n := testcluster.Start(t, 1).Nodes[0]
	cases, err := os.ReadFile("testdata/targets.tsv")
	require.NoError(t, err)
	lines := strings.Split(strings.TrimSpace(string(cases)), "\n")
	for _, line := range lines[1:] { // The first line is the header.
		url, want, _ := strings.Cut(line, "\t")
		made, err := n.Client().CreateLink(t.Context(), client.NewLink{OriginalURL: url})
		if cause, refused := strings.CutPrefix(want, "refused: "); refused {
			assertRefused(t, http.StatusUnprocessableEntity, strings.TrimPrefix(cause, "scheme "), err)
			continue
		}
		require.NoError(t, err)
		assert.Equal(t, url, made.OriginalURL)
		assert.Equal(t, testcluster.Reply{Status: http.StatusFound, Body: want}, n.Visit(made.Alias+"?dropped"))
		n.RequireServes(made.Alias, url)
	}
}

func TestRedirectOptions(t *testing.T) {
	n := testcluster.Start(t, 1).Nodes[0]
	n.MakeLink(admin, client.NewLink{
		CustomAlias:    "query",
		OriginalURL:    target + "?a=%2f#end",
		ForwardQuery:   true,
		RedirectStatus: 307,
	})
	assert.Equal(t, testcluster.Reply{Status: 307, Body: target + "?a=%2f&b=1+2&b;c#end"}, n.Visit("query?b=1+2&b;c"))
	reply, _ := testcluster.Send(t, http.MethodPost, n.Web("query"), strings.NewReader("data"))
	assert.Equal(t, http.StatusTemporaryRedirect, reply.Status)

	n.MakeLink(admin, client.NewLink{CustomAlias: "v1.", RedirectStatus: 301})
	soon := client.Set(client.At(time.Now().Add(100 * time.Second)))
	n.MakeLink(admin, client.NewLink{CustomAlias: "v1", RedirectStatus: 308, ExpireDate: soon})
	statusAndCaching := map[string]string{
		"v1.":  "301 private, max-age=3600$",
		"v1":   `308 private, max-age=\d\d$`,
		"v1).": "308",
		"v1/":  "308",
	}
	for path, want := range statusAndCaching {
		reply, header := testcluster.Send(t, http.MethodGet, n.Web(path), nil)
		assert.Regexp(t, want, fmt.Sprint(reply.Status, " ", header.Get("Cache-Control")), path)
	}
	assert.Equal(t, http.StatusNotFound, n.Get("v1/").Status, "the plain port trims nothing")
	assert.Equal(t, testcluster.Reply{Status: http.StatusFound, Body: "/-/"}, n.Visit(""))
}

func TestTargetIsCheckedAgainAtEachRedirect(t *testing.T) {
	c := testcluster.Start(t, 3, func(s *node.Settings) { s.Schemes = []string{"https", "http", "mailto"} })
	n := c.Nodes[0]
	n.MakeLink(admin, client.NewLink{CustomAlias: "web"})
	n.MakeLink(admin, client.NewLink{CustomAlias: "mail", OriginalURL: "mailto:a@example.org"})
	assert.Equal(t, "mailto:a@example.org", n.Visit("mail").Body)
	testcluster.Eventually(t, func() error {
		alias := n.Shorten(c.Nodes[1].Web("a"))
		if reply := n.Visit(alias); reply.Status != http.StatusOK {
			return fmt.Errorf("a link to another node gave %+v", reply)
		}
		return nil
	})

	n.Stop()
	n.Settings.Schemes = []string{"https"}
	n.Settings.BlockedDomains = []string{"example.com"}
	n.Settings.RootRedirect = "https://example.org/home"
	n.Start()
	for _, alias := range []string{"web", "mail"} {
		assert.Equal(t, testcluster.Reply{Status: http.StatusOK}, n.Visit(alias))
	}
	assert.Equal(t, "https://example.org/home", n.Visit("").Body)
}

func TestPrivateLink(t *testing.T) {
	c := testcluster.Start(t, 3)
	n := c.Nodes[0]
	ada := n.AddUser(client.NewUser{Name: "ada"})
	bob := n.AddUser(client.NewUser{Name: "bob"})
	n.MakeLink(admin, client.NewLink{CustomAlias: "a", AllowedUsers: []string{"ada"}, RedirectStatus: 301})
	for _, n := range c.Nodes {
		reply, header := testcluster.Send(t, http.MethodGet, n.Web("a"), nil, "Authorization", "Bearer "+ada)
		assert.Equal(t, http.StatusMovedPermanently, reply.Status)
		assert.Equal(t, "no-store", header.Get("Cache-Control"))
		assert.Equal(t, locked, n.Visit("a", "X-Api-Key", bob))
		assert.Equal(t, http.StatusUnauthorized, n.Get("a").Status)
	}
	require.NoError(t, n.Client().DeleteUser(t.Context(), "ada"))
	laterAda := n.AddUser(client.NewUser{Name: "ada"})
	assert.Equal(t, locked, n.Visit("a", "X-Api-Key", laterAda), "a later user of that name inherits nothing")

	n.MakeLink(admin, client.NewLink{Strategy: client.Hash, Visibility: client.Private})
	for _, n := range c.Nodes {
		assert.NotContains(t, strings.Join(n.Events(), "\n"), target)
	}
}

func TestPasswordLink(t *testing.T) {
	c := testcluster.Start(t, 3)
	c.Nodes[0].MakeLink(admin, client.NewLink{
		CustomAlias:    "a",
		Password:       "sésame & co",
		RedirectStatus: 308,
		ForwardQuery:   true,
	})
	n := c.Nodes[1]
	guess := func(form string) (testcluster.Reply, http.Header) {
		return testcluster.Send(t, http.MethodPost, n.Web("a?b"), strings.NewReader(form),
			"Content-Type", "application/x-www-form-urlencoded")
	}
	form, header := testcluster.Send(t, http.MethodGet, n.Web("a"), nil)
	assert.Equal(t, http.StatusUnauthorized, form.Status)
	assert.Contains(t, form.Body, `name="password"`)
	assert.Equal(t, "no-store", header.Get("Cache-Control"))
	assert.Equal(t, http.StatusUnauthorized, n.Get("a").Status)

	reply, header := guess("password=s%C3%A9same+%26+co")
	assert.Equal(t, http.StatusSeeOther, reply.Status, "a 308 would post the password on")
	assert.Equal(t, target+"?b", header.Get("Location"))
	for range 5 {
		reply, _ = guess("password=wrong")
		assert.Contains(t, reply.Body, "The password is wrong.")
		assert.NotContains(t, reply.Body, target)
	}
	reply, header = guess("password=s%C3%A9same+%26+co")
	assert.Equal(t, http.StatusTooManyRequests, reply.Status)
	assert.NotEmpty(t, header.Get("Retry-After"))
}

func TestLimitedLinkOpensExactlyThatOften(t *testing.T) {
	c := testcluster.Start(t, 3)
	n := c.Nodes[0]
	n.MakeLink(admin, client.NewLink{CustomAlias: "a", MaxVisits: 3})
	for method, agent := range map[string]string{http.MethodHead: "curl/8.5.0", http.MethodGet: previewBot} {
		for range 4 {
			reply, header := testcluster.Send(t, method, n.Web("a"), nil, "User-Agent", agent)
			assert.Equal(t, http.StatusOK, reply.Status)
			assert.NotContains(t, fmt.Sprint(reply, header), "example.com")
			assert.Equal(t, "no-store", header.Get("Cache-Control"))
		}
	}
	assert.Equal(t, http.StatusUnauthorized, n.Get("a").Status)
	open := func(n *testcluster.Node) int { return n.Visit("a", "User-Agent", "curl/8.5.0").Status }
	assert.Equal(t, map[int]int{302: 3, 404: 27}, together(c, 30, open))

	raised, err := n.Client().EditLink(t.Context(), "a", client.LinkChange{MaxVisits: client.Set[int64](4)})
	require.NoError(t, err)
	assert.EqualValues(t, 1, *raised.VisitsLeft)
	assert.Equal(t, map[int]int{302: 1, 404: 8}, together(c, 9, open))
}

func TestEditsAndDeletesHaveReachedEveryNodeWhenTheyReturn(t *testing.T) {
	c := testcluster.Start(t, 3)
	c.Grow(func(s *node.Settings) { s.NonVoter = true })
	servedBy := func(want testcluster.Reply) {
		assert.Equal(t, map[int]int{0: 4}, together(c, 4, func(n *testcluster.Node) int {
			assert.Equal(t, want, n.Visit("a"), n.Settings.ID)
			return 0
		}))
	}
	for i := range 20 {
		api := c.Nodes[i%4].Client()
		url := fmt.Sprint(target, i)
		c.Nodes[0].MakeLink(admin, client.NewLink{CustomAlias: "a"})
		servedBy(redirected)
		_, err := api.EditLink(t.Context(), "a", client.LinkChange{OriginalURL: client.Set(url)})
		require.NoError(t, err)
		servedBy(testcluster.Reply{Status: http.StatusFound, Body: url})
		require.NoError(t, api.DeleteLink(t.Context(), "a"))
		servedBy(missing)
	}
}

func TestWithoutAQuorum(t *testing.T) {
	c := testcluster.StartOneShard(t, 3)
	n := c.Nodes[0]
	n.MakeLink(admin, client.NewLink{CustomAlias: "public"})
	n.MakeLink(admin, client.NewLink{CustomAlias: "private", Visibility: client.Private})
	n.MakeLink(admin, client.NewLink{CustomAlias: "once", MaxVisits: 1})
	page, _ := testcluster.Send(t, http.MethodGet, n.Web("<absent>"), nil, "Accept", "text/html")
	assert.Equal(t, http.StatusNotFound, page.Status)
	assert.Contains(t, page.Body, "<h1>This link leads nowhere")
	c.Settle()
	c.Nodes[1].Stop()
	c.Nodes[2].Stop()

	assert.Equal(t, redirected, n.Visit("public"))
	assert.Equal(t, redirected, n.Visit("private", "X-Api-Key", admin))
	page, _ = testcluster.Send(t, http.MethodGet, n.Web("once"), nil, "Accept", "text/html")
	assert.Equal(t, http.StatusServiceUnavailable, page.Status)
	assert.Contains(t, page.Body, "<h1>This link can’t be opened just now")
	statuses := map[string]int{
		"GET links":           200,
		"GET links/public":    200,
		"GET links/absent":    503,
		"DELETE links/public": 503,
	}
	for request, want := range statuses {
		reply, header := call(t, n, admin, request, "")
		assert.Equal(t, want, reply.Status, request)
		assert.Equal(t, want == 503, header.Get("Retry-After") != "")
	}
	reply, _ := call(t, n, "a key that may be new", "GET links", "")
	assert.Equal(t, http.StatusServiceUnavailable, reply.Status)
}
