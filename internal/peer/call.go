package peer

import (
	"context"
	"errors"
	"time"

	"github.com/fxamacker/cbor/v2"
)

// defaultCallTimeout bounds a call whose context does not.
const defaultCallTimeout = time.Minute

// WholeDatabaseTimeout is for a call that reads a whole database. It only stands in for the default, which is too short for a large one.
const WholeDatabaseTimeout = 7 * 24 * time.Hour

// Method is a call with its types. Calls may be delivered twice, so each must be safe to repeat.
//
// Nodes of different releases call each other, and a node skips the fields of a message that it does not know. So a
// method may only gain a field that is harmless to skip, or one that is not set before the cluster version that has it.
type Method[Request, Response any] struct {
	Name string
	// ForAnyVersion also answers a node whose binary is too old for the cluster version. Other methods refuse it, because
	// it might skip a field that matters, such as a new protection of a link.
	ForAnyVersion bool
	// AcrossShards also answers a node of another shard. Other methods refuse it, as they are about one Raft group.
	AcrossShards bool
	// StopsWithCaller ends the handler's context as soon as the caller gives up. It is for work that may take long.
	StopsWithCaller bool
}

// RemoteError is the failure of a call that did reach the other node.
type RemoteError string

func (e RemoteError) Error() string {
	return string(e)
}

// IsTimeout reports whether the other node was silent, as opposed to refusing or hanging up.
func IsTimeout(err error) bool {
	type timeoutError interface {
		error
		Timeout() bool
	}
	failure, found := errors.AsType[timeoutError](err)
	return found && failure.Timeout()
}

type call struct {
	Method  string          `cbor:"1,keyasint"`
	Timeout time.Duration   `cbor:"2,keyasint"`
	Body    cbor.RawMessage `cbor:"3,keyasint"`
}

type reply struct {
	Error string          `cbor:"1,keyasint,omitempty"`
	Body  cbor.RawMessage `cbor:"2,keyasint,omitempty"`
}

// Call runs the method on another node.
func (m Method[Request, Response]) Call(ctx context.Context, n *Network, to Target, request Request) (Response, error) {
	var response Response
	body, err := cbor.Marshal(request)
	if err != nil {
		return response, err
	}
	outgoing := call{Method: m.Name, Timeout: defaultCallTimeout, Body: body}
	if deadline, hasDeadline := ctx.Deadline(); hasDeadline {
		outgoing.Timeout = time.Until(deadline)
	}

	incoming, err := n.roundTrip(ctx, to, outgoing)
	if err != nil {
		return response, err
	}
	if incoming.Error != "" {
		return response, RemoteError(incoming.Error)
	}
	err = cbor.Unmarshal(incoming.Body, &response)
	return response, err
}

// roundTrip makes a call on an idle connection or, if there is none or it proves dead, on a new one.
func (n *Network) roundTrip(ctx context.Context, to Target, outgoing call) (reply, error) {
	if err := ctx.Err(); err != nil {
		return reply{}, err
	}
	if conn, found := n.idle.take(to.ID); found {
		incoming, err := n.exchange(ctx, conn, to.ID, outgoing)
		if err == nil {
			return incoming, nil
		}
		if ctx.Err() != nil {
			// The caller has given up. That costs this one connection, and says nothing about the others.
			return reply{}, ctx.Err()
		}
		// The peer may have restarted, and then the other idle connections are as dead as this one.
		n.CloseIdle(to.ID)
	}

	conn, err := n.Dial(ctx, to, purposeCalls)
	if err != nil {
		return reply{}, err
	}
	return n.exchange(ctx, conn, to.ID, outgoing)
}

// exchange sends a call and reads its reply. It leaves the connection idle, or closed if anything has failed.
func (n *Network) exchange(ctx context.Context, conn *Conn, to ID, outgoing call) (reply, error) {
	var incoming reply
	err := conn.runOrClose(ctx, func() error {
		if err := send(conn, outgoing); err != nil {
			return err
		}
		return receive(conn, &incoming)
	})
	if err != nil {
		return reply{}, err
	}
	if !n.idle.keep(to, conn) {
		_ = conn.Close()
	}
	return incoming, nil
}

// CloseIdle drops the idle connections to a node, for a caller that has reason to think them dead.
func (n *Network) CloseIdle(id ID) {
	for _, conn := range n.idle.takeAll(id) {
		_ = conn.Close()
	}
}
