package pace

import (
	"testing"

	"github.com/prometheus/procfs"
	"github.com/stretchr/testify/assert"
)

func TestAMachineIsBusyOnlyIfItsCoresWork(t *testing.T) {
	before := procfs.CPUStat{User: 100, Idle: 5000}
	assert.True(t, wasBusyBetween(before, procfs.CPUStat{User: 105, System: 4, Idle: 5001}))
	assert.False(t, wasBusyBetween(before, procfs.CPUStat{User: 105, Iowait: 4, Idle: 5001}))
	assert.False(t, wasBusyBetween(procfs.CPUStat{}, procfs.CPUStat{}), "there is no /proc")
}
