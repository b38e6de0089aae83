package cpu

import (
	"testing"

	"github.com/trefoil-cl/trefoil/internal/compile"
	"github.com/trefoil-cl/trefoil/internal/device"
)

// loadSource returns the kernel k of a program in OpenCL C.
func loadSource(t testing.TB, d device.Device, text string) *kernel {
	t.Helper()
	built, log, err := compile.Build(compile.Source{Text: text}, nil)
	if err != nil {
		t.Fatal(log)
	}
	return loadProgram(t, d, built)
}

func buffer(t testing.TB, d device.Device, size int) device.Arg {
	return device.Arg{Memory: alloc(t, d, size)}
}
