package api_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/skiff/skiff/client"
	"github.com/skiff/skiff/internal/history"
	"github.com/skiff/skiff/internal/lab/testcluster"
	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/node"
)

// historyOf gives a link's changes, the newest first.
func historyOf(t *testing.T, api *client.Client, alias string) []client.Change {
	t.Helper()
	changes, err := api.On("").History(t.Context(), alias)
	require.NoError(t, err)
	return changes
}

// whoDidWhat gives texts such as "ada created".
func whoDidWhat(changes []client.Change) []string {
	var texts []string
	for _, change := range changes {
		texts = append(texts, change.User+" "+change.Action)
	}
	return texts
}

func awaitVisitCount(t *testing.T, api *client.Client, alias string, want int64) {
	t.Helper()
	testcluster.Eventually(t, func() error {
		stats, err := api.Stats(t.Context(), alias)
		if err != nil || stats.Visits == want {
			return err
		}
		return fmt.Errorf("%s has %d visits", alias, stats.Visits)
	})
}

func TestUndoTakesBackOneChangeAndKeepsLaterOnes(t *testing.T) {
	c := testcluster.Start(t, 3)
	n := c.Nodes[0]
	api := c.Nodes[1].Client()
	ada := n.AddUser(client.NewUser{Name: "ada"})
	n.MakeLink(ada, client.NewLink{CustomAlias: "sale"})
	_, err := api.EditLink(t.Context(), "sale", client.LinkChange{OriginalURL: client.Set("https://example.com/wrong")})
	require.NoError(t, err)
	for range 2 {
		_, err = n.As(ada).EditLink(t.Context(), "sale", client.LinkChange{Title: client.Set("Sale")})
		require.NoError(t, err)
	}

	changes := historyOf(t, api, "sale")
	require.Equal(t, []string{"ada updated", "admin updated", "ada created"}, whoDidWhat(changes))
	retargeting := changes[1]
	assert.Equal(t, target, retargeting.Before.OriginalURL)
	assert.Equal(t, []client.Difference{{Field: "original_url", Before: target, After: "https://example.com/wrong"}}, retargeting.Differences)
	assert.WithinDuration(t, time.Now(), retargeting.Time, time.Minute)

	undone, err := n.As(ada).On("").UndoChange(t.Context(), "sale", retargeting.ID)
	require.NoError(t, err)
	assert.Equal(t, "Sale", undone.Title)
	for _, asked := range c.Nodes {
		assert.Equal(t, redirected, asked.Visit("sale"))
	}
	_, err = api.On("").UndoChange(t.Context(), "sale", 99)
	assert.Equal(t, http.StatusNotFound, statusOf(err))

	page, err := api.Audit(t.Context(), client.AuditQuery{User: "admin"})
	require.NoError(t, err)
	var audited []string
	for _, entry := range page.Changes {
		audited = append(audited, entry.Action+" "+entry.Kind)
	}
	assert.Equal(t, []string{"updated link", "created key", "created user"}, audited)
}

func TestHistoryIsBoundedAndThePlainPortWritesNone(t *testing.T) {
	n := testcluster.Start(t, 1).Nodes[0]
	api := n.Client()
	assert.Empty(t, historyOf(t, api, n.Shorten(target)))

	n.MakeLink(admin, client.NewLink{CustomAlias: "busy"})
	for i := range history.MaxPerAlias + 5 {
		_, err := api.EditLink(t.Context(), "busy", client.LinkChange{Title: client.Set(fmt.Sprint(i))})
		require.NoError(t, err)
	}
	changes := historyOf(t, api, "busy")
	require.Len(t, changes, history.MaxPerAlias)
	assert.Equal(t, "104", changes[0].After.Title)
}

func TestADeletedLinkIsGoneUntilItIsRestoredWithItsVisits(t *testing.T) {
	c := testcluster.Start(t, 3)
	n := c.Nodes[0]
	api := n.Client()
	n.MakeLink(admin, client.NewLink{CustomAlias: "poster"})
	require.Equal(t, redirected, n.Visit("poster"))
	awaitVisitCount(t, api, "poster", 1)
	// This visit is still in the node's memory at the deletion.
	require.Equal(t, redirected, n.Visit("poster"))

	require.NoError(t, api.DeleteLink(t.Context(), "poster"))
	for _, request := range []string{"GET links/poster", "GET links/poster/stats", "DELETE links/poster"} {
		reply, _ := call(t, n, admin, request, "")
		assert.Equal(t, http.StatusNotFound, reply.Status, request)
	}
	assert.Equal(t, missing, c.Nodes[1].Visit("poster"))
	assert.Empty(t, listed(t, api, client.LinkQuery{}))
	assert.Zero(t, c.LinksStored())

	_, err := c.Nodes[2].Client().On("").RestoreLink(t.Context(), "poster")
	require.NoError(t, err)
	awaitVisitCount(t, api, "poster", 2)
	assert.Equal(t, redirected, c.Nodes[1].Visit("poster"))
	assert.Equal(t, []string{"admin restored", "admin deleted", "admin created"}, whoDidWhat(historyOf(t, api, "poster")))
}

