package crashpoint

import (
	"os"
	"path/filepath"
	"time"
)

// HoldsVariable names the folder of a node's Holds.
const HoldsVariable = "DRILL_HOLDS"

// holdPollInterval is how often a node that is held looks whether it may go on.
const holdPollInterval = 5 * time.Millisecond

// Holds is a folder through which the drill has running nodes wait at a point, so that it can kill any of them at exactly
// that step. A request is a file, which the first node to reach the point renames.
//
// Only the goroutine that has reached the point waits. Stopping its whole process would be a fault of its own, and
// could cause an election.
type Holds string

func (h Holds) requestPath(point Point) string {
	return filepath.Join(string(h), string(point)+".requested")
}

func (h Holds) heldPath(point Point) string {
	return filepath.Join(string(h), string(point)+".held")
}

// Request has the next node that reaches the point wait there until Release.
func (h Holds) Request(point Point) error {
	return os.WriteFile(h.requestPath(point), nil, 0o600)
}

// IsHeld reports whether a node has reached the point since Request, and has not been released.
func (h Holds) IsHeld(point Point) bool {
	_, err := os.Stat(h.heldPath(point))
	return err == nil
}

// Release lets the node that is held at the point go on, if it still lives.
func (h Holds) Release(point Point) error {
	return os.Remove(h.heldPath(point))
}

// WaitIfRequested is the node's side. It returns at once unless there is a request for the point.
func (h Holds) WaitIfRequested(point Point) {
	if err := os.Rename(h.requestPath(point), h.heldPath(point)); err != nil {
		return // There is no request, or another node has taken it.
	}
	for h.IsHeld(point) {
		time.Sleep(holdPollInterval)
	}
}
