package main

// This file reads and builds the program that a command names.

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/trefoil-cl/trefoil/internal/bind"
	"github.com/trefoil-cl/trefoil/internal/compile"
	"github.com/trefoil-cl/trefoil/internal/diag"
	"github.com/trefoil-cl/trefoil/internal/ir"
	"github.com/trefoil-cl/trefoil/internal/runtime"
	"github.com/trefoil-cl/trefoil/internal/spirv/validate"
	"github.com/trefoil-cl/trefoil/spirv"
)

func needsFile(c *cobra.Command, args []string) error {
	if len(args) == 0 {
		return fmt.Errorf("which file? usage: %s", c.UseLine())
	}
	return nil
}

// readSource reads a file, or standard input for -.
func readSource(path string) (compile.Source, error) {
	name, file := "<stdin>", os.Stdin
	if path != "-" {
		var err error
		if file, err = os.Open(path); err != nil {
			return compile.Source{}, err
		}
		defer file.Close()
		name = path
	}
	text, err := io.ReadAll(io.LimitReader(file, diag.MaxSourceBytes+1)) // the compiler names the limit
	return compile.Source{Name: name, Text: string(text)}, err
}

// isSPIRV reports whether a file is a SPIR-V binary, or assembly text by its name or its first instruction.
func isSPIRV(source compile.Source) bool {
	if spirv.IsBinary([]byte(source.Text[:min(len(source.Text), 4)])) {
		return true
	}
	if runtime.IsBinary(source.Text) {
		return false
	}
	if extension := filepath.Ext(source.Name); extension == ".spv" || extension == ".spvasm" {
		return true
	}
	for line := range strings.Lines(source.Text) {
		if line = strings.TrimSpace(line); line != "" && line[0] != ';' {
			return strings.HasPrefix(line, "OpCapability ")
		}
	}
	return false
}

func compileUnit(source compile.Source, options *compile.Options) (unit *compile.Unit, log string, err error) {
	if !isSPIRV(source) {
		return compile.Compile(source, options)
	}
	file, err := parseModule(source)
	if err != nil {
		return nil, "", err
	}
	unit, log, err = compile.Import(source.Name, file.Module, nil, options)
	if fault, ok := errors.AsType[*validate.Error](err); ok && file.text != "" {
		return nil, file.locate(fault).Error() + "\n", err
	}
	return unit, log, err
}

// buildSources compiles and links, and shows the log.
func buildSources(sources []compile.Source, buildArgs []string, library bool) (*compile.Program, error) {
	options, err := compile.ParseArgs(buildArgs)
	if err != nil {
		return nil, err
	}
	options.CreateLibrary = library
	if len(sources) == 1 && !isSPIRV(sources[0]) { // Build skips what no kernel reaches
		program, log, err := compile.Build(sources[0], options)
		fmt.Fprint(os.Stderr, log)
		return program, err
	}
	var units []*compile.Unit
	var failure error
	for _, source := range sources {
		unit, log, err := compileUnit(source, options)
		fmt.Fprint(os.Stderr, log)
		units, failure = append(units, unit), errors.Join(failure, err)
	}
	if failure != nil {
		return nil, failure
	}
	program, log, err := compile.Link(units, options)
	fmt.Fprint(os.Stderr, log)
	return program, err
}

// chooseKernel returns the kernel of that name or, without a name, the only one.
func chooseKernel(kernels []*ir.Func, name string) (*ir.Func, error) {
	var names, signatures []string
	for _, k := range kernels {
		if k.Name == name || name == "" && len(kernels) == 1 {
			return k, nil
		}
		names, signatures = append(names, k.Name), append(signatures, "\n  "+bind.Signature(k))
	}
	list := strings.Join(signatures, "")
	switch near := diag.Closest(name, slices.Values(names)); {
	case len(kernels) == 0:
		return nil, errors.New("the program has no kernel")
	case name == "":
		return nil, fmt.Errorf("choose a kernel with --kernel NAME:%s", list)
	case near != "":
		return nil, fmt.Errorf("there is no kernel '%s'; did you mean '%s'?", name, near)
	}
	return nil, fmt.Errorf("there is no kernel '%s'; the program has:%s", name, list)
}
