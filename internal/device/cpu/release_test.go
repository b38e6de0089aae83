package cpu

import (
	"context"
	"runtime"
	"strings"
	"testing"
	"unsafe"
	"weak"

	"github.com/trefoil-cl/trefoil/internal/compile"
	"github.com/trefoil-cl/trefoil/internal/device"
)

// Names in generated code are parts of the source, so whatever keeps any of a program keeps that.
func TestThreadsKeepNothingOfAFreedProgram(t *testing.T) {
	for _, target := range Targets() {
		d := New(Options{Target: target, Threads: 1})
		source := runHotAndFree(t, d)
		runtime.GC()
		runtime.GC() // empties the pools
		if source.Value() != nil {
			t.Errorf("%s: the source of a freed program is still alive", target)
		}
		runtime.KeepAlive(d)
	}
}

func runHotAndFree(t *testing.T, d device.Device) weak.Pointer[byte] {
	source := strings.Clone("kernel void k(global int *p) { p[get_global_id(0)]++; }")
	built, log, err := compile.Build(compile.Source{Text: source}, nil)
	if err != nil {
		t.Fatal(log)
	}
	p, err := d.Load(built)
	if err != nil {
		t.Fatal(err)
	}
	defer p.Free()
	k, err := p.Kernel(built.Module.Func("k"))
	if err != nil {
		t.Fatal(err)
	}
	l := line(64, 8, buffer(t, d, 4*64))
	var cancel context.CancelFunc
	l.Context, cancel = context.WithCancel(t.Context())
	defer cancel()
	const slow = 1e9 // picoseconds for a work-item
	k.(*kernel).choose(l).heat.itemTime.Store(slow)
	if err := k.Run(l); err != nil {
		t.Fatal(err)
	}
	return weak.Make(unsafe.StringData(source))
}
