// Package client is the Go client of Skiff's REST API. It is given several nodes of one cluster, and moves on to the
// next when one is down or has no quorum.
package client

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync/atomic"
	"time"
)

// OperatorHeader carries the token with which a holder of the cluster secret runs the cluster commands.
const OperatorHeader = "X-Skiff-Operator"

const (
	dialTimeout   = 3 * time.Second
	answerTimeout = 15 * time.Second
	retryPause    = 250 * time.Millisecond
)

// Config says which cluster to talk to, and as whom.
type Config struct {
	// Servers are web addresses, such as "https://s.example" or "10.0.0.1:8080". They are tried in turn.
	Servers []string
	// Key is an API key.
	Key string
	// OperatorToken is the content of operator.token in a node's data folder. It stands in for an admin key on the
	// cluster's own routes.
	OperatorToken string
	// TLS, if set, replaces the default settings for https servers.
	TLS *tls.Config
	// RetryFor is how long a call goes on trying while every server fails. With zero, each is tried once.
	RetryFor time.Duration
	// WaitForRate also goes on trying after a 429 that will pass within RetryFor.
	WaitForRate bool
	// OnRetry, if set, hears why every server failed before a call goes round again.
	OnRetry func(error)
}

// Client calls the API. It is safe for concurrent use.
type Client struct {
	config    Config
	servers   []string
	http      *http.Client
	preferred atomic.Int64 // the server that answered last
}

// Problem is an error that a server answered with.
type Problem struct {
	Status int            `json:"status"`
	Title  string         `json:"title"`
	Detail string         `json:"detail" doc:"The cause, after the field if there is one."`
	Errors []FieldProblem `json:"errors,omitempty" nullable:"false"`
	// RetryAfter is when a 429 or 503 is worth repeating.
	RetryAfter time.Duration `json:"-"`
}

// FieldProblem is what is wrong with one field of a request.
type FieldProblem struct {
	Field   string `json:"field"`
	Message string `json:"message"`
}

func (p *Problem) Error() string { return p.Detail }

