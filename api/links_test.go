package api_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"image/png"
	"net/http"
	"strings"
	"testing"
	"time"

	goqr "github.com/piglig/go-qr"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/skiff/skiff/client"
	"github.com/skiff/skiff/internal/lab/testcluster"
	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/node"
)

func TestLinkKeepsItsFieldsAndAnEditChangesOnlyWhatItNames(t *testing.T) {
	c := testcluster.Start(t, 3, func(s *node.Settings) { s.PublicURL = "https://s.example" })
	n := c.Nodes[0]
	other := c.Nodes[1].Client()
	n.AddUser(client.NewUser{Name: "Ada"})
	made := n.MakeLink(admin, client.NewLink{
		CustomAlias:    "cafe\u0301",
		Title:          "<b>Menu</b>",
		Tags:           []string{" Food", "food", "a b"},
		ExpireDate:     client.Set[client.Date]("2099-12-31"),
		AllowedUsers:   []string{"ADA"},
		Password:       "secret",
		MaxVisits:      3,
		RedirectStatus: 307,
		ForwardQuery:   true,
	})
	want := client.Link{
		Alias:          "café",
		CustomAlias:    "café",
		ShortURL:       "https://s.example/caf%C3%A9",
		OriginalURL:    target,
		Owner:          "admin",
		CreationDate:   made.CreationDate,
		ExpireDate:     new(time.Date(2099, 12, 31, 23, 59, 59, 999999000, time.UTC)),
		Title:          "<b>Menu</b>",
		Tags:           []string{"Food", "a b"},
		Visibility:     client.Private,
		AllowedUsers:   []string{"ada"},
		HasPassword:    true,
		MaxVisits:      new(int64(3)),
		VisitsLeft:     new(int64(3)),
		RedirectStatus: 307,
		ForwardQuery:   true,
		Rules:          []client.Rule{},
		Split:          []client.Share{},
		State:          client.Live,
		FormerAliases:  []string{},
	}
	assert.Equal(t, want, made)
	assert.WithinDuration(t, time.Now(), made.CreationDate, time.Minute)

	want.Title = "new"
	edited, err := other.EditLink(t.Context(), made.ShortURL, client.LinkChange{Title: client.Set("new")})
	require.NoError(t, err)
	assert.Equal(t, want, edited)

	const clearAll = `{"expire_date": null, "title": "", "tags": [], "visibility": "public",
		"allowed_users": null, "password": null, "max_visits": null, "redirect_status": 302, "forward_query": false}`
	reply, _ := call(t, n, admin, "PATCH links/caf%C3%A9", clearAll)
	require.Equal(t, http.StatusOK, reply.Status, reply.Body)
	read, err := other.Link(t.Context(), "café")
	require.NoError(t, err)
	assert.Equal(t, client.Link{
		Alias:          "café",
		CustomAlias:    "café",
		ShortURL:       want.ShortURL,
		OriginalURL:    target,
		Owner:          "admin",
		CreationDate:   made.CreationDate,
		Tags:           []string{},
		Visibility:     client.Public,
		AllowedUsers:   []string{},
		RedirectStatus: 302,
		Rules:          []client.Rule{},
		Split:          []client.Share{},
		State:          client.Live,
		FormerAliases:  []string{},
	}, read)
	assert.Equal(t, redirected, n.Visit("caf%C3%A9"))

	_, err = other.Link(t.Context(), "https://elsewhere.example/caf%C3%A9")
	assert.Equal(t, http.StatusNotFound, statusOf(err))
	// The hash aliases of these have slashes, which must survive in a short URL.
	for _, url := range []string{"tEB9Y36vn8uIbjDwHbx2", "qqB0VPqT7S03tMXany+H"} {
		require.NoError(t, other.DeleteLink(t.Context(), "https://s.example/"+n.Shorten(url)))
	}
	assert.Equal(t, "batch", n.MakeLink(admin, client.NewLink{CustomAlias: "batch"}).Alias)
	require.NoError(t, other.DeleteLink(t.Context(), "batch"))
}

