package api_test

import (
	"bytes"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/skiff/skiff/client"
	"github.com/skiff/skiff/internal/lab/testcluster"
)

// listed gives the aliases on the first page of a list.
func listed(t *testing.T, api *client.Client, query client.LinkQuery) []string {
	t.Helper()
	page, err := api.Links(t.Context(), query)
	require.NoError(t, err)
	var aliases []string
	for _, found := range page.Links {
		aliases = append(aliases, found.Alias)
	}
	return aliases
}

func addTeam(t *testing.T, n *testcluster.Node, name string, members ...string) {
	t.Helper()
	_, err := n.Client().CreateTeam(t.Context(), client.NewTeam{Name: name, Members: members})
	require.NoError(t, err)
}

func TestMembersManageATeamsLinksOnlyWhileTheyAreInIt(t *testing.T) {
	c := testcluster.Start(t, 3)
	n := c.Nodes[0]
	ada := n.AddUser(client.NewUser{Name: "ada"})
	bob := c.Nodes[1].As(n.AddUser(client.NewUser{Name: "bob"}))
	addTeam(t, n, "Marketing", "ada", "bob")
	n.MakeLink(ada, client.NewLink{CustomAlias: "shared", Team: "marketing", Tags: []string{"spring"}})
	n.MakeLink(ada, client.NewLink{CustomAlias: "own", Tags: []string{"secret"}})

	assert.Equal(t, []string{"shared"}, listed(t, bob, client.LinkQuery{}))
	assert.Equal(t, []string{"shared"}, listed(t, bob, client.LinkQuery{Text: "example"}))
	assert.Equal(t, []string{"shared"}, listed(t, bob, client.LinkQuery{Owner: "ada"}))
	tags, err := bob.Tags(t.Context())
	require.NoError(t, err)
	assert.Equal(t, []client.Tag{{Name: "spring", Links: 1}}, tags)

	_, err = n.Client().EditTeam(t.Context(), "marketing", client.TeamChange{RemoveMembers: []string{"bob"}})
	require.NoError(t, err)
	assert.Empty(t, listed(t, bob, client.LinkQuery{}))
	assert.Equal(t, http.StatusForbidden, statusOf(bob.DeleteLink(t.Context(), "shared")))

	require.NoError(t, n.Client().DeleteTeam(t.Context(), "marketing"))
	addTeam(t, n, "marketing", "bob")
	assert.Empty(t, listed(t, bob, client.LinkQuery{}), "a later team of that name inherits nothing")
	kept, err := n.As(ada).Link(t.Context(), "shared")
	require.NoError(t, err)
	assert.Nil(t, kept.Team)
}

func TestListFiltersAndSorts(t *testing.T) {
	n := testcluster.Start(t, 1).Nodes[0]
	api := n.Client()
	ada := n.AddUser(client.NewUser{Name: "ada"})
	addTeam(t, n, "crew", "ada")
	n.MakeLink(ada, client.NewLink{CustomAlias: "popular", Tags: []string{"a", "b"}, Team: "crew"})
	n.MakeLink(ada, client.NewLink{CustomAlias: "later", Tags: []string{"a"}, StartDate: "2090-01-01", ExpireDate: client.Null[client.Date]()})
	n.MakeLink(admin, client.NewLink{CustomAlias: "spent", MaxVisits: 1})
	n.MakeLink(admin, client.NewLink{CustomAlias: "gone"})
	require.NoError(t, api.DeleteLink(t.Context(), "gone"))
	for _, alias := range []string{"spent", "popular", "popular"} {
		require.Equal(t, redirected, n.Visit(alias))
	}

	for query, want := range map[client.LinkQuery][]string{
		{}:                         {"spent", "later", "popular"},
		{Tag: "a"}:                 {"later", "popular"},
		{Tag: "A,b"}:               {"popular"},
		{Owner: "ada"}:             {"later", "popular"},
		{Team: "crew"}:             {"popular"},
		{State: client.Live}:       {"popular"},
		{State: client.Scheduled}:  {"later"},
		{State: client.Expired}:    {"spent"},
		{State: client.Deleted}:    {"gone"},
		{Owner: "ada", Text: "la"}: {"later", "popular"},
	} {
		assert.Equal(t, want, listed(t, api, query), "%+v", query)
	}
	assert.EventuallyWithT(t, func(collect *assert.CollectT) {
		assert.Equal(collect, []string{"popular", "spent", "later"}, listed(t, api, client.LinkQuery{Sort: client.ByVisits}))
	}, patience, pollEvery)

	var exported bytes.Buffer
	require.NoError(t, api.ExportMatching(t.Context(), &exported, client.JSONLines, client.LinkFilter{Tags: []string{"b"}}))
	assert.Equal(t, 1, strings.Count(exported.String(), "original_url"))
	assert.Contains(t, exported.String(), `"team":"crew"`)

	_, err := api.Links(t.Context(), client.LinkQuery{State: "lost"})
	assertRefused(t, http.StatusUnprocessableEntity, "state", err)
}

