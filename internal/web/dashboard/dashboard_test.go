package dashboard_test

import (
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/skiff/skiff/client"
	"github.com/skiff/skiff/internal/lab/testcluster"
	"github.com/skiff/skiff/internal/node"
)

const (
	admin    = testcluster.AdminKey
	password = "correct horse"
)

// visitor is a browser without scripts, at one node.
type visitor struct {
	t      *testing.T
	node   *testcluster.Node
	cookie string
}

// at gives the same browser, with its cookie, at another node.
func (v visitor) at(n *testcluster.Node) visitor {
	return visitor{t: v.t, node: n, cookie: v.cookie}
}

func (v visitor) get(path string) testcluster.Reply {
	reply, _ := testcluster.Send(v.t, http.MethodGet, v.node.Web("-/"+path), nil, "Cookie", v.cookie)
	return reply
}

func (v visitor) post(path, form string, headers ...string) (testcluster.Reply, http.Header) {
	headers = append(headers, "Cookie", v.cookie, "Content-Type", "application/x-www-form-urlencoded")
	return testcluster.Send(v.t, http.MethodPost, v.node.Web("-/"+path), strings.NewReader(form), headers...)
}

// change sends a form that must succeed, and gives where it leads.
func (v visitor) change(path, form string) string {
	v.t.Helper()
	reply, header := v.post(path, form)
	require.Equal(v.t, http.StatusSeeOther, reply.Status, reply.Body)
	return header.Get("Location")
}

func cookieOf(header http.Header) string {
	cookie, _, _ := strings.Cut(header.Get("Set-Cookie"), ";")
	return cookie
}

func signIn(t *testing.T, n *testcluster.Node, form string) visitor {
	t.Helper()
	reply, header := visitor{t: t, node: n}.post("sign-in", form)
	require.Equal(t, http.StatusSeeOther, reply.Status, reply.Body)
	return visitor{t: t, node: n, cookie: cookieOf(header)}
}

func TestSignInHoldsOnEveryNodeUntilSomethingEndsIt(t *testing.T) {
	c := testcluster.Start(t, 3)
	n := c.Nodes[0]
	api := c.Nodes[2].Client()
	ctx := t.Context()
	n.AddUser(client.NewUser{Name: "ada", Password: password})
	key, err := api.CreateKey(ctx, client.NewKey{User: "ada"})
	require.NoError(t, err)
	assertEndedBy := func(form string, end func(visitor)) {
		t.Helper()
		v := signIn(t, n, form)
		opens := func(n *testcluster.Node) int { return v.at(n).get("links").Status }
		for _, n := range c.Nodes {
			assert.Equal(t, http.StatusOK, opens(n))
		}
		end(v.at(c.Nodes[1]))
		for _, n := range c.Nodes {
			assert.Equal(t, http.StatusSeeOther, opens(n))
		}
	}

	assertEndedBy("name=Ada&password="+password, func(v visitor) { v.change("sign-out", "") })
	user, err := api.User(ctx, "ada")
	require.NoError(t, err)
	assert.NotNil(t, user.LastLogin)
	assertEndedBy("key="+key.Key, func(visitor) { require.NoError(t, api.DeleteKey(ctx, key.ID)) })
	assertEndedBy("name=ada&password="+password, func(v visitor) {
		reply, _ := v.post("account", "current_password=wrong&password=a+new+one&repeated_password=a+new+one")
		assert.Contains(t, reply.Body, `id="current_password-mistake"`)
		_, header := v.post("account", "current_password="+password+"&password=a+new+one&repeated_password=a+new+one")
		changer := visitor{t: t, node: n, cookie: cookieOf(header)}
		assert.Equal(t, http.StatusOK, changer.get("").Status, "whoever changes it stays signed in")
	})
	assertEndedBy("name=ada&password=a+new+one", func(visitor) { require.NoError(t, api.DeleteUser(ctx, "ada")) })
}

