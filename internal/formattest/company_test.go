package formattest

import (
	"fmt"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/skiff/skiff/client"
	"github.com/skiff/skiff/internal/lab/outside"
	"github.com/skiff/skiff/internal/lab/testcluster"
)

// companyFormat is the first format that has domains, teams, the history, analytics, company sign-in, webhooks and shards.
const companyFormat = 2

const iPhone = "Mozilla/5.0 (iPhone; CPU iPhone OS 17_0 like Mac OS X) AppleWebKit/605.1.15 Version/17.0 Mobile/15E148 Safari/604.1"

// company makes the records that came with companyFormat. The names that it chooses start with the prefix.
type company struct {
	t      *testing.T
	node   *testcluster.Node
	admin  *client.Client
	prefix string
}

func (c company) host() string { return c.prefix + "go.example" }
func (c company) team() string { return c.prefix + "sales" }

func (c company) makeEveryKind(provider *outside.Provider) {
	c.makeWebhooks()
	c.makePeople()
	c.signInThrough(provider)
	c.makeDomains()
	c.makeRoutedLinks()
	c.makeHistory()
	c.importBusyLink()
}

// makeWebhooks leaves one that has had a delivery, and a paused one for which events wait.
func (c company) makeWebhooks() {
	ctx := c.t.Context()
	receiver := outside.StartReceiver(c.t)
	hook, err := c.admin.CreateWebhook(ctx, client.NewWebhook{URL: receiver.URL, Events: []client.EventType{client.LinkDeleted}})
	require.NoError(c.t, err)
	c.node.MakeLink(testcluster.AdminKey, client.NewLink{CustomAlias: c.prefix + "announced"})
	require.NoError(c.t, c.admin.DeleteLink(ctx, c.prefix+"announced"))
	testcluster.Eventually(c.t, func() error {
		shown, err := c.admin.Webhook(ctx, hook.ID)
		if err == nil && shown.Delivered == 0 {
			return fmt.Errorf("nothing has been delivered: %+v", shown)
		}
		return err
	})
	_, err = c.admin.EditWebhook(ctx, hook.ID, client.WebhookChange{Paused: client.Set(true)})
	require.NoError(c.t, err)

	removed, err := c.admin.CreateWebhook(ctx, client.NewWebhook{URL: receiver.URL, Events: []client.EventType{client.LinkExpired}})
	require.NoError(c.t, err)
	require.NoError(c.t, c.admin.DeleteWebhook(ctx, removed.ID))
}

func (c company) makePeople() {
	ctx := c.t.Context()
	viewer := c.prefix + "vera"
	c.node.AddUser(client.NewUser{Name: viewer, Role: client.RoleViewer})
	_, err := c.admin.Invite(ctx, viewer)
	require.NoError(c.t, err)
	reading := client.NewKey{User: viewer, Name: "reports", Scopes: client.Scopes{Read: true}, ExpireDate: "2200-01-01"}
	_, err = c.admin.CreateKey(ctx, reading)
	require.NoError(c.t, err)

	c.node.AddUser(client.NewUser{Name: c.prefix + "away"})
	_, err = c.admin.EditUser(ctx, c.prefix+"away", client.UserChange{Disabled: client.Set(true)})
	require.NoError(c.t, err)

	_, err = c.admin.CreateTeam(ctx, client.NewTeam{Name: c.team(), Members: []string{c.prefix + "ada"}})
	require.NoError(c.t, err)
	_, err = c.admin.EditTeam(ctx, c.team(), client.TeamChange{AddMembers: []string{viewer}})
	require.NoError(c.t, err)
	_, err = c.admin.CreateTeam(ctx, client.NewTeam{Name: c.prefix + "dissolved"})
	require.NoError(c.t, err)
	require.NoError(c.t, c.admin.DeleteTeam(ctx, c.prefix+"dissolved"))
}

// signInThrough makes a user and a team of the provider's. The provider sends the browser back to the public URL, for which
// the node stands in.
func (c company) signInThrough(provider *outside.Provider) {
	name := c.prefix + "otto"
	provider.Expect(outside.Person{Subject: name, Name: name, Email: name + "@example.com", Groups: []string{c.prefix + "staff"}})
	jar, err := cookiejar.New(nil)
	require.NoError(c.t, err)
	browser := &http.Client{Jar: jar, Transport: publicHostTo(c.node.Settings.Listen)}

	request, err := http.NewRequestWithContext(c.t.Context(), http.MethodGet, publicURL+"/-/oidc/start", nil)
	require.NoError(c.t, err)
	response, err := browser.Do(request)
	require.NoError(c.t, err)
	require.NoError(c.t, response.Body.Close())
	user, err := c.admin.User(c.t.Context(), name)
	require.NoError(c.t, err)
	require.NotEmpty(c.t, user.OIDCSubject)
}

// publicHostTo sends the requests for the public URL to an address, without TLS, as a balancer does.
type publicHostTo string

func (address publicHostTo) RoundTrip(request *http.Request) (*http.Response, error) {
	if strings.HasPrefix(request.URL.String(), publicURL) {
		request = request.Clone(request.Context())
		request.Host = request.URL.Host
		request.URL.Scheme = "http"
		request.URL.Host = string(address)
	}
	return http.DefaultTransport.RoundTrip(request)
}

