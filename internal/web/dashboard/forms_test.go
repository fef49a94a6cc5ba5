package dashboard_test

import (
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/net/html"

	"github.com/skiff/skiff/client"
	"github.com/skiff/skiff/internal/lab/testcluster"
)

func attribute(n *html.Node, name string) (value string, found bool) {
	for _, a := range n.Attr {
		if a.Key == name {
			return a.Val, true
		}
	}
	return "", false
}

// filledIn gives what a browser would send of a page's inputs, after changes that come as name, value, name, value.
func filledIn(t *testing.T, page testcluster.Reply, changes ...string) string {
	t.Helper()
	// Every page ends with the dialog for a new link, which is another form.
	content, _, _ := strings.Cut(page.Body, "<dialog")
	root, err := html.Parse(strings.NewReader(content))
	require.NoError(t, err)
	values := url.Values{}
	for n := range root.Descendants() {
		name, _ := attribute(n, "name")
		value, _ := attribute(n, "value")
		kind, _ := attribute(n, "type")
		_, checked := attribute(n, "checked")
		_, selected := attribute(n, "selected")
		switch {
		case checked && value != "":
			values.Add(name, value)
		case checked:
			values.Set(name, "on")
		case n.Data == "input" && kind != "checkbox":
			values.Set(name, value)
		case n.Data == "option" && (selected || n.PrevSibling == nil):
			name, _ = attribute(n.Parent, "name")
			values.Set(name, value)
		}
	}
	for pair := range slices.Chunk(changes, 2) {
		values.Set(pair[0], pair[1])
	}
	return values.Encode()
}

// edit opens a form, changes it and saves it, which must succeed.
func (v visitor) edit(path string, changes ...string) string {
	v.t.Helper()
	return v.change(path, filledIn(v.t, v.get(path), changes...))
}

// try is edit for a form that may be refused.
func (v visitor) try(path string, changes ...string) testcluster.Reply {
	reply, _ := v.post(path, filledIn(v.t, v.get(path), changes...))
	return reply
}

func linkOf(t *testing.T, n *testcluster.Node, alias string) client.Link {
	t.Helper()
	found, err := n.Client().Link(t.Context(), alias)
	require.NoError(t, err)
	return found
}

func TestStaleLinkFormUndoesNothing(t *testing.T) {
	n := testcluster.Start(t, 1).Nodes[0]
	n.AddUser(client.NewUser{Name: "ada"})
	n.MakeLink(admin, client.NewLink{CustomAlias: "a", ExpireDate: client.Null[client.Date]()})
	v := signIn(t, n, "key="+admin)
	const path = "link/edit?alias=a"
	setEverything := []string{
		"original_url", "https://example.com/new",
		"tags", "x, y",
		"never", "",
		"expire_date", "2090-01-01T00:00",
		"private", "on",
		"allowed_users", "ada",
		"max_visits", "3",
		"redirect_status", "307",
		"forward_query", "on",
		"owner", "ada",
	}
	resetEverything := []string{
		"original_url", testcluster.Target,
		"tags", "",
		"never", "on",
		"private", "",
		"allowed_users", "",
		"max_visits", "",
		"redirect_status", "",
		"forward_query", "",
		"owner", "admin",
	}
	for _, meanwhile := range [][]string{setEverything, resetEverything} {
		stale := v.get(path)
		before := linkOf(t, n, "a")
		v.edit(path, meanwhile...)
		want := linkOf(t, n, "a")
		require.NotEqual(t, want, before)

		// The form must also remember what it showed through a refusal.
		refused, _ := v.post(path, filledIn(t, stale, "title", strings.Repeat("x", 513)))
		require.Equal(t, http.StatusUnprocessableEntity, refused.Status)
		want.Title += "new"
		v.change(path, filledIn(t, refused, "title", want.Title))
		assert.Equal(t, want, linkOf(t, n, "a"))
	}
}

func TestStaleUserFormUndoesNothing(t *testing.T) {
	n := testcluster.Start(t, 1).Nodes[0]
	n.AddUser(client.NewUser{Name: "ada", Role: client.RoleAdmin})
	v := signIn(t, n, "key="+admin)
	const path = "user?name=ada"
	stale := v.get(path)
	v.edit(path, "role", "user", "quota_per_day", "5")
	v.change(path, filledIn(t, stale, "email", "ada@example.com"))
	v.change(path, filledIn(t, stale))

	ada, err := n.Client().User(t.Context(), "ada")
	require.NoError(t, err)
	assert.Equal(t, client.User{
		Name:         "ada",
		Email:        "ada@example.com",
		Role:         client.RoleUser,
		QuotaPerDay:  new(int64(5)),
		CreationDate: ada.CreationDate,
	}, ada)
}

func TestSharingNeedsThePrivateBoxInEveryForm(t *testing.T) {
	n := testcluster.Start(t, 1).Nodes[0]
	n.AddUser(client.NewUser{Name: "ada"})
	v := signIn(t, n, "key="+admin)
	v.edit("", "original_url", testcluster.Target, "custom_alias", "public")
	v.edit("", "original_url", testcluster.Target, "custom_alias", "shared", "allowed_users", "ada", "private", "on")
	for _, path := range []string{"", "link/edit?alias=public", "link/edit?alias=shared"} {
		reply := v.try(path, "original_url", testcluster.Target, "allowed_users", "ada", "private", "")
		assert.Regexp(t, `id="allowed_users-mistake".*tick Private, or empty this list`, reply.Body, path)
	}
	assert.Equal(t, http.StatusFound, n.Visit("public").Status)
	assert.Equal(t, http.StatusUnauthorized, n.Visit("shared").Status)
}

func TestAddressWithoutASchemeGetsHTTPS(t *testing.T) {
	n := testcluster.Start(t, 1).Nodes[0]
	v := signIn(t, n, "key="+admin)
	v.edit("", "original_url", "example.com", "custom_alias", "a")
	assert.Equal(t, "https://example.com", linkOf(t, n, "a").OriginalURL)
	for _, typed := range []string{"example.com:8443/a", "bücher.example?to=http://example.com", "localhost:3000"} {
		v.edit("link/edit?alias=a", "original_url", typed)
		assert.Equal(t, "https://"+typed, linkOf(t, n, "a").OriginalURL)
	}
	for _, typed := range []string{"", "word", "two words.txt", "ada@example.com", "/path", "javascript:a.b"} {
		assert.Contains(t, v.try("", "original_url", typed).Body, `id="original_url-mistake"`, typed)
	}
}

func TestTimeThatTheClocksSkipIsRefused(t *testing.T) {
	n := testcluster.Start(t, 1).Nodes[0]
	v := signIn(t, n, "key="+admin)
	form := []string{"original_url", testcluster.Target, "custom_alias", "a", "zone", "Europe/Berlin", "expire_date"}
	assert.Contains(t, v.try("", append(form, "2090-03-26T02:30")...).Body, "The clocks skip that time")
	v.edit("", append(form, "2090-03-26T03:30")...)
	assert.Equal(t, time.Date(2090, 3, 26, 1, 30, 0, 0, time.UTC), *linkOf(t, n, "a").ExpireDate)
}

func TestRefusedFormUnfoldsTheOptionsThatAreUsed(t *testing.T) {
	v := signIn(t, testcluster.Start(t, 1).Nodes[0], "key="+admin)
	assert.NotContains(t, v.try("", "original_url", "word").Body, "<details open>")
	for _, status := range []string{"301", "399"} {
		assert.Contains(t, v.try("", "original_url", "word", "redirect_status", status).Body, "<details open>")
	}
}
