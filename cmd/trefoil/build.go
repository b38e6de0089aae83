package main

// This file is trefoil build. export.go writes its SPIR-V, and buildcode.go its machine code and remarks.

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/trefoil-cl/trefoil"
	"github.com/trefoil-cl/trefoil/internal/bind"
	"github.com/trefoil-cl/trefoil/internal/compile"
	"github.com/trefoil-cl/trefoil/internal/diag"
	"github.com/trefoil-cl/trefoil/internal/ir"
	"github.com/trefoil-cl/trefoil/internal/load"
	"github.com/trefoil-cl/trefoil/internal/target/ptx"
)

type buildCommand struct {
	buildArgs            []string
	output, emit, kernel string
	spirvVersion, arch   string
	library, remarks     bool
}

func newBuildCommand(buildArgs []string) *cobra.Command {
	b := &buildCommand{buildArgs: buildArgs}
	c := &cobra.Command{
		Use:   "build FILE... [build options]",
		Short: "Compile kernels, and save SPIR-V or a program binary, or show the code",
		Long: `Compile OpenCL C and SPIR-V files and link them. Without -o or --emit, check them and list their kernels.
In SPIR-V, -g keeps source lines.

` + buildOptionsHelp,
		Example: `  trefoil build k.cl -D N=16 -cl-std=CL3.0
  trefoil build k.cl -o k.spv
  trefoil build k.cl -o k.bin
  trefoil build k.cl --remarks
  trefoil build k.cl --emit asm
  trefoil build k.cl --emit ptx --arch sm_90`,
		Args: needsFile,
		RunE: func(_ *cobra.Command, paths []string) error { return b.run(paths) },
	}
	c.Flags().StringVarP(&b.output, "output", "o", "", "write to `FILE`: what --emit asks for, SPIR-V for .spv or .spvasm, PTX for .ptx, or else a program binary")
	c.Flags().StringVar(&b.emit, "emit", "", "write SPIR-V as binary or text, or show each kernel's optimised code: `spirv|spvasm|ir|asm|ptx`")
	c.Flags().StringVar(&b.arch, "arch", "", "generate code for `ARCH`: avx2 or avx512 (default: this processor's), or for PTX from sm_70 on (default: sm_70)")
	c.Flags().BoolVar(&b.remarks, "remarks", false, "give each kernel's width on the CPU, and the lines that gather, diverge or spill")
	c.Flags().StringVar(&b.spirvVersion, "spirv-version", "", "write that `VERSION` of SPIR-V, 1.0 to 1.6 (default: the lowest that serves)")
	c.Flags().BoolVar(&b.library, "library", false, "write SPIR-V for linking: export what is not static, and import what is not defined")
	c.Flags().StringVarP(&b.kernel, "kernel", "k", "", "with --emit, --remarks or SPIR-V, take only the kernel `NAME`")
	return c
}

func (b *buildCommand) run(paths []string) error {
	if err := b.chooseFormat(); err != nil {
		return err
	}
	sources, err := b.readSources(paths)
	if err != nil {
		return err
	}
	if b.emit == "" && !b.remarks {
		return b.buildProgram(sources)
	}
	program, err := buildSources(sources, b.buildArgs, b.library)
	if err != nil {
		return err
	}
	if b.remarks {
		if err := b.printRemarks(program); err != nil || b.emit == "" && b.output == "" {
			return err
		}
	}
	switch {
	case b.emitsSPIRV():
		return b.emitSPIRV(program)
	case b.emit != "":
		return b.emitCode(program)
	}
	return b.buildProgram(sources)
}

func (b *buildCommand) readSources(paths []string) ([]compile.Source, error) {
	output, _ := os.Stat(b.output) // nil if it is new
	var sources []compile.Source
	for _, path := range paths {
		source, err := readSource(path)
		if err != nil {
			return nil, err
		}
		if load.IsProgramBinary(source) {
			return nil, fmt.Errorf("%s is a binary, and build takes OpenCL C and SPIR-V", path)
		}
		if input, err := os.Stat(path); err == nil && os.SameFile(input, output) {
			return nil, fmt.Errorf("-o %s would replace the source", b.output)
		}
		sources = append(sources, source)
	}
	return sources, nil
}

// buildProgram saves a program binary, or else lists the kernels.
func (b *buildCommand) buildProgram(sources []compile.Source) error {
	device, err := trefoil.Open("cpu")
	if err != nil {
		return err
	}
	defer device.Close()
	var files []trefoil.File
	for _, s := range sources {
		files = append(files, trefoil.File{Name: s.Name, Data: []byte(s.Text)})
	}
	start := time.Now()
	program, err := device.BuildFiles(files, &trefoil.BuildOptions{Flags: b.buildArgs})
	if failure, ok := errors.AsType[*trefoil.BuildError](err); ok {
		fmt.Fprint(os.Stderr, failure.Log)
		return exitStatus(1)
	} else if err != nil {
		return err
	}
	elapsed := time.Since(start)
	if !b.remarks { // or the log has been shown
		fmt.Fprint(os.Stderr, program.Log())
	}
	if b.output != "" {
		binary, err := program.MarshalBinary()
		if err != nil {
			return err
		}
		return bind.WriteFile(b.output, binary, os.Stdout)
	}
	kernels := program.Kernels()
	for _, k := range kernels {
		fmt.Println(k.Signature)
	}
	fmt.Fprintf(os.Stderr, "built %s in %s\n", diag.Count(len(kernels), "kernel"), formatDuration(elapsed))
	return nil
}

func (b *buildCommand) chosenKernels(program *compile.Program) ([]*ir.Func, error) {
	kernels := program.Module.Kernels()
	if b.kernel == "" && len(kernels) > 0 {
		return kernels, nil
	}
	k, err := chooseKernel(kernels, b.kernel)
	return []*ir.Func{k}, err
}

func (b *buildCommand) emitCode(program *compile.Program) error {
	kernels, err := b.chosenKernels(program)
	if err != nil {
		return err
	}
	out, err := b.listing(program, kernels)
	if err != nil {
		return err
	}
	if b.output == "" {
		b.output = "-"
	}
	return bind.WriteFile(b.output, out, os.Stdout)
}

func (b *buildCommand) listing(program *compile.Program, kernels []*ir.Func) ([]byte, error) {
	if b.emit == "ptx" {
		arch, err := ptx.ParseArch(cmp.Or(b.arch, "sm_70"))
		if err != nil {
			return nil, fmt.Errorf("--arch: %w", err)
		}
		return program.PTXModule(kernels, arch)
	}
	var out []byte
	for i, k := range kernels {
		text, err := b.code(program, k)
		if err != nil {
			return nil, fmt.Errorf("kernel %s: %w", k.Name, err)
		}
		if i > 0 {
			out = append(out, '\n')
		}
		out = append(out, text...)
	}
	return out, nil
}
