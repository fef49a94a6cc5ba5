package drill

import (
	"context"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/skiff/skiff/client"
	"github.com/skiff/skiff/internal/lab/launch"
)

const (
	editPause    = 40 * time.Millisecond
	openPause    = 15 * time.Millisecond
	oneTimePause = 250 * time.Millisecond

	// An edited link is created at firstVersion, edited up to lastVersion, and then deleted.
	firstVersion = 1
	lastVersion  = 4
	// A link's target is versionPrefix and a number, so that a redirect shows which version a node served.
	versionPrefix = "https://example.com/version/"
	// fixedTarget is that of the links that are never edited.
	fixedTarget = versionPrefix + "0"
)

// countedAliases are the links whose counts of visits are checked. There are several, so that a move takes some along.
var countedAliases = []string{"counted-1", "counted-2", "counted-3", "counted-4", "counted-5", "counted-6"}

// webTraffic is the clients of the web port: they edit and delete links, race for one-time links, and visit links
// whose counts are checked.
type webTraffic struct {
	clients    *clients
	httpClient *http.Client
	clock      *clock
	nodes      []webNode
	// anyNode fails over from node to node.
	anyNode  *client.Client
	adminKey string

	calls recorder[Call]
}

// webNode is a node as its clients see it.
type webNode struct {
	address string
	// api calls this node alone.
	api *client.Client
	// lastEdited is the alias of the last write that this node acknowledged, or nil before the first.
	lastEdited atomic.Pointer[string]
}

func newWebTraffic(nodes *launch.Cluster, clients *clients, httpClient *http.Client, clock *clock) (*webTraffic, error) {
	addresses := nodes.WebAddresses()
	anyNode, err := client.New(client.Config{Servers: addresses, Key: nodes.AdminKey, RetryFor: awaitTimeout})
	if err != nil {
		return nil, err
	}
	t := &webTraffic{clients: clients, httpClient: httpClient, clock: clock, anyNode: anyNode, adminKey: nodes.AdminKey}
	t.nodes = make([]webNode, len(addresses))
	for node, address := range addresses {
		api, err := client.New(client.Config{Servers: []string{address}, Key: nodes.AdminKey})
		if err != nil {
			return nil, err
		}
		t.nodes[node].address = address
		t.nodes[node].api = api
	}
	return t, nil
}

func (t *webTraffic) start(ctx context.Context) error {
	for _, alias := range countedAliases {
		counted := client.NewLink{OriginalURL: fixedTarget, CustomAlias: alias}
		if _, err := t.anyNode.CreateLink(ctx, counted); err != nil {
			return err
		}
	}
	for node := range t.nodes {
		t.startEditor(ctx, node)
		t.startReader(ctx, node)
		t.startVisitor(ctx, node)
	}
	// This client fails over, so its node says only when it pauses.
	t.clients.repeat(ctx, 0, oneTimePause, func() { t.raceForOneTimeLink(ctx) })
	return nil
}

// startEditor starts a client that takes one link after another through its versions. Every node reads each at once.
func (t *webTraffic) startEditor(ctx context.Context, node int) {
	linkNumber := 0
	version := firstVersion
	t.clients.repeat(ctx, node, editPause, func() {
		alias := fmt.Sprintf("edited-%d-%d", node, linkNumber)
		acknowledged := t.write(node, alias, version)
		if acknowledged && ctx.Err() == nil {
			t.nodes[node].lastEdited.Store(&alias)
			t.openEverywhere(Read, alias)
		}

		switch {
		case !acknowledged || version == Gone:
			// After a failure nobody knows the link's state, so the editor leaves it, as it does a deleted one.
			linkNumber++
			version = firstVersion
		case version == lastVersion:
			version = Gone
		default:
			version++
		}
	})
}

// startReader starts a client that opens the links that the editors of all nodes are at, in turn.
func (t *webTraffic) startReader(ctx context.Context, node int) {
	editor := 0
	t.clients.repeat(ctx, node, openPause, func() {
		editor = (editor + 1) % len(t.nodes)
		if alias := t.nodes[editor].lastEdited.Load(); alias != nil {
			t.open(Read, node, *alias)
		}
	})
}

// startVisitor starts a client that opens the counted links in turn.
func (t *webTraffic) startVisitor(ctx context.Context, node int) {
	turn := 0
	t.clients.repeat(ctx, node, openPause, func() {
		turn = (turn + 1) % len(countedAliases)
		t.open(Visit, node, countedAliases[turn])
	})
}

// write gives a link that version, and reports whether the node acknowledged it.
func (t *webTraffic) write(node int, alias string, version int) bool {
	call := Call{Kind: Write, Node: node, Alias: alias, Version: version, Start: t.clock.now()}
	err := setVersion(t.nodes[node].api, alias, version)
	call.End = t.clock.now()
	call.Answered = err == nil
	if err != nil {
		call.Failure = err.Error()
	}
	t.calls.add(call)
	return call.Answered
}

