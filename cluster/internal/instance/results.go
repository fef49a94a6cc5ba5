package instance

import (
	"encoding/binary"
	"sync"

	"github.com/cespare/xxhash/v2"
)

const (
	// keptResults covers some seconds of the busiest log.
	keptResults = 4096
	// reportedResults covers the time between two polls.
	reportedResults = 256
)

// Results remembers a hash of what each of the latest entries gave. Sound replicas give the same results, so comparing those finds
// damage at the moment that it matters, wherever it lies: a replica that has lost a key, say, refuses an edit that the others make.
type Results struct {
	mu sync.Mutex
	// hashes has the entries after the index since, up to last. Each lies at its index modulo the length.
	hashes      [keptResults]uint64
	since, last uint64
}

// Span is the entries after one index, up to another. The numbers of its fields travel between nodes.
type Span struct {
	After   uint64 `cbor:"1,keyasint"`
	Through uint64 `cbor:"2,keyasint"`
}

// ResultSum sums up the results of a Span. The numbers of its fields travel between nodes.
type ResultSum struct {
	Span Span   `cbor:"1,keyasint"`
	Sum  uint64 `cbor:"2,keyasint"`
}

func (r *Results) note(index uint64, result []byte, wasSkipped bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	// Raft does not pass on the no-op entry that begins a term. Forgetting all before that gap is simpler than filling it.
	if index != r.last+1 {
		r.since = index - 1
	}
	r.last = index
	if wasSkipped {
		r.since = index
		return
	}

	hash := xxhash.New()
	_, _ = hash.Write(binary.BigEndian.AppendUint64(nil, index)) // A hash accepts every write.
	_, _ = hash.Write(result)
	r.hashes[index%keptResults] = hash.Sum64()
	if r.last-r.since > keptResults {
		r.since = r.last - keptResults
	}
}

func (r *Results) forget() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.since = r.last
}

// Latest sums up the newest results.
func (r *Results) Latest() ResultSum {
	r.mu.Lock()
	defer r.mu.Unlock()
	count := min(r.last-r.since, reportedResults)
	span := Span{After: r.last - count, Through: r.last}
	return ResultSum{Span: span, Sum: r.sumOf(span)}
}

// Sum reports false unless this node knows the result of every entry of the span.
func (r *Results) Sum(span Span) (sum uint64, isKnown bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if span.After < r.since || span.Through > r.last {
		return 0, false
	}
	return r.sumOf(span), true
}

func (r *Results) sumOf(span Span) uint64 {
	var sum uint64
	for index := span.After + 1; index <= span.Through; index++ {
		sum += r.hashes[index%keptResults]
	}
	return sum
}
