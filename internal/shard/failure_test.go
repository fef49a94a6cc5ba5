package shard_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/skiff/skiff/client"
	"github.com/skiff/skiff/internal/lab/testcluster"
)

func TestAShardThatIsDownTakesOnlyItsOwnLinksWithIt(t *testing.T) {
	t.Parallel()
	for _, isTwoDown := range []bool{true, false} {
		t.Run(fmt.Sprint("two is down: ", isTwoDown), func(t *testing.T) {
			t.Parallel()
			down, up := startTwo(t)
			if isTwoDown {
				down, up = up, down
			}
			n := up.Nodes[0]
			importLinks(t, n.Client(), 50)
			down.Stop()

			lost := aliasIn(isTwoDown, "link")
			assert.Equal(t, http.StatusServiceUnavailable, n.Visit(lost).Status)
			assert.Equal(t, http.StatusServiceUnavailable, n.Get(lost).Status)
			assert.Equal(t, http.StatusServiceUnavailable, n.Visit(aliasIn(isTwoDown, "absent")).Status)
			_, err := n.Client().Link(t.Context(), lost)
			assert.Equal(t, http.StatusServiceUnavailable, statusOf(err))
			_, err = n.Client().Links(t.Context(), client.LinkQuery{})
			assert.Equal(t, http.StatusServiceUnavailable, statusOf(err))
			assert.Equal(t, http.StatusServiceUnavailable, statusOf(n.Client().Export(t.Context(), io.Discard, client.CSV, "")))

			assert.Equal(t, http.StatusOK, n.Get("-/ready").Status)
			requireRedirects(t, n, aliasIn(!isTwoDown, "link"))
			assert.Equal(t, http.StatusNotFound, n.Visit(aliasIn(!isTwoDown, "absent")).Status)
			custom := fmt.Sprintf(`{"original_url": "https://example.com/", "custom_alias": %q}`, aliasIn(!isTwoDown, "new"))
			for _, body := range append(slices.Repeat([]string{`{"original_url": "https://example.com/"}`}, 20), custom) {
				reply := createWithKey(t, n, "links", "", body)
				assert.Equal(t, http.StatusCreated, reply.Status, reply.Body)
			}

			down.Nodes[0].Start()
			down.Settle()
			testcluster.Eventually(t, func() error {
				_, err := n.Client().Link(t.Context(), lost)
				return err
			})
		})
	}
}

func TestTheLastNodeOfAShardServesItsLinksThroughAnyNode(t *testing.T) {
	t.Parallel()
	for _, isLeaderLast := range []bool{true, false} {
		t.Run(fmt.Sprint("the leader is last: ", isLeaderLast), func(t *testing.T) {
			t.Parallel()
			main := testcluster.StartOneShard(t, 1)
			two := main.AddShard("two", 3)
			main.Rebalance(client.RebalanceRequest{})
			n := main.Nodes[0]
			alias := aliasIn(true, "link")
			n.MakeLink(testcluster.AdminKey, client.NewLink{CustomAlias: alias, OriginalURL: targetOf(alias), ForwardPath: true})

			last := two.Settle()
			if !isLeaderLast {
				last = two.Others(last)[0]
			}
			for _, other := range two.Others(last) {
				other.Stop()
			}
			requireRedirects(t, n, alias)
			assert.Equal(t, targetOf(alias)+"/rest", n.Visit(alias+"/rest").Body)
			assert.Equal(t, http.StatusServiceUnavailable, n.Visit(aliasIn(true, "absent")).Status)
		})
	}
}

