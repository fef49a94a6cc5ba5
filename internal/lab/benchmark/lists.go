package benchmark

import (
	"context"
	"fmt"
)

// listQueries are the filters with which the dashboard's list is timed.
var listQueries = []string{
	"", "sort=visits", "tag=" + campaignTag, "tag=" + campaignTag + "&sort=visits", "owner=admin", "domain=default",
	"state=live", "state=scheduled", "state=expired", "state=deleted",
}

// measureLists times the first page of an admin's list, with each filter.
func measureLists(ctx context.Context, r *run, nodes shape) error {
	c, err := r.clusters.start(ctx, nodes)
	if err != nil {
		return err
	}
	defer c.Stop()
	browser, err := signInBrowser(ctx, c)
	if err != nil {
		return err
	}

	for _, query := range listQueries {
		millis, err := timeRounds(r, func() error { return browser.load(ctx, "links?"+query) })
		if err != nil {
			return err
		}
		r.report(row{work: fmt.Sprintf("The list at `/-/links?%s`, ms", query), skiff: millis, target: atMost(100)})
	}
	return nil
}