func TestANewLinkInheritsNothingFromADeletedOne(t *testing.T) {
	n := testcluster.Start(t, 1).Nodes[0]
	ada := n.AddUser(client.NewUser{Name: "ada"})
	bob := n.AddUser(client.NewUser{Name: "bob"})
	n.MakeLink(ada, client.NewLink{CustomAlias: "poster", OriginalURL: "https://example.com/hush"})
	n.Visit("poster")
	awaitVisitCount(t, n.As(ada), "poster", 1)
	require.NoError(t, n.As(ada).DeleteLink(t.Context(), "poster"))

	// The default domain does not hold deleted aliases, as the first release did not.
	n.MakeLink(bob, client.NewLink{CustomAlias: "poster"})
	awaitVisitCount(t, n.As(bob), "poster", 0)
	assert.Equal(t, []string{"bob created"}, whoDidWhat(historyOf(t, n.As(bob), "poster")))
	_, err := n.As(bob).On("").UndoChange(t.Context(), "poster", 2)
	assert.Equal(t, http.StatusNotFound, statusOf(err))
	_, err = n.As(ada).On("").RestoreLink(t.Context(), "poster")
	require.Error(t, err)
	assert.Equal(t, redirected, n.Visit("poster"))
}

func TestANewDomainHoldsADeletedAliasUntilItIsPurged(t *testing.T) {
	n := testcluster.Start(t, 1).Nodes[0]
	_, err := n.Client().CreateDomain(t.Context(), client.NewDomain{Host: "tea.example"})
	require.NoError(t, err)
	ada := n.AddUser(client.NewUser{Name: "ada"})
	bob := n.As(n.AddUser(client.NewUser{Name: "bob"}))
	poster := client.NewLink{Domain: "tea.example", CustomAlias: "poster", OriginalURL: "https://example.com/hush"}
	n.MakeLink(ada, poster)
	adasLinks := n.As(ada).On("tea.example")
	require.NoError(t, adasLinks.DeleteLink(t.Context(), "poster"))

	_, err = bob.CreateLink(t.Context(), poster)
	assert.Equal(t, http.StatusConflict, statusOf(err))

	require.NoError(t, adasLinks.PurgeLink(t.Context(), "poster"))
	_, err = adasLinks.RestoreLink(t.Context(), "poster")
	assert.Equal(t, http.StatusNotFound, statusOf(err))
	audit, _ := call(t, n, admin, "GET audit", "")
	assert.Contains(t, audit.Body, "purged")
	assert.NotContains(t, audit.Body, "hush")
	_, err = bob.CreateLink(t.Context(), poster)
	assert.NoError(t, err)
}

func TestTheBinIsEmptiedInTime(t *testing.T) {
	n := testcluster.Start(t, 1, func(s *node.Settings) { s.KeepDeleted = link.Lifetime(time.Second) }).Nodes[0]
	n.MakeLink(admin, client.NewLink{CustomAlias: "old"})
	require.NoError(t, n.Client().DeleteLink(t.Context(), "old"))

	assert.EventuallyWithT(t, func(collect *assert.CollectT) {
		assert.Empty(collect, listed(t, n.Client(), client.LinkQuery{State: client.Deleted}))
	}, patience, pollEvery)
	_, err := n.Client().On("").RestoreLink(t.Context(), "old")
	assert.Equal(t, http.StatusNotFound, statusOf(err))
}

