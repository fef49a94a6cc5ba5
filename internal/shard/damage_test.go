package shard_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/skiff/skiff/internal/lab/spoil"
	"github.com/skiff/skiff/internal/lab/testcluster"
)

func TestAMoveDoesNotPassOnTheLossOfARow(t *testing.T) {
	t.Parallel()
	main := testcluster.StartOneShard(t, 3)
	importLinks(t, main.Nodes[0].Client(), 100)
	other := main.AddShard("two", 1).Nodes[0]
	leader := main.Settle()
	// The next regular comparison is then a minute away.
	testcluster.Eventually(t, func() error {
		if leader.Metric("skiff_comparison_last_pass_timestamp_seconds") == 0 {
			return errors.New("the replicas have not been compared")
		}
		return nil
	})

	lost := aliasIn(true, "link")
	statement := fmt.Sprintf(`DELETE FROM links WHERE alias = '%s'`, lost)
	require.NoError(t, spoil.Rows(t.Context(), leader.Settings.Data.Database(), statement))
	other.AwaitReady()
	_, err := other.Client().Rebalance(t.Context(), force)
	require.NoError(t, err)
	leader.AwaitMetric("skiff_heals_total", 1)
	main.AwaitRebalance()
	requireRedirects(t, other, lost)
}
