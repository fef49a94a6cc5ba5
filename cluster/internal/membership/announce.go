package membership

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/skiff/skiff/cluster/internal/fault"
	"github.com/skiff/skiff/internal/peer"
)

const joinTimeout = 5 * time.Second

// joinRequest says what a node wants its place in the cluster to be. A node repeats it until that is so.
type joinRequest struct {
	Node        peer.Target `cbor:"1,keyasint"`
	NonVoter    bool        `cbor:"2,keyasint"`
	CaughtUp    bool        `cbor:"3,keyasint"`
	Established bool        `cbor:"4,keyasint"`
	Process     string      `cbor:"5,keyasint"`
}

// joinMethod is answered by the leader. Any other node says to try again, and names the leader if it knows one.
//
// It is open to a node that is too old for the cluster, so that the leader can tell it why it is refused.
var joinMethod = peer.Method[joinRequest, fault.Outcome[peer.Target]]{Name: "join", ForAnyVersion: true}

var errIsSelf = errors.New("that is this node's own address")

// turnedAwayError means that every other node that was tried turned this one away at the handshake.
type turnedAwayError struct{ error }

// isHopeless reports whether trying again can't help until an operator has changed something.
func isHopeless(err error) bool {
	_, turnedAway := errors.AsType[*turnedAwayError](err)
	return turnedAway ||
		errors.Is(err, fault.ErrRefused) ||
		errors.Is(err, fault.ErrRemoved) ||
		errors.Is(err, fault.ErrCopiedFolder)
}

// announce sends the join request to one address after another, until a leader has answered it.
func (j *Joiner) announce(ctx context.Context, addresses []string) error {
	var failures []error
	for i, address := range addresses {
		if slices.Contains(addresses[:i], address) {
			continue
		}
		err := j.announceThrough(ctx, address)
		if errors.Is(err, errOtherShard) {
			err = j.joinThroughOtherShard(ctx, address)
		}
		if err == nil || isHopeless(err) {
			return err
		}
		if !errors.Is(err, errIsSelf) {
			failures = append(failures, err)
		}
	}

	if len(failures) == 0 {
		return errIsSelf
	}
	for _, failure := range failures {
		wasTurnedAway := errors.Is(failure, peer.ErrWrongSecret) || errors.Is(failure, peer.ErrProtocol)
		if !wasTurnedAway {
			return errors.Join(failures...)
		}
	}
	return &turnedAwayError{fmt.Errorf("%w; every node needs the same SKIFF_SECRET and a compatible version", failures[0])}
}

// announceThrough sends the join request to one node, and then to the leader if that node names one.
func (j *Joiner) announceThrough(ctx context.Context, address string) error {
	contact, err := j.Peers.Probe(ctx, peer.Target{Address: address})
	if err != nil {
		return err
	}
	if contact.Node.ID == j.Node.Self.ID && !contact.Leading {
		return errIsSelf
	}
	if !contact.InCluster {
		return fmt.Errorf("peer %s is in no cluster yet", address)
	}
	if contact.ShardName() != j.Node.Shard() {
		return errOtherShard
	}

	ctx, cancel := context.WithTimeout(ctx, joinTimeout)
	defer cancel()
	named, err := j.sendJoin(ctx, address)
	if errors.Is(err, fault.ErrTryAgain) && named.Address != "" {
		_, err = j.sendJoin(ctx, named.Address)
	}
	if errors.Is(err, fault.ErrTryAgain) {
		return fmt.Errorf("peer %s has no leader that can admit this node: %w", address, err)
	}
	return err
}

func (j *Joiner) sendJoin(ctx context.Context, address string) (namedLeader peer.Target, err error) {
	request := joinRequest{
		Node:        j.Node.Self,
		NonVoter:    j.settings.NonVoter,
		CaughtUp:    j.Self.CaughtUp(),
		Established: j.Node.Store.Identity.Get().Established,
		Process:     j.Node.Process,
	}
	outcome, err := joinMethod.Call(ctx, j.Node.Network, peer.Target{Address: address}, request)
	if err != nil {
		return peer.Target{}, err
	}
	return outcome.Unpack()
}
