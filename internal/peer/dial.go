package peer

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
)

// hint is the address that a node last advertised. It lets nodes that have all moved find each other, which they must
// before the log can record where they are. It is used only after the recorded address has failed, so that a wrong
// --advertise or a copied data folder can't draw a working node's traffic away.
type hint struct {
	address string
	inUse   bool
}

// Dial opens a stream to a node.
func (n *Network) Dial(ctx context.Context, to Target, purpose Purpose) (*Conn, error) {
	address := n.Address(to)
	conn, err := n.dial(ctx, address, to.ID, purpose)
	if err != nil {
		n.avoid(to, address)
		return nil, err
	}
	n.learnHint(conn.Remote)
	return conn, nil
}

func (n *Network) dial(ctx context.Context, address string, to ID, purpose Purpose) (*Conn, error) {
	raw, err := (&net.Dialer{}).DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	conn := n.track(raw, tls.Client(raw, n.tls))
	err = conn.under(ctx, func() error { return n.greet(conn, to, purpose) })
	if _, notTLS := errors.AsType[tls.RecordHeaderError](err); notTLS {
		return nil, fmt.Errorf("%s is no peer port; that is the one of --peer-listen, 7420 by default", address)
	} else if err != nil {
		return nil, fmt.Errorf("peer %s: %w", address, err)
	}
	return conn, nil
}

// Address is where the node will be dialled next.
func (n *Network) Address(node Target) string {
	n.mu.Lock()
	defer n.mu.Unlock()
	if h := n.hints[node.ID]; h.inUse {
		return h.address
	}
	return node.Address
}

// avoid makes the next dial try the node's other address.
func (n *Network) avoid(node Target, failed string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if h, known := n.hints[node.ID]; known {
		n.hints[node.ID] = hint{h.address, failed != h.address}
	}
}

func (n *Network) learnHint(node Target) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.hints[node.ID].address != node.Address {
		n.hints[node.ID] = hint{address: node.Address}
	}
}
