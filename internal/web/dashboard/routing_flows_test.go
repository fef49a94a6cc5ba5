//go:build browser

package dashboard_test

import (
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/skiff/skiff/client"
	"github.com/skiff/skiff/internal/lab/testcluster"
)

// click is for what leads to no other page.
func (b browser) click(selector string) {
	b.t.Helper()
	b.do(chromedp.Click(chromedp.CSS(selector)))
}

func TestRuleBuilder(t *testing.T) {
	n := testcluster.Start(t, 1).Nodes[0]
	b := openBrowser(t, n)
	b.signIn(admin)
	b.click("form > details > summary")
	b.click("#routing > summary")
	b.fill("custom_alias", "poster", "start_date", "2090-01-01T09:00", "fallback_url", "example.com/offers")
	b.click("#never")
	b.press("Add a rule")
	b.awaitText(":focus", "Devices")
	b.fill("original_url", "example.com", "rules[0].when.country", "DE, Austria", "rules[0].url", "example.com/de")
	b.press("Add a rule")
	b.click(`[name="rules[1].when.device"][value=ios]`)
	b.fill("rules[1].url", "example.com/"+markup)
	b.press("Move rule 2 up")
	b.press("Add a split")
	b.fill("split[0].url", "example.com/a", "split[0].weight", "70")
	b.fill("split[1].url", "example.com/b", "split[1].weight", "30")
	b.press("Make the link")
	b.awaitText(".rule:has(:focus)", `Country "Austria"`)
	b.inspect("rules-mistake")

	// Enter tries the visitor in their box, and saves anywhere else.
	b.fill("rules[1].when.country", "DE, AT", "at", "2090-01-01T09:00")
	b.click(".trial summary")
	b.leave(chromedp.SendKeys(chromedp.CSS("#country"), "AT\r"))
	b.awaitText("#outcome:focus", "Rule 2 wins")
	b.leave(chromedp.SendKeys(chromedp.CSS("#title"), "Poster\r"))
	assert.Equal(t, new(time.Date(2090, 1, 1, 0, 0, 0, 0, time.UTC)), linkOf(t, n, "poster").StartDate)

	b.press("Details")
	assert.Contains(t, b.text(".routes"), "If the country is Germany or Austria")
	b.click(".trial summary")
	b.fill("at", "2090-01-01T09:00")
	b.press("Show where they land")
	assert.Contains(t, b.text("#outcome"), "70%")
	assert.Equal(t, "2090-01-01T09:00", b.value("#at"))
	b.inspect("link-rules")

	rules := []client.Rule{awkwardRule, countryRule("DE")}
	want, err := n.Client().EditLink(t.Context(), "poster", client.LinkChange{Rules: client.Set(rules)})
	require.NoError(t, err)
	b.press("Edit")
	assert.Equal(t, "2090-01-01T09:00", b.value("#start_date"))
	b.inspect("edit-rules")
	b.press("Move rule 1 down")
	assert.Equal(t, "2090-10-29T10:30", b.value(`[name="rules[1].when.after"]`))
	b.fill("rules[1].when.before", "2091-01-01T09:00")
	b.leave(chromedp.SendKeys(chromedp.CSS("#title"), "\r"))
	want.Rules[0].When.Before = "2091-01-01T00:00:00Z"
	want.Rules[0], want.Rules[1] = want.Rules[1], want.Rules[0]
	assert.Equal(t, want, linkOf(t, n, "poster"))
}

func TestDomainPagesAndTheBookmarklet(t *testing.T) {
	n, _ := startWithDomains(t)
	b := openBrowser(t, n)
	b.signIn(admin)
	b.press("Domains")
	b.fill("host", "links.example")
	b.press("Add the domain")
	b.inspect("domain")
	b.click("#shared_links")
	b.press("Save")
	b.inspect("domains")

	ada := n.AddUser(client.NewUser{Name: "ada"})
	n.MakeLink(admin, client.NewLink{CustomAlias: "theirs", Domain: "links.example"})
	n.MakeLink(ada, client.NewLink{CustomAlias: "mine", Domain: "links.example"})
	b.press("Sign out")
	b.signIn(ada)
	b.open("-/links?domain=links.example")
	assert.Equal(t, 2, b.count(".links li"))
	assert.Equal(t, 1, b.count(".links input"))
	b.inspect("links-shared")

	b.open("-/tools")
	b.inspect("tools")
	// The dashboard's policy stops a click on the bookmarklet, so its script is run as a bookmark's would be.
	opened := evaluate[string](b, `{
		let opened;
		window.open = (address) => { opened = address };
		eval(decodeURIComponent(document.getElementById('bookmarklet').href.slice('javascript:'.length)));
		opened;
	}`)
	b.leave(chromedp.Navigate(opened))
	assert.Equal(t, n.Web("-/tools"), b.value("#original_url"))
	assert.Equal(t, "Browser tools · Skiff", b.value("#title"))
	b.inspect("links-domains")
}
