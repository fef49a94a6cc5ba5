package peer

import (
	"errors"
	"fmt"

	"github.com/skiff/skiff/internal/statemachine"
)

// The versions of the peer protocol that this build speaks. Two nodes can talk if their ranges overlap. The protocol is
// the handshake and the frames. What the calls may carry goes by the cluster version.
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

const (
	purposeCalls Purpose = "calls"
	// PurposeBackup carries one shard's part of a backup, to a node of any shard.
	PurposeBackup Purpose = "backup"
)

// hello is the first message from each end. Both then judge the pair alike, so each can name the cause of a refusal.
type hello struct {
	OldestProtocol int    `cbor:"1,keyasint"`
	NewestProtocol int    `cbor:"2,keyasint"`
	Cluster        string `cbor:"3,keyasint,omitempty"`
	From           Target `cbor:"4,keyasint"`
	// Only the caller sets To and Purpose.
	To      ID      `cbor:"5,keyasint,omitempty"`
	Purpose Purpose `cbor:"6,keyasint,omitempty"`
	// NewestVersion is the newest cluster version that the node can run. The first release leaves it out.
	NewestVersion int `cbor:"7,keyasint,omitempty"`
	// Family is only set in a cluster that has added a shard. Cluster is then the id of the node's own shard.
	Family string `cbor:"8,keyasint,omitempty"`
}

func (n *Network) ownHello() hello {
	var family string
	if n.config.Family != nil {
		family = n.config.Family()
	}
	return hello{
		Family:         family,
		OldestProtocol: oldestProtocol,
		NewestProtocol: newestProtocol,
		Cluster:        n.config.Cluster(),
		From:           n.config.Self,
		NewestVersion:  n.config.NewestVersion,
	}
}

func judge(caller, callee hello) error {
	switch {
	case caller.OldestProtocol > callee.NewestProtocol || callee.OldestProtocol > caller.NewestProtocol:
		return fmt.Errorf("%w (peer protocols %d and %d)", ErrProtocol, caller.NewestProtocol, callee.NewestProtocol)
	case areDifferent(caller.Cluster, callee.Cluster) && !mayCrossShards(caller, callee):
		return ErrOtherCluster
	case caller.To != "" && caller.To != callee.From.ID:
		return ErrOtherNode
	}
	return nil
}

// areDifferent reports whether two nodes are each in a Raft group, and not in the same.
func areDifferent(cluster, other string) bool {
	return cluster != "" && other != "" && cluster != other
}

// mayCrossShards reports whether the nodes are of one cluster, and want nothing of each other's Raft.
func mayCrossShards(caller, callee hello) bool {
	areOfOneFamily := caller.Family != "" && caller.Family == callee.Family
	return areOfOneFamily && (caller.Purpose == purposeCalls || caller.Purpose == PurposeBackup)
}

// greet is the caller's side of the handshake.
func (n *Network) greet(conn *Conn, to ID, purpose Purpose) error {
	ours := n.ownHello()
	ours.To = to
	ours.Purpose = purpose
	if err := send(conn, ours); err != nil {
		return err
	}
	theirs, err := receiveHello(conn)
	if err != nil {
		return err
	}
	return judge(ours, theirs)
}

// answer is the callee's side of the handshake. It gives the caller's hello.
func (n *Network) answer(conn *Conn) (hello, error) {
	theirs, err := receiveHello(conn)
	if err != nil {
		return hello{}, err
	}
	ours := n.ownHello()
	if err := send(conn, ours); err != nil {
		return hello{}, err
	}
	err = judge(theirs, ours)
	if errors.Is(err, ErrOtherCluster) && theirs.Family != "" && ours.Family == "" {
		// Other shards poll a new node before it has applied the entry that names the family. That is worth no warning.
		return hello{}, errors.New("this node does not know the caller's shard yet")
	}
	if err != nil {
		return hello{}, err
	}
	return theirs, nil
}

// receiveHello also notes on the connection who is at its other end.
func receiveHello(conn *Conn) (hello, error) {
	var theirs hello
	if err := receive(conn, &theirs); err != nil {
		return hello{}, err
	}
	conn.Remote = theirs.From
	conn.remoteVersion = max(theirs.NewestVersion, statemachine.FirstVersion)
	return theirs, nil
}
