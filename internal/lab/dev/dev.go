// Package dev is `skiff dev`: it runs three nodes for each shard on this machine, behind one failover address, and
// narrates what happens to them. The nodes' data is kept from one run to the next.
package dev

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"net/http"
	"time"

	"github.com/skiff/skiff/internal/node/datadir"
)

// DefaultBasePort is the failover address's port. The nodes' ports move with it.
const DefaultBasePort = 8080

const (
	nodesPerShard = 3
	// maxShards keeps the plain ports below the web ports, and the processes within what a laptop can run.
	maxShards = 9

	// A node's port is the base port, plus one of these offsets, plus the node's number.
	webOffset   = 0
	plainOffset = 8000 - DefaultBasePort
	peerOffset  = 7420 - DefaultBasePort

	// With a lower base port, some node's peer port would not exist.
	lowestBasePort = 1 - peerOffset

	readHeaderTimeout = 10 * time.Second
)

// Options are the flags of `skiff dev`, and its terminal.
type Options struct {
	Data      datadir.Dir
	Fresh     bool
	Shards    int
	BasePort  int
	EventLogs string
	// ServeArgs go to every node.
	ServeArgs []string
	// Secret and AdminKey are made and kept in Data if they are empty.
	Secret, AdminKey string

	Input  io.Reader
	Output io.Writer
}

// address gives the loopback address whose port lies that far from the base port.
func (o Options) address(offset int) string {
	return fmt.Sprintf("127.0.0.1:%d", o.BasePort+offset)
}

func (o Options) failoverAddress() string {
	return o.address(0)
}

func (o Options) nodeCount() int {
	return o.Shards * nodesPerShard
}

func (o Options) check() error {
	if o.Shards < 1 || o.Shards > maxShards {
		return fmt.Errorf("--shards must be between 1 and %d", maxShards)
	}
	highestBasePort := math.MaxUint16 - o.nodeCount()
	if o.BasePort < lowestBasePort || o.BasePort > highestBasePort {
		return fmt.Errorf("--base-port must be between %d and %d", lowestBasePort, highestBasePort)
	}
	return nil
}

// Run keeps the cluster going until the context ends.
func Run(ctx context.Context, options Options) error {
	if err := options.check(); err != nil {
		return err
	}
	unlock, err := options.Data.Lock()
	if err != nil {
		return err
	}
	defer func() { _ = unlock() }()

	var listenConfig net.ListenConfig
	listener, err := listenConfig.Listen(ctx, "tcp", options.failoverAddress())
	if err != nil {
		return fmt.Errorf("%w: stop what listens there, or pass another --base-port", err)
	}
	defer listener.Close()

	launched, err := prepareCluster(options)
	if err != nil {
		return err
	}
	cluster, err := watchCluster(launched)
	if err != nil {
		return err
	}
	defer launched.Stop()
	if err := launched.Start(); err != nil {
		return err
	}

	server := &http.Server{
		Handler:           newFailover(cluster.backends(), frozenAfter),
		ReadHeaderTimeout: readHeaderTimeout,
	}
	defer server.Close()
	go func() { _ = server.Serve(listener) }()

	narrator := &narrator{options: options, cluster: cluster}
	err = narrator.run(ctx)
	if errors.Is(err, context.Canceled) {
		return nil // Ctrl-C came before the nodes were ready.
	}
	return err
}
