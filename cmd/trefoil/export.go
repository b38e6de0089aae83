package main

// This file is the part of trefoil build that writes SPIR-V.

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/trefoil-cl/trefoil/internal/bind"
	"github.com/trefoil-cl/trefoil/internal/compile"
	"github.com/trefoil-cl/trefoil/internal/ir"
	"github.com/trefoil-cl/trefoil/internal/spirvir"
	"github.com/trefoil-cl/trefoil/spirv"
)

// chooseFormat lets the output's name stand for --emit, and checks the flags that depend on it.
func (b *buildCommand) chooseFormat() error {
	if b.emit == "" {
		b.emit = map[string]string{".spv": "spirv", ".spvasm": "spvasm", ".ptx": "ptx"}[filepath.Ext(b.output)]
	}
	switch {
	case !slices.Contains([]string{"", "ir", "asm", "ptx", "spirv", "spvasm"}, b.emit):
		return fmt.Errorf("--emit takes spirv, spvasm, ir, asm or ptx, not '%s'", b.emit)
	case b.arch != "" && b.emit != "ptx" && b.emit != "asm" && !b.remarks:
		return errors.New("--arch goes with --emit ptx, --emit asm or --remarks")
	case b.emit == "" && b.kernel != "" && (!b.remarks || b.output != ""):
		return errors.New("--kernel goes with --emit; a program binary holds all the kernels")
	case b.emit == "spirv" && b.output == "":
		return errors.New("--emit spirv writes a binary: name its file with -o, or use -o - for standard output")
	case b.kernel != "" && b.library:
		return errors.New("--kernel cannot pick from a library, which holds all that it defines")
	case (b.spirvVersion != "" || b.library) && !b.emitsSPIRV():
		return errors.New("--spirv-version and --library go with -o FILE.spv, --emit spirv or --emit spvasm")
	}
	_, err := parseSPIRVVersion(b.spirvVersion)
	return err
}

func (b *buildCommand) emitsSPIRV() bool { return b.emit == "spirv" || b.emit == "spvasm" }

// parseSPIRVVersion gives 0 for no text.
func parseSPIRVVersion(text string) (spirv.Version, error) {
	for v := spirv.Version10; v <= spirv.Version16; v += spirv.Version11 - spirv.Version10 {
		if v.String() == text {
			return v, nil
		}
	}
	if text != "" {
		return 0, fmt.Errorf("--spirv-version takes %v to %v, not '%s'", spirv.Version10, spirv.Version16, text)
	}
	return 0, nil
}

func (b *buildCommand) emitSPIRV(program *compile.Program) error {
	version, _ := parseSPIRVVersion(b.spirvVersion) // chooseFormat has checked it
	options := spirvir.ExportOptions{Version: version, Library: b.library}
	for _, arg := range b.buildArgs {
		if slices.Contains([]string{"-g", "-g0", "-g1", "-g2", "-g3"}, arg) {
			options.Lines = arg != "-g0"
		}
	}
	kernels := program.Module.Kernels()
	switch {
	case b.kernel != "":
		k, err := chooseKernel(kernels, b.kernel)
		if err != nil {
			return err
		}
		program = &compile.Program{Module: &ir.Module{Funcs: []*ir.Func{k}}, Optimise: program.Optimise, Units: program.Units}
	case len(kernels) == 0 && !options.Library:
		return errors.New("the program has no kernel; to write its functions for linking, add --library")
	}
	module, err := program.SPIRV(options)
	if err != nil {
		return err
	}
	var data []byte
	if b.emit == "spvasm" {
		data, err = module.Disassemble(nil)
	} else {
		data, err = module.Encode()
	}
	if err != nil {
		return err
	}
	return bind.WriteFile(cmp.Or(b.output, "-"), data, os.Stdout)
}
