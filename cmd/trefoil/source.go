package main

// This file reads and builds the program that a command names.

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/trefoil-cl/trefoil/internal/compile"
	"github.com/trefoil-cl/trefoil/internal/diag"
	"github.com/trefoil-cl/trefoil/internal/ir"
	"github.com/trefoil-cl/trefoil/internal/load"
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
	if info, err := file.Stat(); err == nil && info.Size() > load.MaxFileBytes {
		return compile.Source{}, load.CheckSize(name, info.Size())
	}
	text, err := io.ReadAll(io.LimitReader(file, load.MaxFileBytes+1))
	if err := cmp.Or(err, load.CheckSize(name, int64(len(text)))); err != nil {
		return compile.Source{}, err
	}
	return compile.Source{Name: name, Text: string(text)}, nil
}

// buildSources compiles and links, and shows the log.
func buildSources(sources []compile.Source, buildArgs []string, library bool) (*compile.Program, error) {
	program, log, err := load.Sources(sources, buildArgs, library)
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
		names, signatures = append(names, k.Name), append(signatures, "\n  "+load.Signature(k))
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
