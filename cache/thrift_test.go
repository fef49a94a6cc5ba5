package cache

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus/testutil"
	"github.com/stretchr/testify/assert"
)

func countAllowed(t *thrift, lookups int) int {
	allowed := 0
	for range lookups {
		if t.allowsForward() {
			allowed++
		}
	}
	return allowed
}

func TestForwardsAreRationedOnlyWhileTheDatabaseIsQuick(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const many = 5000
		rationed := newThrift(time.Millisecond)
		readWithOneSlowIn := func(reads int) {
			for i := range 2000 {
				took := time.Microsecond
				if i%reads == 0 {
					took = time.Second
				}
				rationed.noteRead(took)
			}
		}

		assert.Equal(t, thriftyForwardsAtOnce, countAllowed(rationed, many))
		readWithOneSlowIn(3)
		assert.Equal(t, many, countAllowed(rationed, many))
		readWithOneSlowIn(50)
		time.Sleep(time.Second)
		assert.Equal(t, thriftyForwardsPerSecond, countAllowed(rationed, many))

		assert.Equal(t, many, countAllowed(newThrift(0), many))
	})
}

func TestALinkThatWasNotForwardedIsCachedAndEvicted(t *testing.T) {
	config := roomy
	config.SlowRead = time.Hour
	asker, owner := startPair(t, config)
	asker.thrift.allowance.SetBurst(0)
	alias := asker.aliasesOf(owner, 1)[0]

	assert.Equal(t, "old", asker.url(t, alias))
	assert.Equal(t, "old", asker.url(t, alias))
	assert.EqualValues(t, 1, asker.reads.Load())
	assert.Zero(t, owner.reads.Load())
	assert.InDelta(t, 1, testutil.ToFloat64(asker.metrics.spared), 0)

	asker.apply(alias, "new")
	assert.Equal(t, "new", asker.url(t, alias))
}
