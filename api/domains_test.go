package api_test

import (
	"fmt"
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
)

func addDomain(t *testing.T, n *testcluster.Node, host string, settings client.DomainChange) client.Domain {
	t.Helper()
	added, err := n.Client().CreateDomain(t.Context(), client.NewDomain{Host: host, DomainChange: settings})
	require.NoError(t, err)
	return added
}

// visitOn asks for a host and a path, written as in "go/wiki".
func visitOn(n *testcluster.Node, address string, headers ...string) testcluster.Reply {
	host, path, _ := strings.Cut(address, "/")
	return n.Visit(path, append(headers, "Host", host)...)
}

// browseOn is visitOn with a browser, and gives the page.
func browseOn(t *testing.T, n *testcluster.Node, address string, headers ...string) testcluster.Reply {
	host, path, _ := strings.Cut(address, "/")
	reply, _ := testcluster.Send(t, http.MethodGet, n.Web(path), nil, append(headers, "Host", host, "Accept", "text/html")...)
	return reply
}

func to(location string) testcluster.Reply {
	return testcluster.Reply{Status: http.StatusFound, Body: location}
}

func listedAliases(t *testing.T, c *client.Client, query client.LinkQuery) []string {
	t.Helper()
	var aliases []string
	for {
		page, err := c.Links(t.Context(), query)
		require.NoError(t, err)
		for _, l := range page.Links {
			aliases = append(aliases, l.Alias)
		}
		if page.Next == "" {
			return aliases
		}
		query.Cursor = page.Next
	}
}

func TestEachDomainHasItsOwnAliasesOnEveryNode(t *testing.T) {
	c := testcluster.Start(t, 3, func(s *node.Settings) { s.PublicURL = "https://s.example" })
	first := c.Nodes[0]
	first.MakeLink(admin, client.NewLink{CustomAlias: "sale"})
	for i, n := range c.Nodes {
		host := fmt.Sprintf("brand%d.example", i)
		addDomain(t, n, host, client.DomainChange{})
		next := c.Nodes[(i+1)%3]
		made := next.MakeLink(admin, client.NewLink{Domain: host, CustomAlias: "sale", OriginalURL: target + "/" + host})
		assert.Equal(t, "https://"+host+"/sale", made.ShortURL)
		assert.Equal(t, &host, made.Domain)
		for _, other := range c.Nodes {
			assert.Equal(t, to(target+"/"+host), visitOn(other, strings.ToUpper(host)+".:8080/sale"))
			assert.Equal(t, redirected, visitOn(other, "unknown.example/sale"))
		}
	}
	first.RequireServes("sale", target)
	assert.Equal(t, http.StatusNotFound, first.Get("/1/sale").Status, "a key is no alias")
	assert.Equal(t, missing, first.Visit("/1/sale"))

	ctx := t.Context()
	_, err := first.Client().EditLink(ctx, "https://brand1.example/sale", client.LinkChange{OriginalURL: client.Set(target + "/new")})
	require.NoError(t, err)
	require.NoError(t, first.Client().On("brand2.example").DeleteLink(ctx, "sale"))
	for _, n := range c.Nodes {
		assert.Equal(t, to(target+"/new"), visitOn(n, "brand1.example/sale"))
		assert.Equal(t, missing, visitOn(n, "brand2.example/sale"))
		assert.Equal(t, redirected, n.Visit("sale"))
	}
	testcluster.Eventually(t, func() error {
		stats, err := first.Client().On("brand1.example").Stats(ctx, "sale")
		if err == nil && stats.Visits != 6 {
			return fmt.Errorf("it has %d visits", stats.Visits)
		}
		return err
	})

	err = first.Client().On("brand9.example").DeleteLink(ctx, "sale")
	assertRefused(t, http.StatusNotFound, "brand9.example", err)
	assertRefused(t, http.StatusConflict, "still has links", first.Client().DeleteDomain(ctx, "brand1.example"))
	assertRefused(t, http.StatusConflict, "can't be removed", first.Client().DeleteDomain(ctx, client.DefaultDomain))
	require.NoError(t, first.Client().DeleteDomain(ctx, "brand2.example"))
	assert.Equal(t, redirected, visitOn(c.Nodes[2], "brand2.example/sale"))
}

