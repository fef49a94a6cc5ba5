package peer

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/fxamacker/cbor/v2"
)

// idleTimeout frees the connections of a peer that has vanished. A live caller simply dials again.
const idleTimeout = 5 * time.Minute

// handler serves one method.
type handler struct {
	forAnyVersion   bool
	acrossShards    bool
	stopsWithCaller bool
	serve           func(ctx context.Context, request []byte) ([]byte, error)
}

// Handle registers the method's handler, whose context has the caller's deadline. It must come before Serve.
func (m Method[Request, Response]) Handle(n *Network, handle func(context.Context, Request) (Response, error)) {
	serve := func(ctx context.Context, body []byte) ([]byte, error) {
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
	n.methods[m.Name] = handler{
		forAnyVersion:   m.ForAnyVersion,
		acrossShards:    m.AcrossShards,
		stopsWithCaller: m.StopsWithCaller,
		serve:           serve,
	}
}

// serveCalls answers one call after another, until the connection fails.
func (n *Network) serveCalls(conn *Conn, cluster string) {
	defer conn.Close()
	for {
		if err := n.serveCall(conn, cluster); err != nil {
			return // The caller sees the connection close, and reports that.
		}
	}
}

func (n *Network) serveCall(conn *Conn, cluster string) error {
	if err := conn.SetDeadline(time.Now().Add(idleTimeout)); err != nil {
		return err
	}
	var incoming call
	if err := receive(conn, &incoming); err != nil {
		return err
	}

	var outgoing reply
	body, err := n.dispatch(incoming, conn, cluster)
	if err != nil {
		outgoing.Error = err.Error()
	} else {
		outgoing.Body = body
	}

	if err := conn.SetDeadline(time.Now().Add(idleTimeout)); err != nil {
		return err
	}
	return send(conn, outgoing)
}

func (n *Network) dispatch(incoming call, conn *Conn, callerCluster string) ([]byte, error) {
	method, known := n.methods[incoming.Method]
	if !known {
		return nil, fmt.Errorf("this node has no method %q", incoming.Method)
	}
	if !method.acrossShards && areDifferent(callerCluster, n.config.Cluster()) {
		return nil, errors.New("it belongs to another shard")
	}
	if err := n.checkCaller(method, conn.remoteVersion); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(n.life, incoming.Timeout)
	defer cancel()
	if method.stopsWithCaller {
		stopWatching := conn.onHangUp(cancel)
		defer stopWatching()
	}
	body, err := method.serve(ctx, incoming.Body)
	if err != nil {
		return nil, err
	}
	// The cluster version may have risen while the answer was made.
	if err := n.checkCaller(method, conn.remoteVersion); err != nil {
		return nil, err
	}
	return body, nil
}

func (n *Network) checkCaller(method handler, callerVersion int) error {
	clusterVersion := n.config.ClusterVersion()
	if method.forAnyVersion || callerVersion >= clusterVersion {
		return nil
	}
	return fmt.Errorf("the calling node's Skiff is too old for cluster version %d: upgrade it", clusterVersion)
}