func TestBadInputNamesTheFieldAndStoresNothing(t *testing.T) {
	n := testcluster.Start(t, 1, func(s *node.Settings) { s.BlockedDomains = []string{"bad.example"} }).Nodes[0]
	const good = `"original_url": "https://example.com/", "password": "do-not-repeat-me", `
	wrongFields := []struct{ fields, cause string }{
		{`"title": "no URL"`, "original_url: it is missing"},
		{`"original_url": "https://example.com/", "password": ""`, "password"},
		{`"original_url": "https://example.com/\ud800"`, "U+FFFD"},
		{`"original_url": 7`, "original_url: expected string"},
		{`"original_url": "https://www.bad.example/"`, "original_url: invalid URL: its domain is blocked"},
		{`"original_url": "` + n.Web("a") + `"`, "loop"},
		{`"original_url": "https://example.com/\r\nCookie: a"`, "several lines"},
		{good + `"custom_alias": "api"`, "custom_alias: invalid alias: the name api is reserved"},
		{good + `"custom_alias": "a//b"`, "custom_alias"},
		{good + `"custom_alias": "a", "strategy": "uuid"`, "strategy"},
		{good + `"strategy": "guess"`, "strategy"},
		{good + `"expire_date": "03/04/2031"`, "expire_date"},
		{good + `"expire_date": "2001-01-01"`, "expire_date: invalid date: it has passed"},
		{good + `"expires": "2099-01-01"`, "expires: unexpected property"},
		{good + `"tags": ["a,b"]`, "tags"},
		{
			good + `"title": "` + strings.Repeat("x", 513) + `"`,
			"title: invalid title: it is longer than the limit of 512",
		},
		{good + `"max_visits": 0`, "max_visits"},
		{good + `"max_visits": 1e30`, "max_visits"},
		{good + `"redirect_status": 200`, "redirect_status"},
		{good + `"allowed_users": ["absent"]`, "allowed_users: invalid user: nobody is named"},
		{good + `"allowed_users": ["admin"], "visibility": "public"`, "allowed_users"},
		{good + `"owner": "absent"`, "owner"},
	}
	for _, test := range wrongFields {
		reply, header := call(t, n, admin, "POST links", "{"+test.fields+"}")
		assert.Equal(t, http.StatusUnprocessableEntity, reply.Status, test.fields)
		assert.Equal(t, "application/problem+json", header.Get("Content-Type"))
		assert.Contains(t, reply.Body, test.cause)
		assert.NotContains(t, reply.Body, "do-not-repeat-me")
	}

	wrongRequests := []struct {
		request, body string
		status        int
	}{
		{"POST links", "", 400},
		{"POST links", `{"password": "do-not-repeat-me"`, 400},
		{"POST links", `{"original_url": "https://example.com/"} {}`, 400},
		{"POST links", "{\"original_url\": \"https://example.com/\xe9\"}", 400},
		{"POST links", `{"original_url": "https://example.com/` + strings.Repeat("x", link.MaxURLBytes) + `"}`, 413},
		{"POST links", strings.Repeat(" ", 4<<20+1), 413},
		{"POST links/batch", `{"links": [` + strings.Repeat("{},", 1000) + "{}]}", 413},
		{"POST links", strings.Repeat(" ", 16<<20), 413},
		{"POST links/batch", `{}`, 422},
		{"POST import", `{"links": [{"alias": "a", "original_url": "u", "expires": "soon"}]}`, 422},
		{"GET links?limit=1001", "", 422},
		{"GET links?cursor=nonsense", "", 422},
		{"GET links?q=50%off", "", 400},
		{"GET links?q=%00", "", 422},
		{"PATCH links/%ff", "{}", 404},
		{"DELETE links/%ff", "", 404},
		{"DELETE users/%ff", "", 404},
		{"PATCH users/%ff", "{}", 404},
		{"GET absent", "", 404},
		{"PUT links", "", 405},
	}
	for _, test := range wrongRequests {
		reply, header := call(t, n, admin, test.request, test.body)
		assert.Equal(t, test.status, reply.Status, "%s %.60s: %s", test.request, test.body, reply.Body)
		assert.Equal(t, "application/problem+json", header.Get("Content-Type"))
		assert.NotContains(t, reply.Body, "do-not-repeat-me")
	}
	assert.Zero(t, n.Metric("skiff_links_stored"))
	n.MakeLink(admin, client.NewLink{})
}

