//go:build deploy

package deploytest

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/skiff/skiff/client"
	"github.com/skiff/skiff/internal/lab/launch"
	"github.com/skiff/skiff/internal/lab/testcluster"
)

// startPrometheus runs Prometheus with the project's own settings and rules, but scrapes those nodes, and more often.
func startPrometheus(t *testing.T, address string, nodes []*testcluster.Node) prometheus {
	var targets []string
	for _, n := range nodes {
		targets = append(targets, `"`+n.Settings.PlainListen+`"`)
	}
	const exampleTargets = `"node1:9420", "node2:9420", "node3:9420"`
	settings := read(t, root, "configs/prometheus.yml")
	require.Contains(t, settings, exampleTargets)
	settings = strings.NewReplacer(
		exampleTargets, strings.Join(targets, ", "),
		"alerts.yml", filepath.Join(root, "configs/alerts.yml"),
		"5s", "1s",
	).Replace(settings)

	folder := t.TempDir()
	settingsPath := filepath.Join(folder, "prometheus.yml")
	require.NoError(t, os.WriteFile(settingsPath, []byte(settings), 0o600))
	args := []string{"--config.file", settingsPath, "--storage.tsdb.path", folder, "--web.listen-address", address}
	process, err := launch.Start("prometheus", args, nil, filepath.Join(folder, "log"))
	require.NoError(t, err)
	t.Cleanup(process.Stop)
	return prometheus{t: t, origin: "http://" + address}
}

func TestMonitoringOfTwoShards(t *testing.T) {
	const links = 40
	main := testcluster.StartOneShard(t, 2)
	two := main.AddShard("two", 2)
	main.Rebalance(client.RebalanceRequest{})
	p := startPrometheus(t, main.Address(), slices.Concat(main.Nodes, two.Nodes))

	// A rate needs requests both before a scrape and after it.
	n := main.Nodes[0]
	for round := range 2 {
		for number := range links / 2 {
			alias := n.Shorten(fmt.Sprint(testcluster.Target, round, "/", number))
			require.Equal(t, http.StatusFound, n.Visit(alias).Status)
		}
		p.awaitValue(`count(count_over_time(up[1m]) > 1) == 4`)
	}

	panels := readPanels(t)
	p.checkPanels(panels)
	p.checkPanels(panelNamed(t, panels, "Shards").Panels)
	for _, title := range []string{"Links", "Visits"} {
		p.awaitValue(fmt.Sprintf("(%s) == %d", panelNamed(t, panels, title).Targets[0].Expr, links))
	}
	for _, rule := range slices.Concat(p.rulesOf("skiff"), p.rulesOf("skiff-shards")) {
		for _, series := range selector.FindAllString(rule.Query, -1) {
			p.awaitValue(series)
		}
		p.checkIsQuiet(rule)
	}

	two.Nodes[0].Stop()
	p.awaitValue(`ALERTS{alertname="SkiffShardNoLeader", shard="two"}`)
	two.Stop()
	p.awaitValue(`ALERTS{alertname="SkiffShardDown", shard="two"}`)
}

func panelNamed(t *testing.T, panels []panel, title string) panel {
	index := slices.IndexFunc(panels, func(p panel) bool { return p.Title == title })
	require.NotEqual(t, -1, index, "there is no panel %q", title)
	return panels[index]
}
