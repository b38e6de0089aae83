package check_test

// This file tests that a fault is reported while its launch is still running.

import (
	"encoding/binary"
	"sync/atomic"
	"testing"
	"time"
	"unsafe"

	"github.com/trefoil-cl/trefoil/internal/check"
	"github.com/trefoil-cl/trefoil/internal/device"
	"github.com/trefoil-cl/trefoil/internal/hostmem"
)

// The kernel goes on until it is reported.
func TestEndlessLaunchIsReported(t *testing.T) {
	source := build(t, "endless.cl", `kernel void k(volatile global uint *p) { while (!p[0]) p[1] += 1 + p[2]; }`)
	block := must(hostmem.Alloc(8))
	defer block.Free()
	b, count := newBench("", 1), uint64(0)
	b.SetPatience(time.Millisecond)
	b.Report = func(findings []check.Finding) {
		count += findings[0].Count
		atomic.StoreUint32((*uint32)(unsafe.Pointer(&block.Bytes()[0])), 1)
	}
	program := must(b.Load(source))
	defer program.Free()
	one := [3]uint64{1, 1, 1}
	if err := must(program.Kernel(source.Module.Func("k"))).Run(&device.Launch{
		Dims: 1, Global: one, Local: one, Args: []device.Arg{{Memory: block.Bytes()}},
	}); err != nil {
		t.Fatal(err)
	}
	if rounds := binary.LittleEndian.Uint32(block.Bytes()[4:]); count != uint64(rounds) {
		t.Errorf("%d faults were counted in %d rounds", count, rounds)
	}
}
