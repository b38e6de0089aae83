// Package platform has this machine's devices under the names that the command line and the Go API share.
package platform

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"

	"github.com/trefoil-cl/trefoil/internal/cl"
	"github.com/trefoil-cl/trefoil/internal/device/cpu"
	"github.com/trefoil-cl/trefoil/internal/device/cuda"
	"github.com/trefoil-cl/trefoil/internal/runtime"
)

// Default returns the CPU and the GPUs. A process has one, since the CPU's threads last as long as it does.
var Default = sync.OnceValue(func() *runtime.Platform {
	return runtime.NewPlatform(cpu.New(cpu.Options{})).WithCards(runtime.Cards{Find: cuda.Cards})
})

// DeviceName returns the name of a device by its place among all, of which the CPU is the first.
func DeviceName(index int) string {
	if index == 0 {
		return "cpu"
	}
	return fmt.Sprint("gpu:", index-1)
}

// FullName returns the name that DeviceName has for a device.
func FullName(name string) string {
	if name == "gpu" {
		return "gpu:0"
	}
	return name
}

// Find returns the device of that name. For the CPU it looks for no GPU.
func Find(p *runtime.Platform, name string) (*runtime.Device, error) {
	wanted := uint64(cl.DeviceTypeAll)
	if name = FullName(name); name == "cpu" {
		wanted = cl.DeviceTypeCPU
	}
	devices, err := p.Devices(wanted)
	if err != nil {
		return nil, err
	}
	var names []string
	for i, d := range devices {
		if names = append(names, DeviceName(i)); names[i] == name {
			return d, nil
		}
	}
	if len(devices) == 1 && strings.HasPrefix(name, "gpu:") {
		return nil, errors.New("there is no GPU: Trefoil needs NVIDIA's driver, and a card of compute capability 7.0 or later")
	}
	return nil, fmt.Errorf("there is no device '%s'; there is %s", name, strings.Join(names, ", "))
}

// Open returns a context of one device, whose kernels print to output.
func Open(p *runtime.Platform, name string, output io.Writer) (*runtime.Context, *runtime.Device, error) {
	device, err := Find(p, name)
	if err != nil {
		return nil, nil, err
	}
	// A failure comes back from the call that waits for it, and need not be announced as well.
	context, err := p.NewContext([]*runtime.Device{device}, runtime.ContextOptions{Notify: func(string) {}, Output: output})
	return context, device, err
}
