package kernelgen

// These tests break the compiler on purpose, to show that the kernels would notice.

import (
	"strings"
	"testing"

	"github.com/trefoil-cl/trefoil/internal/compile"
	"github.com/trefoil-cl/trefoil/internal/device/cpu"
	"github.com/trefoil-cl/trefoil/internal/ir"
)

// miscompile damages one instruction, if it is of the kind that it is about.
type miscompile func(f *ir.Func, v ir.Value)

func swapOp(from, to ir.Op, when func(f *ir.Func, v ir.Value) bool) miscompile {
	return func(f *ir.Func, v ir.Value) {
		if f.Op(v) == from && (when == nil || when(f, v)) {
			f.Instr(v).Op = to
		}
	}
}

// drop turns an instruction without a result into a fence, which does nothing here.
func drop(op ir.Op, when func(f *ir.Func, v ir.Value) bool) miscompile {
	return func(f *ir.Func, v ir.Value) {
		if f.Op(v) == op && when(f, v) {
			f.SetArgs(v)
			f.Instr(v).Op, f.Instr(v).Aux = ir.OpFence, ir.Sync{Order: ir.SeqCst, Scope: ir.ScopeWorkGroup}.Aux()
		}
	}
}

func hasType(t ir.Type) func(*ir.Func, ir.Value) bool {
	return func(f *ir.Func, v ir.Value) bool { return f.Type(v).Elem() == t }
}

func inLoop(f *ir.Func, v ir.Value) bool {
	return ir.FindLoops(f, ir.Dominators(f)).Depth(f.Instr(v).Block) > 0
}

var miscompiles = map[string]miscompile{
	"a logical shift for an arithmetic one, in 64 bits": swapOp(ir.OpAShr, ir.OpLShr, hasType(ir.I64)),
	"a short is extended with zeros":                    swapOp(ir.OpSExt, ir.OpZExt, func(f *ir.Func, v ir.Value) bool { return f.Type(f.Arg(v, 0)) == ir.I16 }),
	"a signed remainder is unsigned":                    swapOp(ir.OpSRem, ir.OpURem, nil),
	"an unsigned comparison is signed":                  swapOp(ir.OpULt, ir.OpSLt, nil),
	"a loop's test is off by one":                       swapOp(ir.OpSLt, ir.OpSLe, inLoop),
	"an unsigned integer becomes a float as if signed":  swapOp(ir.OpUToF, ir.OpSToF, nil),
	"floor rounds toward zero":                          swapOp(ir.OpFloor, ir.OpRoundZero, nil),
	"a half is subtracted, not added":                   swapOp(ir.OpFAdd, ir.OpFSub, hasType(ir.F16)),
	"a barrier in a loop is lost":                       drop(ir.OpBarrier, inLoop),
	"a private byte is not stored": drop(ir.OpStore, func(f *ir.Func, v ir.Value) bool {
		return f.Type(f.Arg(v, 0)).Space == ir.SpacePrivate && f.Type(f.Arg(v, 1)) == ir.I8
	}),
	"a store through a generic pointer is lost": drop(ir.OpStore, func(f *ir.Func, v ir.Value) bool {
		return f.Type(f.Arg(v, 0)).Space == ir.SpaceGeneric
	}),
	"a copy of a struct is a byte short": func(f *ir.Func, v ir.Value) {
		if f.Op(v) != ir.OpCopy {
			return
		}
		if size, ok := f.ConstSigned(f.Arg(v, 2)); ok {
			f.SetArg(v, 2, f.ConstInt(ir.I64, size-1))
		}
	},
	"a swizzle's last lane is its first": func(f *ir.Func, v ir.Value) {
		if f.Op(v) == ir.OpShuffle {
			lanes := f.Indices(v)
			f.Instr(v).Aux = f.IndicesAux(append(lanes[:len(lanes)-1:len(lanes)-1], lanes[0]))
		}
	},
	"an atomic maximum is signed": func(f *ir.Func, v ir.Value) {
		if in := f.Instr(v); in.Op == ir.OpAtomicRMW && in.Sync().RMW == ir.RMWUMax {
			sync := in.Sync()
			sync.RMW = ir.RMWSMax
			in.Aux = sync.Aux()
		}
	},
	"the last group is taken to be full": func(f *ir.Func, v ir.Value) {
		if in := f.Instr(v); in.Op == ir.OpQuery && in.Query().Kind == ir.QueryLocalSize {
			in.Aux = ir.Query{Kind: ir.QueryEnqueuedLocalSize, Dim: in.Query().Dim}.Aux()
		}
	},
}

// broken is the interpreter, after an optimiser whose last pass goes wrong.
func broken(damage miscompile) Configuration {
	return On("broken", cpu.New(cpu.Options{Target: "interp", Threads: 1}), func(p *compile.Program) error {
		p.Debug.After = func(pass string, m *ir.Module) {
			if pass == "finish" {
				eachInstruction(m, damage)
			}
		}
		return nil
	})
}

// firstCaught returns the first kernel whose results a miscompile changes.
func firstCaught(t *testing.T, pair []Configuration) (*Kernel, *Failure) {
	t.Helper()
	const kernels = 1000
	for seed := range uint64(kernels) {
		k := Generate(seed)
		if failure := Compare(k, pair); failure != nil && failure.Differs {
			t.Logf("seed %d: %v", seed, failure)
			return k, failure
		}
	}
	t.Fatalf("none of %d kernels noticed", kernels)
	return nil, nil
}

func TestPlantedMiscompilesAreCaught(t *testing.T) {
	t.Parallel()
	for name, damage := range miscompiles {
		t.Run(name, func(t *testing.T) { _, _ = firstCaught(t, []Configuration{Reference(), broken(damage)}) })
	}
}

func TestReductionKeepsLittleButTheCause(t *testing.T) {
	t.Parallel()
	pair := []Configuration{Reference(), broken(miscompiles["a signed remainder is unsigned"])}
	k, failure := firstCaught(t, pair)
	source := k.Source
	small, _ := ReduceFailure(k, failure, pair)
	if k.Source != source || k.root.source() != source {
		t.Error("the kernel that was reduced has changed")
	}
	if again := Compare(small, pair); again == nil || !again.Differs {
		t.Errorf("the reduced kernel gives %v", again)
	}
	if !strings.Contains(small.Source, "%") || len(small.Source) > min(1200, len(source)/2) {
		t.Errorf("seed %d is reduced only to\n%s", k.Seed, small.Source)
	}
}
