//go:build linux && cgo

package main

// This file captures a C program's launches through the built library.

import (
	"math"
	"path/filepath"
	"strings"
	"testing"

	"github.com/trefoil-cl/trefoil/internal/capture"
	"github.com/trefoil-cl/trefoil/internal/cl"
	"github.com/trefoil-cl/trefoil/internal/device/cpu"
	"github.com/trefoil-cl/trefoil/internal/runtime"
	"github.com/trefoil-cl/trefoil/internal/testenv"
)

// testCapture saves every launch of a C program, which must still pass, and runs each again.
func testCapture(t *testing.T) {
	testenv.File(t, icdHeader, "ocl-icd-opencl-dev")
	host := filepath.Join(t.TempDir(), "host")
	run(t, "cc", "-o", host, "testdata/api.c", "-lOpenCL", "-lm", "-pthread")
	order := capture.Order{Folder: t.TempDir(), Launches: []capture.Span{{First: 1, Last: math.MaxInt}}, Limit: 100}
	cases := []string{"programs", "spirv", "images"}
	outcome, err := order.Place(func(variable string) {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
		for _, c := range cases {
			run(t, host, c)
		}
	})
	if err != nil || outcome.Failed > 0 || len(outcome.Saved) < 2 {
		t.Fatalf("got %+v, %v", outcome, err)
	}
	platform := runtime.NewPlatform(cpu.New(cpu.Options{}))
	context, _ := platform.NewContextOfType(cl.DeviceTypeCPU, runtime.ContextOptions{})
	devices, _ := platform.Devices(cl.DeviceTypeCPU)
	for _, name := range outcome.Saved {
		l, err := capture.Load(filepath.Join(order.Folder, name), 1<<30)
		if err != nil {
			t.Fatal(err)
		}
		linked, log, err := l.Program.Build()
		if err == nil {
			_, err = l.Run(context, devices[0], linked)
		}
		if err != nil {
			t.Errorf("%s: %v\n%s", name, err, log)
		}
	}
}