func TestDomainsAreChecked(t *testing.T) {
	n := testcluster.Start(t, 1, func(s *node.Settings) { s.PublicURL = "https://s.example" }).Nodes[0]
	assert.Equal(t, "xn--bcher-kva.example", addDomain(t, n, " https://Bücher.example./ ", client.DomainChange{}).Host)
	for body, cause := range map[string]string{
		`{"host": "BÜCHER.example"}`:                                            "host: the host is registered already",
		`{"host": "s.example"}`:                                                 "host: invalid host: the default domain's links",
		`{"host": "--"}`:                                                        "host: invalid host",
		`{"host": "default"}`:                                                   "host: invalid host",
		`{"host": "10.0.0.1"}`:                                                  "host: invalid host: addresses",
		`{"host": "a.example/x"}`:                                               "host: invalid host",
		`{"host": "a.example", "alias_length": 3}`:                              "alias_length",
		`{"host": "a.example", "root_redirect": "javascript:x"}`:                "root_redirect: invalid URL",
		`{"host": "a.example", "root_redirect": "https://a.example/x/.."}`:      "root_redirect: invalid URL: it would loop",
		`{"host": "a.example", "not_found_redirect": "https://a.example/gone"}`: "not_found_redirect: invalid URL: it would loop",
		`{"host": "a.example", "expired_redirect": "https://bücher.example/x"}`: "expired_redirect: invalid URL: it would loop",
	} {
		reply, _ := call(t, n, admin, "POST domains", body)
		assert.Contains(t, reply.Body, cause, body)
	}

	_, err := n.Client().CreateLink(t.Context(), client.NewLink{OriginalURL: "https://bücher.example/x"})
	assertRefused(t, http.StatusUnprocessableEntity, "loop", err)
	_, err = n.Client().CreateLink(t.Context(), client.NewLink{OriginalURL: target, Domain: "other.example"})
	assertRefused(t, http.StatusUnprocessableEntity, "domain: no such domain", err)

	user := n.As(n.AddUser(client.NewUser{Name: "ada", Role: client.RoleEditor}))
	_, err = user.CreateDomain(t.Context(), client.NewDomain{Host: "b.example"})
	assert.Equal(t, http.StatusForbidden, statusOf(err))
	looping := []client.ImportLink{{OriginalURL: "https://bücher.example/x"}}
	imported, err := user.Import(t.Context(), client.ImportRequest{Source: client.FromExport, Links: looping})
	require.NoError(t, err)
	assert.Len(t, imported.Invalid, 1)
	all, err := user.Domains(t.Context())
	require.NoError(t, err)
	require.Len(t, all, 2)
	assert.Equal(t, client.Domain{Host: client.DefaultDomain, AliasLength: 8, Dashboard: true, Teams: []string{}}, all[0])
}

