package api

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/skiff/skiff/client"
	"github.com/skiff/skiff/cluster"
)

const (
	// catchUpTimeout is how long a backup waits to be sure that it will hold every acknowledged write.
	catchUpTimeout = 5 * time.Second
	// A download must take each chunk within chunkTimeout, however long the whole takes.
	backupChunk  = 1 << 20
	chunkTimeout = time.Minute
)

var errBackupRunning = errors.New("this node is making another backup")

func (a *api) backup(w http.ResponseWriter, r *http.Request) int {
	if err := a.allowOperator(r); err != nil {
		return a.writeProblem(w, err)
	}
	// Each backup takes the database's size on disk while it lasts.
	if !a.backingUp.TryLock() {
		return a.writeProblem(w, errBackupRunning)
	}
	defer a.backingUp.Unlock()

	ctx, cancel := context.WithTimeout(r.Context(), catchUpTimeout)
	defer cancel()
	switch err := a.Cluster.CatchUp(ctx); {
	case errors.Is(err, cluster.ErrNoQuorum) && a.holdsSecret(r) && a.Cluster.Ready() == nil:
		w.Header().Set(client.UnconfirmedHeader, "true")
	case errors.Is(err, cluster.ErrNoQuorum):
		// Without a quorum, nobody can say that a key has not been revoked.
		return a.writeProblem(w, fmt.Errorf("%w; a holder of the cluster secret can still back up a ready node", err))
	case err != nil:
		return a.writeProblem(w, err)
	}
	archive, err := a.Copy()
	if err != nil {
		return a.writeProblem(w, err)
	}
	defer archive.Close()

	w.Header().Set("Content-Type", "application/octet-stream")
	w.Header().Set("Cache-Control", "no-store")
	// If this breaks off, the archive's own checksum tells the client.
	for err == nil && http.NewResponseController(w).SetWriteDeadline(time.Now().Add(chunkTimeout)) == nil {
		_, err = io.CopyN(w, archive, backupChunk)
	}
	return http.StatusOK
}
