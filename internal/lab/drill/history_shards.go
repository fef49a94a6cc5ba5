package drill

import (
	"slices"
	"sort"
	"time"

	"github.com/skiff/skiff/internal/shard/slot"
)

// moveLimit is the longest that a move may keep a write waiting.
const moveLimit = time.Second

// Placement has, for each slot, the shard in whose database its links were found. The zero value has all in main.
type Placement [slot.Count]uint8

func (p *Placement) shardOf(alias string) int {
	return int(p[slot.OfAlias(alias)])
}

// Rebalance is one drain or one filling of the last shard.
type Rebalance struct {
	// Span goes from just before the request until the drill had seen the cluster whole after the last move.
	Span
	// Shards is how many shards took part, the one that was drained included.
	Shards        int
	Before, After *Placement
	// LinksAfter counts the links of each shard at the end, and LinksMoved those of them whose slot had moved.
	LinksAfter []int
	LinksMoved int
	// RetiredAfter is when a shard that was drained was last seen in the status. It is zero if none was drained.
	RetiredAfter time.Duration
}

func (r Rebalance) moves(alias string) bool {
	return r.Before.shardOf(alias) != r.After.shardOf(alias)
}

func (r Rebalance) totalLinks() int {
	total := 0
	for _, links := range r.LinksAfter {
		total += links
	}
	return total
}

// shareMoved is between 0 and 1.
func (r Rebalance) shareMoved() float64 {
	return float64(r.LinksMoved) / float64(r.totalLinks())
}

// rebalancesEndedBy counts those that were over at that time.
func (h *History) rebalancesEndedBy(at time.Duration) int {
	return sort.Search(len(h.Rebalances), func(i int) bool { return h.Rebalances[i].End > at })
}

// rebalancesDuring gives those that overlap a span.
func (h *History) rebalancesDuring(span Span) []Rebalance {
	first := h.rebalancesEndedBy(span.Start)
	end := sort.Search(len(h.Rebalances), func(i int) bool { return h.Rebalances[i].Start > span.End })
	return h.Rebalances[first:end]
}

// shardsNeeded lists the shards that a request for the alias may have depended on. For a link at rest that is its own.
// One that is being moved needs the shard that it comes from, the one that it goes to, and main, which drives the move.
func (h *History) shardsNeeded(alias string, span Span) []int {
	shards := []int{mainShard}
	if ended := h.rebalancesEndedBy(span.Start); ended > 0 {
		shards[0] = h.Rebalances[ended-1].After.shardOf(alias)
	}
	for _, rebalance := range h.rebalancesDuring(span) {
		if rebalance.moves(alias) {
			shards = append(shards, rebalance.After.shardOf(alias), mainShard)
		}
	}
	slices.Sort(shards)
	return slices.Compact(shards)
}

// shardsInUse lists the shards that may have had links at any moment of a span.
func (h *History) shardsInUse(span Span) []int {
	count := 1
	if ended := h.rebalancesEndedBy(span.Start); ended > 0 {
		count = len(h.Rebalances[ended-1].LinksAfter)
	}
	for _, rebalance := range h.rebalancesDuring(span) {
		count = max(count, rebalance.Shards)
	}

	var shards []int
	for shard := range count {
		shards = append(shards, shard)
	}
	return shards
}

// waitedTooLongForMove reports whether a node kept a write waiting over moveLimit, with no fault to excuse that.
func (h *History) waitedTooLongForMove(node int, write Span) bool {
	for _, phase := range h.phasesDuring(write.Start, write.End) {
		if !phase.OnlyMoves || phase.Duties[node] != Everything {
			return false
		}
	}
	return write.length() > moveLimit
}

// mayBeRetired reports whether the node's shard may have been retired by the end of a request.
func (h *History) mayBeRetired(node int, request Span) bool {
	for _, rebalance := range h.rebalancesDuring(request) {
		wasDrained := rebalance.RetiredAfter != 0 && h.Voters.shardOf(node) == rebalance.Shards-1
		// The status may have come from a follower that was behind.
		if wasDrained && request.End > rebalance.RetiredAfter-followerWaitLimit {
			return true
		}
	}
	return false
}
