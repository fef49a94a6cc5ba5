package main

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/skiff/skiff/internal/lab/spoil"
	"github.com/skiff/skiff/internal/lab/testcluster"
	"github.com/skiff/skiff/internal/store/archive"
)

func TestBackupAndRestore(t *testing.T) {
	c := testcluster.StartOneShard(t, 3)
	leader := c.Settle()
	s := adminShell(t, c.Others(leader)[0])
	alias := leader.Shorten("acknowledged just before")
	s.succeed("backup", "links.backup")
	info, err := os.Stat(filepath.Join(s.folder, "links.backup"))
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o600), info.Mode())
	whole := s.read("links.backup")
	assert.NotContains(t, whole, testcluster.Secret)
	assert.NotContains(t, whole, testcluster.AdminKey)

	const damage = "damage"
	half := len(whole) / 2
	damagedByCause := map[string]string{
		"cut off":        whole[:half],
		"checksum":       whole[:half] + damage + whole[half+len(damage):],
		"does not begin": "alias,expires,url\n" + whole,
	}
	for cause, damaged := range damagedByCause {
		s.write("bad.backup", damaged)
		s.fail(cause, "restore", "bad.backup", "--data", "new")
		assert.NoDirExists(t, filepath.Join(s.folder, "new"))
	}
	s.fail("already holds", "restore", "links.backup", "--data", string(leader.Settings.Data))

	for _, n := range c.Nodes {
		n.Wipe()
		n.Settings.AdminKey = ""
	}
	printed := s.succeed("restore", "links.backup", "--data", string(c.Nodes[2].Settings.Data))
	assert.Contains(t, printed, "Restored 1 links")

	// All keep their --join and --bootstrap-expect, and the empty ones start first.
	for _, n := range c.Nodes {
		n.Start()
	}
	c.Settle()
	later := c.Nodes[0].Shorten("after the restore")
	for _, n := range c.Nodes {
		n.RequireServes(alias, "acknowledged just before")
		n.RequireServes(later, "after the restore")
	}
	assert.Contains(t, s.succeed("cluster", "verify"), "All replicas are identical")
}

func TestBackupWithoutAQuorumAndRecover(t *testing.T) {
	c := testcluster.StartOneShard(t, 3)
	leader := c.Settle()
	followers := c.Others(leader)
	survivor := followers[0]
	lost := followers[1]
	lost.Stop()
	// The survivor holds this entry, but may never hear that it was committed.
	alias := leader.Shorten("the last write")
	leader.Stop()

	s := adminShell(t, survivor)
	folder := string(survivor.Settings.Data)
	s.write("links.backup", "an older backup")
	s.fail("holder of the cluster secret", "backup", "links.backup")
	assert.Equal(t, "an older backup", s.read("links.backup"))
	withSecret := s.run("backup", "links.backup", "--data", folder)
	assert.Zero(t, withSecret.status)
	assert.Contains(t, withSecret.stderr, "no quorum, so this backup may lack")

	s.fail("stop it first", "cluster", "recover", "--data", folder, "--yes")
	survivor.Stop()
	s.fail("will be lost", "cluster", "recover", "--data", folder)
	s.fail("holds no node's data", "cluster", "recover", "--yes")
	s.succeed("cluster", "recover", "--data", folder, "--yes")
	survivor.Start()
	survivor.RequireServes(alias, "the last write")
	later := survivor.Shorten("after the recovery")

	lost.Start()
	assert.Equal(t, 503, lost.Get(later).Status, "a node of the old cluster is turned away")
	for _, n := range []*testcluster.Node{lost, leader} {
		n.Wipe()
		n.Start()
	}
	c.Settle()
	lost.RequireServes(later, "after the recovery")
	s.succeed("cluster", "verify")
}

func TestDamageNeitherReplacesABackupNorIsRestored(t *testing.T) {
	n := testcluster.StartOneShard(t, 1).Nodes[0]
	n.AwaitMetric("skiff_checksums_complete", 1)
	const url = "https://example.com/right"
	alias := n.Shorten(url)
	s := adminShell(t, n)
	s.succeed("backup", "links.backup")
	good := s.read("links.backup")

	n.Stop()
	require.NoError(t, spoil.Text(n.Settings.Data.Database(), url))
	n.Start()
	n.AwaitReady()
	s.fail("damaged", "backup", "links.backup")
	assert.Equal(t, good, s.read("links.backup"))
	s.fail("not every replica could be checked", "cluster", "verify")
	assert.Contains(t, s.succeed("cluster", "status"), `the link "`+alias+`" fails its checksum`)

	// The archive's own checksum fits, as it would if the sender had not looked.
	database, err := os.Open(n.Settings.Data.Database())
	require.NoError(t, err)
	packed, err := archive.Pack(database)
	require.NoError(t, err)
	defer packed.Close()
	bad, err := io.ReadAll(packed)
	require.NoError(t, err)
	s.write("bad.backup", string(bad))
	s.fail("was made of damaged data", "restore", "bad.backup", "--data", "new")
	assert.NoFileExists(t, filepath.Join(s.folder, "new", "skiff.db"))

	oldNode := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(bad) }))
	defer oldNode.Close()
	s.fail("fails its check", "backup", "links.backup", "--server", oldNode.URL)
	assert.Equal(t, good, s.read("links.backup"))
}
