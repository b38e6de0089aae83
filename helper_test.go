package trefoil

// This file has what the package's tests share.

import (
	"strings"
	"sync"
	"testing"

	"github.com/trefoil-cl/trefoil/internal/device"
	"github.com/trefoil-cl/trefoil/internal/device/cpu"
	"github.com/trefoil-cl/trefoil/internal/device/cuda/cudatest"
	"github.com/trefoil-cl/trefoil/internal/kerneltest"
	"github.com/trefoil-cl/trefoil/internal/runtime"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// The CPUs have several threads on any machine.
var (
	fastest     = sync.OnceValue(func() device.Device { return cpu.New(cpu.Options{Threads: 3}) })
	interpreter = sync.OnceValue(func() device.Device { return cpu.New(cpu.Options{Threads: 3, Target: "interp"}) })
)

func openOn(t testing.TB, host device.Device, cards ...device.Card) *Device {
	name := "cpu"
	if cards != nil {
		name = "gpu"
	}
	d := must(open(runtime.NewPlatform(host).WithCards(runtime.Cards{Find: func() []device.Card { return cards }}), name))
	t.Cleanup(func() { _ = d.Close() }) // some tests have
	return d
}

func eachCPU(t *testing.T, test func(*testing.T, *Device)) {
	if fastest().Info().Target != "interp" {
		t.Run("native", func(t *testing.T) { test(t, openOn(t, fastest())) })
	}
	t.Run("interp", func(t *testing.T) { test(t, openOn(t, interpreter())) })
}

func eachDevice(t *testing.T, test func(*testing.T, *Device)) {
	eachCPU(t, test)
	t.Run("simulated-gpu", func(t *testing.T) { test(t, openOn(t, fastest(), cudatest.New(1).Cards()...)) })
	t.Run("card", func(t *testing.T) { test(t, openOn(t, fastest(), kerneltest.Card(t))) })
}

func build(t testing.TB, d *Device, source string, flags ...string) *Program {
	t.Helper()
	p, err := d.Build(source, &BuildOptions{Flags: flags})
	ok(t, err)
	return p
}

func ok(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// fails wants an error that has the text, and none of OpenCL's codes.
func fails(t testing.TB, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) || !strings.HasPrefix(err.Error(), "trefoil: ") || strings.Contains(err.Error(), "CL_") {
		t.Errorf("got %v, want an error with %q", err, text)
	}
}

const saxpy = `kernel void saxpy(float a, global const float *x, global float *y) {
	size_t i = get_global_id(0);
	y[i] += a * x[i];
}`
