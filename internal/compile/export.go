package compile

// This file is the way from a linked program to SPIR-V. Built-ins stay named calls, and nothing is
// known of the launch. Loops and branches are left to the driver that loads the module: it knows
// its device, and SPIR-V does not let every operation run where the program would not have run it.

import (
	"fmt"
	"slices"

	"github.com/trefoil-cl/trefoil/internal/builtin"
	"github.com/trefoil-cl/trefoil/internal/clc/lang"
	"github.com/trefoil-cl/trefoil/internal/ir"
	"github.com/trefoil-cl/trefoil/internal/opt"
	"github.com/trefoil-cl/trefoil/internal/spirvir"
	"github.com/trefoil-cl/trefoil/spirv"
)

// exportPasses run on each function, callees first. Even without optimisation, images and samplers
// must leave memory, and a sampler, scope or order that is a constant must be seen to be one.
var exportPasses = []pass{
	{name: "promote", required: true, function: opt.Promote},
	{name: "inline-small", function: inlineSmall},
	{name: "promote", function: opt.Promote},
	{name: "simplify", required: true, function: opt.Simplify},
	{name: "infer-spaces", function: opt.InferSpaces},
	{name: "forward", function: opt.Forward},
	{name: "split-odd-vectors", required: true, function: spirvir.SplitOddVectors},
	{name: "dead-code", required: true, function: opt.DeadCode},
	{name: "compact", required: true, function: (*ir.Func).Compact},
}

func inlineSmall(f *ir.Func) {
	const mostValues = 60
	opt.InlineCalls(f, func(callee *ir.Func) bool {
		return callee.Defined() && callee.Inline != ir.InlineNever && callee.NumValues() <= mostValues
	})
}

// SPIRV writes the program as a module. A library keeps all that has external linkage, and any other
// program what its kernels reach.
func (p *Program) SPIRV(options spirvir.ExportOptions) (module *spirv.Module, err error) {
	step := "extract"
	defer func() {
		if cause := recover(); cause == tooManyOperands {
			module, err = nil, errTooManyBranches
		} else if cause != nil {
			module, err = nil, fmt.Errorf("internal compiler error in step '%s' of writing SPIR-V: %v", step, cause)
		}
	}()
	for _, u := range p.Units {
		options.Language = max(options.Language, int(u.Options.orDefault().Lang.Version))
	}
	if slices.ContainsFunc(p.Module.Kernels(), func(k *ir.Func) bool { return k.Kernel.NonUniform }) {
		options.Language = max(options.Language, int(lang.CL20)) // by which a driver allows partial groups
	}
	if options.Library {
		if err := checkCallDepths(p.Module); err != nil {
			return nil, err
		}
	}
	roots, err := p.exportRoots(options)
	if err != nil {
		return nil, err
	}
	for _, f := range ir.Reachable(roots...).Funcs {
		for _, pass := range exportPasses {
			if options.Exact || !f.Defined() || !pass.required && !p.Optimise {
				continue
			}
			step = pass.name
			if pass.function(f); p.Debug.Verify {
				if err := ir.VerifyFunc(f); err != nil {
					panic(err)
				}
			}
		}
	}
	m := ir.Reachable(roots...)
	for _, g := range p.Module.Globals {
		if !g.Imported && (options.Exports(g.Linkage) || options.Exact && g.Space == ir.SpaceGlobal) {
			m.Globals = append(m.Globals, g)
		}
	}
	p.dump.put("export.ir", func() string { return m.Text(ir.ShowPositions) })
	step = "export"
	return spirvir.Export(m, options)
}

func isKernel(f *ir.Func) bool { return f.Kernel != nil && f.Defined() }

// exportRoots returns copies of the functions that the module must hold, which call only copies.
func (p *Program) exportRoots(options spirvir.ExportOptions) ([]*ir.Func, error) {
	roots := slices.DeleteFunc(slices.Clone(p.Module.Funcs), func(f *ir.Func) bool {
		return !isKernel(f) && (!f.Defined() || !options.Exports(f.Linkage))
	})
	copies, callable := map[*ir.Func]*ir.Func{}, map[*ir.Func]*ir.Func{}
	for _, f := range ir.Reachable(roots...).Funcs {
		c := f.Clone()
		c.Retarget(func(callee *ir.Func) *ir.Func { return copyOf(callable, callee) }, nil)
		copies[f], callable[f] = c, c
		switch {
		case isKernel(f): // nothing may call an entry point
			body := c.Clone()
			body.Name, body.Kernel, body.Linkage = f.Name+".body", nil, ir.Internal
			callable[f] = body
		case f.Linkage == ir.Builtin && spirvir.NeedsDefinition(f):
			if err := defineBuiltin(c, f); err != nil {
				return nil, err
			}
		}
	}
	for i, f := range roots {
		roots[i] = copies[f]
	}
	return roots, nil
}

// defineBuiltin gives a copy of a built-in's declaration the library's code for it.
func defineBuiltin(f, declaration *ir.Func) error {
	f.Linkage = ir.Internal
	b := ir.NewBuilder(f, f.NewBlock())
	args := make([]ir.Value, len(f.Params))
	for i := range args {
		args[i] = f.Param(i)
	}
	b.Return(b.Call(declaration, args...))
	m := &ir.Module{Funcs: []*ir.Func{f}}
	err := builtin.Link(m)
	for _, helper := range m.Funcs {
		helper.Linkage = ir.Internal
	}
	return err
}

// checkCallDepths refuses recursion in a library. Linking has checked any other program.
func checkCallDepths(m *ir.Module) error {
	depths := map[*ir.Func]int{}
	var visit func(f *ir.Func, above int) error
	visit = func(f *ir.Func, above int) error {
		switch depth := depths[f]; {
		case depth == onPath:
			return fmt.Errorf("%v: OpenCL C does not allow recursion: '%s' calls itself", f.Pos, f.Name)
		case above+max(depth, 1) > MaxCallDepth:
			return fmt.Errorf("%v: calls are nested deeper than the limit of %d", f.Pos, MaxCallDepth)
		case depth > 0:
			return nil
		}
		depths[f] = onPath
		deepest := 0
		for b := range f.Blocks {
			for _, v := range f.Blocks[b].Values {
				if f.Op(v) != ir.OpCall {
					continue
				}
				if err := visit(f.Callee(v), above+1); err != nil {
					return err
				}
				deepest = max(deepest, depths[f.Callee(v)])
			}
		}
		depths[f] = deepest + 1
		return nil
	}
	for _, f := range m.Funcs {
		if err := visit(f, 0); err != nil {
			return err
		}
	}
	return nil
}
