package drill

import (
	"fmt"
	"net/http"
	"time"
)

const (
	// refusalLimit is how long a node without a quorum may take to refuse.
	refusalLimit = 5 * time.Second
	// heldLimit tells a link served at once from one that waited for a leader, which takes 2 s.
	heldLimit = 1500 * time.Millisecond
)

// createIndex is what the checks look up about the creates of the plain port.
type createIndex struct {
	// firstPosted has, by URL, when its first create began.
	firstPosted map[string]time.Duration
	// firstAck has, by alias, the create that was first acknowledged with it.
	firstAck map[string]Request
}

func indexCreates(requests []Request) createIndex {
	index := createIndex{firstPosted: map[string]time.Duration{}, firstAck: map[string]Request{}}
	for _, request := range requests {
		if request.isWrite() {
			earliest, seen := index.firstPosted[request.URL]
			if !seen || request.Start < earliest {
				index.firstPosted[request.URL] = request.Start
			}
		}
		if request.acknowledged() {
			alias := request.Body
			earliest, seen := index.firstAck[alias]
			if !seen || request.End < earliest.End {
				index.firstAck[alias] = request
			}
		}
	}
	return index
}

// mayHaveStored reports whether some create can have stored, by that time, the URL under the alias.
func (index createIndex) mayHaveStored(alias, url string, by time.Duration) bool {
	postedAt, posted := index.firstPosted[url]
	if !posted || postedAt > by {
		return false
	}
	if alias != firstAlias(url) && alias != secondAlias(url) {
		return false
	}
	ack, acknowledged := index.firstAck[alias]
	return !acknowledged || ack.URL == url
}

// plainChecker checks the requests of the plain port.
type plainChecker struct {
	history *History
	creates createIndex
	found   *findings
}

func (c plainChecker) check() {
	c.checkAcknowledgements()
	for _, request := range c.history.Requests {
		c.checkDuty(request)
		if !request.isWrite() {
			c.checkLookup(request)
		}
	}
	for _, lookup := range c.history.Final {
		c.checkLookup(lookup)
	}
	c.checkNothingLost()
	c.checkNothingStoredTwice()
}

// checkAcknowledgements checks that every create of a URL got the same alias.
func (c plainChecker) checkAcknowledgements() {
	aliasByURL := map[string]string{}
	for _, create := range c.history.Requests {
		if !create.acknowledged() {
			continue
		}
		alias := create.Body
		earlier, seen := aliasByURL[create.URL]
		if seen && earlier != alias {
			c.found.add(NoDuplicate, create.End, "%s was given both %s and %s", create.URL, earlier, alias)
		}
		aliasByURL[create.URL] = alias
	}
}

// checkLookup checks that an answer is right. Whether there had to be one is for checkDuty.
func (c plainChecker) checkLookup(lookup Request) {
	switch lookup.Status {
	case http.StatusNotFound:
		ack, acknowledged := c.creates.firstAck[lookup.Alias]
		if acknowledged && ack.End < lookup.Start {
			c.found.add(NoFalse404, lookup.End, "%s denied %s, %v after it was acknowledged",
				nodeName(lookup.Node), lookup.Alias, lookup.Start-ack.End)
		}
	case http.StatusOK:
		if !c.creates.mayHaveStored(lookup.Alias, lookup.Body, lookup.End) {
			c.found.add(NoWrongAnswer, lookup.End, "%s gave %q for %s", nodeName(lookup.Node), lookup.Body, lookup.Alias)
		}
	}
}

// checkDuty holds a request to the mildest duty that its node had for it while it was under way.
func (c plainChecker) checkDuty(request Request) {
	var breach string
	switch c.dutyFor(request) {
	case Everything:
		breach = c.breachWithQuorum(request)
	case HeldLinks:
		breach = c.breachWithoutQuorum(request)
	case Refusal:
		breach = breachOfRefusal(request.answered(), request.Status, request.latency())
	case Nothing:
		return
	}
	if breach == "" {
		return
	}
	// A request has either a URL or an alias.
	c.found.add(StaysUp, request.End, "%s %s: %s%s got %d %q after %v",
		nodeName(request.Node), breach, request.URL, request.Alias, request.Status, request.Body, request.latency())
}

