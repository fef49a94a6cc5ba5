package drill

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"syscall"
	"time"

	"github.com/skiff/skiff/client"
)

const (
	// requestTimeout is longer than refusalLimit, so that a late refusal is seen as one.
	requestTimeout         = 6 * time.Second
	idleConnectionsPerPort = 256
	// noAnswer stands for the status of a request that got none.
	noAnswer = 0
)

// newHTTPClient returns a client that follows no redirect.
func newHTTPClient() *http.Client {
	return &http.Client{
		Timeout:       requestTimeout,
		Transport:     &http.Transport{MaxIdleConnsPerHost: idleConnectionsPerPort, IdleConnTimeout: time.Minute},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

// reply is the outcome of a request.
type reply struct {
	status int
	// text is a redirect's location, or else the body without its final newline. If no answer came, it says why.
	text string
	// cookie is the first that the answer sets, as a browser would send it back.
	cookie string
}

// connectionRefused reports whether the request never reached its node.
func (r reply) connectionRefused() bool {
	return r.status == noAnswer && strings.Contains(r.text, syscall.ECONNREFUSED.Error())
}

// fetch sends one request. It takes no context, so that a request under way gets its answer when the traffic ends.
func fetch(httpClient *http.Client, method, url, body string) reply {
	return fetchWith(httpClient, method, url, body, http.Header{})
}

// fetchWith is fetch with headers. One for the host does not change where the request goes.
func fetchWith(httpClient *http.Client, method, url, body string, headers http.Header) reply {
	request, err := http.NewRequestWithContext(context.Background(), method, url, strings.NewReader(body))
	if err != nil {
		return reply{status: noAnswer, text: err.Error()}
	}
	request.Header = headers
	if host := headers.Get("Host"); host != "" {
		request.Host = host
	}
	response, err := httpClient.Do(request)
	if err != nil {
		return reply{status: noAnswer, text: err.Error()}
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err != nil {
		return reply{status: noAnswer, text: err.Error()}
	}

	location := response.Header.Get("Location")
	if location != "" && response.StatusCode != http.StatusCreated {
		return reply{status: response.StatusCode, text: location, cookie: firstCookie(response)}
	}
	return reply{status: response.StatusCode, text: strings.TrimSuffix(string(answer), "\n")}
}

func firstCookie(response *http.Response) string {
	cookies := response.Cookies()
	if len(cookies) == 0 {
		return ""
	}
	return cookies[0].Name + "=" + cookies[0].Value
}

// hasStatus reports whether the error is the API's refusal with that status.
func hasStatus(err error, status int) bool {
	problem, isProblem := errors.AsType[*client.Problem](err)
	return isProblem && problem.Status == status
}

// requireRefusal takes the outcome of a call that the API has to refuse with that status.
func requireRefusal(what string, outcome error, status int) error {
	if outcome == nil {
		return fmt.Errorf("%s should get %d, and was accepted", what, status)
	}
	if !hasStatus(outcome, status) {
		return fmt.Errorf("%s should get %d, and got: %w", what, status, outcome)
	}
	return nil
}
