package drill

import (
	"net/http"
	"slices"
	"sync"
	"time"
)

const nodeCount = 3

// Request is one request of the plain protocol, and what it got. Times count from the start of the drill.
type Request struct {
	Node       int
	Start, End time.Duration
	// URL is set for a create, and Alias for a lookup.
	URL, Alias string
	// Status is 0 if no answer came. Body has no final newline.
	Status int
	Body   string
}

func (r Request) isWrite() bool { return r.URL != "" }

func (r Request) acknowledged() bool { return r.Status == http.StatusCreated }

// answered is true of a 404 too; whether that was right is another matter.
func (r Request) answered() bool {
	return r.acknowledged() || r.Status == http.StatusOK || r.Status == http.StatusNotFound
}

func (r Request) latency() time.Duration { return r.End - r.Start }

// Duty is what a node owes its clients during a phase. Whatever its duty, no answer that it gives may be wrong.
type Duty int

// The duties, the strictest first.
const (
	Everything Duty = iota
	// HeldLinks is that of a node without a quorum: to serve what it holds at once, and to refuse the rest in time.
	HeldLinks
	// Nothing is that of a node that is dead, frozen or catching up.
	Nothing
)

// Phase lasts until the next one starts.
type Phase struct {
	Start  time.Duration
	Duties [nodeCount]Duty
	// HeldSince says that every node holds the links that were acknowledged before then.
	HeldSince time.Duration
	// MaxWriteWait, if not zero, bounds each write to a node whose duty is Everything.
	MaxWriteWait time.Duration
}

// Fault is one run of a scenario, from the first harm to the cluster's being whole again.
type Fault struct {
	Scenario   string
	Start, End time.Duration
}

// History is all that a drill saw.
type History struct {
	Requests []Request
	Phases   []Phase
	Faults   []Fault
	// Final has the lookups, on every node, of every alias that a create may have taken, after all else had ended.
	Final []Request
	// Stored and Checksums are what each replica reported at one index, at the end.
	Stored    []int64
	Checksums []string
}

// during gives the phases that a request overlaps.
func (h *History) during(r Request) []Phase {
	after := func(at time.Duration) int {
		i, _ := slices.BinarySearchFunc(h.Phases, at, func(p Phase, at time.Duration) int {
			if p.Start <= at {
				return -1
			}
			return 1
		})
		return i
	}
	return h.Phases[max(0, after(r.Start)-1):after(r.End)]
}

// recorder gathers requests from many goroutines.
type recorder struct {
	mu       sync.Mutex
	requests []Request
}

func (r *recorder) add(request Request) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.requests = append(r.requests, request)
}
