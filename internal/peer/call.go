package peer

import (
	"context"
	"fmt"
	"time"

	"github.com/fxamacker/cbor/v2"
)

const (
	maxIdleConns = 16
	// idleTimeout frees the connections of a peer that vanished. A live caller simply dials again.
	idleTimeout = 5 * time.Minute
	// defaultCallTimeout bounds a call whose context does not.
	defaultCallTimeout = time.Minute
)

// Method is a call with its types. Calls may be delivered twice, so each must be safe to repeat.
type Method[Request, Response any] struct{ Name string }

// RemoteError is the failure of a call that did reach its handler.
type RemoteError string

func (e RemoteError) Error() string { return string(e) }

type methodHandler func(ctx context.Context, request []byte) ([]byte, error)

type call struct {
	Method  string          `cbor:"1,keyasint"`
	Timeout time.Duration   `cbor:"2,keyasint"`
	Body    cbor.RawMessage `cbor:"3,keyasint"`
}

type reply struct {
	Error string          `cbor:"1,keyasint,omitempty"`
	Body  cbor.RawMessage `cbor:"2,keyasint,omitempty"`
}

// Handle registers the method's handler, whose context has the caller's deadline. It must come before Serve.
func (m Method[Request, Response]) Handle(n *Network, handle func(context.Context, Request) (Response, error)) {
	n.methods[m.Name] = func(ctx context.Context, body []byte) ([]byte, error) {
		var request Request
		if err := cbor.Unmarshal(body, &request); err != nil {
			return nil, err
		}
		response, err := handle(ctx, request)
		if err != nil {
			return nil, err
		}
		return cbor.Marshal(response)
	}
}

// Call runs the method on another node.
func (m Method[Request, Response]) Call(ctx context.Context, n *Network, to Target, request Request) (response Response, err error) {
	outgoing := call{Method: m.Name, Timeout: defaultCallTimeout}
	if deadline, set := ctx.Deadline(); set {
		outgoing.Timeout = time.Until(deadline)
	}
	if outgoing.Body, err = cbor.Marshal(request); err != nil {
		return response, err
	}
	incoming, err := n.roundTrip(ctx, to, outgoing)
	switch {
	case err != nil:
		return response, err
	case incoming.Error != "":
		return response, RemoteError(incoming.Error)
	}
	err = cbor.Unmarshal(incoming.Body, &response)
	return response, err
}

func (n *Network) roundTrip(ctx context.Context, to Target, outgoing call) (incoming reply, err error) {
	exchange := func(conn *Conn) error {
		err := conn.under(ctx, func() (err error) {
			if err = send(conn, outgoing); err == nil {
				incoming, err = receive[reply](conn)
			}
			return err
		})
		if err == nil {
			n.release(to.ID, conn)
		}
		return err
	}

	if err := ctx.Err(); err != nil {
		return incoming, err
	}
	if conn := n.takeIdle(to.ID); conn != nil {
		if err = exchange(conn); err == nil {
			return incoming, nil
		}
		// The peer may have restarted, and then the other idle connections are as dead as this one.
		for stale := n.takeIdle(to.ID); stale != nil; stale = n.takeIdle(to.ID) {
			_ = stale.Close()
		}
	}
	conn, err := n.Dial(ctx, to, purposeCalls)
	if err == nil {
		err = exchange(conn)
	}
	return incoming, err
}

func (n *Network) takeIdle(id ID) *Conn {
	n.mu.Lock()
	defer n.mu.Unlock()
	idle := n.idle[id]
	if len(idle) == 0 {
		return nil
	}
	n.idle[id] = idle[:len(idle)-1]
	return idle[len(idle)-1]
}

// release keeps a connection for the next call, unless it went to a bare address.
func (n *Network) release(id ID, conn *Conn) {
	n.mu.Lock()
	keep := id != "" && len(n.idle[id]) < maxIdleConns
	if keep {
		n.idle[id] = append(n.idle[id], conn)
	}
	n.mu.Unlock()
	if !keep {
		_ = conn.Close()
	}
}

func (n *Network) serveCalls(conn *Conn, _ string) {
	defer conn.Close()
	for conn.SetDeadline(time.Now().Add(idleTimeout)) == nil {
		incoming, err := receive[call](conn)
		if err != nil {
			return
		}
		outgoing := n.dispatch(incoming)
		if conn.SetDeadline(time.Now().Add(idleTimeout)) != nil || send(conn, outgoing) != nil {
			return
		}
	}
}

func (n *Network) dispatch(incoming call) reply {
	handle, known := n.methods[incoming.Method]
	if !known {
		return reply{Error: fmt.Sprintf("this node has no method %q", incoming.Method)}
	}
	ctx, cancel := context.WithTimeout(n.life, incoming.Timeout)
	defer cancel()
	body, err := handle(ctx, incoming.Body)
	if err != nil {
		return reply{Error: err.Error()}
	}
	return reply{Body: body}
}
