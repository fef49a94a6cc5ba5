package health

import (
	"sync"
	"time"

	"github.com/skiff/skiff/cluster/internal/limits"
)

// wakingTime is how long the leader may take to notice that a node answers again.
const wakingTime = 3 * limits.Tick

// pauseDetector notices when this process has stood still, as under SIGSTOP or in a suspended machine.
type pauseDetector struct {
	// longestGap is the longest time between two ticks that is no pause.
	longestGap time.Duration

	mu      sync.Mutex
	lastRan time.Time
	woke    time.Time
}

func (p *pauseDetector) noteRunning(now time.Time) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.hasStoodStill(now) {
		p.woke = now
	}
	p.lastRan = now
}

func (p *pauseDetector) hasStoodStill(now time.Time) bool {
	return !p.lastRan.IsZero() && now.Sub(p.lastRan) > p.longestGap
}

func (p *pauseDetector) justWoke(now time.Time) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.hasStoodStill(now) || now.Sub(p.woke) < wakingTime
}
