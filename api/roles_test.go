package api_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/skiff/skiff/client"
	"github.com/skiff/skiff/internal/lab/testcluster"
)

var roles = [...]string{"nobody", "revoked", "other", "owner", "editor", "admin"}

// right is a request, and the status that each of the roles gets for it.
type right struct {
	request, body string
	want          [len(roles)]int
}

// In each row, {alias} is a new private link of the owner, {id} a new key of the owner, {name} the owner, and {new} a
// name that is free.
var rights = []right{
	{"POST links", `{"original_url": "https://example.com/"}`, [...]int{401, 401, 201, 201, 201, 201}},
	{
		"POST links", `{"original_url": "https://example.com/", "owner": "{name}"}`,
		[...]int{401, 401, 403, 201, 403, 201},
	},
	{
		"POST links/batch", `{"links": [{"original_url": "https://example.com/"}]}`,
		[...]int{401, 401, 200, 200, 200, 200},
	},
	{"GET links", ``, [...]int{401, 401, 200, 200, 200, 200}},
	{"GET links/{alias}", ``, [...]int{401, 401, 403, 200, 200, 200}},
	{"PATCH links/{alias}", `{"title": "new"}`, [...]int{401, 401, 403, 200, 200, 200}},
	{"PATCH links/{alias}", `{"owner": "other"}`, [...]int{401, 401, 403, 403, 403, 200}},
	{"DELETE links/{alias}", ``, [...]int{401, 401, 403, 200, 200, 200}},
	{"GET links/{alias}/stats", ``, [...]int{401, 401, 403, 200, 200, 200}},
	{"GET links/{alias}/qr", ``, [...]int{401, 401, 403, 200, 200, 200}},
	{"GET links/{alias}/destination", ``, [...]int{401, 401, 403, 200, 200, 200}},
	{"GET ../../{alias}", ``, [...]int{401, 401, 401, 302, 401, 302}},
	{"GET links/GCzO2z", ``, [...]int{401, 401, 403, 403, 200, 200}},

	{"POST domains", `{"host": "brand.example"}`, [...]int{401, 401, 403, 403, 403, 201}},
	{"GET domains", ``, [...]int{401, 401, 200, 200, 200, 200}},
	{"GET domains/{host}", ``, [...]int{401, 401, 200, 200, 200, 200}},
	{"PATCH domains/{host}", `{"fall_back": true}`, [...]int{401, 401, 403, 403, 403, 200}},
	{"DELETE domains/{host}", ``, [...]int{401, 401, 403, 403, 403, 200}},

	{"POST users", `{"name": "{new}"}`, [...]int{401, 401, 403, 403, 403, 201}},
	{"GET users", ``, [...]int{401, 401, 403, 403, 403, 200}},
	{"GET users/{name}", ``, [...]int{401, 401, 403, 200, 403, 200}},
	{"GET users/absent", ``, [...]int{401, 401, 403, 403, 403, 404}},
	{"PATCH users/{name}", `{"email": "a@example.com"}`, [...]int{401, 401, 403, 200, 403, 200}},
	{"PATCH users/{name}", `{"quota_per_day": 999}`, [...]int{401, 401, 403, 403, 403, 200}},
	{"POST keys", ``, [...]int{401, 401, 201, 201, 201, 201}},
	{"POST keys", `{"user": "{name}"}`, [...]int{401, 401, 403, 201, 403, 201}},
	{"POST keys", `{"rate_per_second": 5}`, [...]int{401, 401, 403, 403, 403, 201}},
	{"GET keys", ``, [...]int{401, 401, 200, 200, 200, 200}},
	{"GET keys?user={name}", ``, [...]int{401, 401, 403, 200, 403, 200}},
	{"DELETE keys/{id}", ``, [...]int{401, 401, 403, 200, 403, 200}},
	{"POST keys/recover", ``, [...]int{401, 401, 401, 401, 401, 401}},

	{"GET cluster", ``, [...]int{401, 401, 403, 403, 403, 200}},
	{"POST cluster/bootstrap", ``, [...]int{401, 401, 403, 403, 403, 409}},
	{"POST cluster/join", `{"peer": "{peer}"}`, [...]int{401, 401, 403, 403, 403, 409}},
	{"POST cluster/remove", `{"id": "absent"}`, [...]int{401, 401, 403, 403, 403, 409}},
	{"POST cluster/transfer", `{"id": "absent"}`, [...]int{401, 401, 403, 403, 403, 409}},
	{"POST cluster/rebalance", ``, [...]int{401, 401, 403, 403, 403, 200}},
	{"POST cluster/verify", ``, [...]int{401, 401, 403, 403, 403, 200}},
	{"GET backup", ``, [...]int{401, 401, 403, 403, 403, 200}},
	{"POST import", `{"links": [{"original_url": "https://example.com/"}]}`, [...]int{401, 401, 200, 200, 200, 200}},
	{"POST import", `{"links": [], "owner": "{name}"}`, [...]int{401, 401, 403, 200, 403, 200}},
	{"POST import", `{"links": [], "source": "dataset"}`, [...]int{401, 401, 403, 403, 403, 200}},
	{"GET export", ``, [...]int{401, 401, 200, 200, 200, 200}},
	{"GET export?owner={name}", ``, [...]int{401, 401, 403, 200, 200, 200}},
	{"GET openapi.json", ``, [...]int{200, 200, 200, 200, 200, 200}},

	{"PATCH users/{name}", `{"role": "editor"}`, [...]int{401, 401, 403, 403, 403, 200}},
	{"DELETE users/{name}", ``, [...]int{401, 401, 403, 403, 403, 200}},
}