func TestABrandsVisitorsSeeOnlyTheBrand(t *testing.T) {
	c := testcluster.Start(t, 3)
	n := c.Nodes[0]
	addDomain(t, n, "bare.example", client.DomainChange{})
	addDomain(t, n, "brand.example", client.DomainChange{
		RootRedirect:     client.Set("https://brand.example/home"),
		NotFoundRedirect: client.Set(target + "/search?q={path}"),
		ExpiredRedirect:  client.Set(target + "/over"),
		AliasLength:      client.Set(5),
	})
	once := n.MakeLink(admin, client.NewLink{Domain: "brand.example", MaxVisits: 1})
	assert.Len(t, once.Alias, 5)
	n.MakeLink(admin, client.NewLink{Domain: "bare.example", CustomAlias: "staff", Visibility: client.Private})

	assert.Equal(t, to("https://brand.example/home"), visitOn(n, "brand.example/"))
	assert.Equal(t, to(target+"/search?q=a%26b%2Fc"), visitOn(n, "brand.example/a&b/c"))
	assert.Equal(t, redirected, visitOn(n, "brand.example/"+once.Alias))
	assert.Equal(t, to(target+"/over"), visitOn(n, "brand.example/"+once.Alias))
	assert.Equal(t, to("/-/"), n.Visit(""))

	for path, status := range map[string]int{"": 404, "-/": 404, "-/sign-in": 404, "favicon.ico": 404, "staff": 401} {
		page := browseOn(t, n, "bare.example/"+path)
		assert.Equal(t, status, page.Status, path)
		assert.NotContains(t, strings.ToLower(page.Body), "sign", path)
		assert.NotContains(t, page.Body, "Skiff", path)
	}
	assert.Equal(t, http.StatusOK, visitOn(n, "bare.example/-/ready").Status)

	if testcluster.HasHiddenShard() {
		return // The rest needs a cluster without any quorum.
	}
	c.Nodes[1].Stop()
	c.Nodes[2].Stop()
	reply, _ := testcluster.Send(t, http.MethodGet, n.Web("new"), nil, "Host", "brand.example")
	assert.Equal(t, testcluster.Reply{Status: 503, Body: "This link can’t be opened just now\n"}, reply)
}

func TestGoLinks(t *testing.T) {
	c := testcluster.Start(t, 3)
	n := c.Others(c.Settle())[0]
	ctx := t.Context()
	addDomain(t, n, "go", client.DomainChange{})
	n.MakeLink(admin, client.NewLink{Domain: "go", CustomAlias: "Old"})
	_, err := n.Client().EditDomain(ctx, "go", client.DomainChange{LooseAliases: client.Set(true), FallBack: client.Set(true)})
	require.NoError(t, err)
	n.MakeLink(admin, client.NewLink{CustomAlias: "shared"})
	for _, asked := range []client.NewLink{
		{CustomAlias: "On-Call", OriginalURL: target + "/pager"},
		{CustomAlias: "jira", OriginalURL: target + "/browse/{path}?from={path}", ForwardPath: true},
		{CustomAlias: "jira/board", OriginalURL: target + "/board/?a=1#top", ForwardPath: true, ForwardQuery: true},
		{CustomAlias: "jira/new", OriginalURL: target + "/create"},
		{CustomAlias: "jira/soon", OriginalURL: target, ForwardPath: true, StartDate: client.At(time.Now().Add(time.Hour))},
	} {
		asked.Domain = "go"
		n.MakeLink(admin, asked)
	}
	_, err = n.Client().CreateLink(ctx, client.NewLink{Domain: "go", CustomAlias: "oncall", OriginalURL: target})
	assertRefused(t, http.StatusConflict, "taken", err)

	held := map[string]testcluster.Reply{
		"go/Old":              redirected,
		"go/jira/%3F":         to(target + "/browse/%3F?from=%3F"),
		"go/shared":           redirected,
		"go/oncall":           to(target + "/pager"),
		"go/ON-C-ALL.":        to(target + "/pager"),
		"go/jira":             to(target + "/browse/?from="),
		"go/JIRA/ABC-1":       to(target + "/browse/ABC-1?from=ABC-1"),
		"go/jira/a%3Fb/c%20d": to(target + "/browse/a%3Fb/c%20d?from=a%3Fb%2Fc+d"),
		"go/jira/board/7?b=2": to(target + "/board/7?a=1&b=2#top"),
		"go/jira/new":         to(target + "/create"),
		"go/jira/new/x":       to(target + "/browse/new/x?from=new%2Fx"),
		"go/jira/%FF":         to(target + "/browse/%FF?from=%FF"),
	}
	for address, want := range held {
		assert.Equal(t, want, visitOn(n, address), address)
	}
	for _, address := range []string{"go/jira/soon", "go/jira/soon/x", "go/old", "go/oncall/x", "go/jira/%2e%2e/x", "other/oncall"} {
		assert.Equal(t, missing, visitOn(n, address), address)
	}

	// A lone node, even a restarted one, serves all that it holds, and denies nothing that it lacks.
	if testcluster.HasHiddenShard() {
		return // The rest needs a cluster without any quorum.
	}
	c.Settle()
	for _, stopped := range c.Nodes {
		stopped.Stop()
	}
	n.Start()
	for address, want := range held {
		assert.Equal(t, want, visitOn(n, address), address)
	}
	assert.Equal(t, http.StatusServiceUnavailable, visitOn(n, "go/old").Status)
	assert.Equal(t, http.StatusServiceUnavailable, visitOn(n, "go/jira/soon").Status)
	assert.Equal(t, http.StatusServiceUnavailable, visitOn(n, "go/jira/soon/new").Status)
}

