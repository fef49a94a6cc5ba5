package drill

import (
	"fmt"
	"slices"
	"time"
)

// A fault proves something only if this much traffic got through during it, or in the calm after it.
const (
	minWritesPerFault = 10
	minReadsPerFault  = 50
	// minCallsPerFault is for each kind of call, as an average over the whole drill.
	minCallsPerFault = 2
)

// Rule is something that must hold of every history.
type Rule string

// The rules.
const (
	NoLostWrite    Rule = "an acknowledged write is never lost"
	NoFalse404     Rule = "a 404 is never wrong"
	NoWrongAnswer  Rule = "a lookup gives only what was stored"
	StaysUp        Rule = "writes go on with one node down, and reads with two"
	NoDuplicate    Rule = "a retry never makes a second link"
	Linearizable   Rule = "writes take effect in one order"
	NoStaleLink    Rule = "an acknowledged edit or delete has reached every ready node"
	OpensOnce      Rule = "a one-time link opens once"
	CountsAddUp    Rule = "no visit counts twice, and only a crash loses any"
	RightTarget    Rule = "a visitor gets the target that the domain and the link give"
	KeepsDates     Rule = "a link is live from its start to its end, and only then"
	KeepsDraw      Rule = "a visitor keeps their draw on every node"
	SameReplicas   Rule = "replicas are identical"
	NoFalseAlarm   Rule = "nothing but damage makes a node replace its data"
	EnoughTraffic  Rule = "enough traffic got through to prove something"
	ScenarioPassed Rule = "the cluster recovers by itself"
)

// Violation is one breach of a rule.
type Violation struct {
	Rule Rule
	// At is when it happened; for a lost link, when that was acknowledged.
	At     time.Duration
	Detail string
}

// Check tests a history against every rule.
func Check(history *History) []Violation {
	found := &findings{}
	creates := indexCreates(history.Requests)

	plain := plainChecker{history: history, creates: creates, found: found}
	plain.check()
	checkOrder(history, creates, found)
	web := webChecker{history: history, found: found}
	web.check()
	routed := routedChecker{history: history, found: found}
	routed.check()
	checkSplits(history, found)
	checkChecksums(history, found)
	checkAlarms(history, found)
	checkFailoverIsQuick(history, found)
	checkCountedLinkMoved(history, found)
	checkEnoughCalls(history, found)
	checkEnoughRequests(history, found)
	return found.violations
}

// checkUnfinished is for a history without the final reads. A wrong answer must not hide behind a later failure.
func checkUnfinished(history *History) []Violation {
	found := &findings{}
	plain := plainChecker{history: history, creates: indexCreates(history.Requests), found: found}
	for _, request := range history.Requests {
		if !request.isWrite() {
			plain.checkLookup(request)
		}
	}
	checkAlarms(history, found)
	return found.violations
}

// findings gathers the violations of all checks.
type findings struct {
	violations []Violation
}

func (f *findings) add(rule Rule, at time.Duration, format string, args ...any) {
	f.violations = append(f.violations, Violation{Rule: rule, At: at, Detail: fmt.Sprintf(format, args...)})
}

// lastPhaseStart is the time given to a violation that shows only in the final state.
func (h *History) lastPhaseStart() time.Duration {
	return h.Phases[len(h.Phases)-1].Start
}

func checkChecksums(history *History, found *findings) {
	for shard := range history.Shards {
		var checksums []string
		for _, node := range history.Voters.nodesOf(shard) {
			checksums = append(checksums, history.Checksums[node])
		}
		if !allAgree(checksums) {
			found.add(SameReplicas, history.lastPhaseStart(), "the checksums of %s are %q", shardName(shard), checksums)
		}
	}
}

func checkAlarms(history *History, found *findings) {
	for _, alarm := range history.FalseAlarms {
		found.add(NoFalseAlarm, alarm.NoticedAt, "%s has set aside %s", nodeName(alarm.Node), alarm.File)
	}
}

// silentLeaderScenarios leave a leader alive, so that only its silence shows that it has to be replaced.
var silentLeaderScenarios = []string{"freeze-leader", "isolate-leader", "mute-leader", "unanswer-leader"}

// checkFailoverIsQuick goes by most of those faults, and not by each. The limit is tight, and one slow sync can break it.
func checkFailoverIsQuick(history *History, found *findings) {
	const fewestToJudge = 3
	var faults, slow int
	for i, tally := range history.tallyByFault() {
		if !slices.Contains(silentLeaderScenarios, history.Faults[i].Scenario) {
			continue
		}
		faults++
		if tally.longestWritePause >= silentLeaderLimit {
			slow++
		}
	}
	if faults >= fewestToJudge && 2*slow > faults {
		found.add(StaysUp, 0, "writes paused for %v or more at %d of %d leaders that fell silent", silentLeaderLimit, slow, faults)
	}
}

func allAgree[T comparable](answers []T) bool {
	return !slices.ContainsFunc(answers, func(answer T) bool { return answer != answers[0] })
}

// checkCountedLinkMoved checks that the counts of visits have met a move, if there was any.
func checkCountedLinkMoved(history *History, found *findings) {
	for _, rebalance := range history.Rebalances {
		if slices.ContainsFunc(countedAliases, rebalance.moves) {
			return
		}
	}
	if history.Shards > 1 {
		found.add(EnoughTraffic, 0, "no link whose visits are counted was moved")
	}
}

func checkEnoughCalls(history *History, found *findings) {
	for _, kind := range []CallKind{Write, Read, OpenOneTime, Visit} {
		answered := history.countAnswered(func(call Call) bool { return call.Kind == kind })
		if answered < minCallsPerFault*len(history.Faults) {
			found.add(EnoughTraffic, 0, "only %d calls of the kind %s succeeded", answered, kind)
		}
	}
}

func checkEnoughRequests(history *History, found *findings) {
	if len(history.Faults) == 0 {
		found.add(EnoughTraffic, 0, "no fault was made")
	}
	for i, tally := range history.tallyByFault() {
		if tally.acknowledged < minWritesPerFault || tally.served < minReadsPerFault {
			found.add(EnoughTraffic, history.Faults[i].Start,
				"only %d writes and %d reads succeeded", tally.acknowledged, tally.served)
		}
	}
}