func TestStrategies(t *testing.T) {
	n := testcluster.Start(t, 1).Nodes[0]
	ada := n.AddUser(client.NewUser{Name: "ada", QuotaPerDay: new(int64(1))})
	random := n.MakeLink(admin, client.NewLink{})
	assert.Regexp(t, `^[0-9A-Za-z]{8}$`, random.Alias)
	assert.NotEqual(t, random.Alias, n.MakeLink(admin, client.NewLink{}).Alias)
	assert.WithinDuration(t, time.Now().AddDate(5, 0, 0), *random.ExpireDate, 48*time.Hour)
	assert.Len(t, n.MakeLink(admin, client.NewLink{Strategy: client.UUID}).Alias, 36)
	assert.Equal(t, link.SafeHashAlias(target+"bob", 0), n.MakeLink(admin, client.NewLink{UserName: "bob"}).Alias)

	// One URL has an alias for nobody, one for each owner, and one for each protected link.
	const url = "https://example.com/"
	hashed := client.NewLink{OriginalURL: url, Strategy: client.Hash, ExpireDate: client.Set[client.Date]("2090-01-01")}
	assert.Equal(t, "GCzO2z", n.Shorten(url))
	first := n.MakeLink(ada, hashed)
	assert.Equal(t, link.SafeHashAlias(url, 1), first.Alias)
	require.NoError(t, n.Client().DeleteLink(t.Context(), "GCzO2z"))
	hashed.ExpireDate = client.Set[client.Date]("2080-01-01")
	assert.Equal(t, first, n.MakeLink(ada, hashed), "it uses no quota, and is never shortened")
	hashed.ExpireDate = client.Null[client.Date]()
	assert.Nil(t, n.MakeLink(ada, hashed).ExpireDate)

	hashed.MaxVisits = 1
	assert.Equal(t, "GCzO2z", n.MakeLink(admin, hashed).Alias)
	assert.Equal(t, link.SafeHashAlias(url, 2), n.MakeLink(admin, hashed).Alias)
	n.RequireServes(n.Shorten(url), url)
}

func TestRacesHaveOneWinner(t *testing.T) {
	c := testcluster.Start(t, 3)
	assert.Equal(t, map[int]int{200: 1, 409: 29}, together(c, 30, func(n *testcluster.Node) int {
		_, err := n.As(admin).CreateLink(t.Context(), client.NewLink{OriginalURL: target, CustomAlias: "wanted"})
		return statusOf(err)
	}))

	const body = `{"original_url": "https://example.com/", "password": "p"}`
	first, _ := call(t, c.Nodes[0], admin, "POST links", body, "Idempotency-Key", "once")
	assert.Equal(t, map[int]int{201: 3}, together(c, 3, func(n *testcluster.Node) int {
		reply, _ := call(t, n, admin, "POST links", body, "Idempotency-Key", "once")
		assert.Equal(t, first.Body, strings.Replace(reply.Body, n.Settings.Listen, c.Nodes[0].Settings.Listen, 1))
		return reply.Status
	}))

	const otherBody = `{"original_url": "https://example.com/other"}`
	reply, _ := call(t, c.Nodes[1], admin, "POST links", otherBody, "Idempotency-Key", "once")
	assert.Equal(t, http.StatusUnprocessableEntity, reply.Status)

	// Each user has idempotency keys of their own.
	ada := c.Nodes[1].AddUser(client.NewUser{Name: "ada"})
	reply, _ = call(t, c.Nodes[1], ada, "POST links", body, "Idempotency-Key", "once")
	assert.Contains(t, reply.Body, `"owner":"ada"`)
	assert.EqualValues(t, 3, c.LinksStored())
}

func TestBatchHasAResultForEach(t *testing.T) {
	c := testcluster.Start(t, 3, func(s *node.Settings) { s.EventLog = "" })
	const body = `{"links": [
		{"original_url": "https://example.com/", "custom_alias": "a"},
		{"original_url": "https://example.com/", "custom_alias": "a"},
		{"original_url": "no"},
		{"url": "https://example.com/"},
		null,
		{"original_url": "https://example.com/"}]}`
	for _, n := range c.Nodes {
		reply, _ := call(t, n, admin, "POST links/batch", body, "Idempotency-Key", "once")
		var answer client.BatchResults
		require.NoError(t, json.Unmarshal([]byte(reply.Body), &answer))
		var statuses []int
		for _, result := range answer.Results {
			statuses = append(statuses, result.Status)
		}
		require.Equal(t, []int{201, 409, 422, 422, 422, 201}, statuses)
		assert.Equal(t, "custom_alias", answer.Results[1].Error.Errors[0].Field)
	}

	longer := strings.TrimSuffix(body, "]}") + `, {"original_url": "https://example.com/more"}]}`
	const shorter = `{"links": [{"original_url": "https://example.com/"}]}`
	for _, other := range []string{longer, shorter} {
		reply, _ := call(t, c.Nodes[0], admin, "POST links/batch", other, "Idempotency-Key", "once")
		assert.Equal(t, http.StatusUnprocessableEntity, reply.Status)
	}

	// These take many entries of the log.
	links := make([]client.NewLink, 1000)
	for i := range links {
		links[i] = client.NewLink{OriginalURL: fmt.Sprint(target, strings.Repeat("x", 3000), i), Tags: []string{"bulk"}}
	}
	results, err := c.Nodes[1].Client().CreateLinks(t.Context(), links)
	require.NoError(t, err)
	page, err := c.Nodes[2].Client().Links(t.Context(), client.LinkQuery{Tag: "bulk", Limit: 1000})
	require.NoError(t, err)
	require.Len(t, page.Links, 1000)
	for i, result := range results {
		require.Equal(t, links[i].OriginalURL, result.Link.OriginalURL)
		require.Equal(t, result.Link.Alias, page.Links[999-i].Alias)
	}
	assert.EqualValues(t, 1002, c.LinksStored())
}

