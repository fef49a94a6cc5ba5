package drill

import (
	"net/http"
	"slices"
	"time"
)

// dateMargin is how close to a link's start or end either answer is right. The nodes share the drill's clock, so it
// only has to cover the rounding of dates.
const dateMargin = 2 * time.Millisecond

// routedChecker checks the domains, and the links that choose where they lead.
type routedChecker struct {
	history *History
	found   *findings
}

func (c routedChecker) check() {
	for _, write := range c.history.Routed.Writes {
		c.checkWriteDuty(write)
	}
	for _, opening := range c.history.Routed.Openings {
		c.checkDuty(opening)
		switch opening.Status {
		case http.StatusNotFound:
			c.checkMiss(opening)
		case http.StatusFound:
			c.checkRedirect(opening)
		}
	}
	c.checkNothingLost()
	c.checkEnoughOpenings()
}

// mayBeLive reports whether the link was between its dates at any moment of the opening.
func (o Opening) mayBeLive() bool {
	tooEarly := o.Route.StartsAt != 0 && o.End < o.Route.StartsAt-dateMargin
	tooLate := o.Route.EndsAt != 0 && o.Start > o.Route.EndsAt+dateMargin
	return !tooEarly && !tooLate
}

// mustBeLive reports whether the link was between its dates all through the opening.
func (o Opening) mustBeLive() bool {
	started := o.Route.StartsAt == 0 || o.Start > o.Route.StartsAt+dateMargin
	notEnded := o.Route.EndsAt == 0 || o.End < o.Route.EndsAt-dateMargin
	return started && notEnded
}

// mustRedirect reports whether a 404 would be wrong. The exception of promise 2 never applies, because each of these
// links that ends has a fallback.
func (o Opening) mustRedirect() bool {
	hasLink := len(o.Route.Targets) > 0
	return hasLink && (o.mustBeLive() || o.Route.Fallback != "")
}

// gotTarget reports whether the visitor was led to where the link leads while it is live.
func (o Opening) gotTarget() bool {
	return o.redirected() && slices.Contains(o.Route.Targets, o.Text)
}

func (o Opening) gotFallback() bool {
	return o.redirected() && o.Text == o.Route.Fallback
}

func (c routedChecker) checkMiss(opening Opening) {
	if opening.mustRedirect() {
		c.found.add(NoFalse404, opening.End, "%s denied %v, %v after it was acknowledged",
			nodeName(opening.Node), opening.Route, opening.Start-opening.Route.MadeAt)
	}
}

func (c routedChecker) checkRedirect(opening Opening) {
	route := opening.Route
	node := nodeName(opening.Node)
	switch {
	case opening.gotTarget():
		if !opening.mayBeLive() {
			c.found.add(KeepsDates, opening.End, "%s served %v while it was not live", node, route)
		}
	case opening.gotFallback():
		if opening.mustBeLive() {
			c.found.add(KeepsDates, opening.End, "%s gave the fallback of %v while it was live", node, route)
		}
	case opening.Text == route.DefaultTarget:
		if c.mustKnowBetterThanDefault(opening) {
			c.found.add(RightTarget, opening.End, "%s gave the default domain's link for %v", node, route)
		}
	default:
		c.found.add(RightTarget, opening.End, "%s led %v to %s, and not to %q", node, route, opening.Text, route.Targets)
	}
}

// mustKnowBetterThanDefault reports whether the node had no excuse for serving the default domain's link. That link is
// the old value of promise 4: the host led there until the domain was added, or until it got a link of its own.
func (c routedChecker) mustKnowBetterThanDefault(opening Opening) bool {
	// A retired node is not ready, so a new domain does not wait for it. The clients stay with it to see that it forwards.
	if c.history.mayBeRetired(opening.Node, opening.Span) {
		return false
	}
	if !c.history.mustHaveReached(opening.Route.DomainAdded, opening.Node, opening.Route.Path, opening.Span) {
		return false
	}
	switch c.history.dutyFor(opening.Node, opening.Route.Path, opening.Span) {
	case Everything:
		return true
	case HeldLinks:
		return c.history.heldThroughout(opening.Route.MadeAt, opening.Span)
	default:
		return false
	}
}

// checkWriteDuty takes a new domain, which goes to every shard, or a create, whose idempotency key may lie in any.
func (c routedChecker) checkWriteDuty(write RoutedWrite) {
	if !write.acknowledged() && c.history.owesWriteToAllShards(write.Node, write.Span) {
		c.found.add(StaysUp, write.End, "%s failed to make %s/%s although it had a quorum: %s",
			nodeName(write.Node), write.Host, write.Alias, write.Failure)
	}
}

// checkDuty holds an opening to the mildest duty that its node had while it was under way.
func (c routedChecker) checkDuty(opening Opening) {
	var breach string
	switch c.history.dutyFor(opening.Node, opening.Route.Path, opening.Span) {
	case Everything:
		if !opening.answered() {
			breach = "failed a request although it had a quorum"
		}
	case HeldLinks:
		breach = c.breachWithoutQuorum(opening)
	case Refusal:
		breach = breachOfRefusal(opening.answered(), opening.Status, opening.length())
	case Nothing:
		return
	}
	if breach != "" {
		c.found.add(StaysUp, opening.End, "%s %s: %v got %d %q after %v",
			nodeName(opening.Node), breach, opening.Route, opening.Status, opening.Text, opening.length())
	}
}

// breachWithoutQuorum says how the opening's node failed in the duty HeldLinks. It returns "" if it did not.
func (c routedChecker) breachWithoutQuorum(opening Opening) string {
	if opening.mustRedirect() && c.history.heldThroughout(opening.Route.MadeAt, opening.Span) {
		if !opening.redirected() {
			return "did not serve a link that it held"
		}
		if opening.length() > heldLimit {
			return "delayed a link that it held"
		}
	}
	return breachOfRefusal(opening.answered(), opening.Status, opening.length())
}

// checkNothingLost checks that every node serves each route that has a link at the end.
func (c routedChecker) checkNothingLost() {
	servingNodes := map[*Route]int{}
	for _, opening := range c.history.Routed.Openings {
		if c.history.isFinalRead(opening.Start) && (opening.gotTarget() || opening.gotFallback()) {
			servingNodes[opening.Route]++
		}
	}
	for _, route := range c.history.Routed.Routes {
		if len(route.Targets) > 0 && servingNodes[route] < c.history.nodeCount() {
			c.found.add(NoLostWrite, route.MadeAt, "%v is served by %d of the nodes at the end", route, servingNodes[route])
		}
	}
}

// checkEnoughOpenings does not count the final reads, which meet no fault.
func (c routedChecker) checkEnoughOpenings() {
	answered := map[Feature]int{}
	beforeStart := 0
	for _, opening := range c.history.Routed.Openings {
		if !opening.answered() || c.history.isFinalRead(opening.Start) {
			continue
		}
		answered[opening.Route.Feature]++
		if opening.Route.Feature == StartDate && !opening.mayBeLive() {
			beforeStart++
		}
	}

	least := minCallsPerFault * len(c.history.Faults)
	for _, feature := range allFeatures {
		if answered[feature] < least {
			c.found.add(EnoughTraffic, 0, "only %d openings of %s were answered", answered[feature], feature)
		}
	}
	if beforeStart < least {
		c.found.add(EnoughTraffic, 0, "only %d openings were answered before their link's start", beforeStart)
	}
}
