package main

// This file is trefoil capture.

import (
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/trefoil-cl/trefoil/internal/capture"
	"github.com/trefoil-cl/trefoil/internal/diag"
)

type captureCommand struct {
	launchFlags
	order    capture.Order
	launches []string
}

func newCaptureCommand(buildArgs []string) *cobra.Command {
	p := &captureCommand{launchFlags: launchFlags{buildArgs: buildArgs}}
	c := &cobra.Command{
		Use:   "capture -o DIR -- PROGRAM ARGS...",
		Short: "Save launches of an OpenCL program, for run, check and diff",
		Long: `Run an OpenCL program on Trefoil, and save launches as DIR/KERNEL-N.zip, each just before it starts. A capture
has the kernel's source or SPIR-V, its options, its arguments and the contents of its buffers.
Without --kernel and --launch, the first launch of each kernel is saved.

With a FILE and the arguments of 'trefoil run' in place of a program, save the launch that they describe.`,
		Example: `  trefoil capture -o captures -- python3 model.py
  trefoil capture -o captures --kernel 'blur*' --launch 3-5 -- ./app
  trefoil capture -o captures examples/saxpy.cl --global 8 a=2 x=range y=ones`,
		RunE: func(c *cobra.Command, args []string) error {
			switch {
			case len(args) == 0:
				return fmt.Errorf("which program? usage: %s", c.UseLine())
			case p.order.Folder == "":
				return errors.New("give the folder for the captures, as in -o captures")
			case c.ArgsLenAtDash() == 0:
				return p.captureProgram(args)
			case c.ArgsLenAtDash() > 0 || c.Flags().Changed("launch") || p.global == "" && !capture.Is(args[0]):
				return fmt.Errorf("put -- before a program, or give a kernel's file its --global; usage: %s", c.UseLine())
			}
			return p.captureFile(args[0], args[1:])
		},
	}
	f := c.Flags()
	f.StringVarP(&p.order.Folder, "output", "o", "", "save in `DIR`")
	f.StringSliceVarP(&p.order.Kernels, "kernel", "k", nil, "save only kernels of these `NAMES`, which may hold * and ?")
	f.StringSliceVar(&p.launches, "launch", []string{"1"}, "save these `LAUNCHES` of each kernel, as in 1,4-6,100- or all")
	f.IntVar(&p.order.Limit, "limit", 32, "save at most `N` launches in all")
	p.declareRange(c)
	return c
}

func (p *captureCommand) completeOrder() error {
	for _, text := range p.launches {
		span, err := capture.ParseSpan(text)
		if err != nil {
			return fmt.Errorf("--launch: %w", err)
		}
		p.order.Launches = append(p.order.Launches, span)
	}
	for _, pattern := range p.order.Kernels {
		if _, err := path.Match(pattern, ""); err != nil {
			return fmt.Errorf("--kernel %s: %w", pattern, err)
		}
	}
	switch {
	case p.order.Limit < 1:
		return errors.New("--limit must be 1 or more")
	case len(p.buildArgs) > 0 || p.global+p.local+p.offset != "":
		return errors.New("a program has its own build options and sizes; give them only with a kernel's file")
	}
	return os.MkdirAll(p.order.Folder, 0o777)
}

func (p *captureCommand) captureProgram(argv []string) error {
	if err := p.completeOrder(); err != nil {
		return err
	}
	var status error
	outcome, err := p.order.Place(func(variable string) { status = runOnTrefoil(argv, os.Stdout, variable) })
	if _, ran := errors.AsType[exitStatus](status); status != nil && !ran {
		return status
	}
	for _, name := range outcome.Saved {
		fmt.Fprintln(os.Stderr, "saved", filepath.Join(p.order.Folder, name))
	}
	if outcome.Limited {
		fmt.Fprintf(os.Stderr, "trefoil: more launches were chosen than --limit %d allows\n", p.order.Limit)
	}
	switch {
	case err != nil:
	case outcome.Failed > 0:
		err = fmt.Errorf("%s could not be saved", diag.Count(outcome.Failed, "capture"))
	case len(outcome.Launched) == 0:
		err = fmt.Errorf("nothing was captured: %s launched no kernel", argv[0])
	case len(outcome.Saved) == 0:
		err = fmt.Errorf("nothing was captured: no launch matches --kernel and --launch; the kernels were %s", strings.Join(outcome.Launched, ", "))
	}
	if err != nil && status != nil {
		report(err)
	} else if err != nil {
		return err
	}
	return status
}

func (p *captureCommand) captureFile(file string, values []string) error {
	p.kernel = strings.Join(p.order.Kernels, ",")
	context, device, err := newContext()
	if err != nil {
		return err
	}
	j, err := p.read(context, device, file, values)
	if err != nil {
		return err
	}
	saved := filepath.Join(p.order.Folder, capture.FileName(j.kernel.Name, 1))
	input, _ := os.Stat(file) // nil for standard input
	if output, err := os.Stat(saved); err == nil && os.SameFile(input, output) {
		return fmt.Errorf("that would replace %s; choose another folder", file)
	}
	if err := os.MkdirAll(p.order.Folder, 0o777); err != nil {
		return err
	}
	if err := j.launch.Save(saved); err != nil {
		return err
	}
	fmt.Fprintln(os.Stderr, "saved", saved)
	return nil
}