func TestADeletedLinkFreesEverySpelling(t *testing.T) {
	n := testcluster.Start(t, 1).Nodes[0]
	_, err := n.Client().EditDomain(t.Context(), client.DefaultDomain, client.DomainChange{LooseAliases: client.Set(true)})
	require.NoError(t, err)
	n.MakeLink(admin, client.NewLink{CustomAlias: "Wiki"})
	require.NoError(t, n.Client().DeleteLink(t.Context(), "Wiki"))
	assert.Equal(t, missing, n.Visit("wiki"))

	rows := []client.ImportLink{{Alias: "WI-KI", OriginalURL: target}, {Alias: "wiki", OriginalURL: target + "/twin"}}
	result, err := n.Client().Import(t.Context(), client.ImportRequest{Links: rows})
	require.NoError(t, err)
	assert.Equal(t, []int{1}, result.ConflictsAt)
	assert.Equal(t, redirected, n.Visit("wiki"))
}

func TestPreviewsShowOnlyWhatIsPublicAndCountNothing(t *testing.T) {
	n := testcluster.Start(t, 1).Nodes[0]
	n.MakeLink(admin, client.NewLink{CustomAlias: "open", OriginalURL: target + "?a=<b>"})
	n.MakeLink(admin, client.NewLink{CustomAlias: "once", MaxVisits: 1, FallbackURL: target})
	n.MakeLink(admin, client.NewLink{CustomAlias: "locked", Password: "secret", StartDate: "2999-01-01",
		ExpireDate: client.Null[client.Date](), FallbackURL: target})

	assert.Contains(t, browseOn(t, n, "s/open+").Body, target+"?a=&lt;b&gt;")
	for _, alias := range []string{"once", "locked"} {
		page := browseOn(t, n, "s/"+alias+"+")
		assert.Contains(t, page.Body, "protected")
		assert.NotContains(t, page.Body, target)
	}

	assert.Equal(t, redirected, n.Visit("once"))
	testcluster.Eventually(t, func() error {
		once, err := n.Client().Link(t.Context(), "once")
		if err == nil && once.Visits == 0 {
			return fmt.Errorf("it has %d visits", once.Visits)
		}
		return err
	})
	open, err := n.Client().Link(t.Context(), "open")
	require.NoError(t, err)
	assert.Zero(t, open.Visits)
}

// signInOn signs in with a key, and gives the cookie.
func signInOn(t *testing.T, n *testcluster.Node, host, key string) string {
	form := strings.NewReader(url.Values{"key": {key}}.Encode())
	_, header := testcluster.Send(t, http.MethodPost, n.Web("-/sign-in"), form,
		"Host", host, "Content-Type", "application/x-www-form-urlencoded")
	cookie, _, _ := strings.Cut(header.Get("Set-Cookie"), ";")
	require.NotEmpty(t, cookie)
	return cookie
}

