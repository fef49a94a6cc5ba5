package benchmark

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/skiff/skiff/client"
)

// campaignTag is on the links that are changed in bulk.
const campaignTag = "campaign"

// readsBesideBulk leave room for the change. At 5,000 a second, three nodes and their client nearly fill two cores.
var readsBesideBulk = checkedLoad{reads: 1, perSecond: 1000}

type bulkSamples struct {
	// These are the reads' p99 in milliseconds, before the change and during it.
	p99Before, p99During samples
	seconds              samples
}

func measureBulk(ctx context.Context, r *run) error {
	// This is 100,000 for the 9.25 million records of the medium dataset.
	count := int(r.Records * 10 / 925)
	nodes := threeNodes(r.Records)
	c, err := r.clusters.start(ctx, nodes)
	if err != nil {
		return err
	}
	api, err := c.adminClient()
	if err != nil {
		return err
	}
	if err := makeCampaign(ctx, api, count); err != nil {
		return err
	}

	var measured bulkSamples
	if err := r.byTurns(func() error { return sampleBulk(ctx, r, nodes, count, &measured) }); err != nil {
		return err
	}
	links := formatFigure(float64(count))
	r.report(row{work: fmt.Sprintf("Replacing a text in the targets of %s links, s", links), skiff: measured.seconds, target: atMost(60)})
	r.report(row{
		work:     "p99 of 1,000 reads a second meanwhile, ms; before",
		skiff:    measured.p99During,
		baseline: measured.p99Before,
		target:   ratioAtMost(2),
	})

	if err := measureLists(ctx, r, nodes); err != nil {
		return err
	}
	// The other parts count on a cluster that has only the dataset's links.
	return r.clusters.discard(nodes)
}

// makeCampaign makes links that have an owner, a title and a tag, as those of people do.
func makeCampaign(ctx context.Context, api *client.Client, count int) error {
	const batchSize = 1000
	links := make([]client.NewLink, count)
	for i := range links {
		links[i] = client.NewLink{
			OriginalURL: fmt.Sprintf("%scampaign/%d", site, i),
			Title:       fmt.Sprint("Poster ", i),
			Tags:        []string{campaignTag},
		}
	}
	for batch := range slices.Chunk(links, batchSize) {
		if _, err := api.CreateLinks(ctx, batch); err != nil {
			return err
		}
	}
	return nil
}

// sampleBulk changes the campaign's links, and times the reads before and meanwhile.
func sampleBulk(ctx context.Context, r *run, nodes shape, count int, into *bulkSamples) error {
	c, err := r.clusters.start(ctx, nodes)
	if err != nil {
		return err
	}
	api, err := c.adminClient()
	if err != nil {
		return err
	}
	before, err := readsBesideBulk.run(ctx, c, r.Duration/4)
	if err != nil {
		return err
	}
	into.p99Before.add(p99Millis(before.Reads))

	reading, stopReading := context.WithCancel(ctx)
	var changing errgroup.Group
	changing.Go(func() error {
		defer stopReading()
		began := time.Now()
		result, err := api.ChangeLinks(ctx, client.Bulk{
			Filter:  &client.LinkFilter{Tags: []string{campaignTag}},
			Replace: &client.Replacement{From: "/campaign/", To: "/campaign/new/"},
		})
		if err != nil {
			return err
		}
		into.seconds.add(time.Since(began).Seconds())
		return checkCount("changed links", int64(result.Changed), int64(count), 0)
	})
	during, readErr := readsBesideBulk.run(reading, c, awaitTimeout)
	if err := errors.Join(readErr, changing.Wait()); err != nil {
		return err
	}
	into.p99During.add(p99Millis(during.Reads))
	return nil
}
