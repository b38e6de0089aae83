package main

import (
	"fmt"
	"os"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/trefoil-cl/trefoil/internal/cl"
	"github.com/trefoil-cl/trefoil/internal/device/cpu"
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

func newPlatform() *runtime.Platform { return runtime.NewPlatform(cpu.New(cpu.Options{})) }

// newContext returns a context of the default device.
func newContext() (*runtime.Context, *runtime.Device, error) {
	platform := newPlatform()
	devices, err := platform.Devices(cl.DeviceTypeDefault)
	if err != nil {
		return nil, nil, err
	}
	// A failure comes back from the call that waits for it, and need not be announced as well.
	context, err := platform.NewContext(devices, runtime.ContextOptions{Notify: func(string) {}})
	return context, devices[0], err
}

func listDevices() error {
	devices, err := newPlatform().Devices(cl.DeviceTypeAll)
	if err != nil {
		return err
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "DEVICE\tTARGET\tTHREADS\tMEMORY\tLOCAL MEMORY\tLARGEST GROUP")
	for _, d := range devices {
		info := d.Describe()
		fmt.Fprintf(table, "%s\t%s\t%d\t%.1f GiB\t%d KiB\t%d\n",
			info.Name, info.Target, info.ComputeUnits, float64(info.GlobalMemory)/(1<<30), info.LocalMemory>>10, info.MaxGroupSize)
	}
	return table.Flush()
}
