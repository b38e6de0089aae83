package main

// This file shows what the CPU's compiler makes of a kernel.

import (
	"cmp"
	"fmt"
	"os"

	"github.com/trefoil-cl/trefoil/internal/compile"
	"github.com/trefoil-cl/trefoil/internal/ir"
	"github.com/trefoil-cl/trefoil/internal/target/abi"
	"github.com/trefoil-cl/trefoil/internal/target/x86"
)

// placeholderAddress stands for those that variables get when a program is loaded.
const placeholderAddress = 0x7f00_0000_0000

func (b *buildCommand) native(program *compile.Program, kernel *ir.Func, facts abi.Facts) (*x86.Code, error) {
	target := x86.Named(cmp.Or(b.arch, os.Getenv("TREFOIL_ISA")))
	if b.arch != "" && b.arch != target.Name() {
		return nil, fmt.Errorf("--arch %s: the CPU's are avx2 and avx512", b.arch)
	}
	module, err := program.Kernel(kernel, facts)
	if err != nil {
		return nil, err
	}
	return program.X86(target, module, facts, func(*ir.Global) (uint64, error) { return placeholderAddress, nil }, true)
}

// code compiles the variant of a kernel that serves every launch.
func (b *buildCommand) code(program *compile.Program, kernel *ir.Func) (string, error) {
	if b.emit == "ir" {
		module, err := program.Kernel(kernel, abi.Facts{})
		if err != nil {
			return "", err
		}
		return module.String(), nil
	}
	code, err := b.native(program, kernel, abi.Facts{})
	if err != nil {
		return "", err
	}
	return code.Listing, nil
}

// printRemarks speaks of the variant for the usual launch: no offset, and separate buffers under 2 GiB.
func (b *buildCommand) printRemarks(program *compile.Program) error {
	kernels, err := b.chosenKernels(program)
	if err != nil {
		return err
	}
	out := os.Stdout
	if b.emit != "" && b.output == "" || b.output == "-" {
		out = os.Stderr
	}
	for _, k := range kernels {
		facts := abi.Facts{ZeroOffset: true, SmallIDs: true, SmallObjects: true, NoAlias: true}
		for dim, size := range k.Kernel.RequiredSize {
			facts.LocalSize[dim] = uint32(size)
		}
		code, err := b.native(program, k, facts)
		if err != nil {
			return fmt.Errorf("kernel %s: %w", k.Name, err)
		}
		for i, r := range code.Remarks {
			if i == 0 {
				r.Text = fmt.Sprintf("kernel '%s': %s", k.Name, r.Text)
			}
			if _, err := fmt.Fprintf(out, "%v: remark: %s\n", r.Pos, r.Text); err != nil {
				return err
			}
		}
	}
	return nil
}
