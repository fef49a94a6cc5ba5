package benchmark

import (
	"context"
	"fmt"

	"github.com/skiff/skiff/internal/lab/launch"
	"github.com/skiff/skiff/internal/lab/loadclient"
	"github.com/skiff/skiff/internal/shard/directory"
	"github.com/skiff/skiff/internal/shard/slot"
)

// measureForward asks the node of main, in a cluster of two shards of one node each, for the links of either shard.
func measureForward(ctx context.Context, r *run) error {
	zipfian := loadclient.Reads(r.Records, loadclient.Zipfian)
	err := compareShards(ctx, r, "Redirects a second for another shard's links, Zipfian; for the node's own", zipfian)
	if err != nil {
		return err
	}
	// Each shard has half of these.
	hot := loadclient.Reads(2*hotLinks, loadclient.Uniform)
	return compareShards(ctx, r, "The same over 1,000 hot links", hot)
}

func compareShards(ctx context.Context, r *run, work string, drawRecord func() uint64) error {
	var foreign, own speeds
	err := r.byTurns(
		func() error { return sampleShard(ctx, r, drawRecord, true, &foreign) },
		func() error { return sampleShard(ctx, r, drawRecord, false, &own) },
	)
	if err != nil {
		return err
	}
	reportSpeeds(r, work, foreign, own, ratioAtLeast(0.5))
	return nil
}

// sampleShard asks only for the drawn records that the other shard has, or only for those that the node has itself.
func sampleShard(ctx context.Context, r *run, drawRecord func() uint64, ofOtherShard bool, into *speeds) error {
	otherSlots := slotsOfSecondShard()
	drawFromShard := func() uint64 {
		for {
			record := drawRecord()
			if otherSlots.Has(slot.OfAlias(aliasOf(siteURL(record)))) == ofOtherShard {
				return record
			}
		}
	}
	load := redirectLoad{shape: oneNode(r.Records).inShards(2), duration: r.Duration / 2, drawRecord: drawFromShard}
	result, err := load.run(ctx, r)
	if err != nil {
		return err
	}
	into.addWrk(result.wrkResult)

	// The node's own count shows whether the links were where they were taken to be.
	if ofOtherShard {
		return checkCount("forwarded lookups", result.forwarded, result.Requests+result.spotChecks, connections)
	}
	if result.forwarded > 0 {
		return fmt.Errorf("the node forwarded %d lookups of its own links", result.forwarded)
	}
	return nil
}

// slotsOfSecondShard works out what the first rebalance of two shards moves.
func slotsOfSecondShard() slot.Set {
	shards := directory.New("", 0, nil)
	shards.Add(directory.Shard{Name: launch.ShardName(1)})
	shards.Rebalance()
	return shards.NextMove().Slots
}
