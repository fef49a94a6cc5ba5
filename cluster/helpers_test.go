package cluster

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"path/filepath"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/skiff/skiff/fsm"
	"github.com/skiff/skiff/internal/frozen"
	"github.com/skiff/skiff/internal/link"
	"github.com/skiff/skiff/internal/store"
)

// patience bounds every wait. It is reached only when a test fails.
const patience = 30 * time.Second

// testMachine is a real state machine whose next Apply can be made to fail, and that can pass for an older release's.
type testMachine struct {
	*fsm.Machine
	db            *store.Store
	failOnce      atomic.Bool
	newestVersion int
}

func (m *testMachine) Apply(entries []fsm.Entry) ([][]byte, error) {
	if m.failOnce.Swap(false) {
		return nil, errors.New("disk on fire")
	}
	return m.Machine.Apply(entries)
}

func (m *testMachine) NewestVersion() int {
	return m.newestVersion
}

func machineOf(n *Node) *testMachine {
	return n.config.Machine.(*testMachine)
}

// option changes how one node starts.
type option func(*Config)

func asItIs(*Config) {}

func holding(config *Config) {
	config.HoldUpgrade = true
}

func ofFirstRelease(config *Config) {
	config.Machine.(*testMachine).newestVersion = 1
}

func listen(t *testing.T) net.Listener {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	return listener
}

func startNode(t *testing.T, name string, listener net.Listener, join []string, options ...option) *Node {
	t.Helper()
	folder := t.TempDir()
	logger := slog.New(slog.NewTextHandler(t.Output(), nil)).With("on", name)
	db, err := store.Open(filepath.Join(folder, "skiff.db"), logger)
	require.NoError(t, err)
	machine, err := fsm.New(db, nil, prometheus.NewRegistry())
	require.NoError(t, err)

	config := Config{
		Name:         name,
		Address:      listener.Addr().String(),
		LogPath:      filepath.Join(folder, "raft.db"),
		Secret:       "secret",
		Join:         join,
		FirstEntry:   func() ([]byte, error) { return nil, nil },
		Machine:      &testMachine{Machine: machine, db: db, newestVersion: fsm.Version},
		DiskLow:      func() bool { return false },
		SegmentBytes: DefaultSegmentBytes,
		Logger:       logger,
		Metrics:      prometheus.NewRegistry(),
	}
	for _, change := range options {
		change(&config)
	}
	n, err := Open(config)
	require.NoError(t, err)
	t.Cleanup(func() {
		assert.NoError(t, n.Close())
		assert.NoError(t, db.Close())
	})
	require.NoError(t, n.Start(listener))
	return n
}

// startTogether bootstraps a cluster with one node for each option, and returns them once all have caught up.
func startTogether(t *testing.T, options ...option) []*Node {
	t.Helper()
	var listeners []net.Listener
	var addresses []string
	for range options {
		listener := listen(t)
		listeners = append(listeners, listener)
		addresses = append(addresses, listener.Addr().String())
	}
	expectAll := func(config *Config) { config.BootstrapExpect = len(options) }
	var nodes []*Node
	for i, listener := range listeners {
		nodes = append(nodes, startNode(t, fmt.Sprint("node", i), listener, addresses, expectAll, options[i]))
	}
	for _, n := range nodes {
		eventually(t, n.self.CaughtUp)
	}
	return nodes
}

func startThree(t *testing.T) (leader *Node, followers []*Node) {
	t.Helper()
	nodes := startTogether(t, asItIs, asItIs, asItIs)
	at := slices.IndexFunc(nodes, (*Node).Leading)
	leader = nodes[at]
	return leader, slices.Delete(nodes, at, at+1)
}

func eventually(t *testing.T, holds func() bool) {
	t.Helper()
	require.Eventually(t, holds, patience, time.Millisecond)
}

func propose[R any](t *testing.T, n *Node, command fsm.Command[R]) error {
	t.Helper()
	entry, err := fsm.Encode(fsm.Request{}, 0, command)
	require.NoError(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	_, err = n.Propose(ctx, Growth, entry)
	return err
}

func create(t *testing.T, n *Node, alias string) error {
	t.Helper()
	record := frozen.Record{Link: frozen.Link{Alias: alias, URL: "u", ExpiresAt: link.Never}}
	return propose(t, n, fsm.Create{Claims: []fsm.Claim{{Record: record}}})
}
