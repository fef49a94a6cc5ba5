package shard_test

import (
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/skiff/skiff/client"
	"github.com/skiff/skiff/internal/lab/testcluster"
	"github.com/skiff/skiff/internal/link"
)

func TestARepeatGetsItsLinksWhereverTheyHaveMoved(t *testing.T) {
	t.Parallel()
	main := testcluster.StartOneShard(t, 1)
	const single = `{"original_url": "https://example.com/"}`
	const batch = `{"links": [` + single + `,` + single + `,{"original_url": "https://example.com/", "strategy": "uuid"},
		{"original_url": "https://example.com/", "strategy": "hash", "max_visits": 5}]}`

	answers := map[string]testcluster.Reply{}
	sendAll := func(n *testcluster.Node, rounds int) {
		t.Helper()
		for i := range rounds {
			for route, body := range map[string]string{"links": single, "links/batch": batch} {
				key := fmt.Sprint(route, i)
				reply := createWithKey(t, n, route, key, body)
				require.Less(t, reply.Status, 300, reply.Body)
				if earlier, isRepeat := answers[key]; isRepeat {
					require.Equal(t, earlier, reply)
				}
				answers[key] = reply
				assert.Equal(t, http.StatusUnprocessableEntity, createWithKey(t, n, "links", key, `{"original_url": "https://other.example/"}`).Status)
			}
		}
	}

	sendAll(main.Nodes[0], 6)
	two := main.AddShard("two", 1)
	main.Rebalance(force)
	sendAll(two.Nodes[0], 12)
	_, err := main.Nodes[0].Client().EditDomain(t.Context(), "default", client.DomainChange{AliasLength: client.Set(5)})
	require.NoError(t, err)
	main.Rebalance(client.RebalanceRequest{Drain: "two"})
	sendAll(main.Nodes[0], 12)
	assert.EqualValues(t, 12*5, linksByShard(t, main.Nodes[0])["main"])
}

func TestARefusedRequestLeavesItsIdempotencyKeyFree(t *testing.T) {
	t.Parallel()
	_, two := startTwo(t)
	n := two.Nodes[0]
	n.MakeLink(testcluster.AdminKey, client.NewLink{CustomAlias: "taken"})

	const form = `{"original_url": "https://example.com/", "custom_alias": "%s"}`
	assert.Equal(t, http.StatusConflict, createWithKey(t, n, "links", "k", fmt.Sprintf(form, "taken")).Status)
	assert.Equal(t, http.StatusCreated, createWithKey(t, n, "links", "k", fmt.Sprintf(form, "free")).Status)
}

// urlAcrossShards gives a URL whose first hash alias is in one of two shards, and whose second is in the other.
func urlAcrossShards(start string) string {
	for i := 0; ; i++ {
		url := fmt.Sprint(start, i)
		if isInTwo(link.HashAlias(url, 0)) != isInTwo(link.HashAlias(url, 1)) {
			return url
		}
	}
}

func TestADisplacedURLKeepsItsLinkAfterTheFirstAliasIsFreed(t *testing.T) {
	t.Parallel()
	main := testcluster.StartOneShard(t, 1)
	n := main.Nodes[0]
	displace := func(url string) {
		holder := client.ImportLink{Alias: link.HashAlias(url, 0), OriginalURL: "another"}
		_, err := n.Client().Import(t.Context(), client.ImportRequest{Source: client.FromDataset, Links: []client.ImportLink{holder}})
		require.NoError(t, err)
		require.Equal(t, link.HashAlias(url, 1), n.Shorten(url))
	}

	early, late := urlAcrossShards("before shards "), urlAcrossShards("with shards ")
	displace(early)
	two := main.AddShard("two", 1)
	main.Rebalance(force)
	displace(late)

	for _, url := range []string{early, late} {
		require.NoError(t, n.Client().DeleteLink(t.Context(), link.HashAlias(url, 0)))
		assert.Equal(t, link.HashAlias(url, 1), two.Nodes[0].Shorten(url), url)
	}
}

