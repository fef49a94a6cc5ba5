package benchmark

import (
	"context"
	"fmt"
	"math"
	"time"

	"github.com/skiff/skiff/internal/lab/launch"
	"github.com/skiff/skiff/internal/lab/loadclient"
)

// catchUpInterval is how often the nodes are compared, and so how far behind one may be that has caught up.
const catchUpInterval = 250 * time.Millisecond

type catchUpSamples struct {
	// seconds run from the node's start until it is ready, and has all that the leader had a moment before.
	seconds samples
	// These are the creates a second: while it is away, and while it catches up.
	away, meanwhile samples
	afterwards      speeds
	// pendingLinks shows whether the creates afterwards had room for a burst.
	pendingLinks samples
}

func measureCatchUp(ctx context.Context, r *run) error {
	var measured catchUpSamples
	full := threeNodes(r.Records)
	turn := withFilesCached(ctx, r, full, func() error { return sampleCatchUp(ctx, r, &measured) })
	var etcd speeds
	etcdTurn := func() error {
		return sampleEtcdPuts(ctx, r, writeLoad{kind: etcdPuts, connections: connections}, &etcd)
	}
	if err := r.byTurns(turn, etcdTurn); err != nil {
		return err
	}

	work := fmt.Sprintf("Until a node that missed %s of flat-out creates has caught up while they go on, s", timeAway(r))
	r.report(row{work: work, skiff: measured.seconds})
	r.report(row{work: "creates a second meanwhile; while it was away", skiff: measured.meanwhile, baseline: measured.away})
	reportSpeeds(r, "Creates a second afterwards; an empty etcd", measured.afterwards, etcd, nil)
	r.report(row{work: "pending links at the start of those", skiff: measured.pendingLinks})
	return nil
}

// timeAway is 90 s with rounds of the default length.
func timeAway(r *run) time.Duration {
	return r.Duration * 3 / 2
}

func sampleCatchUp(ctx context.Context, r *run, into *catchUpSamples) error {
	c, err := r.clusters.start(ctx, threeNodes(r.Records))
	if err != nil {
		return err
	}
	defer c.Stop()
	before, err := c.awaitRest(ctx)
	if err != nil {
		return err
	}
	absent, err := c.nodeWithRole(ctx, "follower")
	if err != nil {
		return err
	}

	absent.Process.Kill()
	toOthers := checkedLoad{inserts: 1, except: absent}
	away, err := toOthers.run(ctx, c, timeAway(r))
	if err != nil {
		return err
	}
	meanwhile, err := writeUntilCaughtUp(ctx, c, toOthers, absent)
	if err != nil {
		return err
	}
	metrics, err := scrape(ctx, absent)
	if err != nil {
		return err
	}
	into.pendingLinks.add(metrics.sum("skiff_links_pending"))
	afterwards, err := runWrk(ctx, r, usualCreates.against(r, c.PlainAddresses()))
	if err != nil {
		return err
	}
	into.seconds.add(meanwhile.Seconds)
	into.away.add(away.Throughput)
	into.meanwhile.add(meanwhile.Throughput)
	into.afterwards.addWrk(afterwards)

	after, err := c.awaitRest(ctx)
	if err != nil {
		return err
	}
	answered := away.Inserts.Count + meanwhile.Inserts.Count + afterwards.Requests
	return checkCount("links", int64(after.links-before.links), answered, 2*connections)
}

// writeUntilCaughtUp starts the node, and keeps the writes going until it has caught up.
func writeUntilCaughtUp(ctx context.Context, c *cluster, writes checkedLoad, node *launch.Node) (loadclient.Report, error) {
	// Either of the others will do, as a follower is no more than a moment behind its leader.
	other := c.Nodes[0]
	if other == node {
		other = c.Nodes[1]
	}
	if err := node.Start(); err != nil {
		return loadclient.Report{}, err
	}

	report, err := writes.runUntil(ctx, c, func() error { return awaitCaughtUp(ctx, node, other) })
	if err != nil {
		return loadclient.Report{}, err
	}
	// The inserts that were broken off may have been made, and their records must not be used again.
	c.inserted += connections
	return report, nil
}

// awaitCaughtUp returns once the node is ready, and has applied what the other one had at the look before.
func awaitCaughtUp(ctx context.Context, node, other *launch.Node) error {
	wanted := math.Inf(1)
	return await(ctx, catchUpInterval, func() error {
		ofNode, err := scrape(ctx, node)
		if err != nil {
			return err
		}
		if ofNode.sum("skiff_ready") == 1 && ofNode.sum("skiff_raft_applied_index") >= wanted {
			return nil
		}
		ofOther, err := scrape(ctx, other)
		if err != nil {
			return err
		}
		wanted = ofOther.sum("skiff_raft_applied_index")
		return fmt.Errorf("%s does not catch up", node.Data)
	})
}
