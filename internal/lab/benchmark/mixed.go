package benchmark

import (
	"context"

	"github.com/skiff/skiff/internal/lab/loadclient"
)

// mixedLoad runs flat out.
var mixedLoad = checkedLoad{reads: 100, inserts: 1}

// warmShare says on which part of the links the warm load reads. It is small enough for the caches to fill within seconds.
const warmShare = 100

func measureMixed(ctx context.Context, r *run) error {
	var cold, local, forwardingAll, warm, off speeds
	warmLoad := mixedLoad
	warmLoad.records = r.Records / warmShare
	turn := func(load checkedLoad, into *speeds, flags ...string) func() error {
		return withFilesCached(ctx, r, threeNodes(r.Records), func() error { return sampleMixed(ctx, r, flags, load, into) })
	}
	err := r.byTurns(
		turn(mixedLoad, &cold),
		turn(mixedLoad, &local, "--cache", "local"),
		turn(mixedLoad, &forwardingAll, "--slow-read", "0"),
		turn(warmLoad, &warm),
		turn(warmLoad, &off, "--cache", "off"),
	)
	if err != nil {
		return err
	}

	reportSpeeds(r, "Mixed requests a second on three nodes, from a cold start; `--cache local`", cold, local, ratioAtLeast(0.85))
	reportSpeeds(r, "The same with `--slow-read 0`, which forwards every lookup; `--cache local`", forwardingAll, local, nil)
	reportSpeeds(r, "The default cache once warm, on a hundredth of the links; `--cache off`", warm, off, ratioAtLeast(1))
	return nil
}

// sampleMixed first warms the caches, if the load reads only some of the links.
func sampleMixed(ctx context.Context, r *run, flags []string, load checkedLoad, into *speeds) error {
	c, err := r.clusters.start(ctx, threeNodes(r.Records), flags...)
	if err != nil {
		return err
	}
	return c.checkVisitsOf(ctx, 0, func() (int64, error) {
		var warming loadclient.Report
		if load.records > 0 {
			var err error
			warming, err = load.run(ctx, c, r.Duration/6)
			if err != nil {
				return 0, err
			}
		}
		report, err := load.run(ctx, c, r.Duration/3)
		if err != nil {
			return 0, err
		}
		into.addReads(report)
		return warming.Reads.Count + report.Reads.Count, nil
	})
}
