package peer

import (
	"errors"
	"fmt"
)

// The versions of the peer protocol that this build speaks. Two nodes can talk if their ranges overlap.
const (
	oldestProtocol = 1
	newestProtocol = 1
)

// Refusals of a handshake between holders of the same secret.
var (
	ErrOtherCluster = errors.New("it belongs to another cluster")
	ErrOtherNode    = errors.New("another node, or a wiped one, listens there")
	ErrProtocol     = errors.New("its version of Skiff is too far from this one")
)

// Purpose says what a connection will carry.
type Purpose string

const purposeCalls Purpose = "calls"

// hello is the first message from each end. Both then judge the pair alike, so each can name the cause of a refusal.
type hello struct {
	OldestProtocol int     `cbor:"1,keyasint"`
	NewestProtocol int     `cbor:"2,keyasint"`
	Cluster        string  `cbor:"3,keyasint,omitempty"`
	From           Target  `cbor:"4,keyasint"`
	To             ID      `cbor:"5,keyasint,omitempty"`
	Purpose        Purpose `cbor:"6,keyasint,omitempty"`
}

func (n *Network) hello(to ID, purpose Purpose) hello {
	return hello{oldestProtocol, newestProtocol, n.config.Cluster(), n.config.Self, to, purpose}
}

func judge(caller, callee hello) error {
	switch {
	case caller.OldestProtocol > callee.NewestProtocol || callee.OldestProtocol > caller.NewestProtocol:
		return fmt.Errorf("%w (peer protocols %d and %d)", ErrProtocol, caller.NewestProtocol, callee.NewestProtocol)
	case caller.Cluster != "" && callee.Cluster != "" && caller.Cluster != callee.Cluster:
		return ErrOtherCluster
	case caller.To != "" && caller.To != callee.From.ID:
		return ErrOtherNode
	}
	return nil
}

// greet is the caller's side of the handshake.
func (n *Network) greet(conn *Conn, to ID, purpose Purpose) error {
	ours := n.hello(to, purpose)
	if err := send(conn, ours); err != nil {
		return err
	}
	theirs, err := receive[hello](conn)
	if err != nil {
		return err
	}
	conn.Remote = theirs.From
	return judge(ours, theirs)
}

// answer is the callee's side of the handshake.
func (n *Network) answer(conn *Conn) (hello, error) {
	theirs, err := receive[hello](conn)
	if err != nil {
		return theirs, err
	}
	conn.Remote = theirs.From
	ours := n.hello("", "")
	if err := send(conn, ours); err != nil {
		return theirs, err
	}
	return theirs, judge(theirs, ours)
}
