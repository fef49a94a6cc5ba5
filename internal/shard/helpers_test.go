package shard_test

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/skiff/skiff/client"
	"github.com/skiff/skiff/internal/lab/testcluster"
	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/shard/slot"
)

var force = client.RebalanceRequest{Force: true}

// startTwo gives two shards of one node each, with half of the slots in each.
func startTwo(t *testing.T) (main, two *testcluster.Cluster) {
	main = testcluster.StartOneShard(t, 1)
	two = main.AddShard("two", 1)
	main.Rebalance(force)
	return main, two
}

// isInTwo reports whether an alias is in the second of two shards, which takes the higher slots.
func isInTwo(alias string) bool {
	return slot.Of(link.Key(alias)) >= slot.Count/2
}

// aliasIn gives an alias with that start, which is in the second of two shards or else in main.
func aliasIn(two bool, start string) string {
	for i := 0; ; i++ {
		if alias := fmt.Sprint(start, i); isInTwo(alias) == two {
			return alias
		}
	}
}

// importLinks stores the links link0, link1 and so on, each with a tag and as many visits as its number.
func importLinks(t *testing.T, api *client.Client, count int) {
	request := client.ImportRequest{Tag: "imported"}
	for i := range count {
		alias := fmt.Sprint("link", i)
		request.Links = append(request.Links, client.ImportLink{Alias: alias, OriginalURL: targetOf(alias), Visits: int64(i)})
	}
	result, err := api.Import(t.Context(), request)
	require.NoError(t, err)
	require.Equal(t, count, result.Imported)
}

func targetOf(alias string) string { return "https://example.com/" + alias }

func requireRedirects(t *testing.T, n *testcluster.Node, alias string) {
	t.Helper()
	want := testcluster.Reply{Status: http.StatusFound, Body: targetOf(alias)}
	reply, header := testcluster.Send(t, http.MethodHead, n.Web(alias), nil)
	require.Equal(t, want, testcluster.Reply{Status: reply.Status, Body: header.Get("Location")}, "%s on %s", alias, n.Settings.ID)
}

// exportOf gives the lines of an export, which have all that is stored of each link.
func exportOf(t *testing.T, n *testcluster.Node) []string {
	t.Helper()
	var file bytes.Buffer
	require.NoError(t, n.Client().Export(t.Context(), &file, client.CSV, ""))
	_, port, _ := strings.Cut(n.Settings.Listen, ":")
	withoutPort := strings.ReplaceAll(file.String(), ":"+port+"/", "/")
	return slices.Collect(strings.Lines(withoutPort))
}

func requireVerifies(t *testing.T, n *testcluster.Node) {
	t.Helper()
	verification, err := n.Client().Verify(t.Context())
	require.NoError(t, err)
	require.True(t, verification.Identical, "%+v", verification)
}

// statusOf gives the status with which a request has failed, or 0.
func statusOf(err error) int {
	if problem, isProblem := errors.AsType[*client.Problem](err); isProblem {
		return problem.Status
	}
	return 0
}

func linksByShard(t *testing.T, n *testcluster.Node) map[string]int64 {
	status, err := n.Client().ClusterStatus(t.Context())
	require.NoError(t, err)
	links := map[string]int64{}
	for _, shard := range status.Shards {
		links[shard.Name] = shard.Links
	}
	return links
}

// createWithKey posts a body to a route, with an idempotency key unless that is empty.
func createWithKey(t *testing.T, n *testcluster.Node, route, key, body string) testcluster.Reply {
	reply, _ := testcluster.Send(t, http.MethodPost, n.Web("api/v1/"+route), strings.NewReader(body),
		"X-Api-Key", testcluster.AdminKey, "Content-Type", "application/json", "Idempotency-Key", key, "Host", "s.example")
	return reply
}
