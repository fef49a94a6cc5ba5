package benchmark

import (
	"context"
	"math"
	"slices"

	"github.com/skiff/skiff/internal/lab/loadclient"
)

// costs is what a lone node of one size takes. Memory is in MiB.
type costs struct {
	importSeconds, importMemory  samples
	cachedMicros, uncachedMicros samples
	uncachedMemory               samples
}

// measureTenth shows how the costs grow with the links, by comparing a full node with one that has a tenth of them.
func measureTenth(ctx context.Context, r *run) error {
	tenthOfRecords := r.Records / 10
	var full, tenth costs
	err := r.byTurns(
		func() error { return sampleCosts(ctx, r, oneNode(r.Records), &full) },
		func() error { return sampleCosts(ctx, r, oneNode(tenthOfRecords), &tenth) },
	)
	if err != nil {
		return err
	}

	// An import sorts, so its time may grow as n log n. Nothing else may grow at all.
	nLogNGrowth := 10 * math.Log(float64(r.Records)) / math.Log(float64(tenthOfRecords))
	r.report(row{
		work:     "Import onto one node, s; a tenth of the links",
		skiff:    full.importSeconds,
		baseline: tenth.importSeconds,
		target:   ratioAtMost(nLogNGrowth),
	})
	reportConstant := func(work string, ofFull, ofTenth samples) {
		r.report(row{work: work, skiff: ofFull, baseline: ofTenth, target: ratioAtMost(unchanged)})
	}
	reportConstant("most memory of any process in the import, MiB", full.importMemory, tenth.importMemory)
	reportConstant("a redirect from the cache, µs", full.cachedMicros, tenth.cachedMicros)
	reportConstant("a redirect with `--cache off`, µs", full.uncachedMicros, tenth.uncachedMicros)
	reportConstant("memory with `--cache off`, MiB", full.uncachedMemory, tenth.uncachedMemory)
	return nil
}

func sampleCosts(ctx context.Context, r *run, s shape, into *costs) error {
	imported, err := r.clusters.reload(ctx, s)
	if err != nil {
		return err
	}
	into.importSeconds.add(imported.seconds)
	into.importMemory.add(slices.Max(imported.peakMemory))

	cachedLoad := redirectLoad{
		shape:      s,
		duration:   r.Duration / 12,
		drawRecord: loadclient.Reads(hotLinks, loadclient.Uniform),
	}
	cached, err := cachedLoad.run(ctx, r)
	if err != nil {
		return err
	}
	into.cachedMicros.add(cached.microsPerRequest())

	uncachedLoad := redirectLoad{
		shape:      s,
		nodeFlags:  []string{"--cache", "off"},
		duration:   r.Duration / 12,
		drawRecord: loadclient.Reads(s.records, loadclient.Uniform),
	}
	uncached, err := uncachedLoad.run(ctx, r)
	if err != nil {
		return err
	}
	into.uncachedMicros.add(uncached.microsPerRequest())
	into.uncachedMemory.add(uncached.peakMemory)
	return nil
}
