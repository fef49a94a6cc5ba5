package dashboard_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/skiff/skiff/client"
	"github.com/skiff/skiff/internal/lab/testcluster"
	"github.com/skiff/skiff/internal/node"
	"github.com/skiff/skiff/internal/web/qr"
)

// startWithDomains gives an admin, at a node whose default domain is s.example. It also has brand.example and go.
func startWithDomains(t *testing.T) (*testcluster.Node, visitor) {
	n := testcluster.Start(t, 1, func(s *node.Settings) {
		s.PublicURL = "https://s.example"
		s.TrustedProxies = []string{"127.0.0.1"}
	}).Nodes[0]
	for _, host := range []string{"brand.example", "go"} {
		_, err := n.Client().CreateDomain(t.Context(), client.NewDomain{Host: host})
		require.NoError(t, err)
	}
	return n, signIn(t, n, "key="+admin)
}

// getOn is get for a browser that has asked a proxy for that host.
func (v visitor) getOn(host, path string) testcluster.Reply {
	address := v.node.Web("-/" + path)
	reply, _ := testcluster.Send(v.t, http.MethodGet, address, nil, "Cookie", v.cookie, "X-Forwarded-Host", host)
	return reply
}

func domainOf(t *testing.T, n *testcluster.Node, host string) client.Domain {
	t.Helper()
	found, err := n.Client().Domain(t.Context(), host)
	require.NoError(t, err)
	return found
}

func TestPagesTellLikeAliasesOfTwoDomainsApart(t *testing.T) {
	n, v := startWithDomains(t)
	brand := n.Client().On("brand.example")
	v.edit("", "original_url", "example.com/plain", "custom_alias", "sale")
	plain := linkOf(t, n, "sale")
	next := v.edit("", "original_url", "example.com/brand", "custom_alias", "sale", "domain", "brand.example",
		"expire_date", time.Now().UTC().Add(time.Hour).Format("2006-01-02T15:04"))
	assert.Equal(t, "/-/links?made=sale&on=brand.example", next)

	const named = "?alias=sale&domain=brand.example"
	assert.Contains(t, v.get("links?made=sale&on=brand.example").Body, `href="https://brand.example/sale"`)
	assert.Contains(t, v.get("links").Body, `href="/-/link/edit?alias=sale&amp;domain=brand.example"`)
	assert.NotContains(t, v.get("links?domain=Brand.Example").Body, "example.com/plain")
	assert.NotContains(t, v.get("links?domain=default").Body, "example.com/brand")
	style, err := qr.ReadStyle(client.QRStyle{Format: client.SVG})
	require.NoError(t, err)
	code, err := style.Draw(t.Context(), "", "https://brand.example/sale")
	require.NoError(t, err)
	assert.Equal(t, string(code.Data), v.get("link/qr"+named).Body)

	assert.Equal(t, "/-/link"+named+"&done=saved", v.edit("link/edit"+named, "title", "Brand"))
	question, _ := v.post("link/renew", filledIn(t, v.get("link"+named)))
	assert.Equal(t, "/-/link"+named+"&done=renewed", v.change("link/renew", filledIn(t, question)))
	edited, err := brand.Link(t.Context(), "sale")
	require.NoError(t, err)
	assert.Equal(t, "Brand", edited.Title)

	v.change("links/delete", filledIn(t, v.get("link"+named), "confirmed", "yes"))
	_, err = brand.Link(t.Context(), "sale")
	require.Error(t, err)
	assert.Equal(t, plain, linkOf(t, n, "sale"))
}

func TestLinksOfSeveralDomainsAreDeletedTogether(t *testing.T) {
	n, v := startWithDomains(t)
	for _, host := range []string{"", "brand.example", "go"} {
		n.MakeLink(admin, client.NewLink{CustomAlias: "a/b", Domain: host})
	}
	assert.Contains(t, v.get("links").Body, `name="link" value="go/a/b"`)
	picks := url.Values{"link": {"default/a/b", "go/a/b"}}.Encode()
	question, _ := v.post("links/delete", picks)
	assert.Contains(t, question.Body, "<code>go/a/b</code>")
	v.change("links/delete", picks+"&confirmed=yes")
	for host, left := range map[string]int64{"default": 0, "go": 0, "brand.example": 1} {
		assert.Equal(t, left, domainOf(t, n, host).Links, host)
	}
}

func TestANewLinkStartsOnTheDomainInUse(t *testing.T) {
	_, v := startWithDomains(t)
	assert.Contains(t, v.get("").Body, `value="default" data-length="8" selected`)
	assert.Contains(t, v.getOn("go", "").Body, `value="go" data-length="8" selected`)
	assert.Contains(t, v.getOn("go", "?domain=default").Body, `value="default" data-length="8" selected`)
}

