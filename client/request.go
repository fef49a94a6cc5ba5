package client

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"
)

// apiPrefix is where the routes of the API are.
const apiPrefix = "/api/v1/"

// request is one call. It is repeated on the next server whenever its outcome is unknown.
type request struct {
	method string
	// path is under apiPrefix, unless it starts with a slash.
	path string
	body []byte
	// idempotencyKey, if set, lets the cluster recognize a repeat, and answer it as it did the first time.
	idempotencyKey string
	// onFailure, if set, is told the error of each server that is passed over.
	onFailure func(error)
	// timeout bounds one server's whole answer. With zero, only the context ends the wait.
	timeout time.Duration
}

// responseReader takes in a successful response. If it returns an error, the request goes on to the next server.
type responseReader func(*http.Response) error

// call sends a request with in as its JSON body, or with no body if in is nil, and decodes the answer.
func call[In, Out any](ctx context.Context, c *Client, r request, in *In) (Out, error) {
	var out Out
	if in != nil {
		body, err := json.Marshal(in)
		if err != nil {
			return out, err
		}
		r.body = body
	}
	err := c.do(ctx, r, func(response *http.Response) error {
		return json.NewDecoder(response.Body).Decode(&out)
	})
	return out, err
}

func get[Out any](ctx context.Context, c *Client, path string) (Out, error) {
	r := request{method: http.MethodGet, path: path, timeout: answerTimeout}
	return call[struct{}, Out](ctx, c, r, nil)
}

// fetch sends a request whose answer is a small file.
func (c *Client) fetch(ctx context.Context, r request) ([]byte, error) {
	var file []byte
	err := c.do(ctx, r, func(response *http.Response) error {
		body, err := io.ReadAll(response.Body)
		if err != nil {
			return err
		}
		file = body
		return nil
	})
	return file, err
}

// remove sends a DELETE. A server that fails may have carried it out first, and the next server then answers 404. So
// after such a failure, a 404 counts as success.
func (c *Client) remove(ctx context.Context, path string) error {
	mayBeRemoved := false
	r := request{
		method:  http.MethodDelete,
		path:    path,
		timeout: answerTimeout,
		onFailure: func(err error) {
			if !isDialError(err) {
				mayBeRemoved = true
			}
		},
	}
	_, err := call[struct{}, Message](ctx, c, r, nil)
	if mayBeRemoved && isNotFound(err) {
		return nil
	}
	return err
}

// isDialError reports whether no connection was made, in which case the request can't have had any effect.
func isDialError(err error) bool {
	failure, ok := errors.AsType[*net.OpError](err)
	return ok && failure.Op == "dial"
}

func isNotFound(err error) bool {
	problem, answered := errors.AsType[*Problem](err)
	return answered && problem.Status == http.StatusNotFound
}

// attempt sends a request to one server, once.
func (c *Client) attempt(ctx context.Context, server string, r request, read responseReader) error {
	if r.timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, r.timeout)
		defer cancel()
	}
	httpRequest, err := c.newHTTPRequest(ctx, server, r)
	if err != nil {
		return err
	}
	response, err := c.http.Do(httpRequest)
	if err != nil {
		return withoutURL(err)
	}
	defer response.Body.Close()

	if response.StatusCode != http.StatusOK && response.StatusCode != http.StatusCreated {
		return readProblem(server, response)
	}
	return read(response)
}

func (c *Client) newHTTPRequest(ctx context.Context, server string, r request) (*http.Request, error) {
	path := r.path
	if !strings.HasPrefix(path, "/") {
		path = apiPrefix + path
	}
	httpRequest, err := http.NewRequestWithContext(ctx, r.method, server+path, bytes.NewReader(r.body))
	if err != nil {
		return nil, err
	}

	header := httpRequest.Header
	header.Set("Content-Type", "application/json")
	if c.config.Key != "" {
		header.Set("Authorization", "Bearer "+c.config.Key)
	}
	if r.idempotencyKey != "" {
		header.Set("Idempotency-Key", r.idempotencyKey)
	}
	if c.config.OperatorToken != "" {
		header.Set(OperatorHeader, c.config.OperatorToken)
	}
	return httpRequest, nil
}

// withoutURL strips the method and URL that net/http puts before an error. The caller names the server itself.
func withoutURL(err error) error {
	if wrapper, ok := errors.AsType[*url.Error](err); ok {
		return wrapper.Err
	}
	return err
}

// withoutEmpty drops the parameters that have no value.
func withoutEmpty(query url.Values) url.Values {
	kept := url.Values{}
	for name, values := range query {
		for _, value := range values {
			if value != "" {
				kept.Add(name, value)
			}
		}
	}
	return kept
}
