package visits

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestAggregationWorksHarderAsTheBacklogGrows(t *testing.T) {
	for _, p := range []pacing{usualPacing, gentlePacing} {
		assert.Greater(t, p.stepBytes(maxBacklog), p.stepBytes(1))
		assert.Less(t, p.restAfter(time.Millisecond, maxBacklog), p.restAfter(time.Millisecond, 1))
		assert.Equal(t, aggregateInterval, p.restAfter(time.Minute, 1), "one slow step does not stop the work")
	}
}
