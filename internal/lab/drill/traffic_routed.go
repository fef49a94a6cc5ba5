package drill

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/skiff/skiff/client"
	"github.com/skiff/skiff/internal/domain"
	"github.com/skiff/skiff/internal/support/notify"
)

// routedWritePause is the time between the writes of one node's client.
const routedWritePause = 300 * time.Millisecond

// routedTraffic is the clients that add one brand after another: a domain, and links on it that choose where they lead.
// It needs a cluster version that has domains.
type routedTraffic struct {
	clients *clients
	clock   *clock
	// web has the API's clients.
	web      *webTraffic
	visitors *visitors

	writes recorder[RoutedWrite]
}

func newRoutedTraffic(web *webTraffic) *routedTraffic {
	return &routedTraffic{clients: web.clients, clock: web.clock, web: web, visitors: &visitors{web: web}}
}

func (t *routedTraffic) start(ctx context.Context) error {
	if err := t.makeDefaultLink(ctx, saleAlias, defaultSaleTarget); err != nil {
		return err
	}
	if err := t.makeDefaultLink(ctx, helpAlias, defaultHelpTarget); err != nil {
		return err
	}
	// The first brands are made without pauses, so that the first fault meets links of every kind.
	for _, node := range t.web.clients.voters.nodesOf(mainShard) {
		t.clients.once(func() { t.addBrand(ctx, node, newBrand(node, 0, t.clock), 0) })
	}
	// This keeps a drill of hours within the domains that a cluster may have.
	maxBrandsPerNode := domain.MaxDomains / t.clients.nodeCount()
	for node := range t.clients.nodeCount() {
		number := 0
		t.clients.repeat(ctx, node, routedWritePause, func() {
			number++
			if number < maxBrandsPerNode {
				t.addBrand(ctx, node, newBrand(node, number, t.clock), t.clients.stretch(routedWritePause))
			}
		})
	}
	t.visitors.start(ctx)
	return nil
}

func (t *routedTraffic) makeDefaultLink(ctx context.Context, alias, target string) error {
	link := client.NewLink{CustomAlias: alias, OriginalURL: target}
	write := t.createLink(0, link)
	if !write.acknowledged() {
		return fmt.Errorf("create %s on the default domain: %s", alias, write.Failure)
	}
	t.visitors.add(ctx, 0, Route{Feature: SharedAlias, Path: alias, Targets: []string{target}, MadeAt: write.End})
	return nil
}

// addBrand adds a domain through the node, and then its links.
func (t *routedTraffic) addBrand(ctx context.Context, node int, b *brand, pause time.Duration) {
	write := t.write(RoutedWrite{Node: node, Host: b.host}, func(ctx context.Context, api *client.Client) error {
		_, err := api.CreateDomain(ctx, b.domain())
		return err
	})
	if !write.acknowledged() {
		return
	}
	b.added = write.Span
	t.addRoute(ctx, b, write, b.helpRoute())

	// The next node has to take a link for the domain at once. If it hangs, that must not hold this client up.
	nextNode := t.clients.nextNode(node)
	t.clients.once(func() { t.addLink(ctx, nextNode, b, b.sale()) })

	for _, plan := range b.laterLinks() {
		if !notify.Pause(ctx, pause) {
			return
		}
		t.addLink(ctx, node, b, plan())
	}
}

func (t *routedTraffic) addLink(ctx context.Context, node int, b *brand, plan linkPlan) {
	if t.clients.isWithdrawn(node) {
		return
	}
	plan.link.Domain = b.host
	write := t.createLink(node, plan.link)
	if !write.acknowledged() {
		return
	}
	for _, route := range plan.routes {
		t.addRoute(ctx, b, write, route)
	}
}

// addRoute hands the visitors a route that the write has opened up.
func (t *routedTraffic) addRoute(ctx context.Context, b *brand, write RoutedWrite, route Route) {
	route.Host = b.host
	route.DomainAdded = b.added
	route.MadeAt = write.End
	t.visitors.add(ctx, write.Node, route)
}

func (t *routedTraffic) createLink(node int, link client.NewLink) RoutedWrite {
	write := RoutedWrite{Node: node, Host: link.Domain, Alias: link.CustomAlias}
	return t.write(write, func(ctx context.Context, api *client.Client) error {
		_, err := api.CreateLink(ctx, link)
		return err
	})
}

// write records the write, and returns it with its times and outcome. Like fetch, it goes on when the traffic ends.
func (t *routedTraffic) write(write RoutedWrite, send func(context.Context, *client.Client) error) RoutedWrite {
	ctx, cancel := context.WithTimeout(context.Background(), requestTimeout)
	defer cancel()

	write.Start = t.clock.now()
	err := send(ctx, t.web.nodes[write.Node].api)
	write.End = t.clock.now()
	if err != nil {
		write.Failure = err.Error()
	}
	t.writes.add(write)
	return write
}

// record gives all that these clients saw. They must have ended.
func (t *routedTraffic) record() Routed {
	return Routed{Writes: t.writes.all, Routes: t.visitors.routes.all, Openings: t.visitors.openings.all}
}

// countLinks returns how many links these clients have left in the store. They must have ended.
func (t *routedTraffic) countLinks(ctx context.Context) (int64, error) {
	var stored int64
	for _, write := range t.writes.all {
		if write.addsDomain() {
			continue
		}
		isStored, err := t.isStored(ctx, write)
		if err != nil {
			return 0, fmt.Errorf("look for %s/%s: %w", write.Host, write.Alias, err)
		}
		if isStored {
			stored++
		}
	}
	return stored, nil
}

// isStored reports whether a create has made its link. One that failed may have done so all the same.
func (t *routedTraffic) isStored(ctx context.Context, create RoutedWrite) (bool, error) {
	if create.acknowledged() {
		return true, nil
	}
	_, err := t.web.anyNode.On(create.Host).Link(ctx, create.Alias)
	if hasStatus(err, http.StatusNotFound) {
		return false, nil
	}
	return err == nil, err
}
