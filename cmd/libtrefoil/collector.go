//go:build linux && cgo

package main

// This file paces Go's collector. Little of the heap stays alive, so by default it would run after every
// few builds, and take a quarter of their time.

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

const (
	// A small heap may grow to 16 MiB, or to five times what is alive. A large one may double, as usual.
	smallHeapPercent = 400
	largeHeapPercent = 100
	largeHeap        = 8 << 20
)

func paceCollector() {
	if os.Getenv("GOGC") == "" {
		pace(0)
	}
}

// pace sets the collector's pace for the heap as it is, now and after each collection.
func pace(current int) {
	wanted := smallHeapPercent
	if current != 0 && liveHeap() >= largeHeap {
		wanted = largeHeapPercent
	}
	if wanted != current {
		debug.SetGCPercent(wanted)
	}
	runtime.AddCleanup(new(*byte), pace, wanted)
}

func liveHeap() uint64 {
	sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}
