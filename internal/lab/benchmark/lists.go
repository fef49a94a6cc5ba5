package benchmark

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"
	"time"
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
	jar, err := cookiejar.New(nil)
	if err != nil {
		return err
	}
	browser := &http.Client{Jar: jar}
	dashboard := "http://" + c.Nodes[0].Web + "/-/"
	if err := loadPage(ctx, browser, http.MethodPost, dashboard+"sign-in", url.Values{"key": {c.AdminKey}}); err != nil {
		return err
	}

	const repeats = 5
	for _, query := range listQueries {
		var millis samples
		for range repeats {
			began := time.Now()
			if err := loadPage(ctx, browser, http.MethodGet, dashboard+"links?"+query, nil); err != nil {
				return err
			}
			millis.add(time.Since(began).Seconds() * 1000)
		}
		r.report(row{work: fmt.Sprintf("The list at `/-/links?%s`, ms", query), skiff: millis, target: atMost(100)})
	}
	return nil
}

// loadPage fails unless it ends at a page that is shown to someone who is signed in.
func loadPage(ctx context.Context, browser *http.Client, method, address string, form url.Values) error {
	request, err := http.NewRequestWithContext(ctx, method, address, strings.NewReader(form.Encode()))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	response, err := browser.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()

	page, err := io.ReadAll(response.Body)
	if err != nil {
		return err
	}
	if response.StatusCode != http.StatusOK || !strings.Contains(string(page), "Sign out") {
		return fmt.Errorf("%s gave no list, but %s", address, response.Status)
	}
	return nil
}
