package shard_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/skiff/skiff/client"
	"github.com/skiff/skiff/internal/lab/testcluster"
)

func TestTeamsHistoryRenamesAndTheBinMoveWithTheirLinks(t *testing.T) {
	t.Parallel()
	main := testcluster.StartOneShard(t, 1)
	n := main.Nodes[0]
	adasKey := n.AddUser(client.NewUser{Name: "ada"})
	_, err := n.Client().CreateTeam(t.Context(), client.NewTeam{Name: "crew", Members: []string{"ada"}})
	require.NoError(t, err)

	// So many that links and their later aliases end up in the two shards in every way.
	const count = 20
	for i := range count {
		first := fmt.Sprint("first", i)
		n.MakeLink(testcluster.AdminKey, client.NewLink{CustomAlias: first, Team: "crew"})
		_, err := n.Client().On("").RenameLink(t.Context(), first, fmt.Sprint("later", i))
		require.NoError(t, err)
	}
	deletion, err := n.As(adasKey).ChangeLinks(t.Context(), client.Bulk{Filter: &client.LinkFilter{Team: "crew"}, Delete: true})
	require.NoError(t, err)

	two := main.AddShard("two", 1)
	main.Rebalance(client.RebalanceRequest{})
	undone, err := two.Nodes[0].As(adasKey).UndoBulk(t.Context(), deletion.ID)
	require.NoError(t, err)
	assert.Equal(t, count, undone.Changed)

	assertWhole := func() {
		t.Helper()
		ada := n.As(adasKey)
		page, err := ada.Links(t.Context(), client.LinkQuery{})
		require.NoError(t, err)
		assert.Len(t, page.Links, count)
		assert.EqualValues(t, count, main.LinksStored())
		for i := range count {
			later := fmt.Sprint("later", i)
			assert.Equal(t, http.StatusFound, n.Visit(later).Status)
			changes, err := ada.On("").History(t.Context(), later)
			require.NoError(t, err)
			assert.Len(t, changes, 4)
		}
	}
	assertWhole()
	main.Rebalance(client.RebalanceRequest{Drain: "two"})
	assertWhole()
}
