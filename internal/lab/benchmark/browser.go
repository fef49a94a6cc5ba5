package benchmark

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"
)

// browser is signed in to the dashboard of a cluster's first node, as the admin.
type browser struct {
	client    *http.Client
	dashboard string
}

func signInBrowser(ctx context.Context, c *cluster) (browser, error) {
	jar, err := cookiejar.New(nil)
	if err != nil {
		return browser{}, err
	}
	b := browser{client: &http.Client{Jar: jar}, dashboard: "http://" + c.Nodes[0].Web + "/-/"}
	return b, b.send(ctx, http.MethodPost, "sign-in", url.Values{"key": {c.AdminKey}})
}

func (b browser) load(ctx context.Context, page string) error {
	return b.send(ctx, http.MethodGet, page, nil)
}

// send fails unless it ends at a page that is shown to someone who is signed in.
func (b browser) send(ctx context.Context, method, page string, form url.Values) error {
	request, err := http.NewRequestWithContext(ctx, method, b.dashboard+page, strings.NewReader(form.Encode()))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	response, err := b.client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()

	html, err := io.ReadAll(response.Body)
	if err != nil {
		return err
	}
	if response.StatusCode != http.StatusOK || !strings.Contains(string(html), "Sign out") {
		return fmt.Errorf("the page %s was not shown, but %s", page, response.Status)
	}
	return nil
}
