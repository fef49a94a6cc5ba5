package drill

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"
	"time"
)

// shownPerRule keeps one fault that breaks a thousand requests from burying the others.
const shownPerRule = 5

// Result is a history and what was wrong with it.
type Result struct {
	History    *History
	Violations []Violation
}

// String is a table of the scenarios, and then either the violations or what the drill has shown.
func (r *Result) String() string {
	byScenario, total := r.tallies()

	var text strings.Builder
	writeTable(&text, byScenario, total)
	if r.History.Greed != nil {
		fmt.Fprintf(&text, "\n%v\n", r.History.Greed)
	}
	r.writeStalls(&text)
	if len(r.Violations) == 0 {
		r.writeSuccess(&text, total)
	} else {
		r.writeViolations(&text)
	}
	return text.String()
}

// tallies sums up the faults of each scenario, by its name, and all faults together.
func (r *Result) tallies() (map[string]tally, tally) {
	byFault := r.History.tallyByFault()
	for _, violation := range r.Violations {
		if violation.Rule == NoLostWrite && len(byFault) > 0 {
			byFault[r.History.faultAt(violation.At)].lostLinks++
		}
	}

	byScenario := map[string]tally{}
	var total tally
	for i, fault := range r.History.Faults {
		sum := byScenario[fault.Scenario]
		sum.add(byFault[i])
		byScenario[fault.Scenario] = sum
		total.add(byFault[i])
	}
	return byScenario, total
}

func writeTable(text *strings.Builder, byScenario map[string]tally, total tally) {
	table := tabwriter.NewWriter(text, 0, 0, 2, ' ', 0)
	writeRow := func(name string, t tally) {
		pause := t.longestWritePause.Round(time.Millisecond)
		_, _ = fmt.Fprintf(table, "%s\t%d\t%d\t%d\t%v\t%d\n", name, t.faults, t.requests, t.failed, pause, t.lostLinks)
	}

	_, _ = fmt.Fprintln(table, "SCENARIO\tRUNS\tREQUESTS\tFAILURES\tLONGEST WRITE PAUSE\tLINKS LOST")
	for _, scenario := range Scenarios() {
		if t, ran := byScenario[scenario.Name]; ran {
			writeRow(scenario.Name, t)
		}
	}
	writeRow("all", total)
	_ = table.Flush()
}

func (r *Result) writeStalls(text *strings.Builder) {
	stalls := r.History.Stalls
	if len(stalls) == 0 {
		return
	}
	fmt.Fprintf(text, "\nThe machine or its disk stood still %d times, which delays every node:\n", len(stalls))
	longestFirst := slices.SortedFunc(slices.Values(stalls), func(a, b Span) int { return cmp.Compare(b.length(), a.length()) })
	shown := longestFirst[:min(shownPerRule, len(stalls))]
	for _, stall := range shown {
		length := stall.length().Round(time.Millisecond)
		fmt.Fprintf(text, "  %s\n", r.describeAt(stall.Start, length.String()))
	}
}

func (r *Result) writeSuccess(text *strings.Builder, total tally) {
	edits := r.History.countAnswered(func(call Call) bool { return call.Kind == Write && call.Version > firstVersion })
	oneTimeLinks := r.History.countAnswered(func(call Call) bool { return call.Kind == CreateOneTime })
	var visits int64
	for _, shown := range r.History.Visits {
		visits += shown[0]
	}
	fmt.Fprintf(text, "\nEvery promise held, over %d acknowledged creates, ", total.acknowledged)
	fmt.Fprintf(text, "%d edits and deletes, %d one-time links and %d counted visits.\n", edits, oneTimeLinks, visits)
	domains, links := r.History.Routed.countAcknowledged()
	fmt.Fprintf(text, "So it did for %d new domains and %d links that were opened by their hosts.\n", domains, links)
	if r.History.Replaced > 0 {
		fmt.Fprintf(text, "The nodes replaced %d damaged files by themselves.\n", r.History.Replaced)
	}
	if r.History.Shards == 1 {
		text.WriteString("Each failure was on a node that was down, cut off or catching up.")
		return
	}
	text.WriteString("Each failure was on a node that was down, cut off or catching up, or needed a shard without a quorum.\n")
	r.writeRebalances(text)
}

func (r *Result) writeRebalances(text *strings.Builder) {
	moved := 0
	for _, rebalance := range r.History.Rebalances {
		moved += rebalance.LinksMoved
	}
	fmt.Fprintf(text, "%d rebalances moved %d links, and left each in one shard. Harm met them %d times.",
		len(r.History.Rebalances), moved, r.History.HarmsDuringMoves)

	// The first rebalances are those that added the shards.
	for _, rebalance := range r.History.Rebalances[:r.History.Shards-1] {
		fmt.Fprintf(text, "\nAdding the shard %s moved %.1f%% of the links, and the shards then had %v.",
			shardName(rebalance.Shards-1), 100*rebalance.shareMoved(), rebalance.LinksAfter)
	}
}

func (r *Result) writeViolations(text *strings.Builder) {
	byRule := map[Rule][]Violation{}
	for _, violation := range r.Violations {
		byRule[violation.Rule] = append(byRule[violation.Rule], violation)
	}
	for _, rule := range slices.Sorted(maps.Keys(byRule)) {
		violations := byRule[rule]
		fmt.Fprintf(text, "\nBROKEN, %d times: %s\n", len(violations), rule)

		shown := violations[:min(shownPerRule, len(violations))]
		for _, violation := range shown {
			fmt.Fprintf(text, "  %s\n", r.describe(violation))
		}
	}
}

// AllViolations has a line for each violation, where String shows only the first few of each rule.
func (r *Result) AllViolations() string {
	var text strings.Builder
	for _, violation := range r.Violations {
		fmt.Fprintf(&text, "%s: %s\n", violation.Rule, r.describe(violation))
	}
	return text.String()
}

func (r *Result) describe(violation Violation) string {
	return r.describeAt(violation.At, violation.Detail)
}

func (r *Result) describeAt(at time.Duration, detail string) string {
	return fmt.Sprintf("at %.2f s (%s): %s", at.Seconds(), r.describeFaultAt(at), detail)
}

func (r *Result) describeFaultAt(at time.Duration) string {
	if len(r.History.Faults) == 0 {
		return "the start"
	}
	i := r.History.faultAt(at)
	return fmt.Sprintf("fault %d, %s", i+1, r.History.Faults[i].Scenario)
}
