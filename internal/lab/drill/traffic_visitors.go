package drill

import (
	"context"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/skiff/skiff/internal/support/notify"
)

const (
	oldRoutePause = 40 * time.Millisecond
	// Every node is asked for a link at these times around its start. The first leaves time for the answer.
	justBeforeStart = 40 * time.Millisecond
	justAfterStart  = 2 * dateMargin
)

// visitors are the clients that open routes: each on every node as soon as it is made, and again later.
type visitors struct {
	// web has the nodes' addresses, and what all clients share.
	web *webTraffic

	routes   recorder[*Route]
	openings recorder[Opening]
}

func (v *visitors) start(ctx context.Context) {
	for node := range v.web.nodes {
		v.web.clients.repeat(ctx, node, oldRoutePause, func() {
			if route, found := v.routes.pick(); found {
				v.openSoon(node, route)
			}
		})
	}
}

// add takes a route whose last write the node has just acknowledged.
func (v *visitors) add(ctx context.Context, node int, route Route) {
	if route.Feature == Split && !v.web.clients.isWithdrawn(node) {
		// The visitor gets their draw from one node, and brings it to the others.
		newcomer := route
		route.Cookie = v.open(node, &newcomer).Draw
	}
	v.routes.add(&route)
	v.openEverywhere(ctx, &route)

	if route.StartsAt != 0 {
		v.web.clients.once(func() { v.openAroundStart(ctx, &route) })
	}
}

func (v *visitors) openAroundStart(ctx context.Context, route *Route) {
	v.pauseUntil(ctx, route.StartsAt-justBeforeStart)
	v.openEverywhere(ctx, route)
	v.pauseUntil(ctx, route.StartsAt+justAfterStart)
	v.openEverywhere(ctx, route)
}

// pauseUntil returns at once if that time has passed.
func (v *visitors) pauseUntil(ctx context.Context, at time.Duration) {
	notify.Pause(ctx, at-v.web.clock.now())
}

// openEverywhere does nothing once the traffic has ended.
func (v *visitors) openEverywhere(ctx context.Context, route *Route) {
	for node := range v.web.nodes {
		if ctx.Err() == nil && !v.web.clients.isWithdrawn(node) {
			v.openSoon(node, route)
		}
	}
}

// openSoon does not wait for the answer. A node without a quorum takes long to refuse a route that it lacks, and has to
// be asked for those that it holds meanwhile.
func (v *visitors) openSoon(node int, route *Route) {
	v.web.clients.once(func() { v.open(node, route) })
}

// open asks the node's own address for a route, and records what it got.
func (v *visitors) open(node int, route *Route) Opening {
	opening := Opening{Node: node, Route: route, Draw: route.Cookie}
	url := "http://" + v.web.nodes[node].address + "/" + route.Path

	opening.Start = v.web.clock.now()
	reply := fetchWith(v.web.httpClient, http.MethodGet, url, "", headersOf(route))
	opening.End = v.web.clock.now()
	opening.Status = reply.status
	opening.Text = reply.text
	if opening.Draw == "" {
		opening.Draw = reply.cookie
	}
	v.openings.add(opening)
	return opening
}

func headersOf(route *Route) http.Header {
	values := map[string]string{
		"Host":            route.Host,
		"User-Agent":      route.UserAgent,
		"Accept-Language": route.Language,
		"Cookie":          route.Cookie,
	}
	headers := http.Header{}
	for name, value := range values {
		if value != "" {
			headers.Set(name, value)
		}
	}
	return headers
}

// readEverything opens every route on every node, once its link has started. The clients must have ended.
func (v *visitors) readEverything(ctx context.Context) {
	routesPerReader := len(v.routes.all)/finalReadersPerNode + 1

	var readers sync.WaitGroup
	for share := range slices.Chunk(v.routes.all, routesPerReader) {
		for node := range v.web.nodes {
			readers.Go(func() {
				for _, route := range share {
					v.pauseUntil(ctx, route.StartsAt+justAfterStart)
					v.open(node, route)
				}
			})
		}
	}
	readers.Wait()
}