// setVersion creates, edits or deletes the link. Like fetch, it goes on when the traffic ends.
func setVersion(api *client.Client, alias string, version int) error {
	ctx, cancel := context.WithTimeout(context.Background(), requestTimeout)
	defer cancel()
	if version == Gone {
		return api.DeleteLink(ctx, alias)
	}
	target := versionPrefix + strconv.Itoa(version)
	if version == firstVersion {
		_, err := api.CreateLink(ctx, client.NewLink{OriginalURL: target, CustomAlias: alias})
		return err
	}
	_, err := api.EditLink(ctx, alias, client.LinkChange{OriginalURL: client.Set(target)})
	return err
}

// raceForOneTimeLink makes a one-time link, with as many retries as it takes, and asks every node for it together.
func (t *webTraffic) raceForOneTimeLink(ctx context.Context) {
	call := Call{Kind: CreateOneTime, Start: t.clock.now()}
	// The create goes on when the traffic ends, so that its outcome is known.
	made, err := t.anyNode.CreateLink(context.Background(), client.NewLink{OriginalURL: fixedTarget, MaxVisits: 1})
	call.End = t.clock.now()
	call.Alias = made.Alias
	call.Answered = err == nil
	if err != nil {
		call.Failure = err.Error()
	}
	t.calls.add(call)

	if call.Answered && ctx.Err() == nil {
		t.openEverywhere(OpenOneTime, call.Alias)
	}
}

// openEverywhere does not wait for the answers.
func (t *webTraffic) openEverywhere(kind CallKind, alias string) {
	for node := range t.nodes {
		if !t.clients.isWithdrawn(node) {
			t.clients.once(func() { t.open(kind, node, alias) })
		}
	}
}

// open asks a node for a link's redirect, and records which version it served.
func (t *webTraffic) open(kind CallKind, node int, alias string) {
	call := Call{Kind: kind, Node: node, Alias: alias, Version: Gone, Start: t.clock.now()}
	reply := fetch(t.httpClient, http.MethodGet, "http://"+t.nodes[node].address+"/"+alias, "")
	call.End = t.clock.now()
	call.Answered = reply.status == http.StatusFound || reply.status == http.StatusNotFound
	if !call.Answered {
		call.Failure = fmt.Sprint(reply.status, " ", reply.text)
	}
	call.Refused = reply.connectionRefused()
	if reply.status == http.StatusFound {
		// Any other target counts as version 0, which no editor writes.
		call.Version, _ = strconv.Atoi(strings.TrimPrefix(reply.text, versionPrefix))
	}
	t.calls.add(call)
}

// readEverything opens every edited and every one-time link on every node. It returns how many links these clients have
// left in the store. The clients must have ended.
func (t *webTraffic) readEverything() int64 {
	stored := int64(len(countedAliases))
	kindByAlias := map[string]CallKind{}
	for _, call := range t.calls.all {
		switch {
		case call.Kind == Write:
			kindByAlias[call.Alias] = Read
		case call.Kind == CreateOneTime && call.Answered:
			kindByAlias[call.Alias] = OpenOneTime
			stored++ // It stays in the store when it is used up.
		}
	}

	earlierCalls := len(t.calls.all)
	var readers sync.WaitGroup
	for node := range t.nodes {
		readers.Go(func() {
			for alias, kind := range kindByAlias {
				t.open(kind, node, alias)
			}
		})
	}
	readers.Wait()

	// The first node's answers tell which of the edited links are left.
	for _, call := range t.calls.all[earlierCalls:] {
		if call.Kind == Read && call.Node == 0 && call.Version != Gone {
			stored++
		}
	}
	return stored
}

// visitsShown asks each node for the visits of each counted link, both in its statistics and in its analytics.
func (t *webTraffic) visitsShown(ctx context.Context) (map[string][]int64, error) {
	visits := map[string][]int64{}
	for _, alias := range countedAliases {
		for node := range t.nodes {
			stats, err := t.nodes[node].api.Stats(ctx, alias)
			if err != nil {
				return nil, err
			}
			analysed, err := t.nodes[node].api.Analytics(ctx, client.AnalyticsQuery{Alias: alias})
			if err != nil {
				return nil, err
			}
			visits[alias] = append(visits[alias], stats.Visits, analysed.Visits)
		}
	}
	return visits, nil
}

// allVisitsShown adds up the visits of the listed links, and then asks each node for the analytics of all links.
func (t *webTraffic) allVisitsShown(ctx context.Context) ([]int64, error) {
	ofLinks, err := sumOfListedVisits(ctx, t.nodes[0].api)
	if err != nil {
		return nil, err
	}
	visits := []int64{ofLinks}
	for node := range t.nodes {
		analysed, err := t.nodes[node].api.Analytics(ctx, client.AnalyticsQuery{})
		if err != nil {
			return nil, err
		}
		visits = append(visits, analysed.Visits)
	}
	return visits, nil
}

func sumOfListedVisits(ctx context.Context, api *client.Client) (int64, error) {
	const largestPage = 1000
	var sum int64
	query := client.LinkQuery{Sort: client.ByVisits, Limit: largestPage}
	for {
		page, err := api.Links(ctx, query)
		if err != nil {
			return 0, err
		}
		for _, listed := range page.Links {
			sum += listed.Visits
		}
		if page.Next == "" {
			return sum, nil
		}
		query.Cursor = page.Next
	}
}
