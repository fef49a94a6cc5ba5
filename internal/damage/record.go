package damage

import (
	"errors"
	"log/slog"
	"slices"
	"sync"
)

// maxFindings bounds the memory and the log of a node whose whole disk has gone bad.
const maxFindings = 10_000

// Record has what a node has found in its database since that was last replaced. It is safe for concurrent use.
type Record struct {
	logger *slog.Logger

	mu sync.Mutex
	// findings are in the order in which they were found. The set isKnown has the same.
	findings []Finding
	isKnown  map[Finding]bool
}

// NewRecord returns a Record that logs each finding once.
func NewRecord(logger *slog.Logger) *Record {
	return &Record{logger: logger, isKnown: map[Finding]bool{}}
}

// Note keeps the Finding in an error, if it has one, and returns the error as it is.
func (r *Record) Note(err error) error {
	finding, isFinding := errors.AsType[Finding](err)
	if isFinding && r.add(finding) {
		r.logger.Error("found damage in the database", "what", string(finding))
	}
	return err
}

func (r *Record) add(finding Finding) (isNew bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.isKnown[finding] || len(r.findings) == maxFindings {
		return false
	}
	r.isKnown[finding] = true
	r.findings = append(r.findings, finding)
	return true
}

// Count is 0 for a database in which nothing has been found.
func (r *Record) Count() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return len(r.findings)
}

// First gives up to limit of the findings, the oldest first.
func (r *Record) First(limit int) []Finding {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.findings[:min(limit, len(r.findings))])
}

// Clear is for when the database has been replaced.
func (r *Record) Clear() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.findings = nil
	r.isKnown = map[Finding]bool{}
}
