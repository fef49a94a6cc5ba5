package crashpoint

import (
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/google/renameio/v2"
)

// ClockVariable names the file of a node's Clock.
const ClockVariable = "DRILL_CLOCK"

// clockPollInterval is how late a node's clock may jump.
const clockPollInterval = 20 * time.Millisecond

// Clock is a file through which the drill makes the clock of one running node jump. The machine's own clock is shared by all.
type Clock string

// Set says how far the node's clock is ahead from now on.
func (c Clock) Set(shift time.Duration) error {
	return renameio.WriteFile(string(c), []byte(shift.String()), 0o600)
}

// Follow is the node's side. It gives a function that tells the present shift, for as long as the process lives.
func (c Clock) Follow() func() time.Duration {
	var shift atomic.Int64
	shift.Store(int64(c.read()))
	go func() {
		for range time.Tick(clockPollInterval) {
			shift.Store(int64(c.read()))
		}
	}()
	return func() time.Duration { return time.Duration(shift.Load()) }
}

// read gives 0 until the first Set.
func (c Clock) read() time.Duration {
	text, _ := os.ReadFile(filepath.Clean(string(c)))
	shift, _ := time.ParseDuration(string(text))
	return shift
}
