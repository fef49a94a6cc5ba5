package client_test

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/skiff/skiff/client"
	"github.com/skiff/skiff/internal/lab/testcluster"
)

func TestFailoverNeitherRepeatsNorDeniesAWrite(t *testing.T) {
	cluster := testcluster.Start(t, 1)
	node := cluster.Nodes[0]

	// This server passes each request on, and dies before it answers.
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: node.Settings.Listen})
	dying := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		proxy.ServeHTTP(httptest.NewRecorder(), r)
		panic(http.ErrAbortHandler)
	}))
	defer dying.Close()

	// Each call gets a new client, because a used one would go straight to the server that answered last.
	startingAt := func(first string) *client.Client {
		api, err := client.New(client.Config{Servers: []string{first, node.Settings.Listen}, Key: testcluster.AdminKey})
		require.NoError(t, err)
		return api
	}

	// Both creates reach the node twice, and each makes one link.
	made, err := startingAt(dying.URL).CreateLink(t.Context(), client.NewLink{OriginalURL: testcluster.Target})
	require.NoError(t, err)
	batch := []client.NewLink{{OriginalURL: testcluster.Target, CustomAlias: "a"}}
	results, err := startingAt(dying.URL).CreateLinks(t.Context(), batch)
	require.NoError(t, err)
	assert.Equal(t, http.StatusCreated, results[0].Status)
	assert.EqualValues(t, 2, cluster.LinksStored())

	// The repeat of a delete gets a 404, which is no error.
	err = startingAt(dying.URL).DeleteLink(t.Context(), made.Alias)
	require.NoError(t, err)

	// A server that can't be reached has deleted nothing, so a 404 after it is an error.
	unreachable := cluster.Address()
	err = startingAt(unreachable).DeleteLink(t.Context(), made.Alias)
	require.ErrorContains(t, err, "no such link")
}
