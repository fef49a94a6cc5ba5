package drill

import (
	"bytes"
	"context"
	"net"
	"sync"
	"time"

	"github.com/skiff/skiff/internal/peer"
	"github.com/skiff/skiff/internal/support/notify"
)

const (
	// maxHelloSize has room for TLS's ClientHello, with which every connection starts.
	maxHelloSize = 16 << 10
	maxChunkSize = 64 << 10
)

// conditions are those of the links between the nodes. The zero value is a healthy network. Blocked bytes are held, not
// dropped, and arrive late once the block is lifted, as with TCP.
type conditions struct {
	// blockedCalls[a][b] blocks both directions of the connections that a opened to b, as a firewall would.
	blockedCalls [maxNodes][maxNodes]bool
	// blockedBytes[a][b] blocks what a sends to b, whoever opened the connection. So requests may arrive while their
	// answers don't.
	blockedBytes [maxNodes][maxNodes]bool
	// delay holds up every chunk of bytes.
	delay time.Duration
}

// flow is one direction of one connection.
type flow struct {
	// The caller opened the connection to the callee.
	caller, callee int
	// The bytes go from the sender to the receiver.
	sender, receiver int
}

func (c conditions) blocks(f flow) bool {
	return c.blockedCalls[f.caller][f.callee] || c.blockedBytes[f.sender][f.receiver]
}

// network is a proxy in front of each node's peer port.
type network struct {
	mu         sync.Mutex
	conditions conditions
	changed    notify.Signal
}

func (n *network) setConditions(c conditions) {
	n.mu.Lock()
	n.conditions = c
	n.mu.Unlock()
	n.changed.Fire()
}

func (n *network) currentConditions() conditions {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.conditions
}

// startProxy passes the connections at the proxy's address on to a node's peer port, until the context ends.
func (n *network) startProxy(ctx context.Context, callee int, proxyAddress, peerAddress string) error {
	var config net.ListenConfig
	listener, err := config.Listen(ctx, "tcp", proxyAddress)
	if err != nil {
		return err
	}
	context.AfterFunc(ctx, func() { _ = listener.Close() })
	go func() {
		for {
			callerConn, err := listener.Accept()
			if err != nil {
				return
			}
			go n.relay(ctx, callerConn, callee, peerAddress)
		}
	}()
	return nil
}

// relay carries one connection to the callee, until either end closes it.
func (n *network) relay(ctx context.Context, callerConn net.Conn, callee int, peerAddress string) {
	defer callerConn.Close()
	buffer := make([]byte, maxHelloSize)
	size, err := callerConn.Read(buffer)
	if err != nil {
		return
	}
	hello := buffer[:size]

	caller := callerOf(hello, callee)
	requests := flow{caller: caller, callee: callee, sender: caller, receiver: callee}
	answers := flow{caller: caller, callee: callee, sender: callee, receiver: caller}
	if !n.awaitPassage(ctx, requests) {
		return
	}

	var dialer net.Dialer
	calleeConn, err := dialer.DialContext(ctx, "tcp", peerAddress)
	if err != nil {
		return
	}
	defer calleeConn.Close()
	if _, err := calleeConn.Write(hello); err != nil {
		return
	}
	go n.forward(ctx, answers, calleeConn, callerConn)
	n.forward(ctx, requests, callerConn, calleeConn)
}

// callerOf finds the name that a node gives in its ClientHello, which is not encrypted. A caller that gives none counts
// as the callee itself, and so is never blocked.
func callerOf(hello []byte, callee int) int {
	for node := range maxNodes {
		name := peer.CallerName(nodeName(node))
		if bytes.Contains(hello, []byte(name)) {
			return node
		}
	}
	return callee
}

// forward copies one flow until either end closes.
func (n *network) forward(ctx context.Context, f flow, source, destination net.Conn) {
	defer destination.Close()
	buffer := make([]byte, maxChunkSize)
	for {
		size, readErr := source.Read(buffer)
		// The error has to wait too: the news that the source has closed is held up like any bytes.
		if !n.awaitPassage(ctx, f) {
			return
		}
		if readErr != nil {
			return
		}
		if _, err := destination.Write(buffer[:size]); err != nil {
			return
		}
	}
}

// awaitPassage waits until the conditions let a chunk of the flow through. It reports false if the context ends first.
func (n *network) awaitPassage(ctx context.Context, f flow) bool {
	var current conditions
	err := n.changed.Until(ctx, func() bool {
		current = n.currentConditions()
		return !current.blocks(f)
	})
	if err != nil {
		return false
	}
	if current.delay == 0 {
		return true
	}
	return notify.Pause(ctx, current.delay)
}
