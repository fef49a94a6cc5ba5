package visits

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestAggregationWorksHarderAsTheBacklogGrows(t *testing.T) {
	for _, p := range []pacing{usualPacing, gentlePacing, crowdedPacing} {
		assert.Greater(t, p.stepBytes(maxBacklog), p.stepBytes(1))
		assert.Less(t, p.restAfter(time.Millisecond, maxBacklog), p.restAfter(time.Millisecond, 1))
		assert.Equal(t, aggregateInterval, p.restAfter(time.Minute, 1), "one slow step does not stop the work")
	}
}

type fixedMachine bool

func (isBusy fixedMachine) IsBusy() bool { return bool(isBusy) }

func TestAMachineIsCrowdedOnlyWhileItIsBusyAndVisitsCome(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for _, isBusy := range []bool{true, false} {
			crowd := newCrowding(func() machineMeter { return fixedMachine(isBusy) })
			assert.False(t, crowd.isCrowded(100), "it has not been measured yet")
			time.Sleep(crowdingInterval)
			assert.Equal(t, isBusy, crowd.isCrowded(90))
			time.Sleep(crowdingInterval)
			assert.False(t, crowd.isCrowded(80), "aggregation itself may be what keeps it busy")
		}
	})
}