func (c company) makeDomains() {
	ctx := c.t.Context()
	settings := client.DomainChange{
		RootRedirect:     client.Set(testcluster.Target + "/root"),
		NotFoundRedirect: client.Set(testcluster.Target + "/not-found"),
		ExpiredRedirect:  client.Set(testcluster.Target + "/expired"),
		LooseAliases:     client.Set(true),
		AliasLength:      client.Set(5),
		Teams:            client.Set([]string{c.team()}),
	}
	_, err := c.admin.CreateDomain(ctx, client.NewDomain{Host: c.host(), DomainChange: settings})
	require.NoError(c.t, err)
	_, err = c.admin.EditDomain(ctx, c.host(), client.DomainChange{FallBack: client.Set(true)})
	require.NoError(c.t, err)

	_, err = c.admin.CreateDomain(ctx, client.NewDomain{Host: c.prefix + "gone.example"})
	require.NoError(c.t, err)
	require.NoError(c.t, c.admin.DeleteDomain(ctx, c.prefix+"gone.example"))
}

func (c company) makeRoutedLinks() {
	seldom := client.Conditions{
		Browser:  []string{"firefox"},
		Country:  []string{"NZ"},
		Language: []string{"de"},
		Network:  []string{"192.0.2.0/24"},
		Query:    map[string]*string{"from": new("poster"), "any": nil},
		After:    "2020-01-01",
		Before:   "2200-01-01",
	}
	routed := []client.NewLink{
		{CustomAlias: "On-Call", OriginalURL: testcluster.Target + "/rota/{path}", ForwardPath: true, Team: c.team()},
		{CustomAlias: "launch", StartDate: "2200-01-01", FallbackURL: testcluster.Target + "/soon"},
		{CustomAlias: "staff/🚀", Visibility: client.Members, UTM: client.UTM{Source: "wiki", Campaign: "spring"}},
		{
			CustomAlias:   "app",
			ForwardQuery:  true,
			OverrideQuery: true,
			Rules: []client.Rule{
				{When: seldom, URL: testcluster.Target + "/seldom"},
				{When: client.Conditions{Device: []string{"ios"}}, URL: testcluster.Target + "/ios"},
			},
			Split: []client.Share{{URL: testcluster.Target + "/a", Weight: 1}, {URL: testcluster.Target + "/b", Weight: 3}},
		},
	}
	for _, l := range routed {
		l.Domain = c.host()
		c.node.MakeLink(testcluster.AdminKey, l)
	}
	c.node.Visit("app", "Host", c.host(), "User-Agent", iPhone, "Referer", "https://l.facebook.com/")
}

// makeHistory leaves a link that has been renamed, changed in bulk and restored, and one in the bin that has a visit.
func (c company) makeHistory() {
	ctx := c.t.Context()
	links := c.admin.On(c.host())
	c.node.MakeLink(testcluster.AdminKey, client.NewLink{Domain: c.host(), CustomAlias: "draft"})
	_, err := links.RenameLink(ctx, "draft", "final")
	require.NoError(c.t, err)

	tagging := client.Bulk{Domain: c.host(), Aliases: []string{"final"}, Change: &client.BulkChange{AddTags: []string{"q1"}}}
	result, err := c.admin.ChangeLinks(ctx, tagging)
	require.NoError(c.t, err)
	_, err = c.admin.UndoBulk(ctx, result.ID)
	require.NoError(c.t, err)
	require.NoError(c.t, links.DeleteLink(ctx, "final"))
	_, err = links.RestoreLink(ctx, "final")
	require.NoError(c.t, err)

	binned := client.ImportLink{Domain: c.host(), Alias: "Old-Offer", OriginalURL: testcluster.Target, Visits: 3}
	importLinks(c.t, c.node, client.ImportRequest{Source: client.FromExport, Links: []client.ImportLink{binned}})
	require.NoError(c.t, links.DeleteLink(ctx, "Old-Offer"))
}

// importBusyLink makes one with more days of visits than fit its row.
func (c company) importBusyLink() {
	created := time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)
	busy := client.ImportLink{Alias: c.prefix + "busy", OriginalURL: testcluster.Target, CreationDate: created}
	for day := range 200 {
		busy.VisitsByDay = append(busy.VisitsByDay, client.DayVisits{Day: created.AddDate(0, 0, day).Format(time.DateOnly), Visits: 2})
		busy.Visits += 2
	}
	importLinks(c.t, c.node, client.ImportRequest{Source: client.FromExport, Links: []client.ImportLink{busy}})
}

// requireServesCompany visits the links that company made in its first round.
func requireServesCompany(t *testing.T, n *testcluster.Node) {
	const host = "a-go.example"
	for path, target := range map[string]string{
		"":              "/root",
		"absent":        "/not-found",
		"oncall/week/2": "/rota/week/2",
		"launch":        "/soon",
		"app":           "/ios",
		"draft":         "",
		"final":         "",
		"a-busy":        "",
	} {
		assert.Equal(t, testcluster.Target+target, n.Visit(path, "Host", host, "User-Agent", iPhone).Body, path)
	}
	forMembers := n.Visit("staff/"+url.PathEscape("🚀"), "Host", host)
	assert.NotContains(t, forMembers.Body, testcluster.Target)
}

// requireRestores takes a link out of the bin, with its visits.
func requireRestores(t *testing.T, n *testcluster.Node) {
	restored, err := n.Client().On("a-go.example").RestoreLink(t.Context(), "Old-Offer")
	require.NoError(t, err)
	assert.EqualValues(t, 3, restored.Visits)
}