func TestANodeThatComesBackAloneServesItsLinksThroughAnyNode(t *testing.T) {
	t.Parallel()
	main := testcluster.StartOneShard(t, 1)
	two := main.AddShard("two", 3)
	main.Rebalance(client.RebalanceRequest{})
	n := main.Nodes[0]
	alias := aliasIn(true, "link")
	n.MakeLink(testcluster.AdminKey, client.NewLink{CustomAlias: alias, OriginalURL: targetOf(alias), ForwardPath: true})
	leader := two.Settle()

	two.Stop()
	leader.Start()
	testcluster.Eventually(t, func() error {
		if reply := n.Visit(alias); reply.Status != http.StatusFound {
			return fmt.Errorf("the visit got %d", reply.Status)
		}
		return nil
	})
	assert.Equal(t, targetOf(alias)+"/rest", n.Visit(alias+"/rest").Body)
	assert.Equal(t, http.StatusServiceUnavailable, n.Visit(aliasIn(true, "absent")).Status)
}

func TestARevocationIsOnlyAcknowledgedOnceEveryShardHasIt(t *testing.T) {
	t.Parallel()
	main, two := startTwo(t)
	admin := main.Nodes[0].Client()
	key, err := admin.CreateKey(t.Context(), client.NewKey{})
	require.NoError(t, err)
	two.Nodes[0].MakeLink(key.Key, client.NewLink{})

	two.Stop()
	for range 2 {
		assert.Equal(t, http.StatusServiceUnavailable, statusOf(admin.DeleteKey(t.Context(), key.ID)))
	}
	added, err := admin.CreateKey(t.Context(), client.NewKey{})
	require.NoError(t, err, "a change that only adds goes through")

	two.Nodes[0].Start()
	two.Settle()
	testcluster.Eventually(t, func() error {
		if err := admin.DeleteKey(t.Context(), key.ID); statusOf(err) != http.StatusNotFound {
			return fmt.Errorf("the repeated revocation gives %w", err)
		}
		return nil
	})
	_, err = two.Nodes[0].As(key.Key).Link(t.Context(), "absent")
	assert.Equal(t, http.StatusUnauthorized, statusOf(err))
	two.Nodes[0].MakeLink(added.Key, client.NewLink{})
}

func TestAWipedNodeNeverFoundsASecondGroup(t *testing.T) {
	t.Parallel()
	main, two := startTwo(t)
	importLinks(t, main.Nodes[0].Client(), 50)
	wiped := two.Nodes[0]
	wiped.Wipe()

	// Without --shard it would become a voter of main, beside its old self.
	wiped.Settings.Shard = ""
	wiped.Start()
	ctx, cancel := context.WithTimeout(t.Context(), testcluster.Patience)
	defer cancel()
	require.ErrorContains(t, wiped.Server().Run(ctx), "start it with --shard two")
	wiped.Stop()

	wiped.Settings.Shard = "two"
	wiped.Settings.BootstrapExpect = 1
	wiped.Start()

	testcluster.Eventually(t, func() error {
		status, err := wiped.Client().ClusterStatus(t.Context())
		if err == nil && !strings.Contains(status.Problem, "never founded twice") {
			return fmt.Errorf("the status is %+v", status)
		}
		return err
	})
	_, err := wiped.Client().Bootstrap(t.Context())
	assert.Equal(t, http.StatusConflict, statusOf(err))
	for _, n := range []*testcluster.Node{wiped, main.Nodes[0]} {
		assert.Equal(t, http.StatusServiceUnavailable, n.Visit(aliasIn(true, "link")).Status)
	}
}

func TestNodesAreManagedFromAnyShard(t *testing.T) {
	t.Parallel()
	main := testcluster.StartOneShard(t, 1)
	two := main.AddShard("two", 3)
	api := main.Nodes[0].Client()

	successor := two.Others(two.Settle())[0]
	_, err := api.Transfer(t.Context(), successor.Settings.ID)
	require.NoError(t, err)
	assert.Equal(t, successor, two.Settle())

	// A wiped node finds its shard through main, and replaces itself.
	wiped := two.Others(successor)[0]
	wiped.Wipe()
	wiped.Start()
	two.Settle()

	status, err := api.Remove(t.Context(), wiped.Settings.ID)
	require.NoError(t, err)
	assert.Len(t, status.Nodes, 3)

	wiped.Stop()
	wiped.Settings.Shard = "main"
	assert.ErrorContains(t, wiped.TryStart(), "belongs to the shard two")
}