func TestADomainSharesOnlyItsPublicLinks(t *testing.T) {
	n := testcluster.Start(t, 1).Nodes[0]
	ctx := t.Context()
	addDomain(t, n, "go", client.DomainChange{NotFoundRedirect: client.Set(target)})
	ada, bob := n.AddUser(client.NewUser{Name: "ada"}), n.AddUser(client.NewUser{Name: "bob"})
	n.MakeLink(ada, client.NewLink{CustomAlias: "wiki0"})
	n.MakeLink(ada, client.NewLink{Domain: "go", CustomAlias: "wiki1", Tags: []string{"docs"}})
	n.MakeLink(ada, client.NewLink{Domain: "go", CustomAlias: "wiki2", Password: "secret", Tags: []string{"docs"}})
	n.MakeLink(bob, client.NewLink{Domain: "go", CustomAlias: "wiki3", Visibility: client.Private})
	onGo := client.LinkQuery{Domain: "go", Limit: 1}

	assert.Equal(t, []string{"wiki3", "wiki2", "wiki1"}, listedAliases(t, n.Client(), onGo))
	assert.Equal(t, []string{"wiki0"}, listedAliases(t, n.Client(), client.LinkQuery{Domain: "default", Limit: 1}))
	assert.Equal(t, []string{"wiki0"}, listedAliases(t, n.Client(), client.LinkQuery{Domain: "default", Text: "wiki"}))
	assert.Equal(t, []string{"wiki3"}, listedAliases(t, n.As(bob), onGo))
	_, err := n.As(bob).On("go").Link(ctx, "wiki1")
	assert.Equal(t, http.StatusForbidden, statusOf(err))

	_, err = n.Client().EditDomain(ctx, "go", client.DomainChange{SharedLinks: client.Set(true)})
	require.NoError(t, err)
	assert.Equal(t, []string{"wiki3", "wiki1"}, listedAliases(t, n.As(bob), onGo))
	assert.Equal(t, []string{"wiki1"}, listedAliases(t, n.As(bob), client.LinkQuery{Domain: "go", Tag: "docs"}))
	assert.Equal(t, []string{"wiki1"}, listedAliases(t, n.As(bob), client.LinkQuery{Text: "go/wiki1"}))
	assert.Equal(t, []string{"wiki3"}, listedAliases(t, n.As(bob), client.LinkQuery{}))
	_, err = n.As(bob).On("go").Link(ctx, "wiki1")
	require.NoError(t, err)
	_, err = n.As(bob).On("go").Destination(ctx, "wiki2", client.Visitor{})
	assert.Equal(t, http.StatusForbidden, statusOf(err))
	assert.Equal(t, http.StatusForbidden, statusOf(n.As(bob).On("go").DeleteLink(ctx, "wiki1")))

	// Someone who is signed in is offered the missing link, and the near ones that they may see.
	assert.Equal(t, redirected, visitOn(n, "go/wikki", "Accept", "text/html"))
	page := browseOn(t, n, "go/wikki", "Cookie", signInOn(t, n, "go", bob))
	assert.Equal(t, http.StatusNotFound, page.Status)
	assert.Contains(t, page.Body, `href="/-/?alias=wikki&amp;domain=go"`)
	assert.Contains(t, browseOn(t, n, "go/wkii1/page", "Cookie", signInOn(t, n, "go", bob)).Body, `href="/wiki1"`)
	for alias, isShown := range map[string]bool{"wiki0": false, "wiki1": true, "wiki2": false, "wiki3": true} {
		assert.Equal(t, isShown, strings.Contains(page.Body, alias), alias)
	}
}

func TestARepeatOnAnotherDomainIsAnotherRequest(t *testing.T) {
	n := testcluster.Start(t, 1).Nodes[0]
	addDomain(t, n, "a.example", client.DomainChange{})
	create := func(fields string) testcluster.Reply {
		reply, _ := call(t, n, admin, "POST links", `{"original_url": "`+target+`"`+fields+`}`, "Idempotency-Key", "k")
		return reply
	}
	first := create(`, "domain": "a.example"`)
	assert.Equal(t, http.StatusCreated, first.Status)
	assert.Equal(t, first, create(`, "domain": "a.example"`))
	assert.Equal(t, http.StatusUnprocessableEntity, create(`, "domain": null`).Status)
	assert.Equal(t, http.StatusUnprocessableEntity, create(`, "domain": "a.example", "forward_path": true`).Status)

	// A hash alias is shared only within a domain, and only by links that lead everyone the same way.
	onDefault := n.MakeLink(admin, client.NewLink{Strategy: client.Hash})
	onOther := n.MakeLink(admin, client.NewLink{Strategy: client.Hash, Domain: "a.example"})
	assert.Equal(t, onDefault.Alias, onOther.Alias)
	assert.NotEqual(t, onDefault.CreationDate, onOther.CreationDate)
	assert.NotEqual(t, onDefault.Alias, n.MakeLink(admin, client.NewLink{Strategy: client.Hash, ForwardPath: true}).Alias)
}