func TestAViewerNeverLearnsAProtectedTarget(t *testing.T) {
	n := testcluster.Start(t, 1).Nodes[0]
	key := n.AddUser(client.NewUser{Name: "vera", Role: client.RoleViewer})
	const secret = "https://example.com/hush"
	n.MakeLink(admin, client.NewLink{CustomAlias: "locked", OriginalURL: secret, Password: "sesame", FallbackURL: secret})
	// This one is public now, and its history has the target that was protected.
	n.MakeLink(admin, client.NewLink{CustomAlias: "opened", OriginalURL: secret, Visibility: client.Private})
	opening := client.LinkChange{OriginalURL: client.Set(target), Visibility: client.Set(client.Public)}
	_, err := n.Client().EditLink(t.Context(), "opened", opening)
	require.NoError(t, err)

	requests := []string{"links", "links/locked", "links/locked/history", "links/opened/history", "links/locked/destination", "export"}
	for _, request := range requests {
		reply, _ := call(t, n, key, "GET "+request, "")
		assert.NotContains(t, reply.Body, "hush", request)
	}
	assert.Equal(t, []string{"opened", "locked"}, listed(t, n.As(key), client.LinkQuery{}))
	assert.Empty(t, listed(t, n.As(key), client.LinkQuery{Text: "hush"}), "a search must not confirm a guess")

	reply, _ := call(t, n, admin, "GET links/locked/history", "")
	assert.Contains(t, reply.Body, secret)
	assert.NotRegexp(t, `sesame|argon|\$2`, reply.Body)
}

func TestALeaverIsDisabledAndThenLeavesTheirLinksToAnHeir(t *testing.T) {
	c := testcluster.Start(t, 3)
	n := c.Nodes[0]
	api := n.Client()
	ada := n.AddUser(client.NewUser{Name: "ada"})
	bob := n.As(n.AddUser(client.NewUser{Name: "bob"}))
	n.MakeLink(ada, client.NewLink{CustomAlias: "poster"})
	n.MakeLink(ada, client.NewLink{CustomAlias: "binned"})
	require.NoError(t, n.As(ada).DeleteLink(t.Context(), "binned"))

	for _, isDisabled := range []bool{true, false} {
		_, err := api.EditUser(t.Context(), "ada", client.UserChange{Disabled: client.Set(isDisabled)})
		require.NoError(t, err)
		for _, asked := range c.Nodes {
			_, err := asked.As(ada).Link(t.Context(), "poster")
			assert.Equal(t, isDisabled, statusOf(err) == http.StatusUnauthorized)
			assert.Equal(t, redirected, asked.Visit("poster"))
		}
	}
	_, err := api.EditUser(t.Context(), "admin", client.UserChange{Disabled: client.Set(true)})
	assert.Equal(t, http.StatusConflict, statusOf(err), "the last admin stays")

	assertRefused(t, http.StatusUnprocessableEntity, "heir", api.DeleteUserFor(t.Context(), "ada", "absent"))
	require.NoError(t, api.DeleteUserFor(t.Context(), "ada", "bob"))
	assert.EventuallyWithT(t, func(collect *assert.CollectT) {
		assert.Equal(collect, []string{"poster"}, listed(t, bob, client.LinkQuery{}))
		assert.Equal(collect, []string{"binned"}, listed(t, bob, client.LinkQuery{State: client.Deleted}))
	}, patience, pollEvery)

	changes, err := bob.On("").History(t.Context(), "poster")
	require.NoError(t, err)
	require.Len(t, changes, 2)
	assert.Equal(t, "admin", changes[0].User)
	assert.Equal(t, "ada", changes[1].User, "the name outlasts the account")
}

func TestAnInvitationWorksOnce(t *testing.T) {
	c := testcluster.Start(t, 3)
	n := c.Nodes[0]
	n.AddUser(client.NewUser{Name: "ada"})
	invite := func() (token string) {
		invitation, err := n.Client().Invite(t.Context(), "ada")
		require.NoError(t, err)
		_, token, _ = strings.Cut(invitation.URL, "token=")
		return token
	}
	accept := func(at *testcluster.Node, token string) int {
		reply, _ := askPage(t, at, http.MethodPost, "/-/invitation", "password=long+enough&repeated_password=long+enough&token="+token, "")
		return reply.Status
	}

	replaced := invite()
	token := invite()
	assert.Equal(t, http.StatusNotFound, accept(n, replaced))
	assert.Equal(t, http.StatusOK, c.Nodes[1].Visit("-/invitation?token="+token).Status, "a preview does not use it up")

	statuses := together(c, 3, func(at *testcluster.Node) int { return accept(at, token) })
	assert.Equal(t, map[int]int{http.StatusSeeOther: 1, http.StatusNotFound: 2}, statuses)
	reply, _ := askPage(t, n, http.MethodPost, "/-/sign-in", "name=ada&password=long+enough", "")
	assert.Equal(t, http.StatusSeeOther, reply.Status)
}