func TestARenamedLinkAnswersToEveryAliasThatItHasHad(t *testing.T) {
	c := testcluster.Start(t, 3)
	n := c.Nodes[0]
	api := c.Nodes[1].Client()
	links := api.On("")
	n.MakeLink(admin, client.NewLink{CustomAlias: "taken"})
	// With two shards, some of these lie in another shard than the link.
	aliases := []string{"first", "second", "third", "fourth", "fifth"}
	n.MakeLink(admin, client.NewLink{CustomAlias: aliases[0]})
	for i, alias := range aliases[1:] {
		_, err := links.RenameLink(t.Context(), aliases[i], alias)
		require.NoError(t, err)
	}
	_, err := links.RenameLink(t.Context(), "fifth", "taken")
	assert.Equal(t, http.StatusConflict, statusOf(err))

	for _, alias := range aliases {
		assert.Equal(t, redirected, c.Nodes[2].Visit(alias))
		n.RequireServes(alias, target)
		_, err := api.CreateLink(t.Context(), client.NewLink{CustomAlias: alias, OriginalURL: target})
		assert.Equal(t, http.StatusConflict, statusOf(err))
	}
	awaitVisitCount(t, api, "second", 10)
	assert.Equal(t, []string{"fifth", "taken"}, listed(t, api, client.LinkQuery{}))
	assert.Equal(t, []string{"fifth"}, listed(t, api, client.LinkQuery{Text: "fifth"}))
	assert.Len(t, historyOf(t, api, "third"), len(aliases))

	edited, err := api.EditLink(t.Context(), "third", client.LinkChange{Password: client.Set("sesame")})
	require.NoError(t, err)
	assert.Equal(t, aliases[:4], edited.FormerAliases)
	for _, alias := range aliases {
		assert.Equal(t, locked, n.Visit(alias))
	}

	require.NoError(t, links.PurgeLink(t.Context(), "fifth"))
	n.MakeLink(admin, client.NewLink{CustomAlias: "first"})
	for _, alias := range aliases[1:] {
		assert.Equal(t, missing, n.Visit(alias), "it must not lead to the link that has taken the first alias")
		n.MakeLink(admin, client.NewLink{CustomAlias: alias})
	}
}

func TestEveryAliasOfADeletedLinkFollowsItsDomainsRule(t *testing.T) {
	n := testcluster.Start(t, 1).Nodes[0]
	_, err := n.Client().CreateDomain(t.Context(), client.NewDomain{Host: "tea.example"})
	require.NoError(t, err)
	ada := n.AddUser(client.NewUser{Name: "ada"})
	bob := n.As(n.AddUser(client.NewUser{Name: "bob"}))

	for host, isHeld := range map[string]bool{"": false, "tea.example": true} {
		adasLinks := n.As(ada).On(host)
		n.MakeLink(ada, client.NewLink{Domain: host, CustomAlias: "first"})
		_, err := adasLinks.RenameLink(t.Context(), "first", "later")
		require.NoError(t, err)
		require.NoError(t, adasLinks.DeleteLink(t.Context(), "later"))

		_, err = bob.CreateLink(t.Context(), client.NewLink{Domain: host, CustomAlias: "later", OriginalURL: target})
		assert.Equal(t, isHeld, statusOf(err) == http.StatusConflict, err)
		_, err = adasLinks.RestoreLink(t.Context(), "first")
		assert.Equal(t, isHeld, err == nil, err)
	}
}

func TestThePathsBelowALaterAliasBelongToWhoeverManagesTheLinkNow(t *testing.T) {
	n := testcluster.Start(t, 1).Nodes[0]
	ada := n.AddUser(client.NewUser{Name: "ada"})
	bob := n.AddUser(client.NewUser{Name: "bob"})
	n.MakeLink(ada, client.NewLink{CustomAlias: "staff"})
	_, err := n.As(ada).On("").RenameLink(t.Context(), "staff", "hr")
	require.NoError(t, err)
	_, err = n.Client().EditLink(t.Context(), "hr", client.LinkChange{Owner: client.Set("bob"), ForwardPath: client.Set(true)})
	require.NoError(t, err)

	below := client.NewLink{CustomAlias: "hr/payroll", OriginalURL: target}
	_, err = n.As(ada).CreateLink(t.Context(), below)
	assert.Equal(t, http.StatusConflict, statusOf(err))
	n.MakeLink(bob, below)
}

func TestAnImportCannotTakeOverTheHistoryOfAnotherLink(t *testing.T) {
	n := testcluster.Start(t, 1).Nodes[0]
	bob := n.AddUser(client.NewUser{Name: "bob"})
	old := n.MakeLink(admin, client.NewLink{CustomAlias: "plan", OriginalURL: "https://example.com/hush", Visibility: client.Private})
	require.NoError(t, n.Client().DeleteLink(t.Context(), "plan"))

	row := fmt.Sprintf(`{"alias": "plan", "original_url": %q, "creation_date": %q}`, target, old.CreationDate.Format(time.RFC3339Nano))
	reply, _ := call(t, n, bob, "POST import", `{"links": [`+row+`]}`)
	require.Contains(t, reply.Body, `"imported":1`)
	reply, _ = call(t, n, bob, "GET links/plan/history", "")
	assert.Equal(t, http.StatusOK, reply.Status)
	assert.NotContains(t, reply.Body, "hush")
}
