package leader

import (
	"sync"
	"time"
)

// maxConvoyWait is about what a commit takes under load, so waiting in vain costs an entry no more than queueing behind one.
const maxConvoyWait = 5 * time.Millisecond

// convoy has the entries of busy nodes go into the log together.
//
// Each such node has one entry under way at a time. Left alone, the nodes take turns, and every entry costs each of them
// syncs and a transaction of its own. Once they leave together, they also come back together.
type convoy struct {
	mu sync.Mutex
	// underWay counts the entries that wait here, or have left and are not answered yet.
	underWay int
	// expected is how many entries a convoy waits for. It rises with underWay, and falls when a wait runs out.
	expected int
	waiting  int
	// departure is closed when those that wait may go on. It is nil while none waits.
	departure chan struct{}
}

// join returns once the entry may be appended. The function that it returns must be called when the entry has its answer.
func (c *convoy) join() (leave func()) {
	departure := c.arrive()
	select {
	case <-departure:
	case <-time.After(maxConvoyWait):
		c.departWithoutTheRest(departure)
	}
	return c.leave
}

func (c *convoy) arrive() <-chan struct{} {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.departure == nil {
		c.departure = make(chan struct{})
	}
	departure := c.departure

	c.underWay++
	c.waiting++
	c.expected = max(c.expected, c.underWay)
	if c.waiting == c.expected {
		c.depart()
	}
	return departure
}

func (c *convoy) departWithoutTheRest(departure <-chan struct{}) {
	c.mu.Lock()
	defer c.mu.Unlock()
	hasLeft := c.departure != departure
	if hasLeft {
		return
	}
	c.expected = c.waiting
	c.depart()
}

func (c *convoy) depart() {
	close(c.departure)
	c.departure = nil
	c.waiting = 0
}

func (c *convoy) leave() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.underWay--
}
