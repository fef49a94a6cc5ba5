package node_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/skiff/skiff/client"
	"github.com/skiff/skiff/internal/node"
)

func TestANodeThatIsAheadOfItsLeaderSaysSo(t *testing.T) {
	tests := map[string]struct {
		laterWrites int
		// laterTerms is how far the others get beyond the term that they have lost.
		laterTerms float64
	}{
		"the leader has less":                       {laterWrites: 0, laterTerms: 1},
		"the leader has entries of a later term":    {laterWrites: 60, laterTerms: 1},
		"the leader has other entries of that term": {laterWrites: 60, laterTerms: 0},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := startWithLinks(t, 3)
			ahead, others := c.Nodes[0], c.Nodes[1:]
			c.Stop()
			old := t.TempDir()
			for _, n := range others {
				require.NoError(t, os.CopyFS(filepath.Join(old, n.Settings.ID), os.DirFS(string(n.Settings.Data))))
			}
			for _, n := range c.Nodes {
				n.Start()
			}
			c.Settle()
			var lost string
			for i := range 30 {
				lost = ahead.Shorten(fmt.Sprint("lost ", i))
			}
			lostTerm := c.Settle().Metric("skiff_raft_term")

			c.Stop()
			for _, n := range others {
				n.Wipe()
				require.NoError(t, os.Rename(filepath.Join(old, n.Settings.ID), string(n.Settings.Data)))
			}
			for term := 0.0; term < lostTerm+test.laterTerms; {
				c.Stop()
				others[0].Start()
				others[1].Start()
				term = c.Settle().Metric("skiff_raft_term")
			}
			for i := range test.laterWrites {
				others[0].Shorten(fmt.Sprint("later ", i))
			}

			ahead.Start()
			ahead.AwaitMetric("skiff_diverged", 1)
			whileStopped(t, ahead, func() error { return nil })
			ready := ahead.Get("-/ready")
			assert.Equal(t, http.StatusServiceUnavailable, ready.Status)
			assert.Contains(t, ready.Body, "diverged")
			assert.Equal(t, http.StatusServiceUnavailable, ahead.Get(lost).Status)
			awaitNodeStatus(t, others[0], ahead, func(status client.NodeStatus) bool { return status.State() == "diverged" })

			// It still has all that it had.
			ahead.Stop()
			require.NoError(t, node.Recover(ahead.Settings.Data, func(node.Survivor) error { return nil }))
			ahead.Start()
			ahead.AwaitReady()
			ahead.RequireServes(lost, "lost 29")
		})
	}
}
