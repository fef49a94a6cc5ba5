// Package peer is the peer port: connections that admit only holders of the cluster secret, and calls over them.
//
// A connection is mutual TLS, and then a handshake that checks the protocol version, the cluster and who is at the other
// end. After that it carries either calls, one at a time, or a stream for a purpose of its own, such as Raft.
//
// The calls use no RPC library, because every release must speak the first one's frames to upgrade from it node by node.
// A library would be a second protocol beside that one.
package peer

import (
	"bufio"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net"
	"slices"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/skiff/skiff/internal/support/notify"
)

const (
	handshakeTimeout = 5 * time.Second
	// acceptRetryPause keeps a failure that lasts, such as having no file descriptors left, from taking a whole core.
	acceptRetryPause = 100 * time.Millisecond
)

// Config says who this node is.
type Config struct {
	Self   Target
	Secret string
	// Cluster gives the id of this node's cluster, or "" while it has none.
	Cluster func() string
	// Family, if set, gives the id that all the shards of the cluster share, or "" while it has added none.
	Family func() string
	// NewestVersion is the newest cluster version that this node can run, and ClusterVersion gives the one that it runs.
	NewestVersion  int
	ClusterVersion func() int
	Logger         *slog.Logger
}

// StreamHandler takes over a connection from a node of the given cluster, and must close it.
type StreamHandler func(conn *Conn, cluster string)

// Network is one node's end of all its connections.
type Network struct {
	config  Config
	tls     *tls.Config
	streams map[Purpose]StreamHandler
	methods map[string]handler
	idle    *idlePool
	hints   *hints

	life            context.Context
	end             context.CancelFunc
	serving         sync.WaitGroup
	refusalWarnings rate.Sometimes

	mu   sync.Mutex
	open map[*Conn]struct{}
}

// NewNetwork returns a Network that can call at once, and answers once Serve is called.
func NewNetwork(config Config) (*Network, error) {
	secured, err := tlsConfig(config.Secret)
	if err != nil {
		return nil, fmt.Errorf("derive peer key: %w", err)
	}
	secured.ServerName = CallerName(config.Self.ID.Name())
	life, end := context.WithCancel(context.Background())
	n := &Network{
		config:          config,
		tls:             secured,
		streams:         map[Purpose]StreamHandler{},
		methods:         map[string]handler{},
		idle:            newIdlePool(),
		hints:           newHints(),
		life:            life,
		end:             end,
		refusalWarnings: rate.Sometimes{Interval: 5 * time.Second},
		open:            map[*Conn]struct{}{},
	}
	n.HandleStream(purposeCalls, n.serveCalls)
	return n, nil
}

// HandleStream registers the handler for a purpose. It must come before Serve.
func (n *Network) HandleStream(purpose Purpose, handler StreamHandler) {
	n.streams[purpose] = handler
}

// Serve answers connections, in the background, until Close. It takes over closing the listener.
func (n *Network) Serve(listener net.Listener) {
	n.serving.Go(func() {
		<-n.life.Done()
		_ = listener.Close()
	})
	n.serving.Go(func() { n.acceptAll(listener) })
}

func (n *Network) acceptAll(listener net.Listener) {
	for n.life.Err() == nil {
		raw, err := listener.Accept()
		if err == nil {
			n.serving.Go(func() { n.accept(raw) })
			continue
		}
		if !notify.Pause(n.life, acceptRetryPause) {
			return
		}
		n.config.Logger.Warn("the peer port could not accept a connection", "error", err)
	}
}

func (n *Network) accept(raw net.Conn) {
	conn := n.track(raw, tls.Server(raw, n.tls))
	// Setting a deadline fails only on a closed connection, and then so does the next read.
	_ = raw.SetDeadline(time.Now().Add(handshakeTimeout))
	caller, err := n.answer(conn)
	if err != nil {
		_ = conn.Close()
		n.warnOfRefusal(raw.RemoteAddr(), err)
		return
	}
	handle, known := n.streams[caller.Purpose]
	if !known {
		_ = conn.Close()
		return
	}
	_ = raw.SetDeadline(time.Time{})
	n.hints.learn(conn.Remote)
	handle(conn, caller.Cluster)
}

// warnOfRefusal logs the failed handshakes that an operator can mend, and not those of a port scan.
func (n *Network) warnOfRefusal(from net.Addr, err error) {
	if errors.Is(err, ErrWrongSecret) || errors.Is(err, ErrOtherCluster) || errors.Is(err, ErrProtocol) {
		n.refusalWarnings.Do(func() { n.config.Logger.Warn("turned away a node", "from", from, "reason", err) })
	}
}

// track makes a Conn that Close will end. After Close, it is closed at once.
func (n *Network) track(raw net.Conn, secured *tls.Conn) *Conn {
	conn := &Conn{Conn: secured, reader: bufio.NewReader(secured), raw: raw, network: n}
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.life.Err() != nil {
		_ = raw.Close()
	}
	n.open[conn] = struct{}{}
	return conn
}

func (n *Network) forget(conn *Conn) {
	n.mu.Lock()
	defer n.mu.Unlock()
	delete(n.open, conn)
}

// Close drops every connection, which ends all calls at once, and waits for the handlers.
func (n *Network) Close() {
	n.end()
	n.mu.Lock()
	open := slices.Collect(maps.Keys(n.open))
	n.mu.Unlock()
	for _, conn := range open {
		_ = conn.Close()
	}
	n.serving.Wait()
}
