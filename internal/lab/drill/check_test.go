package drill

import (
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The two URLs have the same first alias. The winner is stored first, so the loser gets its second alias.
const (
	winner       = "https://example.com/page/2828"
	winnersAlias = "V45N/4"
	loser        = "https://example.com/page/569518"
	losersAlias  = "5urmmD"
)

const countedAlias = "counted"

const ms = time.Millisecond

// cleanHistory has a calm second, and then a fault that leaves node 0 down and node 1 without a quorum.
func cleanHistory() *History {
	h := &History{
		Voters: ThreeVoters,
		Shards: 1,
		Phases: []Phase{
			{Duties: allNodes(Everything)},
			{
				Start:        time.Second,
				Duties:       Duties{Nothing, HeldLinks, Everything},
				HeldSince:    900 * ms,
				MaxWriteWait: failoverLimit,
			},
		},
		Faults:    []Fault{{Scenario: "kill-leader", Start: time.Second, End: 2 * time.Second}},
		Crashes:   []Crash{{Node: 0, NoticedAt: 2 * time.Second}},
		Calls:     cleanCalls(),
		Routed:    cleanRouted(),
		ReadAt:    50 * time.Second,
		Visits:    map[string][]int64{countedAlias: {2, 2, 2}},
		Checksums: []string{"x", "x", "x"},
	}

	h.Requests = []Request{
		{Start: 0, End: 1 * ms, URL: winner, Status: 201, Body: winnersAlias},
		{Start: 2 * ms, End: 3 * ms, URL: loser, Status: 201, Body: losersAlias},
		// This lookup began before the acknowledgement.
		{Node: 1, Start: 2 * ms, End: 4 * ms, Alias: losersAlias, Status: 404},
		{Start: 990 * ms, End: 1100 * ms, URL: "never-stored"},
		{Node: 1, Start: 1100 * ms, End: 3100 * ms, URL: "stored-after-all", Status: 503},
	}
	urlByAlias := map[string]string{winnersAlias: winner, losersAlias: loser}
	urlByAlias[firstAlias("stored-after-all")] = "stored-after-all"

	// This is enough traffic for the fault to prove something.
	for n := range minReadsPerFault {
		url := fmt.Sprint("url", n)
		urlByAlias[firstAlias(url)] = url
		h.Requests = append(h.Requests,
			Request{Node: 2, Start: 1200 * ms, End: 1210 * ms, URL: url, Status: 201, Body: firstAlias(url)},
			Request{Node: 1, Start: 1300 * ms, End: 1301 * ms, Alias: winnersAlias, Status: 200, Body: winner})
	}

	for node := range int(ThreeVoters) {
		h.Stored = append(h.Stored, int64(len(urlByAlias)))
		for alias, url := range urlByAlias {
			h.Final = append(h.Final, finalLookup(node, alias, url))
		}
	}
	return h
}

func finalLookup(node int, alias, url string) Request {
	return Request{Node: node, Start: time.Minute, End: time.Minute, Alias: alias, Status: 200, Body: url}
}

func cleanCalls() []Call {
	calls := []Call{
		{Kind: Write, Alias: "e", Version: 1, Start: 10 * ms, End: 20 * ms},
		{Kind: Write, Alias: "e", Version: 2, Start: 30 * ms, End: 40 * ms},
		{Kind: Read, Node: 1, Alias: "e", Version: 1, Start: 39 * ms, End: 41 * ms},
		{Kind: Write, Node: 2, Alias: "e", Version: Gone, Start: 1200 * ms, End: 1210 * ms},
		// This node is cut off, and so may miss the delete.
		{Kind: Read, Node: 1, Alias: "e", Version: 2, Start: 1300 * ms, End: 1301 * ms},

		{Kind: OpenOneTime, Alias: "once", Start: 50 * ms, End: 60 * ms},
		{Kind: OpenOneTime, Node: 1, Alias: "once", Version: Gone, Start: 50 * ms, End: 60 * ms},

		{Kind: Visit, Node: 2, Alias: countedAlias, Start: 70 * ms, End: 71 * ms},
		{Kind: Visit, Node: 1, Alias: countedAlias, Start: 70 * ms, End: 71 * ms},
		// This visit is lost in the crash.
		{Kind: Visit, Alias: countedAlias, Start: 900 * ms, End: 901 * ms},
	}
	for i := range calls {
		calls[i].Answered = true
	}
	return calls
}

// addCall spoils a history with a call that is answered after a millisecond.
func addCall(call Call) func(*History) {
	call.Answered = true
	call.End = call.Start + ms
	return func(h *History) { h.Calls = append(h.Calls, call) }
}

func addRequest(request Request) func(*History) {
	return func(h *History) { h.Requests = append(h.Requests, request) }
}

// spoiling is a change to the clean history, and the rules that it breaks.
type spoiling struct {
	spoil func(*History)
	want  []Rule
}

// assertBrokenRules checks that the checker finds what is wrong after each spoiling, and nothing else.
func assertBrokenRules(t *testing.T, spoilings map[string]spoiling) {
	t.Helper()
	for name, test := range spoilings {
		history := cleanHistory()
		test.spoil(history)
		violations := Check(history)

		broken := map[Rule]bool{}
		for _, violation := range violations {
			broken[violation.Rule] = true
		}
		assert.ElementsMatch(t, test.want, slices.Collect(maps.Keys(broken)), "%s: %v", name, violations)
	}
}

func TestCleanHistoryBreaksNoRule(t *testing.T) {
	assert.Empty(t, Check(cleanHistory()))
}

func TestCheckerFindsWrongLinks(t *testing.T) {
	assertBrokenRules(t, map[string]spoiling{
		"lost write": {
			spoil: func(h *History) {
				for i, lookup := range h.Final {
					if lookup.Alias == losersAlias {
						h.Final[i].Status = 404
						h.Final[i].Body = ""
						h.Stored[lookup.Node]--
					}
				}
			},
			want: []Rule{NoLostWrite, NoFalse404, Linearizable},
		},
		"false 404": {
			spoil: addRequest(Request{Start: 1500 * ms, End: 1501 * ms, Alias: winnersAlias, Status: 404}),
			want:  []Rule{NoFalse404},
		},
		"duplicate that was acknowledged": {
			spoil: addRequest(Request{Start: 5 * ms, End: 6 * ms, URL: winner, Status: 201, Body: secondAlias(winner)}),
			want:  []Rule{NoDuplicate, Linearizable, NoLostWrite},
		},
		"duplicate that was only stored": {
			spoil: func(h *History) { h.Final = append(h.Final, finalLookup(0, secondAlias(winner), winner)) },
			want:  []Rule{NoDuplicate, Linearizable},
		},
		"duplicate that was only counted": {
			spoil: func(h *History) { h.Stored[1]++ },
			want:  []Rule{NoDuplicate},
		},
		"the later of two colliding URLs won": {
			spoil: func(h *History) {
				h.Requests[0].Start = 8 * ms
				h.Requests[0].End = 9 * ms
			},
			want: []Rule{Linearizable},
		},
		"colliding URL served": {
			spoil: addRequest(Request{Start: 9 * ms, End: 10 * ms, Alias: winnersAlias, Status: 200, Body: loser}),
			want:  []Rule{NoWrongAnswer},
		},
		"replicas differ": {
			spoil: func(h *History) { h.Checksums[1] = "y" },
			want:  []Rule{SameReplicas},
		},
	})
}

func TestCheckerFindsMissingService(t *testing.T) {
	assertBrokenRules(t, map[string]spoiling{
		"failure with a quorum": {
			spoil: addRequest(Request{Node: 2, Start: 1500 * ms, End: 1501 * ms, Alias: "a", Status: 503}),
			want:  []Rule{StaysUp},
		},
		"slow failover": {
			spoil: addRequest(Request{
				Node: 2, Start: 1000 * ms, End: 2600 * ms, URL: winner, Status: 201, Body: winnersAlias,
			}),
			want: []Rule{StaysUp},
		},
		"held link refused": {
			spoil: addRequest(Request{Node: 1, Start: 1500 * ms, End: 1501 * ms, Alias: winnersAlias, Status: 503}),
			want:  []Rule{StaysUp},
		},
		"slow refusal": {
			spoil: addRequest(Request{Node: 1, Start: 1500 * ms, End: 7 * time.Second, URL: winner, Status: 503}),
			want:  []Rule{StaysUp},
		},
		"thin traffic": {
			spoil: func(h *History) {
				h.Requests = slices.DeleteFunc(h.Requests, func(request Request) bool { return request.Status == 200 })
			},
			want: []Rule{EnoughTraffic},
		},
	})
}

func TestCheckerFindsThatMostFailoversAreSlow(t *testing.T) {
	violationsWith := func(pauses ...time.Duration) []Violation {
		history := &History{}
		var now time.Duration
		acknowledge := func() { history.Requests = append(history.Requests, Request{End: now, URL: winner, Status: 201}) }
		acknowledge()
		for _, pause := range pauses {
			history.Faults = append(history.Faults, Fault{Scenario: "freeze-leader", Start: now + ms})
			now += pause
			acknowledge()
		}
		found := &findings{}
		checkFailoverIsQuick(history, found)
		return found.violations
	}
	assert.Empty(t, violationsWith(450*ms, 1100*ms, 450*ms))
	assert.Len(t, violationsWith(450*ms, 1100*ms, 700*ms), 1)
}

func TestCheckerFindsWrongVersions(t *testing.T) {
	assertBrokenRules(t, map[string]spoiling{
		"edit missed by a ready node": {
			spoil: addCall(Call{Kind: Read, Node: 2, Alias: "e", Version: 1, Start: 41 * ms}),
			want:  []Rule{NoStaleLink},
		},
		"delete missed by a ready node": {
			spoil: addCall(Call{Kind: Read, Node: 2, Alias: "e", Version: 2, Start: 1300 * ms}),
			want:  []Rule{NoStaleLink},
		},
		"edit forgotten by a cut-off node": {
			spoil: addCall(Call{Kind: Read, Node: 1, Alias: "e", Version: 1, Start: 1300 * ms}),
			want:  []Rule{NoStaleLink},
		},
		"delete lost": {
			spoil: addCall(Call{Kind: Read, Alias: "e", Version: 2, Start: time.Minute}),
			want:  []Rule{NoStaleLink},
		},
		"edited link denied": {
			spoil: addCall(Call{Kind: Read, Alias: "e", Version: Gone, Start: 50 * ms}),
			want:  []Rule{NoFalse404},
		},
		"version from nowhere": {
			spoil: addCall(Call{Kind: Read, Alias: "e", Version: 3, Start: 50 * ms}),
			want:  []Rule{NoWrongAnswer},
		},
	})
}

func TestCheckerFindsWrongVisits(t *testing.T) {
	assertBrokenRules(t, map[string]spoiling{
		"opened twice": {
			spoil: addCall(Call{Kind: OpenOneTime, Node: 2, Alias: "once", Start: 50 * ms}),
			want:  []Rule{OpensOnce},
		},
		"never opened": {
			spoil: addCall(Call{Kind: OpenOneTime, Alias: "other", Version: Gone}),
			want:  []Rule{OpensOnce},
		},
		"visit counted twice": {
			spoil: func(h *History) { h.Visits[countedAlias] = []int64{4, 4, 4} },
			want:  []Rule{CountsAddUp},
		},
		"visit lost without a crash": {
			spoil: func(h *History) { h.Crashes = nil },
			want:  []Rule{CountsAddUp},
		},
		"counts differ": {
			spoil: func(h *History) { h.Visits[countedAlias][2]++ },
			want:  []Rule{CountsAddUp},
		},
	})
}

func TestResultTellsOfLostLinks(t *testing.T) {
	history := cleanHistory()
	history.Final = slices.DeleteFunc(history.Final, func(lookup Request) bool { return lookup.Alias == losersAlias })
	result := &Result{History: history, Violations: Check(history)}
	assert.Regexp(t, `kill-leader +1 +142 +2 +1\.207s +1\n`, result.String())
	assert.Contains(t, result.String(), "BROKEN, 1 times: an acknowledged write is never lost")
	assert.NotContains(t, result.String(), "Every promise held")

	svg, err := result.Timeline()
	require.NoError(t, err)
	assert.Contains(t, string(svg), ">kill-leader<")
}
