package formattest

import (
	"bytes"
	"database/sql"
	"encoding/json"
	"errors"
	"flag"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/stretchr/testify/require"

	"github.com/skiff/skiff/client"
	"github.com/skiff/skiff/fsm"
	"github.com/skiff/skiff/internal/lab/outside"
	"github.com/skiff/skiff/internal/lab/testcluster"
	"github.com/skiff/skiff/internal/node"
	"github.com/skiff/skiff/internal/node/datadir"
	shardbackup "github.com/skiff/skiff/internal/shard/backup"
	"github.com/skiff/skiff/internal/store"
	"github.com/skiff/skiff/internal/store/archive"
)

var writing = flag.Bool("write", false, "write the fixtures of a format that has none yet")

func TestWriteFixtures(t *testing.T) {
	if !*writing {
		t.Skip("a new format gets its fixtures with: go test -tags crashpoints ./internal/formattest -run Write -write")
	}
	require.NoDirExists(t, fixtures(store.Format), "a format's fixtures never change")
	// They are gathered in another folder, so that a run that fails leaves none behind.
	w := fixtureWriter{t: t, folder: t.TempDir(), provider: outside.StartProvider(t), rows: rowCensus{}}
	w.writeOneShard()
	w.writeUpgrading()
	w.writeCopying()
	w.writeReleased()
	require.Empty(t, w.rows.emptyTables(), "no fixture has rows in these tables; if only by bad timing, try again")
	require.NoError(t, os.CopyFS(fixtures(store.Format), os.DirFS(w.folder)))
}

// start gives a cluster of one node, which has the links that came before any account.
func (w fixtureWriter) start() *testcluster.Cluster {
	backsUp := func(s *node.Settings) { s.Backups.To = w.t.TempDir() }
	c := testcluster.StartOneShard(w.t, 1, timeless, w.provider.Configure, outside.AllowLoopback, backsUp)
	n := c.Nodes[0]
	// The first of these is no URL, and the other two collide, so that one is displaced.
	n.Shorten("feo2Kz+sjgCVaklSo9T0")
	n.Shorten("https://example.com/page/2828")
	n.Shorten("https://example.com/page/569518")
	return c
}

func (w fixtureWriter) writeOneShard() {
	t := w.t
	c := w.start()
	n := c.Nodes[0]
	links := makeEveryKind(t, n, "a-", w.provider)

	// The folder "data" is as after a power cut. Its database is the backup's, and its log goes on from there with
	// every kind of command again.
	backup := backUpWithWorkWaiting(t, c)
	var database bytes.Buffer
	require.NoError(t, archive.Unpack(&database, bytes.NewReader(backup)))
	w.saveBackup("links.backup", backup, shardbackup.Choice{})
	w.save("data/skiff.db", database.Bytes())
	awaitRest(n, links+burstLinks)
	w.saveShown("backup.json", n)

	links = makeEveryKind(t, n, "b-", w.provider)
	stopWithUnsent(t, n, "b-café", time.Now())
	w.saveDataFiles("data", n, "raft.db", "visits.unsent")
	n.Start()
	awaitRest(n, links)
	w.saveShown("data.json", n)
	w.saveExport(n, client.CSV)
	w.saveExport(n, client.JSONLines)

	successor := moveByCopy(t, c)
	awaitRest(successor, links)
	w.saveShown("copied.json", successor)
	successor.Stop()
	w.saveDataFiles("copied", successor, "raft.db", "skiff.db", "members.json")
}

// writeUpgrading raises the backup of the format before. It runs no node, as a leader would begin the backfills at once.
func (w fixtureWriter) writeUpgrading() {
	t := w.t
	var database bytes.Buffer
	require.NoError(t, archive.Unpack(&database, bytes.NewReader(readFile(t, fixtures(store.Format-1)+"/links.backup"))))
	path := filepath.Join(t.TempDir(), "skiff.db")
	require.NoError(t, os.WriteFile(path, database.Bytes(), 0o600))
	db, err := store.Open(path, slog.Default())
	require.NoError(t, err)
	defer db.Close()
	machine, err := fsm.New(db, nil, prometheus.NewRegistry())
	require.NoError(t, err)

	raise, err := machine.RaiseEntry(fsm.Version)
	require.NoError(t, err)
	_, err = machine.Apply([]fsm.Entry{{Index: machine.AppliedIndex() + 1, Data: raise}})
	require.NoError(t, err)
	copied, err := machine.Copy()
	require.NoError(t, err)
	defer copied.Close()
	backup, err := io.ReadAll(copied)
	require.NoError(t, err)
	w.saveBackup("upgrading.backup", backup, shardbackup.Choice{})
}

