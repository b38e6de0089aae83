//go:build linux && cgo

package main

import (
	"runtime"
	"runtime/metrics"
	"testing"
	"time"
)

func metric(name string) int {
	sample := []metrics.Sample{{Name: name}}
	metrics.Read(sample)
	return int(sample[0].Value.Uint64())
}

func TestCollectorAddsAConstant(t *testing.T) {
	t.Setenv("GOGC", "")
	paceCollector()
	for tries := 0; metric("/gc/gogc:percent") != usualPercent; tries++ {
		if tries == 10000 {
			t.Fatalf("the pace stays at %d%%", metric("/gc/gogc:percent"))
		}
		runtime.GC()
		time.Sleep(time.Millisecond) // the clean-up has a goroutine of its own
	}
	for _, size := range []int{0, 6 << 20, 40 << 20} {
		held := make([]byte, size)
		runtime.GC()
		live := metric("/gc/heap/live:bytes")
		if room := metric("/gc/heap/goal:bytes") - live; room < ballastSize+size || room > live+4<<20 {
			t.Errorf("with %d bytes held, the heap may grow by %d", size, room)
		}
		runtime.KeepAlive(held)
	}
}