func TestSharedLinksAreOnlyShown(t *testing.T) {
	n, v := startWithDomains(t)
	v.edit("domain?host=go", "shared_links", "on")
	n.MakeLink(admin, client.NewLink{CustomAlias: "wiki", Domain: "go", ForwardPath: true})
	n.MakeLink(admin, client.NewLink{CustomAlias: "payroll", Domain: "go", Visibility: client.Private})
	ada := signIn(t, n, "key="+n.AddUser(client.NewUser{Name: "ada"}))

	const named = "?alias=wiki&domain=go"
	for _, path := range []string{"links?domain=go", "link" + named} {
		page := ada.get(path).Body
		assert.Contains(t, page, "go/wiki", path)
		assert.NotRegexp(t, `payroll|>Edit<|>Delete<|Renew|name="link"`, page, path)
	}
	assert.Equal(t, http.StatusForbidden, ada.get("link/edit"+named).Status)
	for _, path := range []string{"link/edit", "link/renew", "links/delete"} {
		reply, _ := ada.post(path, "alias=wiki&domain=go&confirmed=yes")
		assert.Equal(t, http.StatusForbidden, reply.Status, path)
	}
	for _, path := range []string{"domains", "domain", "domain/remove"} {
		reply, _ := ada.post(path, "host=brand.example&confirmed=yes")
		assert.Equal(t, http.StatusForbidden, reply.Status, path)
	}
}

func TestAdminAddsEditsAndRemovesADomain(t *testing.T) {
	n, v := startWithDomains(t)
	assert.Contains(t, v.try("domains", "host", "a.example/path").Body, `id="host-mistake"`)
	assert.Contains(t, v.try("domains", "host", "go").Body, `id="host-mistake"`)
	assert.Equal(t, "/-/domain?done=domain-added&host=a.example", v.edit("domains", "host", "A.example"))

	const path = "domain?host=a.example"
	stale := v.get(path)
	assert.Contains(t, v.try(path, "alias_length", "99").Body, `id="alias_length-mistake"`)
	assert.Contains(t, v.try(path, "expired_redirect", "word").Body, `id="expired_redirect-mistake"`)
	v.edit(path,
		"root_redirect", "example.com/root",
		"not_found_redirect", "example.com/{path}",
		"expired_redirect", "example.com/expired",
		"alias_length", "5",
		"loose_aliases", "on",
		"fall_back", "on",
		"shared_links", "on",
		"dashboard", "on",
	)
	v.change(path, filledIn(t, stale))
	v.edit(path)
	edited := domainOf(t, n, "a.example")
	assert.Equal(t, client.Domain{
		Host:             "a.example",
		RootRedirect:     new("https://example.com/root"),
		NotFoundRedirect: new("https://example.com/{path}"),
		ExpiredRedirect:  new("https://example.com/expired"),
		AliasLength:      5,
		LooseAliases:     true,
		FallBack:         true,
		SharedLinks:      true,
		Dashboard:        true,
		HoldDeleted:      true,
		Teams:            []string{},
		CreationDate:     edited.CreationDate,
	}, edited)
	lockout, _ := v.post(path, filledIn(t, v.get(path), "dashboard", ""), "X-Forwarded-Host", "a.example")
	assert.Contains(t, lockout.Body, `id="dashboard-mistake"`)

	v.edit("domain?host=default", "loose_aliases", "on")
	assert.True(t, domainOf(t, n, "default").LooseAliases)

	n.MakeLink(admin, client.NewLink{CustomAlias: "a", Domain: "a.example"})
	refusal, _ := v.post("domain/remove", "host=a.example&confirmed=yes")
	assert.Equal(t, http.StatusConflict, refusal.Status)
	assert.Contains(t, refusal.Body, "It still has 1 link")
	require.NoError(t, n.Client().On("a.example").DeleteLink(t.Context(), "a"))
	question, _ := v.post("domain/remove", "host=a.example")
	assert.Contains(t, v.get("domains").Body, "a.example")
	v.change("domain/remove", filledIn(t, question, "confirmed", "yes"))
	assert.NotContains(t, v.get("domains").Body, "a.example")
}

func TestALinkThatCannotWorkAsMeantSaysSo(t *testing.T) {
	n, v := startWithDomains(t)
	for host, isWarned := range map[string]bool{"brand.example": true, "go": false} {
		n.MakeLink(admin, client.NewLink{
			Domain:      host,
			CustomAlias: "a",
			OriginalURL: "https://example.com/{path}",
			Visibility:  client.Private,
			ForwardPath: !isWarned,
		})
		for _, page := range []string{"?made=a&on=", "link?alias=a&domain="} {
			body := v.get(page + host).Body
			assert.Equal(t, isWarned, strings.Contains(body, "only filled in"), page)
			assert.Equal(t, isWarned, strings.Contains(body, "Nobody can sign in"), page)
		}
	}
}
