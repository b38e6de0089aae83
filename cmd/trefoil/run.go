package main

// This file is trefoil run.

import (
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/trefoil-cl/trefoil/internal/capture"
	"github.com/trefoil-cl/trefoil/internal/runtime"
)

type runCommand struct {
	launchFlags
	device string
	repeat int
}

func newRunCommand(buildArgs []string) *cobra.Command {
	r := &runCommand{launchFlags: launchFlags{buildArgs: buildArgs}}
	c := &cobra.Command{
		Use:   "run FILE --global N[,N[,N]] [build options] name=value...",
		Short: "Run a kernel, with arguments from the command line",
		Long: `Run a kernel of an OpenCL C file, a SPIR-V module or a program binary. Give each parameter a value by name:

  scalar, vector, struct   n=1000  scale=0.5  origin=1,2,3,4
  buffer, image            a list        x=1,2,3
                           a generator   x=zeros  ones  range  random  (x=zeros:1024, x=random:64,64)
                           a file        x=data.npy  photo.png  bytes.raw
  local pointer            tile=256  (elements)
  sampler                  s=linear,repeat,normalized

A generator without a size makes one element for each work-item. What the kernel changed is printed,
unless -o saves results. A parameter that is saved needs no value: it starts as zeros.

FILE may also be a capture. It needs no other arguments, and those that are given replace its own.

` + buildOptionsHelp,
		Example: `  trefoil run examples/saxpy.cl --global 8 a=2 x=range y=ones
  trefoil run examples/knot.cl --global 1280,720 -o knot.png`,
		Args: needsFile,
		RunE: func(_ *cobra.Command, args []string) error { return r.run(args[0], args[1:]) },
	}
	r.declare(c)
	r.declareOutputs(c)
	c.Flags().StringVar(&r.device, "device", "cpu", deviceHelp)
	c.Flags().IntVar(&r.repeat, "repeat", 0, "time `N` more runs, each from the same inputs")
	return c
}

func (r *runCommand) run(path string, values []string) error {
	context, device, err := newContextOn(r.device)
	if err != nil {
		return err
	}
	j, err := r.read(context, device, path, values)
	if err != nil {
		return err
	}
	times, err := j.run(context, device, r.repeat, os.Stdout)
	if err == nil {
		reportTimes(j.buildTime, times)
	}
	return err
}

// run runs the launch once and repeat times more, delivers its results, and returns the times.
func (j *job) run(context *runtime.Context, device *runtime.Device, repeat int, output io.Writer) ([]time.Duration, error) {
	replay, err := j.launch.Prepare(context, device, j.linked)
	if err != nil {
		return nil, withSignature(err, j.kernel)
	}
	defer replay.Close()
	stop := status.Start("running " + j.kernel.Name)
	times, err := timeRuns(replay, repeat)
	stop()
	if err != nil {
		return nil, err
	}
	after, err := replay.Contents()
	if err != nil {
		return nil, err
	}
	return times, j.args.Deliver(after, output, os.Stderr)
}

func timeRuns(replay *capture.Replay, repeat int) ([]time.Duration, error) {
	var times []time.Duration
	for {
		start := time.Now()
		if err := replay.Run(); err != nil {
			return nil, err
		}
		times = append(times, time.Since(start))
		if err := replay.CheckEnds(); err != nil || len(times) > repeat {
			return times, err
		}
		status.Set("timing run %d of %d", len(times), repeat)
		if err := replay.Reset(); err != nil {
			return nil, err
		}
	}
}

func reportTimes(build time.Duration, runs []time.Duration) {
	fmt.Fprintf(os.Stderr, "build %s, run %s (with code generation)", formatDuration(build), formatDuration(runs[0]))
	if later := slices.Sorted(slices.Values(runs[1:])); len(later) > 0 {
		fmt.Fprintf(os.Stderr, ", %d more: median %s, best %s", len(later), formatDuration(later[len(later)/2]), formatDuration(later[0]))
	}
	fmt.Fprintln(os.Stderr)
}

// formatDuration keeps three digits.
func formatDuration(d time.Duration) string {
	unit := time.Duration(1)
	for d/unit >= 1000 {
		unit *= 10
	}
	return d.Round(unit).String()
}
