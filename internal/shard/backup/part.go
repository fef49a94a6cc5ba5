package backup

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/skiff/skiff/cluster"
	"github.com/skiff/skiff/internal/peer"
	"github.com/skiff/skiff/internal/shard/directory"
)

const (
	// catchUpTimeout is how long a shard waits to be sure that its copy will hold every acknowledged write.
	catchUpTimeout = 5 * time.Second
	// stallTimeout is how long a copy that has begun to arrive may stand still.
	stallTimeout = time.Minute
)

// part is one shard's copy, as it has been fetched.
type part struct {
	Copy
	// unconfirmed means that the shard had no quorum.
	unconfirmed bool
}

// On its way from another shard, a part is asked for with a partRequest, and begins with a partHeader. Each is one line
// of JSON.
type partRequest struct {
	AllowUnconfirmed bool `json:"allow_unconfirmed"`
}

type partHeader struct {
	// Problem is set if no copy follows.
	Problem string `json:"problem,omitempty"`
	// Unconfirmed means that the shard had no quorum.
	Unconfirmed bool               `json:"unconfirmed,omitempty"`
	Holding     *directory.Holding `json:"holding,omitempty"`
}

// copyOwn copies this node's database.
func (m *Maker) copyOwn(ctx context.Context, request partRequest) (*part, error) {
	node := m.router.Node()
	catchingUp, cancel := context.WithTimeout(ctx, catchUpTimeout)
	defer cancel()

	var own part
	if err := node.CatchUp(catchingUp); err != nil {
		mayGoOn := errors.Is(err, cluster.ErrNoQuorum) && request.AllowUnconfirmed && node.Ready() == nil
		if !mayGoOn {
			return nil, err
		}
		own.unconfirmed = true
	}

	own.Holding = m.router.Machine().Holding()
	copied, err := node.Copy(ctx)
	if err != nil {
		return nil, err
	}
	if !m.router.Machine().Holding().OwnedSlots().Includes(own.Holding.OwnedSlots()) {
		return nil, errors.Join(errMoved, copied.Close())
	}
	own.Archive = copied
	return &own, nil
}

// servePart sends this node's database to a node of another shard. It sets no deadline for that, because the other may
// read the copies of several shards first.
func (m *Maker) servePart(conn *peer.Conn, _ string) {
	defer conn.Close()
	var request partRequest
	if err := json.NewDecoder(conn).Decode(&request); err != nil {
		return
	}

	own, err := m.copyOwn(context.Background(), request)
	if err != nil {
		_ = json.NewEncoder(conn).Encode(partHeader{Problem: err.Error()}) // The other node notices if this fails.
		return
	}
	defer own.Archive.Close()
	if err := json.NewEncoder(conn).Encode(partHeader{Unconfirmed: own.unconfirmed, Holding: own.Holding}); err != nil {
		return
	}
	_, _ = io.Copy(conn, own.Archive)
}

// fetch has a shard copy its database, and returns once the copy has been made.
func (m *Maker) fetch(ctx context.Context, name string, request partRequest) (*part, error) {
	if m.router.IsOwn(name) {
		return m.copyOwn(ctx, request)
	}

	node, err := m.router.PreferredNode(name)
	if err != nil {
		return nil, err
	}
	conn, err := m.router.Node().Network().Dial(ctx, node, peer.PurposeBackup)
	if err != nil {
		return nil, fmt.Errorf("%w: the shard %s: %w", cluster.ErrNoQuorum, name, err)
	}

	// A large database takes long to copy, so only the caller's patience bounds this.
	stopWatching := context.AfterFunc(ctx, func() { _ = conn.Close() })
	defer stopWatching()
	header, err := askForPart(conn, request)
	if err != nil {
		failure := fmt.Errorf("%w: the shard %s gave no copy: %w", cluster.ErrNoQuorum, name, err)
		return nil, errors.Join(failure, conn.Close())
	}
	fetched := Copy{Holding: header.Holding, Archive: peer.WithIdleTimeout(conn, stallTimeout)}
	return &part{Copy: fetched, unconfirmed: header.Unconfirmed}, nil
}

func askForPart(conn *peer.Conn, request partRequest) (partHeader, error) {
	if err := json.NewEncoder(conn).Encode(request); err != nil {
		return partHeader{}, err
	}
	line, err := conn.ReadLine()
	if err != nil {
		return partHeader{}, err
	}

	var header partHeader
	if err := json.Unmarshal(line, &header); err != nil {
		return partHeader{}, err
	}
	if header.Problem != "" {
		return partHeader{}, errors.New(header.Problem)
	}
	return header, nil
}
