package formattest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/skiff/skiff/client"
	"github.com/skiff/skiff/internal/lab/testcluster"
	"github.com/skiff/skiff/internal/node"
	shardbackup "github.com/skiff/skiff/internal/shard/backup"
	"github.com/skiff/skiff/internal/transfer/importer"
)

// releasedFormat is the newest format that a release has written. A later one may still change, and has no fixtures.
const releasedFormat = 2

func fixtures(format int) string { return fmt.Sprintf("testdata/format%d", format) }

func forEachFormat(t *testing.T, test func(t *testing.T, format int, folder string)) {
	forFormatsFrom(t, 1, test)
}

func forFormatsFrom(t *testing.T, first int, test func(t *testing.T, format int, folder string)) {
	t.Parallel()
	for format := first; format <= releasedFormat; format++ {
		t.Run(filepath.Base(fixtures(format)), func(t *testing.T) { test(t, format, fixtures(format)) })
	}
}

func TestDataFolderOpens(t *testing.T) {
	forEachFormat(t, func(t *testing.T, format int, folder string) {
		c := newCluster(t, format)
		n := c.Add()
		require.NoError(t, os.CopyFS(string(n.Settings.Data), os.DirFS(folder+"/data")))
		requireWhole(t, c, format, folder+"/data.json")
	})
}

func TestDataFolderWithASnapshotOpens(t *testing.T) {
	forEachFormat(t, func(t *testing.T, format int, folder string) {
		c := newCluster(t, format)
		n := c.Add(func(s *node.Settings) { s.ID = "node2" })
		require.NoError(t, os.CopyFS(string(n.Settings.Data), os.DirFS(folder+"/copied")))
		requireWhole(t, c, format, folder+"/copied.json")
	})
}

func TestBackupRestores(t *testing.T) {
	forEachFormat(t, func(t *testing.T, format int, folder string) {
		c := newCluster(t, format)
		n := c.Add()
		restore(t, n, folder+"/links.backup", shardbackup.Choice{})
		requireWhole(t, c, format, folder+"/backup.json")
	})
}

// This is the backup of the format before, just after its upgrade. So the backfills have yet to begin.
func TestBackupFromAnUpgradeRestores(t *testing.T) {
	forFormatsFrom(t, 2, func(t *testing.T, format int, folder string) {
		c := newCluster(t, format)
		n := c.Add()
		restore(t, n, folder+"/upgrading.backup", shardbackup.Choice{})
		requireWhole(t, c, format-1, fixtures(format-1)+"/backup.json")
		n.AwaitMetric("skiff_checksums_complete", 1)
	})
}

func restore(t *testing.T, n *testcluster.Node, path string, choice shardbackup.Choice) {
	_, err := node.Restore(bytes.NewReader(readFile(t, path)), n.Settings.Data, choice)
	require.NoError(t, err)
}

// requireWhole starts the cluster's one node. It must show what it did when the fixtures were written, serve its links,
// and accept a new member.
func requireWhole(t *testing.T, c *testcluster.Cluster, format int, shownPath string) {
	want := readShown(t, shownPath)
	n := c.Nodes[0]
	n.Start()
	c.Settle()
	awaitRest(n, len(want.Links))
	require.Equal(t, want, show(t, n, format))

	signIn(t, n, "a-ada")
	requireServes(t, n, format)
	assert.Equal(t, "5urmmD", n.Shorten("https://example.com/page/569518"), "the displaced link is found again")

	isUntagged := func(l client.Link) bool { return !slices.Contains(l.Tags, "print") }
	tagged, err := n.Client().Links(t.Context(), client.LinkQuery{Tag: "PRINT"})
	require.NoError(t, err)
	require.NotEmpty(t, tagged.Links)
	assert.Len(t, tagged.Links, len(slices.DeleteFunc(want.Links, isUntagged)))
	if format >= companyFormat {
		requireRestores(t, n)
	}

	joined := c.Grow(func(s *node.Settings) { s.ID = "newcomer" })
	const newTarget = testcluster.Target + "/new"
	joined.RequireServes(n.Shorten(newTarget), newTarget)
	verification, err := n.Client().Verify(t.Context())
	require.NoError(t, err)
	assert.True(t, verification.Identical)
}

// requireServes visits the links that makeEveryKind made in its first round.
func requireServes(t *testing.T, n *testcluster.Node, format int) {
	if format >= companyFormat {
		requireServesCompany(t, n)
	}
	n.RequireServes("3v5d28", "feo2Kz+sjgCVaklSo9T0")
	withQuery := testcluster.Reply{Status: http.StatusPermanentRedirect, Body: testcluster.Target + "?q"}
	assert.Equal(t, withQuery, n.Visit("a-café?q"))

	for alias, status := range map[string]int{
		"a-private":  http.StatusUnauthorized,
		"a-password": http.StatusUnauthorized,
		"a-expired":  http.StatusNotFound,
		"a-deleted":  http.StatusNotFound,
	} {
		assert.Equal(t, status, n.Visit(alias).Status, alias)
	}
	_, header := postForm(t, n, "a-password", url.Values{"password": {password}})
	assert.Equal(t, testcluster.Target, header.Get("Location"))

	// One of this link's two visits was used before the fixtures were written.
	assert.Equal(t, http.StatusFound, n.Visit("a-twice").Status)
	assert.Equal(t, http.StatusNotFound, n.Visit("a-twice").Status)
}

func TestExportsImport(t *testing.T) {
	forEachFormat(t, func(t *testing.T, format int, folder string) {
		want := linksIn(t, readFile(t, folder+"/export.jsonl"))
		for _, name := range []string{"export.csv", "export.jsonl"} {
			n := testcluster.Start(t, 1, timeless).Nodes[0]
			addPeople(t, n, readShown(t, folder+"/data.json"))

			file := bytes.NewReader(readFile(t, filepath.Join(folder, name)))
			options := importer.Options{Zone: time.UTC, Strict: true, MakeDomains: true}
			summary, err := importer.Run(t.Context(), n.Client(), file, options)
			require.NoError(t, err)
			// The next export shows whether the domains are right.
			whole := importer.Summary{Imported: int64(len(want)), NewDomains: summary.NewDomains, Notices: summary.Notices}
			require.Equal(t, whole, summary, name)

			var again bytes.Buffer
			require.NoError(t, n.Client().Export(t.Context(), &again, client.JSONLines, ""))
			assert.ElementsMatch(t, want, linksIn(t, again.Bytes()), name)
			requireServes(t, n, format)
		}
	})
}

// addPeople makes the users and teams that an export names.
func addPeople(t *testing.T, n *testcluster.Node, source shown) {
	for _, user := range source.Users {
		if user.Name != "admin" {
			n.AddUser(client.NewUser{Name: user.Name})
		}
	}
	if source.Company == nil {
		return
	}
	for _, team := range source.Company.Teams {
		_, err := n.Client().CreateTeam(t.Context(), client.NewTeam{Name: team.Name})
		require.NoError(t, err)
	}
}

// linksIn reads an export in JSON Lines.
func linksIn(t *testing.T, export []byte) []client.ImportLink {
	var links []client.ImportLink
	for line := range bytes.Lines(export) {
		var l client.ImportLink
		require.NoError(t, json.Unmarshal(line, &l))
		links = append(links, l)
	}
	return links
}
