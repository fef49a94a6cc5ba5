package main

import (
	"context"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"github.com/skiff/skiff/internal/support/notify"
)

const (
	// heapHeadroom is how much garbage may always gather. Without it, a busy node or an import collects many times a second.
	heapHeadroom = 48 << 20
	// minimumHeap is the size that Go's collector assumes for any heap that is smaller.
	minimumHeap = 4 << 20

	heapCheckInterval = 100 * time.Millisecond
)

// keepHeapHeadroom sets how much garbage may gather, until the context ends. An operator's GOGC is left alone.
//
// Go lets garbage grow to the size of the live heap. The cache has no pointers to scan, so it is left out of that size.
func keepHeapHeadroom(ctx context.Context) {
	if os.Getenv("GOGC") != "" {
		return
	}
	samples := []metrics.Sample{{Name: "/gc/cycles/total:gc-cycles"}, {Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/heap:bytes"}}
	var lastCycle uint64
	for notify.Pause(ctx, heapCheckInterval) {
		metrics.Read(samples)
		// Between two collections, the bytes to scan grow with the garbage.
		cycle := samples[0].Value.Uint64()
		if cycle == lastCycle {
			continue
		}
		lastCycle = cycle

		liveBytes := max(minimumHeap, samples[1].Value.Uint64())
		withPointers := min(liveBytes, samples[2].Value.Uint64())
		debug.SetGCPercent(max(1, int(100*(withPointers+heapHeadroom)/liveBytes)))
	}
}
