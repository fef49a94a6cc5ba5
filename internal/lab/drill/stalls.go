package drill

import (
	"context"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/skiff/skiff/internal/support/notify"
)

const (
	stallProbeInterval = 50 * time.Millisecond
	// shortestStall is far more than a sync and a wake-up take on a machine that is well.
	shortestStall = 100 * time.Millisecond
)

// stallWatch tells a slow machine from a slow cluster. It syncs a file beside the nodes' folders again and again, and notes
// when that comes late.
type stallWatch struct {
	cancel   context.CancelFunc
	watching sync.WaitGroup
	stalls   []Span
}

func watchForStalls(ctx context.Context, folder string, clock *clock) (*stallWatch, error) {
	probe, err := os.Create(filepath.Join(folder, "stall-probe"))
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	w := &stallWatch{cancel: cancel}
	w.watching.Go(func() {
		defer probe.Close()
		w.watch(ctx, probe, clock)
	})
	return w, nil
}

// watch ends if the probe can't be written. The nodes share its disk, and report that themselves.
func (w *stallWatch) watch(ctx context.Context, probe *os.File, clock *clock) {
	for {
		due := clock.now() + stallProbeInterval
		if !notify.Pause(ctx, stallProbeInterval) {
			return
		}
		if _, err := probe.WriteAt([]byte{1}, 0); err != nil {
			return
		}
		if err := probe.Sync(); err != nil {
			return
		}
		delay := Span{Start: due, End: clock.now()}
		if delay.length() >= shortestStall {
			w.stalls = append(w.stalls, delay)
		}
	}
}

// stop gives the stalls in the order of time.
func (w *stallWatch) stop() []Span {
	w.cancel()
	w.watching.Wait()
	return w.stalls
}
