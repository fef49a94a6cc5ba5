package shard_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/skiff/skiff/client"
	"github.com/skiff/skiff/internal/lab/testcluster"
)

func TestAClusterWithoutShardsHasOnlyMain(t *testing.T) {
	t.Parallel()
	n := testcluster.StartOneShard(t, 1).Nodes[0]
	n.Shorten("https://example.com/")

	status, err := n.Client().ClusterStatus(t.Context())
	require.NoError(t, err)
	assert.Equal(t, []client.ShardStatus{{Name: "main", Leader: "node1", Slots: 4096, Links: 1}}, status.Shards)
	assert.Equal(t, "main", status.Nodes[0].Shard)
	assert.NotContains(t, n.Get("metrics").Body, "shard")

	plan, err := n.Client().Rebalance(t.Context(), client.RebalanceRequest{})
	require.NoError(t, err)
	assert.Empty(t, plan.Moves)
	for _, name := range []string{"main", "absent"} {
		_, err = n.Client().Rebalance(t.Context(), client.RebalanceRequest{Drain: name})
		assert.Equal(t, http.StatusConflict, statusOf(err), name)
	}
}

func TestGrowingAndDrainingChangesNothingThatUsersSee(t *testing.T) {
	t.Parallel()
	const count = 3000
	main := testcluster.StartOneShard(t, 1)
	first := main.Nodes[0]
	ada := first.AddUser(client.NewUser{Name: "ada"})
	importLinks(t, first.As(ada), count)
	loose := client.DomainChange{LooseAliases: client.Set(true)}
	_, err := first.Client().CreateDomain(t.Context(), client.NewDomain{Host: "go.example", DomainChange: loose})
	require.NoError(t, err)
	for i := range 20 {
		first.MakeLink(ada, client.NewLink{Domain: "go.example", CustomAlias: fmt.Sprint("On-Call", i), ForwardPath: true})
		first.Shorten(fmt.Sprint("plain ", i))
	}
	before := exportOf(t, first)

	requireUnchanged := func(n *testcluster.Node) {
		t.Helper()
		require.Equal(t, before, exportOf(t, n))
		requireVerifies(t, n)
		for i := range 20 {
			requireRedirects(t, n, fmt.Sprint("link", i))
			reply, _ := testcluster.Send(t, http.MethodHead, n.Web(fmt.Sprint("oncall", i, "/rest")), nil, "Host", "go.example")
			require.Equal(t, http.StatusFound, reply.Status)
		}
		assert.Equal(t, http.StatusNotFound, n.Visit("absent").Status)

		user, err := n.Client().User(t.Context(), "ada")
		require.NoError(t, err)
		assert.EqualValues(t, count+20, user.Links)
		domain, err := n.Client().Domain(t.Context(), "go.example")
		require.NoError(t, err)
		assert.EqualValues(t, 20, domain.Links)
		assert.Len(t, allPages(t, n.As(ada), client.LinkQuery{Tag: "imported", Limit: 700}), count)
		assert.Len(t, allPages(t, n.Client(), client.LinkQuery{Text: "link29", Limit: 25}), 111)
		assert.Len(t, allPages(t, n.Client(), client.LinkQuery{Domain: "go.example", Limit: 3}), 20)
	}

	two := main.AddShard("two", 1)
	requireUnchanged(two.Nodes[0])
	main.Rebalance(force)
	three := main.AddShard("three", 1)
	plan, err := first.Client().Rebalance(t.Context(), client.RebalanceRequest{DryRun: true})
	require.NoError(t, err)
	require.Len(t, plan.Moves, 2)
	assert.Equal(t, 1365, plan.Moves[0].Slots+plan.Moves[1].Slots)
	assert.Zero(t, linksByShard(t, first)["three"], "a dry run moves nothing")

	main.Rebalance(force)
	for name, links := range linksByShard(t, first) {
		assert.InEpsilon(t, (count+40)/3, links, 0.1, name)
	}
	requireUnchanged(three.Nodes[0])

	main.Rebalance(client.RebalanceRequest{Drain: "two"})
	main.Rebalance(client.RebalanceRequest{Drain: "three"})
	assert.Equal(t, map[string]int64{"main": count + 40}, linksByShard(t, first))
	requireUnchanged(first)

	retired := two.Nodes[0]
	assert.Contains(t, retired.Get("-/ready").Body, "retired")
	requireRedirects(t, retired, "link1")
}