func TestNewSettingsWaitForTheClusterVersion(t *testing.T) {
	c := testcluster.Start(t, 3, func(s *node.Settings) { s.HoldUpgrade = true })
	n := c.Others(c.Settle())[0]
	ctx := t.Context()
	_, err := n.Client().CreateDomain(ctx, client.NewDomain{Host: "go"})
	assertRefused(t, http.StatusConflict, "version", err)
	results, err := n.Client().CreateLinks(ctx, []client.NewLink{
		{OriginalURL: target, CustomAlias: "a/b"},
		{OriginalURL: target, StartDate: client.At(time.Now())},
	})
	require.NoError(t, err)
	assert.Equal(t, http.StatusCreated, results[0].Status)
	assert.Equal(t, http.StatusConflict, results[1].Status)

	_, err = n.Client().EditLink(ctx, "a/b", client.LinkChange{Rules: client.Null[[]client.Rule]()})
	require.NoError(t, err, "there is nothing to turn off")
	assert.Equal(t, []string{"a/b"}, listedAliases(t, n.Client(), client.LinkQuery{Domain: client.DefaultDomain}))
	assert.Equal(t, redirected, n.Visit("a/b)."))
	assert.Equal(t, missing, n.Visit("a/c"))
}

func TestADefaultLinksShortURLIsNeverOnARegisteredHost(t *testing.T) {
	n := testcluster.Start(t, 1).Nodes[0]
	addDomain(t, n, "go", client.DomainChange{})
	n.MakeLink(admin, client.NewLink{CustomAlias: "a"})
	n.MakeLink(admin, client.NewLink{CustomAlias: "a", Domain: "go"})
	reply, _ := call(t, n, admin, "GET links", "", "Host", "go:81")
	assert.Contains(t, reply.Body, `"http://127.0.0.1:81/a"`)
	assert.Contains(t, reply.Body, `"http://go:81/a"`)
}

func TestOnlyItsManagersMakeLinksBelowOneThatForwardsItsPath(t *testing.T) {
	n := testcluster.Start(t, 1).Nodes[0]
	ctx := t.Context()
	addDomain(t, n, "go", client.DomainChange{LooseAliases: client.Set(true)})
	ada, bob := n.AddUser(client.NewUser{Name: "ada"}), n.AddUser(client.NewUser{Name: "bob"})
	n.MakeLink(ada, client.NewLink{Domain: "go", CustomAlias: "HR", ForwardPath: true})
	n.MakeLink(ada, client.NewLink{Domain: "go", CustomAlias: "docs"})

	_, err := n.As(bob).CreateLink(ctx, client.NewLink{Domain: "go", CustomAlias: "h-r/payroll", OriginalURL: target})
	assertRefused(t, http.StatusConflict, "custom_alias: the alias is below somebody else's link", err)
	rows := []client.ImportLink{{Domain: "go", Alias: "hr/payroll/2030", OriginalURL: target}}
	imported, err := n.As(bob).Import(ctx, client.ImportRequest{Links: rows})
	require.NoError(t, err)
	assert.Equal(t, []int{0}, imported.ConflictsAt)
	n.MakeLink(bob, client.NewLink{Domain: "go", CustomAlias: "docs/bob"})

	n.MakeLink(ada, client.NewLink{Domain: "go", CustomAlias: "hr/payroll"})
	_, err = n.As(ada).On("go").Destination(ctx, "HR", client.Visitor{Path: "payroll"})
	assertRefused(t, http.StatusUnprocessableEntity, `the link "hr/payroll" serves it`, err)
	landing, err := n.As(ada).On("go").Destination(ctx, "HR", client.Visitor{Path: "leave"})
	require.NoError(t, err)
	assert.Equal(t, target+"/leave", landing.URL)
}
