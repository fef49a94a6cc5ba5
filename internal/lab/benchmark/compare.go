package benchmark

import (
	"context"
	"io"
	"os"

	"github.com/skiff/skiff/internal/lab/loadclient"
)

// asFast is the lowest ratio of speeds that counts as no loss.
const asFast = 0.95

// measureCompare gives this build and the baseline the loads of the parts "redirects" and "creates", on one shard.
func measureCompare(ctx context.Context, r *run) error {
	if err := compareRedirects(ctx, r); err != nil {
		return err
	}
	return compareCreates(ctx, r)
}

func compareRedirects(ctx context.Context, r *run) error {
	var current, baseline speeds
	turn := func(s shape, into *speeds) func() error {
		load := redirectLoad{shape: s, duration: r.Duration, drawRecord: loadclient.Reads(r.Records, loadclient.Zipfian)}
		return withFilesCached(ctx, r, s, load.turn(ctx, r, into))
	}
	lone := oneNode(r.Records)
	if err := r.byTurns(turn(lone, &current), turn(lone.onBaseline(), &baseline)); err != nil {
		return err
	}
	reportSpeeds(r, "Redirects a second on one core, Zipfian; the other build", current, baseline, ratioAtLeast(asFast))
	return nil
}

func compareCreates(ctx context.Context, r *run) error {
	var current, baseline speeds
	turn := func(s shape, into *speeds) func() error {
		return withFilesCached(ctx, r, s, func() error { return sampleCreates(ctx, r, s, usualCreates, into) })
	}
	full := threeNodes(r.Records)
	if err := r.byTurns(turn(full, &current), turn(full.onBaseline(), &baseline)); err != nil {
		return err
	}
	reportSpeeds(r, "Durable creates a second on three nodes; the other build", current, baseline, ratioAtLeast(asFast))
	return nil
}

// withFilesCached reads a cluster's databases before its turn. Some kernels drop idle files from their cache, and a turn whose
// files had been idle for longer would measure the disk.
func withFilesCached(ctx context.Context, r *run, s shape, turn func() error) func() error {
	return func() error {
		c, err := r.clusters.ensureLoaded(ctx, s)
		if err != nil {
			return err
		}
		for _, node := range c.Nodes {
			if err := readThrough(node.Data.Database()); err != nil {
				return err
			}
		}
		return turn()
	}
}

func readThrough(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = io.Copy(io.Discard, file)
	return err
}