// allPages gives the aliases of a whole list, which must be the newest first and each once.
func allPages(t *testing.T, api *client.Client, query client.LinkQuery) []string {
	var aliases []string
	var last client.Link
	for {
		page, err := api.Links(t.Context(), query)
		require.NoError(t, err)
		for _, l := range page.Links {
			if len(aliases) > 0 {
				require.False(t, l.CreationDate.After(last.CreationDate))
				require.NotEqual(t, last.Alias, l.Alias)
			}
			aliases = append(aliases, l.Alias)
			last = l
		}
		if page.Next == "" {
			return aliases
		}
		require.Len(t, page.Links, query.Limit)
		query.Cursor = page.Next
	}
}

func TestNothingFailsOrIsLostWhileLinksMove(t *testing.T) {
	t.Parallel()
	const count = 4000
	main := testcluster.StartOneShard(t, 3)
	importLinks(t, main.Nodes[0].Client(), count)
	two := main.AddShard("two", 3)
	nodes := slices.Concat(main.Nodes, two.Nodes)

	var visits, made atomic.Int64
	var isDone atomic.Bool
	var users sync.WaitGroup
	for number, n := range nodes {
		users.Go(func() {
			next := nodes[(number+1)%len(nodes)]
			for round := 0; !isDone.Load() && !t.Failed(); round++ {
				old := fmt.Sprint("link", (round*len(nodes)+number)%count)
				assert.Equal(t, http.StatusFound, n.Visit(old).Status)

				once, err := n.Client().CreateLink(t.Context(), client.NewLink{OriginalURL: targetOf("a"), MaxVisits: 1})
				assert.NoError(t, err)
				_, err = next.Client().EditLink(t.Context(), once.Alias, client.LinkChange{OriginalURL: client.Set(targetOf("b"))})
				assert.NoError(t, err)
				assert.Equal(t, targetOf("b"), n.Visit(once.Alias).Body)
				assert.Equal(t, http.StatusNotFound, next.Visit(once.Alias).Status)
				visits.Add(2)
				made.Add(1)
			}
		})
	}
	main.Rebalance(client.RebalanceRequest{})
	main.Rebalance(client.RebalanceRequest{Drain: "two"})
	isDone.Store(true)
	users.Wait()

	assert.Equal(t, map[string]int64{"main": count + made.Load()}, linksByShard(t, main.Nodes[0]))
	const importedVisits = count * (count - 1) / 2
	main.Nodes[0].AwaitMetric("skiff_visits_stored", float64(importedVisits+visits.Load()))
	requireVerifies(t, main.Nodes[0])
}

func TestAShardWithFewerVotersHasToBeForced(t *testing.T) {
	t.Parallel()
	main := testcluster.StartOneShard(t, 2)
	main.AddShard("two", 1)
	_, err := main.Nodes[0].Client().Rebalance(t.Context(), client.RebalanceRequest{})
	require.ErrorContains(t, err, "fewer voters")

	main.Rebalance(force)
	two, _ := main.AwaitRebalance().Shard("two")
	assert.Equal(t, 2048, two.Slots)
}

func TestANewShardThatHasDiedCanBeDrained(t *testing.T) {
	t.Parallel()
	main := testcluster.StartOneShard(t, 1)
	api := main.Nodes[0].Client()
	importLinks(t, api, 100)
	main.AddShard("two", 1).Stop()

	_, err := api.Rebalance(t.Context(), client.RebalanceRequest{})
	require.ErrorContains(t, err, "the shard two has no leader")
	_, err = api.Rebalance(t.Context(), force)
	require.NoError(t, err)
	testcluster.Eventually(t, func() error {
		status, err := api.ClusterStatus(t.Context())
		require.NoError(t, err)
		if !strings.Contains(status.Rebalance.Problem, "two") {
			return fmt.Errorf("the problem is %q", status.Rebalance.Problem)
		}
		return nil
	})

	main.Rebalance(client.RebalanceRequest{Drain: "two"})
	assert.Equal(t, map[string]int64{"main": 100}, linksByShard(t, main.Nodes[0]))
	requireVerifies(t, main.Nodes[0])
}