// New checks the addresses, and contacts nobody.
func New(config Config) (*Client, error) {
	if len(config.Servers) == 0 {
		return nil, errors.New("no server is given")
	}
	c := &Client{config: config, http: &http.Client{
		Transport: &http.Transport{
			Proxy:       http.ProxyFromEnvironment,
			DialContext: (&net.Dialer{Timeout: dialTimeout}).DialContext, TLSHandshakeTimeout: dialTimeout,
			TLSClientConfig: config.TLS, MaxIdleConnsPerHost: 16, IdleConnTimeout: time.Minute,
		},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
	for _, server := range config.Servers {
		address := strings.TrimRight(strings.TrimSpace(server), "/")
		if !strings.Contains(server, "://") {
			address = "http://" + address
		}
		if u, err := url.Parse(address); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
			return nil, fmt.Errorf("%q is no server address: write it as HOST:PORT or https://HOST", server)
		}
		c.servers = append(c.servers, address)
	}
	return c, nil
}

// request is one call. It is repeated on the next server whenever its outcome is unknown.
type request struct {
	// path is under /api/v1/, unless it starts with a slash.
	method, path string
	body         []byte
	// once is the Idempotency-Key.
	once string
	// failed, if set, hears of each server that was passed over.
	failed func(error)
	// patience is how long to wait for the whole answer; with zero, only the context ends the wait.
	patience time.Duration
}

func call[In, Out any](ctx context.Context, c *Client, r request, in *In) (out Out, err error) {
	if in != nil {
		if r.body, err = json.Marshal(in); err != nil {
			return out, err
		}
	}
	err = c.do(ctx, r, func(response *http.Response) error { return json.NewDecoder(response.Body).Decode(&out) })
	return out, err
}

func get[Out any](ctx context.Context, c *Client, path string) (Out, error) {
	return call[struct{}, Out](ctx, c, request{method: http.MethodGet, path: path, patience: answerTimeout}, nil)
}

// remove takes a 404 for success if an earlier attempt may have done the removing.
func (c *Client) remove(ctx context.Context, path string) error {
	inDoubt := false
	r := request{method: http.MethodDelete, path: path, patience: answerTimeout, failed: func(err error) {
		failure, _ := errors.AsType[*net.OpError](err)
		inDoubt = inDoubt || failure == nil || failure.Op != "dial"
	}}
	_, err := call[struct{}, Message](ctx, c, r, nil)
	if problem, answered := errors.AsType[*Problem](err); answered && inDoubt && problem.Status == http.StatusNotFound {
		return nil
	}
	return err
}

func (c *Client) do(ctx context.Context, r request, read func(*http.Response) error) error {
	giveUp := time.Now().Add(c.config.RetryFor)
	for {
		var failures []error
		first := int(c.preferred.Load())
		for i := range c.servers {
			server := (first + i) % len(c.servers)
			err := c.try(ctx, c.servers[server], r, read)
			if !c.worthRetrying(err) || ctx.Err() != nil {
				c.preferred.Store(int64(server))
				return err
			}
			if r.failed != nil {
				r.failed(err)
			}
			failures = append(failures, fmt.Errorf("%s: %w", c.servers[server], err))
		}
		if time.Now().After(giveUp) {
			return errors.Join(failures...)
		}
		if c.config.OnRetry != nil {
			c.config.OnRetry(errors.Join(failures...))
		}
		select {
		case <-time.After(retryPause):
		case <-ctx.Done():
			return errors.Join(append(failures, ctx.Err())...)
		}
	}
}

func (c *Client) worthRetrying(err error) bool {
	if problem, answered := errors.AsType[*Problem](err); answered {
		return problem.Status >= http.StatusBadGateway ||
			problem.Status == http.StatusTooManyRequests && c.config.WaitForRate && problem.RetryAfter <= c.config.RetryFor
	}
	return err != nil
}

func (c *Client) try(ctx context.Context, server string, r request, read func(*http.Response) error) error {
	if r.patience > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, r.patience)
		defer cancel()
	}
	if !strings.HasPrefix(r.path, "/") {
		r.path = "/api/v1/" + r.path
	}
	outgoing, err := http.NewRequestWithContext(ctx, r.method, server+r.path, bytes.NewReader(r.body))
	if err != nil {
		return err
	}
	outgoing.Header.Set("Content-Type", "application/json")
	if c.config.Key != "" {
		outgoing.Header.Set("Authorization", "Bearer "+c.config.Key)
	}
	if r.once != "" {
		outgoing.Header.Set("Idempotency-Key", r.once)
	}
	if c.config.OperatorToken != "" {
		outgoing.Header.Set(OperatorHeader, c.config.OperatorToken)
	}

	response, err := c.http.Do(outgoing)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return failure.Err
	} else if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusOK || response.StatusCode == http.StatusCreated {
		return read(response)
	}
	seconds, _ := strconv.Atoi(response.Header.Get("Retry-After"))
	problem := &Problem{Status: response.StatusCode, RetryAfter: time.Duration(seconds) * time.Second}
	body, _ := io.ReadAll(io.LimitReader(response.Body, 1<<20))
	switch {
	case json.Unmarshal(body, problem) == nil && problem.Detail != "":
	case problem.Status == http.StatusServiceUnavailable && strings.HasPrefix(response.Header.Get("Content-Type"), "text/plain"):
		problem.Detail = fmt.Sprintf("%.200s", bytes.TrimSpace(body))
	case problem.Status >= http.StatusBadGateway:
		problem.Detail = fmt.Sprintf("%s answered %s; if that is a balancer, it got no answer from a node", server, response.Status)
	default:
		problem.Detail = fmt.Sprintf("%s answered %s; is that the web port of a Skiff node?", server, response.Status)
	}
	return problem
}
