package benchmark

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/skiff/skiff/internal/support/notify"
)

// The links that are to expire get this long to be written and imported.
const (
	loadingTimeBase    = 3 * time.Second
	loadingTimePerLink = 30 * time.Microsecond
)

// steadyReads have a rate that leaves the machine room for the sweep.
var steadyReads = checkedLoad{reads: 1, perSecond: 5000}

type expirySamples struct {
	// These are the reads' p99 in milliseconds, before the expiry and during the sweep.
	p99Before, p99During samples
	// sweepSeconds run from the expiry until no node has any of the links.
	sweepSeconds samples
}

func measureExpiry(ctx context.Context, r *run) error {
	// This is a million for the 9.25 million records of the medium dataset.
	count := r.Records * 100 / 925
	var measured expirySamples
	err := r.byTurns(func() error { return sampleExpiry(ctx, r, count, &measured) })
	if err != nil {
		return err
	}

	links := formatFigure(float64(count))
	r.report(row{
		work:     fmt.Sprintf("p99 of 5,000 reads a second while %s links are swept, ms; before", links),
		skiff:    measured.p99During,
		baseline: measured.p99Before,
		target:   ratioAtMost(1.5),
	})
	r.report(row{work: "until all are gone from every node, s", skiff: measured.sweepSeconds, target: atMost(300)})
	return nil
}

// sampleExpiry adds that many links with one expiry, and times the reads before it and after it.
func sampleExpiry(ctx context.Context, r *run, count uint64, into *expirySamples) error {
	c, err := r.clusters.start(ctx, threeNodes(r.Records))
	if err != nil {
		return err
	}
	initial, err := c.awaitRest(ctx)
	if err != nil {
		return err
	}

	loadingTime := loadingTimeBase + time.Duration(count)*loadingTimePerLink
	baselineTime := r.Duration / 4
	expiry := time.Now().Add(loadingTime + baselineTime).Truncate(time.Second)
	if err := importExpiring(ctx, r, c, count, expiry); err != nil {
		return err
	}
	if time.Until(expiry) < baselineTime/2 {
		return errors.New("the links that are to expire took too long to load")
	}

	notify.Pause(ctx, time.Until(expiry)-baselineTime)
	before, err := steadyReads.run(ctx, c, time.Until(expiry))
	if err != nil {
		return err
	}
	into.p99Before.add(p99Millis(before.Reads))

	awaitSwept := func() error { return awaitLinkCount(ctx, c, initial.links) }
	during, err := steadyReads.runUntil(ctx, c, awaitSwept)
	if err != nil {
		return err
	}
	into.p99During.add(p99Millis(during.Reads))
	into.sweepSeconds.add(time.Since(expiry).Seconds())
	return nil
}

func importExpiring(ctx context.Context, r *run, c *cluster, count uint64, expiry time.Time) error {
	// With the expiry in them, the URLs are new in every round.
	urlOf := func(record uint64) string { return fmt.Sprintf("%s%d/%d", site, expiry.Unix(), record) }
	path := r.path("expiring.csv")
	if err := writeLinks(path, count, urlOf, expiry); err != nil {
		return err
	}
	_, err := importFile(ctx, c, path, count)
	return err
}

func awaitLinkCount(ctx context.Context, c *cluster, links float64) error {
	for _, node := range c.Nodes {
		err := await(ctx, time.Second, func() error {
			metrics, err := scrape(ctx, node)
			if err != nil {
				return err
			}
			if stored := metrics.sum("skiff_links_stored"); stored != links {
				return fmt.Errorf("%s has %.0f links, and should have %.0f", node.Data, stored, links)
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}
