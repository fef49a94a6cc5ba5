//go:build crashpoints

package crashpoint

import (
	"os"
	"syscall"
	"time"
)

// Reach ends the process as kill -9 does, if Variable names the point. It waits if the drill has asked for that
// through its Holds.
func Reach(point Point) {
	if os.Getenv(Variable) == string(point) {
		_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
		select {}
	}
	if folder := os.Getenv(HoldsVariable); folder != "" {
		Holds(folder).WaitIfRequested(point)
	}
}

// ClockShift follows the Clock that ClockVariable names. It gives nil if that names none.
func ClockShift() func() time.Duration {
	path := os.Getenv(ClockVariable)
	if path == "" {
		return nil
	}
	return Clock(path).Follow()
}
