package benchmark

import (
	"context"
	"time"

	"github.com/skiff/skiff/internal/lab/loadclient"
)

const (
	// The soak is cut into fifths, each as long as two rounds of redirects.
	fifths         = 5
	roundsPerFifth = 2
	// usageSamplesPerRound makes a sample every second, with rounds of the default length.
	usageSamplesPerRound = 60
)

// These are the requests a second that Skiff is designed for.
const (
	designReads  = 19000
	designWrites = 200
)

var designLoad = checkedLoad{reads: designReads, inserts: designWrites, perSecond: designReads + designWrites}

// usage is the most that any node had of each thing that must level off, in MiB.
type usage struct {
	memory, wal, raftLog, pendingVisits float64
}

func measureSoak(ctx context.Context, r *run) error {
	var report loadclient.Report
	var peaks [fifths]usage
	full := threeNodes(r.Records)
	turn := withFilesCached(ctx, r, full, func() error {
		c, err := r.clusters.start(ctx, full)
		if err != nil {
			return err
		}
		return c.checkVisitsOf(ctx, 0, func() (int64, error) {
			report, err = soak(ctx, r, c, &peaks)
			return report.Reads.Count, err
		})
	})
	if err := turn(); err != nil {
		return err
	}

	r.report(row{
		work:     "Soak: requests a second; those offered",
		skiff:    samples{report.Throughput},
		baseline: samples{designLoad.perSecond},
		target:   ratioAtLeast(0.999),
	})
	r.report(row{work: "median of reads, ms", skiff: samples{float64(report.Reads.Median) / microsPerMilli}})
	r.report(row{work: "p99 of reads, ms", skiff: samples{p99Millis(report.Reads)}, target: atMost(20)})
	r.report(row{work: "p99 of writes, ms", skiff: samples{p99Millis(report.Inserts)}, target: atMost(100)})
	last := peaks[fifths-1]
	middle := peaks[fifths/2]
	r.report(row{work: "most memory of a node in the last fifth, MiB", skiff: samples{last.memory}, target: atMost(300)})
	r.report(growthRow("memory", last.memory, middle.memory))
	r.report(growthRow("WAL", last.wal, middle.wal))
	r.report(growthRow("Raft log", last.raftLog, middle.raftLog))
	r.report(growthRow("pending visits", last.pendingVisits, middle.pendingVisits))
	return nil
}

func growthRow(what string, last, middle float64) row {
	return row{
		work:     "most " + what + " in the last fifth, MiB; in the third",
		skiff:    samples{last},
		baseline: samples{middle},
		target:   ratioAtMost(unchanged),
	}
}

// soak runs the load that Skiff is designed for, and notes the nodes' usage in each fifth of it.
func soak(ctx context.Context, r *run, c *cluster, peaks *[fifths]usage) (loadclient.Report, error) {
	fifth := roundsPerFifth * r.Duration
	started := time.Now()
	var report loadclient.Report
	runLoad := func() error {
		var err error
		report, err = designLoad.run(ctx, c, fifths*fifth)
		return err
	}
	sampleUsage := func() error {
		current := min(int(time.Since(started)/fifth), fifths-1)
		return peaks[current].raiseToCurrent(ctx, c)
	}
	if err := repeatDuring(runLoad, r.Duration/usageSamplesPerRound, sampleUsage); err != nil {
		return loadclient.Report{}, err
	}
	r.say("  MiB of memory, WAL, log and pending visits in each fifth: %.1f", *peaks)
	return report, nil
}

// raiseToCurrent raises each figure to what any node has now, if that is more.
func (u *usage) raiseToCurrent(ctx context.Context, c *cluster) error {
	for _, node := range c.Nodes {
		metrics, err := scrape(ctx, node)
		if err != nil {
			return err
		}
		raftLogBytes, err := sizeOf(node.Data.RaftLog())
		if err != nil {
			return err
		}
		u.memory = max(u.memory, memoryOf(node.Process.ID()))
		u.wal = max(u.wal, metrics.sum("skiff_database_wal_bytes")/mebibyte)
		u.raftLog = max(u.raftLog, raftLogBytes/mebibyte)
		u.pendingVisits = max(u.pendingVisits, metrics.sum("skiff_visits_unfolded_bytes")/mebibyte)
	}
	return nil
}
