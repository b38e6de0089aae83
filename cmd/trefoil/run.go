package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/trefoil-cl/trefoil/internal/array"
	"github.com/trefoil-cl/trefoil/internal/bind"
	"github.com/trefoil-cl/trefoil/internal/compile"
	"github.com/trefoil-cl/trefoil/internal/ir"
	"github.com/trefoil-cl/trefoil/internal/runtime"
)

type runCommand struct {
	buildArgs             []string
	kernel                string
	global, local, offset string
	outputs               []string
	repeat                int
}

func newRunCommand(buildArgs []string) *cobra.Command {
	r := &runCommand{buildArgs: buildArgs}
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

` + buildOptionsHelp,
		Example: `  trefoil run examples/saxpy.cl --global 8 a=2 x=range y=ones
  trefoil run examples/knot.cl --global 1280,720 -o knot.png`,
		Args: needsFile,
		RunE: func(_ *cobra.Command, args []string) error { return r.run(args[0], args[1:]) },
	}
	f := c.Flags()
	f.StringVarP(&r.kernel, "kernel", "k", "", "run the kernel `NAME`, if there are several")
	f.StringVar(&r.global, "global", "", "run `N[,N[,N]]` work-items")
	f.StringVar(&r.local, "local", "", "in work-groups of `N[,N[,N]]` (default: the device chooses)")
	f.StringVar(&r.offset, "offset", "", "count global ids from `N[,N[,N]]`")
	f.StringArrayVarP(&r.outputs, "output", "o", nil, "save a result to `[name=]FILE`: .npy, .png, .raw, .bin, .txt or -")
	f.IntVar(&r.repeat, "repeat", 0, "time `N` more runs, each from the same inputs")
	return c
}

func (r *runCommand) run(path string, values []string) error {
	source, err := readSource(path)
	if err != nil {
		return err
	}
	context, device, err := newContext()
	if err != nil {
		return err
	}
	start := time.Now()
	kernel, err := r.build(context, device, source)
	if err != nil {
		return err
	}
	buildTime := time.Since(start)

	queue, err := context.NewQueue(device, 0)
	if err != nil {
		return err
	}
	space, global, err := r.indexSpace()
	if err != nil {
		return withSignature(err, kernel.Function())
	}
	request := bind.Request{Values: values, Outputs: r.outputs, Global: global}
	args, err := bind.Set(kernel, queue, array.Limit(device.Describe().MaxAlloc), request)
	if err != nil {
		return withSignature(err, kernel.Function())
	}
	times, err := r.timeRuns(args, func() (*runtime.Event, error) { return queue.Launch(kernel, space, runtime.When{Block: true}) })
	if err != nil {
		return err
	}
	if err := args.Deliver(os.Stdout, os.Stderr); err != nil {
		return err
	}
	reportTimes(buildTime, times)
	return nil
}

func (r *runCommand) timeRuns(args *bind.Arguments, launch func() (*runtime.Event, error)) ([]time.Duration, error) {
	var times []time.Duration
	for {
		start := time.Now()
		event, err := launch()
		if err != nil {
			return nil, err
		}
		times = append(times, time.Since(start))
		if err := errors.Join(event.Release(), args.CheckEnds()); err != nil || len(times) > r.repeat {
			return times, err
		}
		if err := args.Reset(); err != nil {
			return nil, err
		}
	}
}

func (r *runCommand) build(context *runtime.Context, device *runtime.Device, source compile.Source) (*runtime.Kernel, error) {
	program, err := r.load(context, device, source)
	if err != nil {
		return nil, err
	}
	kernels, err := program.Kernels()
	if err != nil {
		return nil, err
	}
	kernel, err := chooseKernel(kernels, r.kernel)
	if err != nil {
		return nil, err
	}
	return program.NewKernel(kernel.Name)
}

func (r *runCommand) load(context *runtime.Context, device *runtime.Device, source compile.Source) (*runtime.Program, error) {
	if isSPIRV(source) || !runtime.IsBinary(source.Text) {
		linked, err := buildSources([]compile.Source{source}, r.buildArgs, false)
		if err != nil {
			return nil, err
		}
		return context.LoadProgram(linked)
	}
	if len(r.buildArgs) > 0 {
		return nil, fmt.Errorf("%s is a binary, which keeps the options that it was built with: drop %s", source.Name, r.buildArgs[0])
	}
	program, _, err := context.NewProgramFromBinaries([]*runtime.Device{device}, [][]byte{[]byte(source.Text)})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", source.Name, err)
	}
	return program, program.Build("", nil)
}

func withSignature(err error, kernel *ir.Func) error {
	return fmt.Errorf("cannot run %s\n  %s", bind.Signature(kernel), strings.ReplaceAll(err.Error(), "\n", "\n  "))
}

func (r *runCommand) indexSpace() (space runtime.Range, global []int, err error) {
	if r.global == "" {
		return space, nil, errors.New("give the number of work-items, as in --global 1024 or --global 640,480")
	}
	if global, err = bind.ParseSize(r.global); err != nil {
		return space, nil, fmt.Errorf("--global: %w", err)
	}
	if space.Dims = len(global); space.Dims > 3 || slices.Contains(global, 0) {
		return space, nil, errors.New("--global takes 1 to 3 numbers above 0")
	}
	for _, flag := range []struct {
		name, text string
		sizes      *[]uint64
	}{{"global", r.global, &space.Global}, {"local", r.local, &space.Local}, {"offset", r.offset, &space.Offset}} {
		if flag.text == "" {
			continue
		}
		sizes, err := bind.ParseSize(flag.text)
		if err != nil {
			return space, nil, fmt.Errorf("--%s: %w", flag.name, err)
		}
		if len(sizes) != space.Dims {
			return space, nil, fmt.Errorf("--%s needs as many numbers as --global", flag.name)
		}
		for _, n := range sizes {
			*flag.sizes = append(*flag.sizes, uint64(n))
		}
	}
	return space, global, nil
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