func TestEveryRouteForEveryRole(t *testing.T) {
	c := testcluster.Start(t, 3)
	maker := c.Nodes[0]
	asked := c.Nodes[1]
	maker.Shorten("https://example.com/")
	owner := maker.AddUser(client.NewUser{Name: "owner"})
	revoked, err := maker.Client().CreateKey(t.Context(), client.NewKey{})
	require.NoError(t, err)
	require.NoError(t, asked.As(revoked.Key).DeleteKey(t.Context(), revoked.ID))
	other := maker.AddUser(client.NewUser{Name: "other"})
	editor := maker.AddUser(client.NewUser{Name: "editor", Role: client.RoleEditor})
	keys := [len(roles)]string{"", revoked.Key, other, owner, editor, admin}

	for row, right := range rights {
		for i, role := range roles {
			fill := []string{"{name}", "owner", "{new}", fmt.Sprint(role, row), "{peer}", maker.Settings.PeerListen}
			fill = append(fill, "{host}", "brand.example")
			if strings.Contains(right.request, "{alias}") {
				private := maker.MakeLink(owner, client.NewLink{Visibility: client.Private})
				fill = append(fill, "{alias}", private.Alias)
			}
			if strings.Contains(right.request, "{id}") {
				key, err := maker.As(owner).CreateKey(t.Context(), client.NewKey{})
				require.NoError(t, err)
				fill = append(fill, "{id}", key.ID)
			}
			filled := strings.NewReplacer(fill...).Replace
			var reply testcluster.Reply
			if alias, isVisit := strings.CutPrefix(filled(right.request), "GET ../../"); isVisit {
				reply = asked.Visit(alias, "X-Api-Key", keys[i])
			} else {
				reply, _ = call(t, asked, keys[i], filled(right.request), filled(right.body))
			}
			assert.Equal(t, right.want[i], reply.Status,
				"%s %s as %s: %.200s", right.request, right.body, role, reply.Body)
		}
	}
}

func TestOpenAPIDocumentHasTheRoutesOfTheTable(t *testing.T) {
	reply, _ := call(t, testcluster.Start(t, 1).Nodes[0], "", "GET openapi.json", "")
	var document struct {
		Paths      map[string]map[string]json.RawMessage
		Components struct{ Schemas map[string]json.RawMessage }
	}
	require.NoError(t, json.Unmarshal([]byte(reply.Body), &document))
	require.Contains(t, document.Paths, "/api/v1/links/{alias}")
	for path, methods := range document.Paths {
		for method := range methods {
			request := strings.ToUpper(method) + " " + strings.TrimPrefix(path, "/api/v1/")
			assert.True(t, slices.ContainsFunc(rights, func(r right) bool { return r.request == request }), request)
		}
	}
	for _, reference := range regexp.MustCompile(`#/components/schemas/(\w+)`).FindAllStringSubmatch(reply.Body, -1) {
		assert.Contains(t, document.Components.Schemas, reference[1])
	}
	newLink := string(document.Components.Schemas["NewLink"])
	assert.Regexp(t, `"expire_date":\{[^}]*"type":\["string","null"\]`, newLink)
}

func TestKeyMayComeInThreePlaces(t *testing.T) {
	n := testcluster.Start(t, 1).Nodes[0]
	withKey := `{"original_url": "https://example.com/?a=<&>", "custom_alias": "a", "api_dev_key": "` + admin + `"}`
	reply, _ := call(t, n, "", "POST links", withKey, "Content-Type", "application/x-www-form-urlencoded")
	assert.Equal(t, http.StatusCreated, reply.Status, reply.Body)
	assert.Equal(t, "https://example.com/?a=<&>", n.Visit("a").Body)
	reply, _ = call(t, n, "", "GET links/a", "", "X-Api-Key", admin)
	assert.Equal(t, http.StatusOK, reply.Status)
	reply, _ = call(t, n, "", "DELETE links/a", `{"api_dev_key": "wrong"}`)
	assert.Equal(t, http.StatusUnauthorized, reply.Status)
	reply, _ = call(t, n, "", "DELETE links/a", `{"api_dev_key": "`+admin+`"}`)
	assert.JSONEq(t, `{"message": "URL Removed"}`, reply.Body)
}
