package main

// This file is trefoil devices, and opens the device that another command names.

import (
	"fmt"
	"os"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/trefoil-cl/trefoil"
	"github.com/trefoil-cl/trefoil/internal/platform"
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

const deviceHelp = "run on `DEVICE`: cpu, gpu, or another name that 'trefoil devices' lists"

// newContext returns a context of the CPU.
func newContext() (*runtime.Context, *runtime.Device, error) { return newContextOn("cpu") }

func newContextOn(name string) (*runtime.Context, *runtime.Device, error) {
	return platform.Open(platform.Default(), name, status.Above(os.Stdout))
}

func listDevices() error {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "DEVICE\tTARGET\tTHREADS\tMEMORY\tLOCAL MEMORY\tLARGEST GROUP\tNAME")
	for _, d := range trefoil.Devices() {
		if d.Err != nil {
			fmt.Fprintf(os.Stderr, "trefoil: %s cannot be used: %v\n", d.Name, d.Err)
			continue
		}
		fmt.Fprintf(table, "%s\t%s\t%d\t%.1f GiB\t%d KiB\t%d\t%s\n", d.Model, d.Target, d.ComputeUnits,
			float64(d.Memory)/(1<<30), d.LocalMemory>>10, d.MaxGroupSize, d.Name)
	}
	return table.Flush()
}
