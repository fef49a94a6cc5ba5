//go:build !crashpoints

package crashpoint

import "time"

// Reach does nothing.
func Reach(Point) {}

// ClockShift gives nil.
func ClockShift() func() time.Duration { return nil }