func TestGuessesAreThrottledAndTellNoNames(t *testing.T) {
	n := testcluster.Start(t, 1).Nodes[0]
	n.AddUser(client.NewUser{Name: "ada", Password: password})
	allowedGuesses := map[string]int{
		"name=ada&password=wrong":    5,
		"name=absent&password=wrong": 5,
		"name=admin&password=":       5,
		"key=wrong":                  10,
	}
	for form, allowed := range allowedGuesses {
		for range allowed {
			reply, header := visitor{t: t, node: n}.post("sign-in", form)
			assert.Equal(t, http.StatusUnauthorized, reply.Status)
			assert.Regexp(t, "The name or the password is wrong|That key is not valid", reply.Body)
			assert.Empty(t, cookieOf(header))
		}
		reply, _ := visitor{t: t, node: n}.post("sign-in", form)
		assert.Equal(t, http.StatusTooManyRequests, reply.Status, form)
	}
}

func TestCookiesPolicyAndOtherSites(t *testing.T) {
	n := testcluster.Start(t, 1, func(s *node.Settings) { s.TrustedProxies = []string{"127.0.0.1"} }).Nodes[0]
	nobody := visitor{t: t, node: n}
	_, header := nobody.post("sign-in", "key="+admin,
		"X-Forwarded-Proto", "https", "X-Forwarded-Host", "s.example", "Origin", "https://s.example")
	const secureCookie = `^__Host-skiff=\w{26}; Path=/; Max-Age=2592000; HttpOnly; Secure; SameSite=Lax$`
	assert.Regexp(t, secureCookie, header.Get("Set-Cookie"))
	assert.Regexp(t, `^default-src 'none'.*frame-ancestors 'none'`, header.Get("Content-Security-Policy"))
	assert.NotContains(t, header.Get("Content-Security-Policy"), "unsafe")
	elsewhere := []string{"//other.example", "/\\other.example", "/\t/other.example", "https://other.example/"}
	for _, next := range elsewhere {
		assert.Equal(t, "/-/", nobody.change("sign-in", "key="+admin+"&next="+url.QueryEscape(next)))
	}

	v := signIn(t, n, "key="+admin)
	fromOtherSites := [][]string{
		{"Origin", "https://other.example"},
		{"Origin", "null"},
		{"Sec-Fetch-Site", "same-site"},
	}
	for _, from := range fromOtherSites {
		for _, path := range []string{"", "sign-out", "sign-in"} {
			reply, header := v.post(path, "original_url=https://example.com/&key="+admin, from...)
			assert.Equal(t, http.StatusForbidden, reply.Status)
			assert.Empty(t, cookieOf(header))
		}
	}
	assert.Zero(t, n.Metric("skiff_links_stored"))
	_, token, _ := strings.Cut(v.cookie, "=")
	for _, header := range [][]string{{"Cookie", v.cookie}, {"X-Api-Key", token}} {
		reply, _ := testcluster.Send(t, http.MethodGet, n.Web("api/v1/links"), nil, header...)
		assert.Equal(t, http.StatusUnauthorized, reply.Status, "a sign-in is no key")
	}
}

