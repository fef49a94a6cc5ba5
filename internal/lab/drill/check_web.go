package drill

import (
	"slices"
	"time"
)

const (
	// followerWaitLimit is how long an edit waits for a follower. One that took longer may have passed a slow node over.
	followerWaitLimit = time.Second
	// visitSendLimit is how long a node with a quorum may keep its counts of visits to itself.
	visitSendLimit = 5 * time.Second
)

// webChecker checks the calls of the web port.
type webChecker struct {
	history *History
	found   *findings
}

func (c webChecker) check() {
	callsByAlias := map[string][]Call{}
	for _, call := range c.history.Calls {
		c.checkDuty(call)
		c.checkWait(call)
		callsByAlias[call.Alias] = append(callsByAlias[call.Alias], call)
	}
	for _, calls := range callsByAlias {
		c.checkEditedLink(calls)
		c.checkOneTimeLink(calls)
	}
	for alias, shown := range c.history.Visits {
		c.checkVisits(alias, shown, callsByAlias[alias])
	}
	if all := c.history.AllVisits; len(all) > 0 && !allAgree(all) {
		c.found.add(CountsAddUp, c.history.ReadAt, "the links have %d visits in all, and the analytics show %v", all[0], all[1:])
	}
}

func (c webChecker) checkDuty(call Call) {
	if !call.Answered && c.wasOwed(call) {
		c.found.add(StaysUp, call.End, "%s failed a %s of %q although it had a quorum: %s",
			nodeName(call.Node), call.Kind, call.Alias, call.Failure)
	}
}

// wasOwed reports whether the call had to be answered.
func (c webChecker) wasOwed(call Call) bool {
	switch {
	case call.Kind == CreateOneTime:
		// It is retried on any node for as long as it takes, so nothing excuses its failure.
		return true
	case call.Kind == Write && call.Version == firstVersion:
		// A create has an idempotency key, which may lie in any shard.
		return c.history.owesWriteToAllShards(call.Node, call.span())
	default:
		return c.history.dutyFor(call.Node, call.Alias, call.span()) == Everything
	}
}

// checkWait takes the use of a one-time link for a write too. It can't judge the create of one, which goes to any node,
// even to one that is being stopped.
func (c webChecker) checkWait(call Call) {
	isWrite := call.Kind == Write || call.Kind == OpenOneTime
	if isWrite && c.history.waitedTooLongForMove(call.Node, call.span()) {
		c.found.add(StaysUp, call.End, "%s kept a %s of %q waiting for %v during a move",
			nodeName(call.Node), call.Kind, call.Alias, call.span().length())
	}
}

// checkEditedLink takes the calls about one link. It has one writer, so its versions only ever go up.
func (c webChecker) checkEditedLink(calls []Call) {
	var writes, reads []Call
	for _, call := range calls {
		switch {
		case call.Kind == Write:
			writes = append(writes, call)
		case call.Kind == Read && call.Answered:
			reads = append(reads, call)
		}
	}
	for _, read := range reads {
		c.checkNotStale(read, writes)
		c.checkWasWritten(read, writes)
	}
}

func (c webChecker) checkNotStale(read Call, writes []Call) {
	for _, write := range writes {
		replacedBeforeRead := write.Version > read.Version && write.Answered && write.End < read.Start
		if replacedBeforeRead && c.history.mustHaveReached(write.span(), read.Node, read.Alias, read.span()) {
			c.found.add(NoStaleLink, read.End, "%s served version %d of %s, %v after it was replaced",
				nodeName(read.Node), read.Version, read.Alias, read.Start-write.End)
		}
	}
}

func (c webChecker) checkWasWritten(read Call, writes []Call) {
	if slices.ContainsFunc(writes, func(write Call) bool { return explains(write, read) }) {
		return
	}
	rule := NoWrongAnswer
	if read.Version == Gone {
		rule = NoFalse404
	}
	c.found.add(rule, read.End, "%s gave version %d of %s, which nobody had written",
		nodeName(read.Node), read.Version, read.Alias)
}

// explains reports whether the write accounts for the version that the read got.
func explains(write, read Call) bool {
	if write.Start >= read.End {
		return false
	}
	if write.Version == read.Version {
		return true
	}
	// Until its create is acknowledged, a link may look as if it were gone.
	acknowledgedBeforeRead := write.Answered && write.End < read.Start
	return read.Version == Gone && write.Version == firstVersion && !acknowledgedBeforeRead
}

// checkOneTimeLink takes the calls about one link.
func (c webChecker) checkOneTimeLink(calls []Call) {
	var opened, denied, unknown int
	for _, call := range calls {
		if call.Kind != OpenOneTime {
			continue
		}
		switch {
		case !call.Answered:
			unknown++
		case call.Version == Gone:
			denied++
		default:
			opened++
		}
	}
	// A call without an answer may have used the visit up.
	deniedThoughUnused := denied > 0 && opened == 0 && unknown == 0
	if opened > 1 || deniedThoughUnused {
		c.found.add(OpensOnce, calls[0].Start, "%s opened %d times and was denied %d times",
			calls[0].Alias, opened, denied)
	}
}

// checkVisits checks that the nodes show a count between the visits that must have counted and those that may have.
func (c webChecker) checkVisits(alias string, shown []int64, visits []Call) {
	var least, most int64
	for _, visit := range visits {
		if !visit.Refused {
			most++
		}
		if visit.Answered && !c.mayBeLost(visit) {
			least++
		}
	}
	if !allAgree(shown) || shown[0] < least || shown[0] > most {
		c.found.add(CountsAddUp, c.history.ReadAt, "the nodes show %v visits of %s, and there were %d to %d",
			shown, alias, least, most)
	}
}

// mayBeLost reports whether a visit's node crashed before it had had a quorum for long enough to send its counts.
func (c webChecker) mayBeLost(visit Call) bool {
	crash, crashed := c.nextCrash(visit.Node, visit.Start)
	if !crashed {
		return false
	}
	if crash.NoticedAt <= visit.End {
		return true
	}

	// The last of these phases is the one in which the node was down, so it does not count.
	phases := c.history.phasesDuring(visit.End, crash.NoticedAt)
	quorumSince := visit.End
	for i, phase := range phases[:len(phases)-1] {
		phaseEnd := phases[i+1].Start
		owners := c.history.shardsNeeded(visit.Alias, Span{Start: phase.Start, End: phaseEnd})
		if phase.Duties.through(c.history.Voters, visit.Node, owners) != Everything {
			quorumSince = phaseEnd
			continue
		}
		if phaseEnd-quorumSince > visitSendLimit {
			return false
		}
	}
	return true
}

func (c webChecker) nextCrash(node int, after time.Duration) (Crash, bool) {
	for _, crash := range c.history.Crashes {
		if crash.Node == node && crash.NoticedAt > after {
			return crash, true
		}
	}
	return Crash{}, false
}
