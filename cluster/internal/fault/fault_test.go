package fault_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/skiff/skiff/cluster/internal/fault"
	"github.com/skiff/skiff/internal/damage"
)

func TestAnErrorKeepsItsMeaningBetweenNodes(t *testing.T) {
	causes := []error{
		fault.ErrOverloaded, fault.ErrDiskLow, fault.ErrRefused, fault.ErrRemoved, fault.ErrCopiedFolder, fault.ErrClock, damage.ErrFound,
	}
	for _, cause := range causes {
		_, arrived := fault.Pack(0, cause).Unpack()
		assert.ErrorIs(t, arrived, cause)
		assert.NotErrorIs(t, arrived, fault.ErrTryAgain)

		_, arrived = fault.Pack(0, fault.TryAgain(cause)).Unpack()
		assert.ErrorIs(t, arrived, fault.ErrTryAgain, "caused by %q", cause)
	}
}