func TestPagesFollowTheRoles(t *testing.T) {
	n := testcluster.Start(t, 1).Nodes[0]
	n.MakeLink(admin, client.NewLink{CustomAlias: "theirs", Visibility: client.Private})
	keys, err := n.Client().Keys(t.Context(), "admin", "")
	require.NoError(t, err)
	ada := signIn(t, n, "key="+n.AddUser(client.NewUser{Name: "ada"}))
	forbiddenPages := []string{
		"users", "user?name=admin", "cluster", "link?alias=theirs", "link/edit?alias=theirs", "link/qr?alias=theirs",
	}
	for _, path := range forbiddenPages {
		assert.Equal(t, http.StatusForbidden, ada.get(path).Status, path)
		assert.Equal(t, http.StatusSeeOther, visitor{t: t, node: n}.get(path).Status, path)
	}
	forbiddenForms := []string{"users", "user", "user/remove", "links/delete", "link/edit", "link/renew", "keys/revoke"}
	for _, path := range forbiddenForms {
		reply, _ := ada.post(path, "confirmed=yes&alias=theirs&name=ada&role=admin&id="+keys.Keys[0].ID)
		assert.Equal(t, http.StatusForbidden, reply.Status, path)
	}
	for _, path := range []string{"", "?made=theirs", "links", "links?q=theirs&tag=", "keys"} {
		assert.NotRegexp(t, `/theirs|example.com|`+keys.Keys[0].ID, ada.get(path).Body, path)
	}
	assert.Equal(t, http.StatusUnauthorized, n.Visit("theirs", "Cookie", ada.cookie).Status)
	assert.Equal(t, http.StatusFound, n.Visit("theirs", "Cookie", signIn(t, n, "key="+admin).cookie).Status)
}

func TestFormSentTwiceMakesOneLinkAndAnEditLeavesTheRestAlone(t *testing.T) {
	n := testcluster.Start(t, 1).Nodes[0]
	v := signIn(t, n, "key="+admin)
	formID := regexp.MustCompile(`name="once" value="(\w+)"`).FindStringSubmatch(v.get("").Body)[1]
	form := "original_url=+https://example.com/a%252f+&once=" + formID
	first := v.change("", form)
	assert.Equal(t, first, v.change("", form))
	assert.NotEqual(t, first, v.change("", form+"&title=back,+and+typed+anew"))

	alias := n.Shorten("only text")
	before, err := n.Client().Link(t.Context(), alias)
	require.NoError(t, err)
	v.edit("link/edit?alias="+url.QueryEscape(alias), "title", "new")
	after, err := n.Client().Link(t.Context(), alias)
	require.NoError(t, err)
	before.Title = "new"
	assert.Equal(t, before, after)
}

func TestWithoutAQuorumPagesShowWhatTheyCan(t *testing.T) {
	c := testcluster.StartOneShard(t, 3)
	n := c.Nodes[0]
	n.MakeLink(admin, client.NewLink{CustomAlias: "kept"})
	v := signIn(t, n, "key="+admin)
	assert.NotContains(t, v.get("").Body, "Changes are paused")
	c.Nodes[1].Stop()
	c.Nodes[2].Stop()

	reply, _ := v.post("", "original_url=https://example.com/typed")
	assert.Equal(t, http.StatusServiceUnavailable, reply.Status)
	assert.Contains(t, reply.Body, `value="https://example.com/typed"`)
	shownByPath := map[string]string{
		"":                "/kept",
		"links":           "/kept",
		"link?alias=kept": "Visits by day",
		"keys":            "first",
		"users":           "admin",
		"cluster":         "unreachable",
	}
	for path, shown := range shownByPath {
		reply := v.get(path)
		assert.Equal(t, http.StatusOK, reply.Status, path)
		assert.Contains(t, reply.Body, "Changes are paused", path)
		assert.Contains(t, reply.Body, shown, path)
	}
	reply, header := v.post("sign-out", "")
	assert.Contains(t, reply.Body, "Signed out in this browser only")
	assert.Equal(t, "skiff=", cookieOf(header))
}

func TestListShowsTheExpiryAndTheLinksPageTheWholeTarget(t *testing.T) {
	n := testcluster.Start(t, 1).Nodes[0]
	v := signIn(t, n, "key="+admin)
	target := "https://example.com/" + strings.Repeat("long", 500)
	v.edit("", "original_url", target, "custom_alias", "a", "expire_date", "2090-01-01T00:00")
	v.edit("", "original_url", target, "never", "on")
	list := v.get("links").Body
	assert.Contains(t, list, `until <time datetime="2090-01-01T`)
	assert.Equal(t, 1, strings.Count(list, "until <time"))
	assert.Contains(t, v.get("link?alias=a").Body, ">"+target+"<")
}
