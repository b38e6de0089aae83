package main

// This file is trefoil doctor.

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/trefoil-cl/trefoil"
	"github.com/trefoil-cl/trefoil/internal/diag"
	"github.com/trefoil-cl/trefoil/internal/doctor"
)

func newDoctorCommand() *cobra.Command {
	d := &doctor.Doctor{Out: status.Above(os.Stdout), Doing: status.Set}
	c := &cobra.Command{
		Use:   "doctor",
		Short: "Find out why a program has no OpenCL platform",
		Long: `Examine the processor, NVIDIA's driver, the registered OpenCL drivers and the loaders, and run a test kernel
on every device of every platform. The exit status is 1 if something is broken.`,
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error { return examine(d) },
	}
	c.Flags().DurationVar(&d.Limit, "timeout", 30*time.Second, "give each driver this much `TIME` to load, to build and to run")
	return c
}

func examine(d *doctor.Doctor) error {
	defer status.Start("starting")()
	fmt.Fprintln(d.Out, "trefoil", version())
	d.Processor()
	d.NVIDIA()
	d.Section("Trefoil's own devices, which need no registering for this command")
	for _, info := range trefoil.Devices() {
		status.Set("running a kernel on %s", info.Name)
		d.Tried(fmt.Sprintf("%s, %s (%s)", info.Name, info.Model, info.Target), runTestKernel(info.Name, d.Limit))
	}
	if _, err := findLibrary(); err != nil {
		d.Note("'trefoil install', 'exec' and 'check' will not work: %v", err)
	}
	d.Loader(d.Drivers())
	if d.Problems() > 0 {
		fmt.Fprintf(d.Out, "\n%s.\n", diag.Count(d.Problems(), "problem"))
		return exitStatus(1)
	}
	fmt.Fprintln(d.Out, "\nNo problems.")
	return nil
}

func runTestKernel(name string, limit time.Duration) error {
	device, err := trefoil.Open(name)
	if err != nil {
		return err
	}
	defer device.Close()
	program, err := device.Build(doctor.Source, nil)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), limit)
	defer cancel()
	out := make([]int32, doctor.Items)
	if err := program.Run(ctx, doctor.Kernel, trefoil.Range(len(out)), out); err != nil {
		return err
	}
	return doctor.Check(out)
}