// dutyFor goes by the shards of the aliases that the request may need.
func (c plainChecker) dutyFor(request Request) Duty {
	if !request.isWrite() {
		return c.history.dutyFor(request.Node, request.Alias, request.span())
	}
	duty := c.history.dutyFor(request.Node, firstAlias(request.URL), request.span())
	if mayCollide(request.URL) {
		duty = max(duty, c.history.dutyFor(request.Node, secondAlias(request.URL), request.span()))
	}
	return duty
}

// breachWithQuorum says how the request's node failed in the duty Everything. It returns "" if it did not.
func (c plainChecker) breachWithQuorum(request Request) string {
	if !request.answered() {
		return "failed a request although it had a quorum"
	}
	if request.isWrite() && c.history.waitedTooLongForMove(request.Node, request.span()) {
		return fmt.Sprintf("kept a write waiting over %v during a move", moveLimit)
	}
	var maxWait time.Duration
	for _, phase := range c.history.phasesDuring(request.Start, request.End) {
		maxWait = max(maxWait, phase.MaxWriteWait)
	}
	if request.isWrite() && maxWait > 0 && request.latency() > maxWait {
		return fmt.Sprintf("kept a write waiting over %v", maxWait)
	}
	return ""
}

// breachWithoutQuorum says how the request's node failed in the duty HeldLinks. It returns "" if it did not.
func (c plainChecker) breachWithoutQuorum(request Request) string {
	servedAtOnce := request.Status == http.StatusOK && request.latency() <= heldLimit
	if c.asksForHeldLink(request) && !servedAtOnce {
		return "did not serve a link that it held at once"
	}
	return breachOfRefusal(request.answered(), request.Status, request.latency())
}

// breachOfRefusal says how a node failed in the duty Refusal, on either port. It returns "" if it did not.
func breachOfRefusal(answered bool, status int, latency time.Duration) string {
	answeredOrRefused := answered || status == http.StatusServiceUnavailable
	if !answeredOrRefused || latency > refusalLimit {
		return "did not refuse in time with a 503"
	}
	return ""
}

// asksForHeldLink reports whether the request looks up a link that every node is known to have held by then.
func (c plainChecker) asksForHeldLink(request Request) bool {
	ack, acknowledged := c.creates.firstAck[request.Alias]
	return acknowledged && c.history.heldThroughout(ack.End, request.span())
}

// checkNothingLost checks that every node serves every acknowledged link at the end.
func (c plainChecker) checkNothingLost() {
	servingNodes := map[string]int{}
	for _, lookup := range c.history.Final {
		ack := c.creates.firstAck[lookup.Alias]
		if lookup.Status == http.StatusOK && lookup.Body == ack.URL {
			servingNodes[lookup.Alias]++
		}
	}
	for alias, ack := range c.creates.firstAck {
		if servingNodes[alias] < c.history.nodeCount() {
			c.found.add(NoLostWrite, ack.End, "%s is served by %d of the nodes at the end", alias, servingNodes[alias])
		}
	}
}

// checkNothingStoredTwice checks that each URL has one alias at the end, and that the shards have no link beyond those.
func (c plainChecker) checkNothingStoredTwice() {
	aliasByURL := map[string]string{}
	for _, lookup := range c.history.Final {
		if lookup.Status != http.StatusOK {
			continue
		}
		url := lookup.Body
		other, seen := aliasByURL[url]
		if seen && other != lookup.Alias {
			c.found.add(NoDuplicate, c.creates.firstPosted[url],
				"%s is stored under both %s and %s", url, other, lookup.Alias)
		}
		aliasByURL[url] = lookup.Alias
	}

	made := int64(len(aliasByURL)) + c.history.WebLinks
	// The first nodes of all shards together have every link once. So do the second nodes, and the third.
	for position := range int(c.history.Voters) {
		var stored int64
		for shard := range c.history.Shards {
			stored += c.history.Stored[c.history.Voters.nodesOf(shard)[position]]
		}
		if stored != made {
			c.found.add(NoDuplicate, c.history.lastPhaseStart(),
				"the nodes count %v links, and %d were made", c.history.Stored, made)
		}
	}
}
