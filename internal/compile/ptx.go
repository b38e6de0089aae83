package compile

// This file takes a kernel to PTX, through the passes that suit a GPU. It works on any host.

import (
	"fmt"
	"slices"

	"github.com/trefoil-cl/trefoil/internal/builtin"
	"github.com/trefoil-cl/trefoil/internal/ir"
	"github.com/trefoil-cl/trefoil/internal/opt"
	"github.com/trefoil-cl/trefoil/internal/printf"
	"github.com/trefoil-cl/trefoil/internal/target/abi"
	"github.com/trefoil-cl/trefoil/internal/target/ptx"
	"github.com/trefoil-cl/trefoil/internal/target/widen"
)

func gpuPasses(options ptx.Options) []pass {
	withOptions := func(run func(*ir.Module, ptx.Facts)) func(*ir.Module, abi.Facts) error {
		return func(m *ir.Module, _ abi.Facts) error {
			run(m, options.Facts)
			return nil
		}
	}
	link := func(m *ir.Module) error { return builtin.LinkGPU(m, options.Exact) }
	stack := func(m *ir.Module) error { return ptx.StackGroups(m, options.Facts) }
	contractHalves := func(f *ir.Func) {
		if options.Exact {
			opt.ContractHalvesInFloat(f)
		}
	}
	return slices.Concat([]pass{
		{name: "printf", required: true, module: withoutFacts(printf.Lower)},
		{name: "builtins", required: true, module: withoutFacts(link)},
		{name: "contract-halves", required: true, function: contractHalves},
		{name: "fix-sub-groups", function: ptx.FixSubGroups},
	}, inlining, []pass{
		{name: "inline-polling", required: true, module: withoutFacts(ptx.InlinePolling)},
		{name: "keep-lanes-together", required: true, function: widen.KeepLanesTogether},
	}, tidying, []pass{
		{name: "request-unrolling", function: ptx.RequestUnrolling},
	}, unrolling, usingKnownValues(opt.Unroll), movingFromLoops, []pass{
		{name: "divide", function: opt.ExpandDivisions},
		{name: "lower", required: true, function: ptx.Lower},
		{name: "split-indices", module: withOptions(ptx.SplitIndices)},
		{name: "combine", function: opt.Combine},
		{name: "merge-accesses", only: hot, module: withOptions(ptx.MergeAccesses)},
		{name: "stack-groups", required: true, module: withoutFacts(stack)},
		{name: "combine", only: hot, function: opt.Combine},
		{name: "unmask", only: hot, function: ptx.Unmask},
		{name: "split-indices", only: hot, module: withOptions(ptx.SplitIndices)},
		{name: "combine", only: hot, function: opt.Combine},
		{name: "step-pointers", module: withOptions(ptx.StepPointers)},
		{name: "unroll-in-part", function: ptx.UnrollInPart},
		{name: "divide", function: opt.ExpandDivisions},
		{name: "forward", function: opt.Forward},
		{name: "merge-accesses", module: withOptions(ptx.MergeAccesses)},
		// The driver may miss that lanes part in a loop with two entries, and then shares their registers.
		{name: "join-entries", required: true, function: widen.JoinEntries},
		{name: "join-exits", required: true, function: widen.JoinInnerExits},
		{name: "compact", required: true, function: (*ir.Func).Compact},
	})
}

// PTX compiles one of the program's kernels for launches of which the facts hold, on a card of
// compute capability arch/10 or later.
func (p *Program) PTX(kernel *ir.Func, facts ptx.Facts, arch int) (*ptx.Code, error) {
	return p.ptx(kernel, ptx.Options{Facts: facts, Arch: arch})
}

// PTXModule compiles kernels into one module, each for any launch.
func (p *Program) PTXModule(kernels []*ir.Func, arch int) ([]byte, error) {
	codes := make([]*ptx.Code, len(kernels))
	for i, kernel := range kernels {
		options := ptx.Options{Arch: arch, Index: i}
		if size := kernel.Kernel.RequiredSize; !kernel.Kernel.NonUniform && size[0]*size[1]*size[2] <= ptx.MaxGroupSize {
			options.Facts.LocalSize = [3]uint32{uint32(size[0]), uint32(size[1]), uint32(size[2])}
		}
		var err error
		if codes[i], err = p.ptx(kernel, options); err != nil {
			return nil, fmt.Errorf("kernel %s: %w", kernel.Name, err)
		}
	}
	return ptx.Join(codes, arch), nil
}

func (p *Program) ptx(kernel *ir.Func, options ptx.Options) (code *ptx.Code, err error) {
	options.Exact = p.isExact()
	m, err := p.run(gpuPasses(options), kernel, options.Facts.Facts)
	if err != nil {
		return nil, err
	}
	defer func() {
		if cause := recover(); cause == tooManyOperands {
			code, err = nil, errTooManyBranches
		} else if cause != nil {
			code, err = nil, p.Faults.Add(options.Facts.Facts, "in the PTX target on kernel '%s': %v", kernel.Name, cause)
		}
	}()
	if code, err = ptx.Compile(m, options); err != nil {
		return nil, err
	}
	p.Dump(kernel.Name).Write("code.ptx", func() string { return string(code.Text) })
	return code, nil
}
