//go:build crashpoints

package crashpoint

import (
	"os"
	"syscall"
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
