package compile

// This file is the way from a linked program to the IR that a target takes: one table of passes.

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/trefoil-cl/trefoil/internal/builtin"
	"github.com/trefoil-cl/trefoil/internal/ir"
	"github.com/trefoil-cl/trefoil/internal/opt"
	"github.com/trefoil-cl/trefoil/internal/printf"
	"github.com/trefoil-cl/trefoil/internal/target/abi"
	"github.com/trefoil-cl/trefoil/internal/target/ptx"
	"github.com/trefoil-cl/trefoil/internal/target/widen"
)

// pass is a row of the table. It works on the whole module, or on each function.
type pass struct {
	name     string
	required bool // it runs under -cl-opt-disable too
	inexact  bool // it does not run where quotients and roots must be exact
	only     heat
	module   func(*ir.Module, abi.Facts) error
	function func(*ir.Func)
}

// heat limits a pass to the variants that are for a hot kernel, or to the others.
type heat uint8

const (
	always heat = iota
	first
	hot
)

func (h heat) admits(facts abi.Facts) bool { return h == always || (h == hot) == facts.Hot }

// passes is the way to a CPU's targets. gpuPasses shares its stages.
var passes = slices.Concat(
	[]pass{
		{name: "printf", required: true, module: withoutFacts(printf.Lower)},
		{name: "builtins", required: true, module: withoutFacts(builtin.Link)},
		{name: "contract-halves", required: true, function: opt.ContractHalvesInFloat},
		{name: "exchange-axes", required: true, module: infallible(opt.ExchangeAxes)},
		{name: "merge-groups", required: true, module: infallible(opt.MergeGroups)},
	},
	inlining,
	[]pass{{name: "keep-lanes-together", required: true, function: widen.KeepLanesTogether}},
	tidying, unrolling,
	[]pass{{name: "loosen", inexact: true, function: opt.Loosen}},
	usingKnownValues(opt.UnrollHot), movingFromLoops,
	[]pass{
		{name: "finish", only: first, function: opt.Finish},
		{name: "combine", only: hot, function: opt.Combine}, // widening wants to see the divisions
		{name: "compact", function: (*ir.Func).Compact},
	},
)

var inlining = []pass{
	{name: "specialise", module: infallible(opt.Specialise)},
	{name: "promote", function: opt.Promote},
	{name: "simplify", function: opt.Simplify},
	{name: "inline", module: withoutFacts(opt.Inline)},
	{name: "inline-required", required: true, module: withoutFacts(opt.InlineRequired)},
}

var tidying = []pass{
	{name: "promote", function: opt.Promote},
	{name: "combine", function: opt.Combine},
	{name: "compact", function: (*ir.Func).Compact},
	{name: "infer-spaces", function: opt.InferSpaces},
	{name: "if-convert", function: opt.IfConvert},
}

var unrolling = []pass{
	{name: "unroll", function: opt.Unroll},
	{name: "select-elements", function: opt.SelectElements},
	{name: "forward", function: opt.Forward},
	{name: "thread-jumps", function: opt.ThreadJumps},
	{name: "if-convert", function: opt.IfConvert},
}

func usingKnownValues(unroll func(*ir.Func)) []pass {
	return []pass{
		{name: "known-values", only: hot, module: infallible(opt.UseKnownValues)},
		{name: "combine", only: hot, function: opt.Combine},
		{name: "unroll", only: hot, function: unroll},
		{name: "select-elements", only: hot, function: opt.SelectElements},
		{name: "forward", only: hot, function: opt.Forward},
		{name: "if-convert", only: hot, function: opt.IfConvert},
	}
}

var movingFromLoops = []pass{
	{name: "rotate", function: opt.Rotate},
	{name: "hoist", function: opt.Hoist},
	{name: "keep-accumulators", function: opt.KeepAccumulators},
	{name: "forward", function: opt.Forward},
}

func withoutFacts(run func(*ir.Module) error) func(*ir.Module, abi.Facts) error {
	return func(m *ir.Module, _ abi.Facts) error { return run(m) }
}

func infallible(run func(*ir.Module, abi.Facts)) func(*ir.Module, abi.Facts) error {
	return func(m *ir.Module, facts abi.Facts) error {
		run(m, facts)
		return nil
	}
}

// CanMergeGroups reports whether a kernel may be compiled with Facts.MergedFrom.
func (p *Program) CanMergeGroups(kernel *ir.Func) bool {
	defer p.Faults.doubt("merge-groups", kernel.Name)
	m := ir.Extract(kernel)
	root := m.Funcs[len(m.Funcs)-1]
	return builtin.Link(m) == nil && opt.CanMergeGroups(ir.Reachable(root))
}

