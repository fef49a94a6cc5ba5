package leader

import (
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
)

const commitTime = 3 * time.Millisecond

// sendEntries is a busy node. It gives the moment at which each of its entries was appended.
func sendEntries(c *convoy, count int) []time.Time {
	var appended []time.Time
	for range count {
		leave := c.join()
		appended = append(appended, time.Now())
		time.Sleep(commitTime)
		leave()
		time.Sleep(time.Millisecond)
	}
	return appended
}

func TestBusyNodesFallIntoStep(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var c convoy
		var nodes sync.WaitGroup
		var appended [3][]time.Time
		for node := range appended {
			nodes.Go(func() { appended[node] = sendEntries(&c, 10) })
			time.Sleep(700 * time.Microsecond)
		}
		nodes.Wait()
		assert.Subset(t, appended[1], appended[0][3:])
		assert.Subset(t, appended[2], appended[0][3:])

		started := time.Now()
		alone := sendEntries(&c, 10)
		longest := maxConvoyWait + 9*(commitTime+time.Millisecond)
		assert.LessOrEqual(t, alone[9].Sub(started), longest, "a node waits only once for others that have stopped")
	})
}
