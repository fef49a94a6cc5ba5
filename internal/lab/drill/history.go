package drill

import (
	"math"
	"net/http"
	"sort"
	"time"
)

// History is all that a drill saw. Its times count from the start of the drill.
type History struct {
	// Shards is how many shards the cluster has grown to.
	Shards int
	Voters Voters
	// Requests are the traffic of the plain port, and Calls that of the web port.
	Requests []Request
	Calls    []Call
	// Routed is the web port's traffic for domains, and for links that choose where they lead.
	Routed Routed
	// Crashes, Phases, Faults and Rebalances are in the order of time. The first phase starts at zero.
	Crashes    []Crash
	Phases     []Phase
	Faults     []Fault
	Rebalances []Rebalance
	// HarmsDuringMoves counts the times that harm was done while the cluster reported a rebalance.
	HarmsDuringMoves int

	// ReadAt is when the final reads began, after all else had ended. It is zero if the drill did not get that far.
	// The final reads of the web port are the Calls from then on.
	ReadAt time.Duration
	// Final has those of the plain port: the lookups, on every node, of every alias that a create may have taken.
	Final []Request
	// WebLinks is how many links the calls, the routed traffic and the cargo have left in the store.
	WebLinks int64
	// Visits is what each node shows for each counted link, by its alias.
	Visits map[string][]int64
	// AllVisits has the sum over the list of links, and then what each node's analytics show for all links.
	AllVisits []int64
	// Stored and Checksums are the count of links and the checksum that each node reported, at one index for each shard.
	Stored    []int64
	Checksums []string

	// Replaced counts the files that nodes have set aside after damage was done to them. FalseAlarms has any others.
	Replaced    int
	FalseAlarms []FalseAlarm

	// Stalls are the times at which the machine itself held all nodes up. They excuse nothing, but explain a long wait.
	Stalls []Span

	// Greed is nil unless the greedy clients have run.
	Greed *Greed
}

func (h *History) nodeCount() int {
	return h.Shards * int(h.Voters)
}

// Request is one request of the plain protocol, and what it got.
type Request struct {
	Node       int
	Start, End time.Duration
	// URL is set for a create, and Alias for a lookup.
	URL, Alias string
	// Status is 0 if no answer came.
	Status int
	// Body is the alias that a create got, or the URL that a lookup found. It has no final newline.
	Body string
}

func (r Request) isWrite() bool {
	return r.URL != ""
}

func (r Request) acknowledged() bool {
	return r.Status == http.StatusCreated
}

func (r Request) span() Span {
	return Span{Start: r.Start, End: r.End}
}

// answered is true of a 404 too; whether that was right is another matter.
func (r Request) answered() bool {
	return r.acknowledged() || r.Status == http.StatusOK || r.Status == http.StatusNotFound
}

func (r Request) latency() time.Duration {
	return r.End - r.Start
}

// CallKind is what a call on the web port was for.
type CallKind string

const (
	// Write is a create, an edit or a delete, which gives an edited link its next version.
	Write CallKind = "write"
	// Read opens an edited link.
	Read CallKind = "read"
	// CreateOneTime makes a link with a limit of one visit.
	CreateOneTime CallKind = "limit"
	// OpenOneTime tries to use that visit.
	OpenOneTime CallKind = "use"
	// Visit opens a link whose count of visits is checked.
	Visit CallKind = "visit"
)

// Gone is the version of a link that is deleted or used up. It is higher than any other.
const Gone = math.MaxInt

// Span is the time from the start of a request to its answer.
type Span struct {
	Start, End time.Duration
}

func (s Span) length() time.Duration {
	return s.End - s.Start
}

// Call is one request of the web port.
type Call struct {
	Kind       CallKind
	Node       int
	Start, End time.Duration
	Alias      string
	// Version is the one that was written, or that was served.
	Version int
	// Answered is false if the outcome is unknown.
	Answered bool
	// Failure is what the call got in place of an answer.
	Failure string
	// Refused is true if the call never reached its node.
	Refused bool
}

func (c Call) span() Span {
	return Span{Start: c.Start, End: c.End}
}

// Crash is an end of a process that could not save its counts.
type Crash struct {
	Node int
	// NoticedAt is when the node was started again.
	NoticedAt time.Duration
}

// FalseAlarm is a file that a node has set aside as damaged, although the drill had not damaged it.
type FalseAlarm struct {
	Node      int
	File      string
	NoticedAt time.Duration
}

// Phase says what the nodes owe their clients. It lasts until the next one starts.
type Phase struct {
	Start  time.Duration
	Duties Duties
	// HeldSince says that every node holds those of its shard's links that were acknowledged before then.
	HeldSince time.Duration
	// MaxWriteWait, if not zero, bounds each write to a node whose duty is Everything.
	MaxWriteWait time.Duration
	// OnlyMoves means that no fault is being made, while shards are added, filled or drained. A write of either port may
	// then wait for moveLimit at most.
	OnlyMoves bool
}

// Fault is one run of a scenario, from the first harm to the cluster's being whole again.
type Fault struct {
	Scenario   string
	Start, End time.Duration
}

// phaseAt gives the index of the last phase that began by then.
func (h *History) phaseAt(at time.Duration) int {
	next := sort.Search(len(h.Phases), func(i int) bool { return h.Phases[i].Start > at })
	return max(0, next-1)
}

// phasesDuring gives the phases that overlap a stretch of time.
func (h *History) phasesDuring(from, to time.Duration) []Phase {
	return h.Phases[h.phaseAt(from) : h.phaseAt(to)+1]
}

// isFinalRead reports whether a request of the web port that started then is one of the final reads.
func (h *History) isFinalRead(start time.Duration) bool {
	return h.ReadAt != 0 && start >= h.ReadAt
}

// heldThroughout reports whether every node is known to have held, all through a read, what was acknowledged at a time.
func (h *History) heldThroughout(acknowledgedAt time.Duration, read Span) bool {
	heldSince := read.Start
	for _, phase := range h.phasesDuring(read.Start, read.End) {
		heldSince = min(heldSince, phase.HeldSince)
	}
	return acknowledgedAt < heldSince
}

// mustHaveReached reports whether a node had to know of an acknowledged edit by the time that it read the alias. It is
// excused if it, or all of the link's shard, was cut off, hung or catching up.
func (h *History) mustHaveReached(edit Span, node int, alias string, read Span) bool {
	if h.isFinalRead(read.Start) {
		return true
	}

	phase := h.Phases[h.phaseAt(read.Start)]
	heldByEveryNode := edit.End < phase.HeldSince
	if heldByEveryNode && h.dutyFor(node, alias, read) != Nothing {
		return true
	}

	waitedForEveryNode := edit.length() < followerWaitLimit
	return waitedForEveryNode && h.dutyFor(node, alias, Span{Start: edit.Start, End: read.End}) == Everything
}

// faultAt gives the index of the last fault that began by then, or else of the first.
func (h *History) faultAt(at time.Duration) int {
	next := sort.Search(len(h.Faults), func(i int) bool { return h.Faults[i].Start > at })
	return max(0, next-1)
}