// fixtureWriter saves files in one folder.
type fixtureWriter struct {
	t        *testing.T
	folder   string
	provider *outside.Provider
	rows     rowCensus
}

func (w fixtureWriter) save(name string, data []byte) {
	path := filepath.Join(w.folder, name)
	require.NoError(w.t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(w.t, os.WriteFile(path, data, 0o600))
}

// saveBackup also counts the rows of the databases that the choices restore.
func (w fixtureWriter) saveBackup(name string, backup []byte, choices ...shardbackup.Choice) {
	w.save(name, backup)
	for _, choice := range choices {
		restored := datadir.Dir(w.t.TempDir())
		_, err := node.Restore(bytes.NewReader(backup), restored, choice)
		require.NoError(w.t, err)
		w.rows.count(w.t, restored.Database())
	}
}

// saveShown saves what a node shows. It must have come to rest.
func (w fixtureWriter) saveShown(name string, n *testcluster.Node) {
	data, err := json.MarshalIndent(show(w.t, n, store.Format), "", "\t")
	require.NoError(w.t, err)
	w.save(name, append(data, '\n'))
}

// saveDataFiles copies files from the data folder of a node that has stopped.
func (w fixtureWriter) saveDataFiles(subfolder string, n *testcluster.Node, names ...string) {
	for _, name := range names {
		data := readFile(w.t, filepath.Join(string(n.Settings.Data), name))
		w.save(filepath.Join(subfolder, name), data)
	}
}

func (w fixtureWriter) saveExport(n *testcluster.Node, format client.ExportFormat) {
	var export bytes.Buffer
	require.NoError(w.t, n.Client().Export(w.t.Context(), &export, format, ""))
	w.save("export."+string(format), export.Bytes())
}

// moveByCopy leaves the cluster to a new node, which gets a copy of the database. So that node's log starts from a
// snapshot.
func moveByCopy(t *testing.T, c *testcluster.Cluster) *testcluster.Node {
	old := c.Nodes[0]
	old.Stop()
	old.Settings.LogSegment = 64 << 10
	old.Start()
	c.Settle()
	// A new node gets a copy only if the log has lost its start. Renewing one link fills the log and adds no link.
	testcluster.Eventually(t, func() error {
		for range 50 {
			old.Shorten("feo2Kz+sjgCVaklSo9T0")
		}
		if old.Metric("skiff_raft_first_index") <= 1 {
			return errors.New("the log is still whole")
		}
		return nil
	})

	successor := c.Grow()
	_, err := successor.Client().Transfer(t.Context(), successor.Settings.ID)
	require.NoError(t, err)
	_, err = successor.Client().Remove(t.Context(), old.Settings.ID)
	require.NoError(t, err)
	require.Positive(t, successor.Metric("skiff_raft_snapshot_index"))
	return successor
}

// rowCensus has the rows of each table, summed over several databases.
type rowCensus map[string]int

func (c rowCensus) count(t *testing.T, path string) {
	db, err := sql.Open("sqlite3", path)
	require.NoError(t, err)
	defer db.Close()

	var tablesInJSON []byte
	err = db.QueryRow(`SELECT json_group_array(name) FROM sqlite_schema WHERE type = 'table'`).Scan(&tablesInJSON)
	require.NoError(t, err)
	var tables []string
	require.NoError(t, json.Unmarshal(tablesInJSON, &tables))

	for _, table := range tables {
		var rows int
		require.NoError(t, db.QueryRow(`SELECT count(*) FROM `+table).Scan(&rows))
		c[table] += rows
	}
}

func (c rowCensus) emptyTables() []string {
	var empty []string
	for table, rows := range c {
		if rows == 0 {
			empty = append(empty, table)
		}
	}
	return empty
}
