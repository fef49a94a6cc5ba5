package transport

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"golang.org/x/time/rate"

	"github.com/skiff/skiff/cluster/internal/fault"
	"github.com/skiff/skiff/cluster/internal/health"
	"github.com/skiff/skiff/cluster/internal/instance"
	"github.com/skiff/skiff/cluster/internal/limits"
	"github.com/skiff/skiff/cluster/internal/storage"
	"github.com/skiff/skiff/cluster/internal/witness"
	"github.com/skiff/skiff/internal/peer"
	"github.com/skiff/skiff/internal/support/crashpoint"
)

const (
	purposeCopy peer.Purpose = "copy"
	// copyIdleTimeout allows for a receiver whose disk is busy.
	copyIdleTimeout = 2 * time.Minute
	// maxFailureBytes bounds the receiver's account of a failure.
	maxFailureBytes = 1024
)

var errFollowerTooOld = errors.New("its Skiff is too old for this cluster's version")

// copier sends and receives copies of the database, for followers that the log can't bring up to date.
//
// A copy travels on a stream of its own, and is installed before Raft is told. Raft's own transfer would block the
// follower's Raft loop throughout, has no deadline for the receiver, and only logs a failure to restore.
type copier struct {
	node        *instance.Instance
	peers       *health.Monitor
	panel       *witness.Panel
	progress    *Progress
	ageWarnings rate.Sometimes
}

func newCopier(node *instance.Instance, peers *health.Monitor, panel *witness.Panel, progress *Progress) *copier {
	c := &copier{node: node, peers: peers, panel: panel, progress: progress, ageWarnings: rate.Sometimes{Interval: time.Minute}}
	node.Network.HandleStream(purposeCopy, c.receive)
	return c
}

// send returns once the follower's database is at or past the index.
func (c *copier) send(ctx context.Context, follower peer.Target, index uint64) error {
	logger := c.node.Logger.With("to", follower.ID.Name())
	report, err := c.peers.Probe(ctx, follower)
	if err != nil {
		return err
	}
	if report.Halted != "" {
		return fault.ErrReplicaStopped
	}
	if report.Applied >= index {
		return nil
	}
	if report.NewestVersion < c.node.Versions.ClusterVersion() {
		// It would receive the whole copy only to refuse it, again and again.
		c.ageWarnings.Do(func() { logger.Warn("not sending a copy of the database", "reason", errFollowerTooOld) })
		return errFollowerTooOld
	}

	logger.Info("sending a copy of the database")
	started := time.Now()
	ctx, cancel := c.peers.WhileReachable(ctx, follower.ID)
	defer cancel()
	releaseLog := c.progress.holdLog(follower.ID, index)
	defer releaseLog()
	if err := c.copyTo(ctx, follower); err != nil {
		logger.Warn("could not send a copy of the database", "error", err)
		return err
	}
	logger.Info("sent a copy of the database", "took", time.Since(started))
	return nil
}

func (c *copier) copyTo(ctx context.Context, follower peer.Target) error {
	archive, err := c.panel.CopyFor(ctx, follower)
	if err != nil {
		return err
	}
	defer archive.Close()

	dialing, cancel := context.WithTimeout(ctx, limits.RPCTimeout)
	defer cancel()
	conn, err := c.node.Network.Dial(dialing, follower, purposeCopy)
	if err != nil {
		return err
	}
	defer conn.Close()
	stopWatching := context.AfterFunc(ctx, func() { _ = conn.Close() })
	defer stopWatching()

	if _, err := io.Copy(peer.WithIdleTimeout(conn, copyIdleTimeout), archive); err != nil {
		return err
	}
	// The receiver checks all of the copy, which takes as long as that is large.
	if err := conn.SetDeadline(time.Time{}); err != nil {
		return err
	}
	// The receiver hangs up when it is done, after saying why if it has failed. A silent hang-up may also be its crash,
	// but then it refuses the snapshot that Raft sends next.
	failure, err := io.ReadAll(io.LimitReader(conn, maxFailureBytes))
	if len(failure) > 0 {
		return fmt.Errorf("the follower failed: %s", failure)
	}
	return err
}

func (c *copier) receive(conn *peer.Conn, cluster string) {
	defer conn.Close()
	if !c.node.Adopt(cluster) {
		return
	}
	logger := c.node.Logger
	logger.Info("receiving a copy of the database", "from", conn.Remote.ID.Name())

	stream := peer.WithIdleTimeout(conn, copyIdleTimeout)
	if err := c.install(stream); err != nil {
		logger.Warn("could not install a copy of the database", "error", err)
		_, _ = io.WriteString(stream, err.Error())
		return
	}
	crashpoint.Reach(crashpoint.CopyInstalled)
	c.node.Applier.Progressed.Fire()
	logger.Info("installed a copy of the database", "index", c.node.Machine.AppliedIndex())
}

// install keeps a database that is damaged, as healing does.
func (c *copier) install(stream io.Reader) error {
	if c.node.Checks == nil || !c.node.IsDamaged() {
		return c.node.Machine.Install(stream, c.noteCopyIndex)
	}
	sound, err := c.node.Checks.Receive(c.node.Life.Context(), stream)
	if err != nil {
		return err
	}
	defer sound.Discard()
	return c.node.Applier.Replace(sound)
}

// noteCopyIndex lets the node start again with a database that is ahead of its log, should it crash during the install.
func (c *copier) noteCopyIndex(index uint64) error {
	return c.node.Store.Identity.Update(func(id *storage.Identity) { id.CopyIndex = index })
}
