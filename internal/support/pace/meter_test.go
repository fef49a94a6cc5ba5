package pace

import (
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestOnlyASingleCoreThatIsBusyCountsAsSaturated(t *testing.T) {
	secondAgo := time.Now().Add(-time.Second)
	busy := CoreMeter{started: secondAgo, used: processorTime() - time.Minute}
	idle := CoreMeter{started: secondAgo, used: processorTime()}

	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	assert.True(t, busy.OnlyCoreIsSaturated())
	assert.False(t, idle.OnlyCoreIsSaturated())
	runtime.GOMAXPROCS(2)
	assert.False(t, busy.OnlyCoreIsSaturated())
}