func TestAQuotaThatIsRacedFromAllShardsIsUsedExactly(t *testing.T) {
	t.Parallel()
	main, two := startTwo(t)
	nodes := []*testcluster.Node{main.Nodes[0], two.Nodes[0]}
	key := nodes[1].AddUser(client.NewUser{Name: "ada"})
	for range 10 {
		nodes[0].MakeLink(key, client.NewLink{})
	}
	_, err := nodes[1].Client().EditUser(t.Context(), "ada", client.UserChange{QuotaPerDay: client.Set[int64](60)})
	require.NoError(t, err)

	var made atomic.Int64
	var racers sync.WaitGroup
	for i := range 12 {
		api := nodes[i%2].As(key)
		racers.Go(func() {
			for range 4 {
				_, err := api.CreateLink(t.Context(), client.NewLink{OriginalURL: testcluster.Target})
				if err == nil {
					made.Add(1)
				} else {
					assert.Equal(t, http.StatusTooManyRequests, statusOf(err), err)
				}
			}
		})
		racers.Go(func() {
			rows := []client.ImportLink{{OriginalURL: targetOf(fmt.Sprint("a", i))}, {OriginalURL: targetOf(fmt.Sprint("b", i))}}
			result, err := api.Import(t.Context(), client.ImportRequest{Links: rows})
			assert.NoError(t, err)
			made.Add(int64(result.Imported))
		})
	}
	racers.Wait()

	assert.EqualValues(t, 50, made.Load())
	user, err := nodes[1].Client().User(t.Context(), "ada")
	require.NoError(t, err)
	assert.EqualValues(t, 60, user.Links)
	assert.EqualValues(t, 60, user.QuotaUsed)
}

func TestAQuotaGoesToTheFirstRowsAndOutlastsADrain(t *testing.T) {
	t.Parallel()
	main, two := startTwo(t)
	n := main.Nodes[0]
	key := n.AddUser(client.NewUser{Name: "ada"})
	importLinks(t, n.As(key), 40)
	main.Rebalance(client.RebalanceRequest{Drain: "two"})
	two.Stop()
	main.AddShard("three", 1)
	main.Rebalance(force)

	_, err := n.Client().EditUser(t.Context(), "ada", client.UserChange{QuotaPerDay: client.Set[int64](60)})
	require.NoError(t, err)
	var request client.ImportRequest
	for i := range 50 {
		request.Links = append(request.Links, client.ImportLink{OriginalURL: targetOf(fmt.Sprint("new", i))})
	}
	for _, request.DryRun = range []bool{true, false} {
		result, err := n.As(key).Import(t.Context(), request)
		require.NoError(t, err)
		assert.Equal(t, 20, result.Imported)
		assert.Equal(t, 20, result.Invalid[0].Position)
	}
}

func TestARemovedUsersLinksGoToTheHeirInEveryShard(t *testing.T) {
	t.Parallel()
	main, two := startTwo(t)
	n := two.Nodes[0]
	importLinks(t, n.As(n.AddUser(client.NewUser{Name: "ada"})), 200)
	require.NoError(t, main.Nodes[0].Client().DeleteUser(t.Context(), "ada"))

	heir, err := n.Client().User(t.Context(), "admin")
	require.NoError(t, err)
	assert.EqualValues(t, 200, heir.Links)
	n.AddUser(client.NewUser{Name: "ada"})
}

func TestADomainIsOnlyRemovedIfNoShardHasALinkOnIt(t *testing.T) {
	t.Parallel()
	main, _ := startTwo(t)
	n := main.Nodes[0]
	_, err := n.Client().CreateDomain(t.Context(), client.NewDomain{Host: "brand.example"})
	require.NoError(t, err)
	alias := aliasIn(true, "x")
	n.MakeLink(testcluster.AdminKey, client.NewLink{Domain: "brand.example", CustomAlias: alias})

	assert.Equal(t, http.StatusConflict, statusOf(n.Client().DeleteDomain(t.Context(), "brand.example")))
	require.NoError(t, n.Client().On("brand.example").DeleteLink(t.Context(), alias))
	assert.NoError(t, n.Client().DeleteDomain(t.Context(), "brand.example"))
}
