package pace

import (
	"runtime"
	"syscall"
	"time"
)

// saturatedShare is the share of a core's time above which it counts as saturated.
const saturatedShare = 0.85

// CoreMeter tells whether requests have kept this process's only core busy since the meter was started.
type CoreMeter struct {
	started time.Time
	used    time.Duration
}

// StartCoreMeter measures from now on.
func StartCoreMeter() CoreMeter {
	return CoreMeter{started: time.Now(), used: processorTime()}
}

// OnlyCoreIsSaturated is always false with several cores, where redirects have another to run on.
func (m CoreMeter) OnlyCoreIsSaturated() bool {
	if runtime.GOMAXPROCS(0) > 1 {
		return false
	}
	used := processorTime() - m.used
	return used.Seconds() > saturatedShare*time.Since(m.started).Seconds()
}

func processorTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // It fails only for arguments that are wrong.
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
