//go:build linux && cgo

package main

import (
	"runtime"
	"runtime/metrics"
	"testing"
	"time"
)

func TestCollectorFollowsTheHeap(t *testing.T) {
	settlesAt := func(want uint64) {
		t.Helper()
		percent := []metrics.Sample{{Name: "/gc/gogc:percent"}}
		for range 10000 {
			if metrics.Read(percent); percent[0].Value.Uint64() == want {
				return
			}
			runtime.GC()
			time.Sleep(time.Millisecond) // the clean-up has a goroutine of its own
		}
		t.Fatalf("the pace is %d%%, want %d%%", percent[0].Value.Uint64(), want)
	}
	pace(0)
	settlesAt(smallHeapPercent)
	large := make([]byte, largeHeap)
	settlesAt(largeHeapPercent)
	runtime.KeepAlive(large)
	settlesAt(smallHeapPercent)
}
