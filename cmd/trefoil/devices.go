package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/trefoil-cl/trefoil/internal/cl"
	"github.com/trefoil-cl/trefoil/internal/device/cpu"
	"github.com/trefoil-cl/trefoil/internal/device/cuda"
	"github.com/trefoil-cl/trefoil/internal/runtime"
)

func newDevicesCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "devices",
		Short: "List the devices that run kernels",
		Args:  cobra.NoArgs,
		RunE:  func(*cobra.Command, []string) error { return listDevices() },
	}
}

func newPlatform() *runtime.Platform {
	return runtime.NewPlatform(cpu.New(cpu.Options{})).WithCards(runtime.Cards{Find: cuda.Cards})
}

const deviceHelp = "run on `DEVICE`: cpu, gpu, or another name that 'trefoil devices' lists"

// deviceName returns the name of a device by its place among all, of which the CPU is the first.
func deviceName(index int) string {
	if index == 0 {
		return "cpu"
	}
	return fmt.Sprint("gpu:", index-1)
}

func findDevice(platform *runtime.Platform, name string) (*runtime.Device, error) {
	wanted := uint64(cl.DeviceTypeAll)
	switch name {
	case "cpu":
		wanted = cl.DeviceTypeCPU
	case "gpu":
		name = "gpu:0"
	}
	devices, err := platform.Devices(wanted)
	if err != nil {
		return nil, err
	}
	var names []string
	for i, d := range devices {
		if names = append(names, deviceName(i)); names[i] == name {
			return d, nil
		}
	}
	if len(devices) == 1 && strings.HasPrefix(name, "gpu:") {
		return nil, errors.New("there is no GPU: Trefoil needs NVIDIA's driver, and a card of compute capability 7.0 or later")
	}
	return nil, fmt.Errorf("there is no device '%s'; there is %s", name, strings.Join(names, ", "))
}

// newContext returns a context of the CPU.
func newContext() (*runtime.Context, *runtime.Device, error) { return newContextOn("cpu") }

func newContextOn(name string) (*runtime.Context, *runtime.Device, error) {
	return openContext(newPlatform(), name, os.Stdout)
}

// openContext takes the place for what kernels print.
func openContext(platform *runtime.Platform, name string, output io.Writer) (*runtime.Context, *runtime.Device, error) {
	device, err := findDevice(platform, name)
	if err != nil {
		return nil, nil, err
	}
	// A failure comes back from the call that waits for it, and need not be announced as well.
	context, err := platform.NewContext([]*runtime.Device{device}, runtime.ContextOptions{Notify: func(string) {}, Output: output})
	return context, device, err
}

func listDevices() error {
	devices, err := newPlatform().Devices(cl.DeviceTypeAll)
	if err != nil {
		return err
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "DEVICE\tTARGET\tTHREADS\tMEMORY\tLOCAL MEMORY\tLARGEST GROUP\tNAME")
	for i, d := range devices {
		info := d.Describe()
		if info.Unavailable != nil {
			fmt.Fprintf(os.Stderr, "trefoil: %s cannot be used: %v\n", deviceName(i), info.Unavailable)
			continue
		}
		fmt.Fprintf(table, "%s\t%s\t%d\t%.1f GiB\t%d KiB\t%d\t%s\n", info.Name, info.Target, info.ComputeUnits,
			float64(info.GlobalMemory)/(1<<30), info.LocalMemory>>10, info.MaxGroupSize, deviceName(i))
	}
	return table.Flush()
}
