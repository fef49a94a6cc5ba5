package node_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/skiff/skiff/internal/lab/testcluster"
)

// shortenAtOnce sends many creates to one node at the same moment, and notes their URLs by alias.
func shortenAtOnce(t *testing.T, n *testcluster.Node, urls map[string]string) {
	const clients = 100
	var replies [clients]testcluster.Reply
	urlOf := func(client int) string { return fmt.Sprint("https://example.com/", client) }
	first := len(urls)

	var requests sync.WaitGroup
	for client := range clients {
		requests.Go(func() { replies[client] = n.Post(urlOf(first + client)) })
	}
	requests.Wait()
	for client, reply := range replies {
		require.Equal(t, http.StatusCreated, reply.Status)
		urls[strings.TrimSpace(reply.Body)] = urlOf(first + client)
	}
}

func TestTheLinksOfABurstAreServedByALoneNodeAndMergedLater(t *testing.T) {
	c := testcluster.StartOneShard(t, 3)
	leader := c.Settle()
	urls := map[string]string{}
	testcluster.Eventually(t, func() error {
		shortenAtOnce(t, leader, urls)
		if leader.Metric("skiff_links_pending") < 1000 {
			return fmt.Errorf("%d creates have left few pending links", len(urls))
		}
		return nil
	})

	// Without a quorum, nothing is merged.
	others := c.Others(leader)
	var stops sync.WaitGroup
	for _, n := range c.Nodes {
		stops.Go(n.Stop)
	}
	stops.Wait()
	leader.Start()
	require.Positive(t, leader.Metric("skiff_links_pending"))
	for alias, url := range urls {
		leader.RequireServes(alias, url)
	}

	for _, n := range others {
		n.Start()
	}
	leader = c.Settle()
	for _, n := range c.Nodes {
		n.AwaitMetric("skiff_links_pending", 0)
		n.AwaitMetric("skiff_links_stored", float64(len(urls)))
	}
	verification, err := leader.Client().Verify(t.Context())
	require.NoError(t, err)
	assert.True(t, verification.Identical)
}