// IgnoresGroups reports whether a kernel does the same when several of its groups run as one.
func (p *Program) IgnoresGroups(kernel *ir.Func) bool {
	defer p.Faults.doubt("merge-groups", kernel.Name)
	m := ir.Extract(kernel)
	root := m.Funcs[len(m.Funcs)-1]
	return kernel.Kernel.RequiredSize == [3]int{} && builtin.Link(m) == nil && opt.IgnoresGroups(ir.Reachable(root))
}

// Debug changes how the passes run, for tests and for finding the one at fault.
type Debug struct {
	// Verify checks the IR before the first pass and after each.
	Verify bool
	// Skip is asked before each pass that may be left out. Steps count from 0, and are the same for
	// every kernel, so a search for the first step that breaks a result can halve their range.
	Skip func(step int, pass string) bool
	// After gets the module before the first pass, as "extract", and after each. It may change it.
	After func(pass string, m *ir.Module)
	// General makes a CPU compile the variant that serves every launch.
	General bool
	// Width, if not 0, is how many work-items a CPU runs at once: one of abi.Widths.
	Width int
	// Hot makes a device treat every kernel as hot from its first launch.
	Hot bool
	// Eager lets Tuning.OtherOrder reorder loops that are too short to gain, as a small test's are,
	// and turns every Hot launch to its last dimension.
	Eager bool
	// Tuning is that of every variant on a CPU.
	Tuning abi.Tuning
	// Stack is how a GPU stacks the groups of a Hot kernel, if it can.
	Stack ptx.Stack
	// Exact makes every device divide, take roots and choose between zeros as the IR defines.
	Exact bool
}

// Any reports whether a field is set.
func (d *Debug) Any() bool { return !reflect.ValueOf(*d).IsZero() }

// Kernel compiles a copy of one of the program's kernels for launches of which the facts hold. The
// module has all that the kernel reaches, callees before callers, and so the kernel last.
func (p *Program) Kernel(kernel *ir.Func, facts abi.Facts) (*ir.Module, error) {
	return p.run(passes, kernel, facts)
}

// isExact reports whether a target must give the very bits that the IR defines, where OpenCL allows others.
func (p *Program) isExact() bool {
	return p.Debug.Exact || slices.ContainsFunc(p.Units, func(u *Unit) bool { return u.Options.orDefault().Lang.CorrectDivideSqrt })
}

// tooManyOperands is the panic of a phi that outgrows ir.MaxArgs. Passes merge blocks, so it cannot be foreseen.
const tooManyOperands = "ir: an instruction has more than 65535 operands"

var errTooManyBranches = fmt.Errorf("the branches that meet at one place exceed the limit of %d", ir.MaxArgs)

// maxUnrollGrowth bounds the values that unrolling adds in all the functions of a kernel, each of which has its own budget too.
const maxUnrollGrowth = 1 << 19

func (p *Program) run(passes []pass, kernel *ir.Func, facts abi.Facts) (m *ir.Module, err error) {
	name, function := "extract", kernel.Name
	fault := func(cause any) error {
		if cause == tooManyOperands {
			return errTooManyBranches
		}
		return p.Faults.Add(facts, "in pass '%s' on function '%s': %v", name, function, cause)
	}
	defer func() {
		if cause := recover(); cause != nil {
			m, err = nil, fault(cause)
		}
	}()
	m = ir.Extract(kernel)
	root, dump := m.Funcs[len(m.Funcs)-1], p.Dump(kernel.Name)
	finish := func() error {
		if p.Debug.After != nil {
			p.Debug.After(name, m)
		}
		if dump != nil {
			dump.Write(name+".ir", func() string { return m.Text(ir.ShowPositions) })
		}
		if !p.Debug.Verify {
			return nil
		}
		err := ir.Verify(m)
		if err == nil {
			return nil
		}
		if i := slices.IndexFunc(m.Funcs, func(f *ir.Func) bool { return ir.VerifyFunc(f) != nil }); i >= 0 {
			function = m.Funcs[i].Name
		}
		return fault(err)
	}
	if err := finish(); err != nil {
		return nil, err
	}
	unrolled := 0
	for step, pass := range passes {
		if !pass.only.admits(facts) || pass.inexact && p.isExact() || !pass.required && (!p.Optimise || p.Debug.Skip != nil && p.Debug.Skip(step, pass.name)) {
			continue
		}
		name, function = pass.name, kernel.Name
		if pass.module != nil {
			if err := pass.module(m, facts); err != nil {
				return nil, err
			}
			m = ir.Reachable(root)
		} else {
			for _, f := range m.Funcs {
				function = f.Name
				if !strings.HasPrefix(name, "unroll") {
					pass.function(f)
				} else if before := f.NumValues(); unrolled < maxUnrollGrowth || f == root {
					pass.function(f)
					unrolled += max(f.NumValues()-before, 0)
				}
			}
		}
		if err := finish(); err != nil {
			return nil, err
		}
	}
	return ir.Reachable(root), nil
}
