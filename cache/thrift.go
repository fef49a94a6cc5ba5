package cache

import (
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"
)

const (
	// While its own database is quick, a node forwards this many lookups a second, and may save some up for a peak. That keeps
	// the caches partitioned under a light load, and costs a saturated node little.
	thriftyForwardsPerSecond = 100
	thriftyForwardsAtOnce    = 2000

	// The share of slow reads is a moving average over about the last smoothingReads.
	smoothingReads = 256
	// wholeShare stands for 100%. The database counts as slow once a tenth of the reads are.
	wholeShare   = 1 << 20
	maxSlowShare = wholeShare / 10
)

// thrift decides whether a lookup is worth its trip to the owner. A trip spares the disk, but takes several times the
// processor time of a read whose pages are in memory.
type thrift struct {
	// slowRead is from which duration a read counts as slow. With zero, every lookup is forwarded.
	slowRead  time.Duration
	allowance *rate.Limiter
	// slowShare goes by counts and not by a mean, as a busy node holds up the odd read for a long time.
	slowShare atomic.Int64
}

func newThrift(slowRead time.Duration) *thrift {
	return &thrift{slowRead: slowRead, allowance: rate.NewLimiter(thriftyForwardsPerSecond, thriftyForwardsAtOnce)}
}

func (t *thrift) allowsForward() bool {
	return t.slowRead == 0 || t.slowShare.Load() >= maxSlowShare || t.allowance.Allow()
}

// noteRead takes the time of a read of this node's database. Of two at the same instant one may be lost, which does no harm.
func (t *thrift) noteRead(took time.Duration) {
	var sample int64
	if took >= t.slowRead {
		sample = wholeShare
	}
	share := t.slowShare.Load()
	t.slowShare.Store(share + (sample-share)/smoothingReads)
}
