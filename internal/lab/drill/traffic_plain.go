package drill

import (
	"context"
	"maps"
	"math/rand/v2"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/skiff/skiff/internal/lab/launch"
)

const (
	writersPerNode      = 2
	finalReadersPerNode = 8
	// A burst's creates arrive at one node together. That is enough for most of those of each shard to become pending links.
	burstCreatesPerShard = 14

	writePause = 30 * time.Millisecond
	readPause  = 5 * time.Millisecond
	missPause  = 50 * time.Millisecond
	burstPause = 1500 * time.Millisecond

	readBackQueueSize = 8
	retryQueueSize    = 64

	unknownAlias = "never-made"
)

// plainTraffic is the clients of the plain port. They create links, and look up new, old and unknown ones.
type plainTraffic struct {
	clients    *clients
	httpClient *http.Client
	clock      *clock
	nodes      []plainNode
	urls       *urlSource

	requests     recorder[Request]
	acknowledged aliasList
}

// plainNode is a node as its clients see it. The clients of the node before it fill its queues.
type plainNode struct {
	address string
	// readBack has aliases that were just acknowledged there, and are to be looked up here at once.
	readBack chan string
	// retry has URLs whose create failed there.
	retry chan string
}

func newPlainTraffic(nodes *launch.Cluster, clients *clients, httpClient *http.Client, clock *clock) *plainTraffic {
	t := &plainTraffic{clients: clients, httpClient: httpClient, clock: clock, urls: newURLSource()}
	for _, address := range nodes.PlainAddresses() {
		t.nodes = append(t.nodes, plainNode{
			address:  address,
			readBack: make(chan string, readBackQueueSize),
			retry:    make(chan string, retryQueueSize),
		})
	}
	return t
}

func (t *plainTraffic) start(ctx context.Context) {
	for node := range t.nodes {
		for range writersPerNode {
			t.clients.repeat(ctx, node, writePause, func() { t.retryOrCreate(node) })
		}
		t.clients.repeat(ctx, node, burstPause, func() { t.burst(node) })
		t.clients.repeat(ctx, node, 0, func() { t.readBack(node) })
		t.clients.repeat(ctx, node, readPause, func() { t.lookUpOld(node) })
		t.clients.repeat(ctx, node, missPause, func() { t.lookUp(node, unknownAlias) })
	}
}

func (t *plainTraffic) burst(node int) {
	shards := len(t.nodes) / int(t.clients.voters)
	var creates sync.WaitGroup
	for range shards * burstCreatesPerShard {
		creates.Go(func() { t.create(node, t.urls.fresh()) })
	}
	creates.Wait()
}

// flood adds clients that never pause, until the context ends.
func (t *plainTraffic) flood(ctx context.Context, clientCount int) {
	for i := range clientCount {
		node := i % len(t.nodes)
		t.clients.repeat(ctx, node, 0, func() {
			t.create(node, t.urls.fresh())
			t.lookUpOld(node)
		})
	}
}

// raceCollidingURLs posts two URLs with one alias at the same moment, each to two nodes. Every round has another pair,
// and starts at another node.
func (t *plainTraffic) raceCollidingURLs(round int) {
	pair := t.urls.collidingPair(round)
	post := func(offset int, url string) {
		node := (round + offset) % len(t.nodes)
		t.clients.once(func() { t.create(node, url) })
	}
	post(0, pair[0])
	post(1, pair[1])
	post(1, pair[0])
	post(2, pair[1])
}

// retryOrCreate posts a URL that failed on the node before, or else a new one.
func (t *plainTraffic) retryOrCreate(node int) {
	select {
	case url := <-t.nodes[node].retry:
		t.create(node, url)
	default:
		t.create(node, t.urls.fresh())
	}
}

