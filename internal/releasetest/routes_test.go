package releasetest

import (
	"bytes"
	"cmp"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/net/html"
)

// probes has a request for each route outside the OpenAPI document: the port, the method, the target and any body.
// They are sent in this order, as some make what later ones need. A new route gets a new line before its release. The
// lines that are here stay, because the lists quote them.
var probes = []string{
	"web GET /",
	"web HEAD /",
	"web GET /robots.txt",
	"web GET /favicon.ico",
	"web GET /-/healthy",
	"web HEAD /-/healthy",
	"web GET /-/ready",
	"web HEAD /-/ready",
	"web GET /-",
	"web GET /-/api",
	"web GET /-/static/icon.svg",
	"web GET /api/v1/openapi.json",

	"web GET /-/sign-in",
	"web POST /-/sign-in key=" + adminKey,
	"web GET /-/",
	"web POST /-/ original_url=https://example.com/&custom_alias=open",
	"web POST /-/ original_url=https://example.com/&custom_alias=locked&password=sesame",
	"web GET /open",
	"web HEAD /open",
	"web GET /locked",
	"web POST /locked password=sesame",
	"web GET /absent",

	"plain POST / https://example.com/",
	"plain GET /open",
	"plain HEAD /open",
	"plain GET /absent",
	"plain GET /-/healthy",
	"plain HEAD /-/healthy",
	"plain GET /-/ready",
	"plain HEAD /-/ready",
	"plain GET /metrics",

	"web GET /-/links",
	"web GET /-/link?alias=open",
	"web GET /-/link/qr?alias=open&format=svg",
	"web GET /-/link/qr?alias=open&format=png",
	"web GET /-/link/edit?alias=locked",
	"web POST /-/link/edit?alias=open title=Open",
	"web POST /-/link/renew alias=open",
	"web GET /-/export?format=csv",
	"web GET /-/export?format=jsonl",
	"web GET /-/import",
	"web POST /-/import",
	"web POST /-/links/delete alias=open",
	"web GET /-/users",
	"web POST /-/users name=ada&role=user",
	"web GET /-/user?name=ada",
	"web POST /-/user?name=ada email=ada@example.com",
	"web POST /-/user/remove name=ada",
	"web GET /-/keys",
	"web POST /-/keys name=spare",
	"web POST /-/keys/revoke id=0123456789abcdef",
	"web GET /-/cluster",
	"web GET /-/analytics",
	"web GET /-/analytics/csv?by=day",
	"web GET /-/audit",
	"web GET /-/domains",
	"web GET /-/teams",
	"web GET /-/tags",
	"web GET /-/webhooks",
	"web GET /-/qr",
	"web GET /-/link/rename?alias=locked",
	"web GET /-/tools",
	"web GET /-/opensearch.xml",
	"web GET /yourls-api.php?action=version&format=json&signature=" + adminKey,
	"web POST /yourls-api.php action=shorturl&format=json&url=https://example.com/&signature=" + adminKey,
	"web GET /rest/health",
	"web GET /rest/v3/short-urls",
	"web GET /api/v2/links",
	"web GET /-/account",
	"web POST /-/account password=correct-horse&repeated_password=correct-horse",
	"web POST /-/sign-out",

	"metrics GET /metrics",
	"metrics GET /debug/pprof/",
	"metrics GET /debug/pprof/heap",
	"metrics GET /debug/pprof/profile?seconds=1",
	"metrics GET /debug/pprof/trace?seconds=0.01",
}

// listRoutes lists how the node answers each probe, and the fields of the forms on the pages that it answers with.
func listRoutes(t *testing.T, node *node) facts {
	list := facts{}
	for _, probe := range probes {
		words := strings.Fields(probe)
		port, method, target := words[0], words[1], words[2]
		body := strings.Join(words[3:], " ")

		got := node.send(t, port, method, target, body)
		list.add("%s answers %d %s", probe, got.status, cmp.Or(got.mediaType, "without content"))
		if got.mediaType == "text/html" {
			listForms(t, list, target, got.body)
		}
	}
	return list
}

func listForms(t *testing.T, list facts, target string, page []byte) {
	document, err := html.Parse(bytes.NewReader(page))
	require.NoError(t, err)

	for form := range document.Descendants() {
		if form.Type != html.ElementNode || form.Data != "form" {
			continue
		}
		method := strings.ToUpper(cmp.Or(attribute(form, "method"), "get"))
		action, err := url.Parse(cmp.Or(attribute(form, "action"), target))
		require.NoError(t, err)

		for control := range form.Descendants() {
			if name := attribute(control, "name"); name != "" {
				list.add("web %s %s has the form field %s", method, action.Path, name)
			}
		}
	}
}

func attribute(element *html.Node, name string) string {
	for _, candidate := range element.Attr {
		if candidate.Key == name {
			return candidate.Val
		}
	}
	return ""
}
