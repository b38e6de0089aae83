package main

import (
	"fmt"
	"os"

	"github.com/trefoil-cl/trefoil/internal/capture"
	"github.com/trefoil-cl/trefoil/internal/cl"
	"github.com/trefoil-cl/trefoil/internal/device/cpu"
	"github.com/trefoil-cl/trefoil/internal/runtime"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// host is an OpenCL program with the ICD's part built in. It launches the named kernels of host.cl on
// one buffer of 4 bytes, prints that, and at the word "fail" exits with 7.
func host() {
	platform := runtime.NewPlatform(cpu.New(cpu.Options{}))
	platform.Observe(capture.FollowOrder())
	devices := must(platform.Devices(cl.DeviceTypeAll))
	context := must(platform.NewContext(devices, runtime.ContextOptions{}))
	queue := must(context.NewQueue(devices[0], 0))
	program := context.NewProgram("", string(must(os.ReadFile("host.cl"))))
	must(0, program.Build("-I include -D STEP=1", nil))
	data := []byte{0, 1, 2, 3}
	buffer := must(context.NewBuffer(nil, cl.MemUseHostPtr, 4, data))
	for _, name := range os.Args[1:] {
		if name == "fail" {
			os.Exit(7)
		}
		kernel := must(program.NewKernel(name))
		must(0, kernel.SetMem(0, buffer))
		must(queue.Launch(kernel, runtime.Range{Dims: 1, Global: []uint64{4}}, runtime.When{Block: true}))
	}
	fmt.Printf("%d\n", data)
}