// create posts a URL, and leaves it to the next node to read the link back or to try again.
func (t *plainTraffic) create(node int, url string) {
	request := t.send(Request{Node: node, URL: url})
	t.requests.add(request)

	next := t.nodes[t.clients.nextNode(node)]
	if !request.acknowledged() {
		enqueueOrDrop(next.retry, url)
		return
	}
	alias := request.Body
	enqueueOrDrop(next.readBack, alias)
	t.acknowledged.add(alias)
}

func enqueueOrDrop(queue chan<- string, item string) {
	select {
	case queue <- item:
	default:
	}
}

// readBack looks up a link that the node before has just acknowledged. It waits only briefly for one.
func (t *plainTraffic) readBack(node int) {
	select {
	case alias := <-t.nodes[node].readBack:
		t.lookUp(node, alias)
	case <-time.After(t.clients.stretch(readPause)):
	}
}

func (t *plainTraffic) lookUpOld(node int) {
	alias, found := t.acknowledged.pickOld()
	if found {
		t.lookUp(node, alias)
	}
}

// pickOldCreates gives up to count of those that were acknowledged.
func (t *plainTraffic) pickOldCreates(count int) []Request {
	var creates []Request
	// Most requests are lookups.
	const triesForEach = 1000
	for tries := 0; tries < count*triesForEach && len(creates) < count; tries++ {
		if request, found := t.requests.pick(); found && request.acknowledged() {
			creates = append(creates, request)
		}
	}
	return creates
}

func (t *plainTraffic) lookUp(node int, alias string) {
	request := t.send(Request{Node: node, Alias: alias})
	t.requests.add(request)
}

// send returns the request with its times and its answer filled in.
func (t *plainTraffic) send(request Request) Request {
	method := http.MethodGet
	if request.isWrite() {
		method = http.MethodPost
	}
	// A create has no alias, and a lookup has no URL for its body.
	target := "http://" + t.nodes[request.Node].address + "/" + request.Alias

	request.Start = t.clock.now()
	reply := fetch(t.httpClient, method, target, request.URL)
	request.End = t.clock.now()
	request.Status = reply.status
	request.Body = reply.text
	return request
}

// readEverything asks every node for every alias that a create may have taken. The clients must have ended.
func (t *plainTraffic) readEverything() []Request {
	aliases := aliasesInUse(t.requests.all)
	aliasesPerReader := len(aliases)/finalReadersPerNode + 1

	var lookups recorder[Request]
	var readers sync.WaitGroup
	for share := range slices.Chunk(aliases, aliasesPerReader) {
		for node := range t.nodes {
			readers.Go(func() {
				for _, alias := range share {
					lookup := t.send(Request{Node: node, Alias: alias})
					lookups.add(lookup)
				}
			})
		}
	}
	readers.Wait()
	return lookups.all
}

// aliasesInUse lists the aliases that the creates among the requests may have taken.
func aliasesInUse(requests []Request) []string {
	attempts := map[string]int{}
	aliases := map[string]bool{}
	for _, request := range requests {
		if !request.isWrite() {
			continue
		}
		attempts[request.URL]++
		first := firstAlias(request.URL)
		aliases[first] = true
		// A URL that was posted once and got its first alias needs no second lookup: another link for it would show
		// in the count of links.
		if attempts[request.URL] > 1 || request.Body != first {
			aliases[secondAlias(request.URL)] = true
		}
	}
	return slices.Collect(maps.Keys(aliases))
}

// aliasList has the aliases in the order that they were acknowledged in.
type aliasList struct {
	mu      sync.Mutex
	aliases []string
}

func (l *aliasList) add(alias string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.aliases = append(l.aliases, alias)
}

// pickOld leaves the newest tenth to the clients that read back. A node without a quorum may lack those links, and each
// would keep the client waiting.
func (l *aliasList) pickOld() (alias string, found bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	oldCount := len(l.aliases) * 9 / 10
	if oldCount == 0 {
		return "", false
	}
	return l.aliases[rand.IntN(oldCount)], true //nolint:gosec // It picks a link to read.
}
