package cpu

// This file has what the package's tests share.

import (
	"testing"

	"github.com/trefoil-cl/trefoil/internal/compile"
	"github.com/trefoil-cl/trefoil/internal/device"
	"github.com/trefoil-cl/trefoil/internal/hostmem"
	"github.com/trefoil-cl/trefoil/internal/ir"
	"github.com/trefoil-cl/trefoil/internal/target/abi"
)

func load(t testing.TB, d device.Device, text string) *kernel {
	t.Helper()
	return loadProgram(t, d, &compile.Program{Module: ir.MustParse(text), Optimise: true})
}

func loadProgram(t testing.TB, d device.Device, built *compile.Program) *kernel {
	t.Helper()
	p, err := d.Load(built)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(p.Free)
	k, err := p.Kernel(built.Module.Func("k"))
	if err != nil {
		t.Fatal(err)
	}
	return k.(*kernel)
}

func alloc(t testing.TB, _ device.Device, size int) []byte {
	t.Helper()
	memory, err := hostmem.Alloc(size)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(memory.Free)
	return memory.Bytes()
}

func line(global, local uint64, args ...device.Arg) *device.Launch {
	return &device.Launch{Dims: 1, Global: [3]uint64{global, 1, 1}, Local: [3]uint64{local, 1, 1}, Args: args}
}

func eachTarget(t *testing.T, test func(t *testing.T, d device.Device)) {
	for _, target := range Targets() {
		t.Run(target, func(t *testing.T) { test(t, New(Options{Target: target, Threads: 3})) })
	}
}

const emptyKernel = "kernel @k() {\nreturn\n}"

// fake is code that calls a function for each run of groups.
type fake func(*abi.Group) error

func (fake) privateBytes([3]uint64) int { return 0 }

func (f fake) run(t *thread) error { return f(&t.Group) }

func (fake) free() {}

func fakeDevice(threads int, code fake) device.Device {
	c := New(Options{Threads: threads}).(*cpu)
	c.engine = &engine{name: "fake", build: func(*request) (executable, error) { return code, nil }}
	return c
}
