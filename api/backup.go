package api

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/skiff/skiff/client"
	"github.com/skiff/skiff/cluster"
	"github.com/skiff/skiff/internal/damage"
	"github.com/skiff/skiff/internal/web/problem"
)

const (
	backupType = "application/octet-stream"
	// catchUpTimeout is how long a backup waits to be sure that it will hold every acknowledged write.
	catchUpTimeout = 5 * time.Second
	// A download may take any time, as long as each chunk of chunkBytes goes out within chunkTimeout.
	chunkBytes   = 1 << 20
	chunkTimeout = time.Minute
)

var errBackupRunning = problem.Problem{
	Status:     http.StatusServiceUnavailable,
	Cause:      "this node is making another backup",
	RetryAfter: 1,
}

// backupRoute sends a copy of this node's database.
type backupRoute struct {
	node         Cluster
	gate         *gate
	copyDatabase func() (io.ReadCloser, error)
	shards       ShardBackups
	// running admits one backup at a time, because each takes the database's size on disk while it lasts.
	running sync.Mutex
}

func addBackupRoute(rest *restAPI, config Config) {
	backups := &backupRoute{node: config.Cluster, gate: rest.gate, copyDatabase: config.Copy, shards: config.ShardBackups}
	route(rest, operators, huma.Operation{
		Method:      http.MethodGet,
		Path:        "backup",
		OperationID: "backup",
		Summary:     "Download a backup",
		Description: client.UnconfirmedHeader +
			" is set if it was made without a quorum, which takes the cluster secret.",
		Tags:      []string{clusterTag},
		Responses: fileResponses(backupType),
	}, backups.download)
}

func (b *backupRoute) download(c call, _ *noInput) (*huma.StreamResponse, error) {
	if !c.wantsBody() {
		return &huma.StreamResponse{Body: startBackupAnswer}, nil
	}
	if !b.running.TryLock() {
		return nil, errBackupRunning
	}
	c.allowLongAnswer()
	archive, err := b.makeArchive(c)
	if err != nil {
		b.running.Unlock()
		return nil, forOperator(err)
	}

	// Huma calls this after download has returned, so it takes over the lock.
	stream := func(ctx huma.Context) {
		defer b.running.Unlock()
		defer archive.Close()
		startBackupAnswer(ctx)
		sendInChunks(c.w, archive)
	}
	return &huma.StreamResponse{Body: stream}, nil
}

// forOperator tells what is damaged, which other clients are not told.
func forOperator(err error) error {
	if damage.Is(err) {
		return problem.New(http.StatusServiceUnavailable, "the node refuses to copy damage: "+err.Error())
	}
	return err
}

func startBackupAnswer(ctx huma.Context) {
	ctx.SetHeader("Content-Type", backupType)
	ctx.SetStatus(http.StatusOK)
}

// makeArchive copies the database once it holds every acknowledged write. Without a quorum, a holder of the cluster
// secret gets what a ready node holds, marked as unconfirmed.
func (b *backupRoute) makeArchive(c call) (io.ReadCloser, error) {
	if b.isSharded() {
		return b.makeArchiveOfShards(c)
	}

	ctx, cancel := context.WithTimeout(c.ctx, catchUpTimeout)
	defer cancel()

	err := b.node.CatchUp(ctx)
	if errors.Is(err, cluster.ErrNoQuorum) {
		// A key is not enough, because without a quorum nobody can say that it has not been revoked.
		if !b.gate.holdsSecret(c.r) {
			return nil, fmt.Errorf("%w; a holder of the cluster secret can still back up a ready node", err)
		}
		if b.node.Ready() != nil {
			return nil, fmt.Errorf("%w, and this node is not ready; if it has just started, try again in ten seconds", err)
		}
		c.w.Header().Set(client.UnconfirmedHeader, "true")
	} else if err != nil {
		return nil, err
	}

	// A node that was behind may only now have heard of the other shards.
	if b.isSharded() {
		return b.makeArchiveOfShards(c)
	}
	return b.copyDatabase()
}

func (b *backupRoute) isSharded() bool {
	return b.shards != nil && b.shards.IsSharded()
}

func (b *backupRoute) makeArchiveOfShards(c call) (io.ReadCloser, error) {
	archive, unconfirmed, err := b.shards.Make(c.ctx, b.gate.holdsSecret(c.r))
	if unconfirmed {
		c.w.Header().Set(client.UnconfirmedHeader, "true")
	}
	if errors.Is(err, cluster.ErrNoQuorum) && !b.gate.holdsSecret(c.r) {
		return nil, fmt.Errorf("%w; a holder of the cluster secret can still back up while each shard has a ready node", err)
	}
	return archive, err
}

// sendInChunks copies an archive until it ends, or the client stalls or goes. It reports no error, as the status has
// been sent already. If the download breaks off, the archive's own checksum tells the client.
func sendInChunks(w http.ResponseWriter, archive io.Reader) {
	conn := http.NewResponseController(w)
	for {
		if err := conn.SetWriteDeadline(time.Now().Add(chunkTimeout)); err != nil {
			return
		}
		if _, err := io.CopyN(w, archive, chunkBytes); err != nil {
			return
		}
	}
}
