package dev

import (
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httputil"
	"sync/atomic"
	"time"
)

// failover spreads requests over the nodes, and tries the next when one can't answer, as a real balancer would.
type failover struct {
	nodes     []*node
	transport http.RoundTripper
	turn      atomic.Uint64
}

func newFailover(nodes []*node) http.Handler {
	return &httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			r.Out.URL.Scheme, r.Out.URL.RawQuery = "http", r.In.URL.RawQuery
			r.SetXForwarded()
		},
		Transport: &failover{nodes: nodes, transport: &http.Transport{MaxIdleConnsPerHost: 64, IdleConnTimeout: time.Minute}},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, _ error) {
			http.Error(w, "no node answered", http.StatusBadGateway)
		},
	}
}

func (f *failover) RoundTrip(r *http.Request) (response *http.Response, err error) {
	isRead := r.Method == http.MethodGet || r.Method == http.MethodHead
	for _, n := range f.order() {
		if response != nil {
			_ = response.Body.Close()
		}
		attempt := r.Clone(r.Context())
		attempt.URL.Host = n.web
		if r.Body != nil {
			attempt.Body = io.NopCloser(r.Body) // A failed dial would close it.
		}
		response, err = f.transport.RoundTrip(attempt)
		failure, _ := errors.AsType[*net.OpError](err)
		neverSent := failure != nil && failure.Op == "dial"
		if !neverSent && (!isRead || err == nil && response.StatusCode != http.StatusServiceUnavailable) {
			break
		}
	}
	return response, err
}

// order starts with a different node each time, and puts those that are not ready last.
func (f *failover) order() []*node {
	var ready, others []*node
	turn := f.turn.Add(1)
	for i := range uint64(len(f.nodes)) {
		if n := f.nodes[(turn+i)%uint64(len(f.nodes))]; n.ready.Load() {
			ready = append(ready, n)
		} else {
			others = append(others, n)
		}
	}
	return append(ready, others...)
}
