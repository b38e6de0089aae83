package main

// This file reads the launch that a command line describes, for every command that takes one.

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
	"github.com/trefoil-cl/trefoil/internal/capture"
	"github.com/trefoil-cl/trefoil/internal/compile"
	"github.com/trefoil-cl/trefoil/internal/ir"
	"github.com/trefoil-cl/trefoil/internal/load"
	"github.com/trefoil-cl/trefoil/internal/runtime"
)

// launchFlags is what a command line says of a launch, beside its file and its values.
type launchFlags struct {
	buildArgs             []string
	kernel                string
	global, local, offset string
	outputs               []string
}

func (f *launchFlags) declare(c *cobra.Command) {
	c.Flags().StringVarP(&f.kernel, "kernel", "k", "", "run the kernel `NAME`, if there are several")
	f.declareRange(c)
}

func (f *launchFlags) declareRange(c *cobra.Command) {
	c.Flags().StringVar(&f.global, "global", "", "run `N[,N[,N]]` work-items")
	c.Flags().StringVar(&f.local, "local", "", "in work-groups of `N[,N[,N]]` (default: the device chooses)")
	c.Flags().StringVar(&f.offset, "offset", "", "count global ids from `N[,N[,N]]`")
}

func (f *launchFlags) declareOutputs(c *cobra.Command) {
	c.Flags().StringArrayVarP(&f.outputs, "output", "o", nil, "save a result to `[name=]FILE`: .npy, .png, .raw, .bin, .txt or -")
}

// job is a launch with its program built.
type job struct {
	launch    *capture.Launch
	linked    *compile.Program
	kernel    *ir.Func
	args      *bind.Arguments
	buildTime time.Duration
}

// read takes a capture, OpenCL C, SPIR-V or a program binary, and shows the build's log.
func (f *launchFlags) read(context *runtime.Context, device *runtime.Device, path string, values []string) (*job, error) {
	j, err := f.readProgram(context, device, path)
	if err != nil {
		return nil, err
	}
	if err = f.setRange(j.launch); err == nil {
		request := bind.Request{Values: values, Outputs: f.outputs}
		j.args, err = bind.Set(j.launch, j.kernel, array.Limit(device.Describe().MaxAlloc), request)
	}
	if err != nil {
		return nil, withSignature(err, j.kernel)
	}
	return j, nil
}

func (f *launchFlags) readProgram(context *runtime.Context, device *runtime.Device, path string) (*job, error) {
	limit := device.Describe().GlobalMemory
	if capture.Is(path) {
		launch, err := capture.Load(path, limit)
		if err != nil {
			return nil, err
		}
		return f.buildCapture(launch)
	}
	source, err := readSource(path)
	if err != nil {
		return nil, err
	}
	if capture.IsArchive(source.Text) { // from a pipe
		launch, err := capture.Decode(strings.NewReader(source.Text), int64(len(source.Text)), limit)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", source.Name, err)
		}
		return f.buildCapture(launch)
	}
	j, start := &job{}, time.Now()
	if j.linked, err = f.build(context, device, source); err != nil {
		return nil, err
	}
	j.buildTime = time.Since(start)
	if j.kernel, err = chooseKernel(j.linked.Module.Kernels(), f.kernel); err != nil {
		return nil, err
	}
	j.launch = &capture.Launch{Kernel: j.kernel.Name}
	j.launch.Program, err = capture.ProgramOf(j.linked)
	return j, err
}

func (f *launchFlags) buildCapture(launch *capture.Launch) (j *job, err error) {
	if f.kernel != "" && f.kernel != launch.Kernel {
		return nil, fmt.Errorf("the capture is a launch of kernel '%s', not of '%s'", launch.Kernel, f.kernel)
	}
	for i := range launch.Program.Units {
		u := &launch.Program.Units[i]
		if u.Options, err = compile.AddOptions(u.Options, f.buildArgs); err != nil {
			return nil, err
		}
	}
	start := time.Now()
	linked, log, err := launch.Program.Build()
	if fmt.Fprint(os.Stderr, log); err != nil {
		return nil, err
	}
	j = &job{launch: launch, linked: linked, buildTime: time.Since(start)}
	j.kernel, err = launch.Function(linked)
	return j, err
}

func (f *launchFlags) build(context *runtime.Context, device *runtime.Device, source compile.Source) (*compile.Program, error) {
	program, log, err := load.Files(context, device, []compile.Source{source}, f.buildArgs)
	if fmt.Fprint(os.Stderr, log); err != nil {
		return nil, err
	}
	return program.Linked(), program.Release()
}

func withSignature(err error, kernel *ir.Func) error {
	return fmt.Errorf("cannot run %s\n  %s", load.Signature(kernel), strings.ReplaceAll(err.Error(), "\n", "\n  "))
}

func (f *launchFlags) setRange(l *capture.Launch) error {
	for _, flag := range []struct {
		name, text string
		sizes      *[]uint64
	}{{"global", f.global, &l.Global}, {"local", f.local, &l.Local}, {"offset", f.offset, &l.Offset}} {
		if flag.text != "" {
			sizes, err := bind.ParseSize(flag.text)
			if err != nil {
				return fmt.Errorf("--%s: %w", flag.name, err)
			}
			*flag.sizes = nil
			for _, n := range sizes {
				*flag.sizes = append(*flag.sizes, uint64(n))
			}
		}
		switch {
		case l.Global == nil:
			return errors.New("give the number of work-items, as in --global 1024 or --global 640,480")
		case len(l.Global) > 3 || slices.Contains(l.Global, 0):
			return errors.New("--global takes 1 to 3 numbers above 0")
		case *flag.sizes != nil && len(*flag.sizes) != len(l.Global):
			return fmt.Errorf("--%s needs as many numbers as --global", flag.name)
		}
	}
	return nil
}