func TestListShowsAUserTheirOwnLinksAtOnceOnAnyNode(t *testing.T) {
	c := testcluster.Start(t, 3)
	ada := c.Nodes[0].AddUser(client.NewUser{Name: "ada"})
	c.Nodes[0].MakeLink(admin, client.NewLink{Title: "Report", Tags: []string{"work"}})
	list := func(n *testcluster.Node, key string, query client.LinkQuery) []string {
		var aliases []string
		for {
			page, err := n.As(key).Links(t.Context(), query)
			require.NoError(t, err)
			for _, listed := range page.Links {
				aliases = append(aliases, listed.Alias)
			}
			if page.Next == "" {
				return aliases
			}
			query.Cursor = page.Next
		}
	}
	var newestFirst []string
	for i := range 9 {
		made := c.Nodes[i%3].MakeLink(ada, client.NewLink{Title: fmt.Sprint("Report ", i), Tags: []string{"work"}})
		newestFirst = append([]string{made.Alias}, newestFirst...)
		require.Equal(t, newestFirst, list(c.Nodes[(i+1)%3], ada, client.LinkQuery{Limit: 2}))
	}
	assert.Equal(t, newestFirst, list(c.Nodes[0], ada, client.LinkQuery{Text: "REPORT", Tag: "work", Limit: 4}))
	assert.Equal(t, newestFirst[1:2], list(c.Nodes[0], admin, client.LinkQuery{Text: "port 7"}))
	assert.Len(t, list(c.Nodes[0], admin, client.LinkQuery{Tag: "work"}), 10)
	reply, _ := call(t, c.Nodes[0], ada, "GET links?tag=none", "")
	assert.JSONEq(t, `{"links": [], "next": null}`, reply.Body)
}

func TestExpiredLinkStaysListedUntilItIsSwept(t *testing.T) {
	n := testcluster.Start(t, 1, func(s *node.Settings) { s.KeepExpired = link.Lifetime(4 * time.Second) }).Nodes[0]
	soon := client.Set(client.At(time.Now().Add(time.Second)))
	n.MakeLink(admin, client.NewLink{CustomAlias: "renewed", ExpireDate: soon})
	n.MakeLink(admin, client.NewLink{CustomAlias: "swept", ExpireDate: soon})
	testcluster.Eventually(t, func() error {
		if reply := n.Visit("renewed"); reply != missing {
			return fmt.Errorf("got %+v", reply)
		}
		return nil
	})
	_, err := n.Client().CreateLink(t.Context(), client.NewLink{OriginalURL: target, CustomAlias: "swept"})
	assertRefused(t, http.StatusConflict, "taken", err)
	_, err = n.Client().EditLink(t.Context(), "renewed", client.LinkChange{ExpireDate: client.Null[client.Date]()})
	require.NoError(t, err)
	testcluster.Eventually(t, func() error {
		if _, err := n.Client().Link(t.Context(), "swept"); err == nil {
			return errors.New("the link has not been swept")
		}
		return nil
	})
	if !testcluster.HasHiddenShard() {
		n.AwaitMetric("skiff_links_swept_total", 1)
	}
	assert.Equal(t, redirected, n.Visit("renewed"))
	n.MakeLink(admin, client.NewLink{CustomAlias: "swept"})
}

func TestQRCodeHoldsTheShortURL(t *testing.T) {
	n := testcluster.Start(t, 1).Nodes[0]
	made := n.MakeLink(admin, client.NewLink{CustomAlias: "меню"})
	picture, err := n.Client().QRCode(t.Context(), made.Alias, client.PNG)
	require.NoError(t, err)
	decoded, err := png.Decode(bytes.NewReader(picture))
	require.NoError(t, err)
	text, err := goqr.Decode(decoded)
	require.NoError(t, err)
	assert.Equal(t, made.ShortURL, text)

	reply, header := call(t, n, admin, "GET links/меню/qr?format=svg", "")
	assert.Equal(t, "image/svg+xml", header.Get("Content-Type"))
	assert.Contains(t, reply.Body, "<svg")
}
