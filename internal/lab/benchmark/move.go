package benchmark

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/skiff/skiff/internal/lab/loadclient"
)

// lightTraffic leaves the machine room, so that a slow write has waited for the move and not for other requests.
var lightTraffic = checkedLoad{reads: 4, inserts: 1, perSecond: 250}

type moveSamples struct {
	seconds, importSeconds samples
	memory, importMemory   samples
	slowestWrite, failed   samples
	spread                 spread
}

// measureMove loads a new cluster in every round, because a move changes its shape.
func measureMove(ctx context.Context, r *run) error {
	var moves moveSamples
	if err := r.byTurns(func() error { return sampleMove(ctx, r, &moves) }); err != nil {
		return err
	}
	r.report(row{
		work:     "From two shards of three nodes to three, s; importing all the links onto the two",
		skiff:    moves.seconds,
		baseline: moves.importSeconds,
		target:   ratioAtMost(2),
	})
	moves.spread.report(r)
	r.report(row{work: "the slowest write meanwhile, ms", skiff: moves.slowestWrite, target: neverOver(1000)})
	r.report(row{work: "failed requests", skiff: moves.failed, target: neverOver(0)})
	r.report(row{
		work:     "most memory of any process, MiB; in the import",
		skiff:    moves.memory,
		baseline: moves.importMemory,
		target:   neverOver(512),
	})
	return nil
}

func sampleMove(ctx context.Context, r *run, into *moveSamples) error {
	twoShards := threeNodes(r.Records).inShards(2)
	datasetPath, err := ensureDataset(r.Folder, twoShards)
	if err != nil {
		return err
	}
	c, err := r.clusters.startEmpty(ctx, twoShards)
	if err != nil {
		return err
	}
	imported, err := importFile(ctx, c, datasetPath, r.Records)
	if err != nil {
		return err
	}
	into.importSeconds.add(imported.seconds)
	into.importMemory.add(slices.Max(imported.peakMemory))

	if err := r.clusters.addShard(ctx, c, twoShards.nodes); err != nil {
		return err
	}
	if err := c.checkOnlyNewestShardGains(ctx); err != nil {
		return err
	}
	moved, traffic, err := rebalanceUnderTraffic(ctx, c)
	if err != nil {
		return err
	}
	if traffic.Failed > 0 {
		r.say("  requests failed: %+v", traffic.Failures)
	}
	into.seconds.add(moved.seconds)
	into.memory.add(slices.Max(moved.peakMemory))
	into.spread.add(moved, c.newestShard())
	into.slowestWrite.add(float64(traffic.Inserts.Max) / microsPerMilli)
	into.failed.add(float64(traffic.Failed))
	return r.clusters.discard(twoShards)
}

// rebalanceUnderTraffic also checks that no answer was wrong, and that no link or visit was lost or doubled.
func rebalanceUnderTraffic(ctx context.Context, c *cluster) (rebalanceResult, loadclient.Report, error) {
	before, err := c.awaitRest(ctx)
	if err != nil {
		return rebalanceResult{}, loadclient.Report{}, err
	}

	var moved rebalanceResult
	moving, endTraffic := context.WithCancel(ctx)
	var mover errgroup.Group
	mover.Go(func() error {
		defer endTraffic()
		var err error
		moved, err = c.rebalance(ctx)
		return err
	})
	traffic, trafficErr := lightTraffic.runDespiteFailures(moving, c, rebalanceTimeout)
	if err := errors.Join(trafficErr, mover.Wait()); err != nil {
		return rebalanceResult{}, loadclient.Report{}, err
	}

	after, err := c.awaitRest(ctx)
	if err != nil {
		return rebalanceResult{}, loadclient.Report{}, err
	}
	if err := checkTraffic(traffic, before, after); err != nil {
		return rebalanceResult{}, loadclient.Report{}, err
	}
	return moved, traffic, nil
}

// checkTraffic lets requests fail, as the table reports those, but not get a wrong answer.
func checkTraffic(traffic loadclient.Report, before, after restingState) error {
	for _, failure := range traffic.Failures {
		if failure.Kind == loadclient.NotFound || failure.Kind == loadclient.WrongAnswer {
			return fmt.Errorf("answers were wrong: %+v", traffic.Failures)
		}
	}
	// A request that failed may have had its effect.
	uncertain := connections + traffic.Failed
	if err := checkCount("links", int64(after.links-before.links), traffic.Inserts.Count, uncertain); err != nil {
		return err
	}
	return checkCount("visits", int64(after.visits-before.visits), traffic.Reads.Count, uncertain)
}
