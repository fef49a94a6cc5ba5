//go:build browser

package dashboard_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/skiff/skiff/client"
	"github.com/skiff/skiff/internal/lab/testcluster"
	"github.com/skiff/skiff/internal/node"
)

// startTeaShop gives a node with a team, a domain and 34 links of the team's, and the key of its member Ada.
func startTeaShop(t *testing.T) (n *testcluster.Node, ada string) {
	n = testcluster.Start(t, 1, func(s *node.Settings) {
		s.PublicURL = "https://tea.link"
		s.TrustedProxies = []string{"127.0.0.1"}
	}).Nodes[0]
	ada = n.AddUser(client.NewUser{Name: "ada"})
	bob := n.AddUser(client.NewUser{Name: "bob"})
	_, err := n.Client().CreateTeam(t.Context(), client.NewTeam{Name: "marketing", Members: []string{"ada", "bob"}})
	require.NoError(t, err)
	_, err = n.Client().CreateDomain(t.Context(), client.NewDomain{Host: "go.tea.example"})
	require.NoError(t, err)

	for i := range 28 {
		n.MakeLink(bob, client.NewLink{
			OriginalURL: fmt.Sprint("https://old.tea.example/shops/", i),
			Title:       fmt.Sprint("Window poster, shop ", i),
			Tags:        []string{"posters"},
			Team:        "marketing",
		})
	}
	campaign := []client.NewLink{
		{CustomAlias: "prices", Title: "Wholesale prices", Visibility: client.Members},
		{CustomAlias: "jobs", Title: "Work with us", Tags: []string{"hiring"}},
		{CustomAlias: "brew", Title: "How to brew green tea", Tags: []string{"guides"}},
		{CustomAlias: "tasting", Title: "Tasting evening in Hamburg", Tags: []string{"events", "spring"}},
		{CustomAlias: "matcha", Title: "The new matcha is here", Tags: []string{"newsletter", "spring"}},
		{CustomAlias: "spring", Title: "Spring sale", Tags: []string{"spring", "social"}},
	}
	for i, newLink := range campaign {
		newLink.OriginalURL = "https://www.tea.example/" + strings.ToLower(strings.ReplaceAll(newLink.Title, " ", "-"))
		newLink.Team = "marketing"
		n.MakeLink([]string{bob, ada}[i%2], newLink)
		visitVariously(n, newLink.CustomAlias, 9*i*i)
	}
	n.AwaitMetric("skiff_visits_unsent", 0)
	n.AwaitMetric("skiff_visits_unfolded_bytes", 0)
	return n, ada
}

func TestFilteringAndChangingInBulk(t *testing.T) {
	n, ada := startTeaShop(t)
	b := openBrowser(t, n)
	b.signIn(ada)
	assert.Equal(t, "34 links", b.text("#count"))
	b.inspect("team-links")

	// The chip is worked by keyboard alone.
	b.do(chromedp.SendKeys(chromedp.CSS("[data-suggestions*='of=tag'] summary"), "\r"))
	b.awaitText(".menu[open] .options", "posters")
	b.inspect("team-chip")
	b.do(chromedp.KeyEvent("post"))
	b.leave(chromedp.KeyEvent(kb.ArrowDown + "\r"))
	assert.Equal(t, "28 links", b.text("#count"))

	b.click("[data-pick-all]")
	b.click("[name=all]")
	b.inspect("team-ticked")
	b.press("Replace in targets")
	b.fill("from", "//old.tea.example/", "to", "//www.tea.example/")
	b.inspect("bulk-form")
	b.press("Preview")
	assert.Equal(t, 10, b.count("#samples li"))
	b.inspect("bulk-preview")
	b.press("Change 28 links")
	assert.Equal(t, "28 links changed", b.text("h1"))
	b.inspect("bulk-result")
	b.press("Undo")
	assert.Equal(t, "28 links", b.text("#count"), "it leads back to the filtered list")
	assert.NotContains(t, b.text(".links"), "www.tea.example")

	b.press("Tags")
	b.inspect("tags")
}

func TestHistoryTheBinAndANewLinkFromAnyPage(t *testing.T) {
	n, ada := startTeaShop(t)
	wrong := client.LinkChange{OriginalURL: client.Set("https://www.tea.example/winter-sale")}
	_, err := n.Client().EditLink(t.Context(), "spring", wrong)
	require.NoError(t, err)
	b := openBrowser(t, n)
	b.signIn(ada)

	b.press("tea.link/spring")
	assert.Contains(t, b.text("#history"), "admin updated it")
	b.press("Undo change 2")
	assert.Equal(t, "https://www.tea.example/spring-sale", n.Visit("spring").Body)
	b.press("Rename")
	b.inspect("rename")
	b.fill("new_alias", "sale")
	b.press("Rename")
	b.inspect("team-link")

	b.do(chromedp.KeyEvent("n"))
	b.fill("new-target", "www.tea.example/oolong")
	promised := b.text("#new-link [data-short-url]")
	b.do(chromedp.WaitVisible(chromedp.CSS("#new-link .preview img")))
	b.inspect("new-link")
	b.leave(chromedp.KeyEvent("\r"))
	assert.Equal(t, promised, b.text("#made .headline"))
	assert.Equal(t, "tea.link/sale", b.text("h1"), "the visitor stays where they were")

	b.press("Delete")
	b.press("Delete 1 link")
	assert.Equal(t, http.StatusNotFound, n.Visit("spring").Status)
	b.press("Bin")
	b.inspect("bin")
	b.press("tea.link/sale")
	b.inspect("deleted")
	b.press("Restore")
	assert.Equal(t, http.StatusFound, n.Visit("spring").Status)
}

func TestInvitingAndTheAdminsPages(t *testing.T) {
	n, _ := startTeaShop(t)
	b := openBrowser(t, n)
	b.signIn(admin)
	b.open("-/users")
	b.fill("name", "carol")
	b.press("Add and invite")
	b.inspect("invited")
	_, invitation, _ := strings.Cut(b.text("#invitation"), "/-/")

	b.press("Teams")
	b.inspect("teams")
	b.press("Edit marketing")
	b.fill("add_members", "carol")
	b.press("Add")
	b.inspect("team")
	b.open("-/user?name=bob")
	b.press("Remove")
	b.fill("heir", "carol")
	b.inspect("heir")
	b.press("Remove the user")
	b.press("Audit")
	assert.Contains(t, b.text("#entries"), "admin deleted the user bob")
	b.inspect("audit")
	b.press("Sign out")

	b.open("-/" + invitation)
	b.inspect("invitation")
	b.fill("password", password, "repeated_password", password)
	b.press("Save it and sign in")
	assert.Equal(t, "34 links", b.text("#count"))
}
