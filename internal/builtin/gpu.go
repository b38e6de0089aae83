package builtin

// This file gives a GPU its own library, in which lib/gpu.cl takes the place of some functions, and in
// which the hardware's estimates serve wherever OpenCL's limits on error allow.

import (
	"math"
	"slices"
	"strings"

	"github.com/trefoil-cl/trefoil/internal/clstd"
	"github.com/trefoil-cl/trefoil/internal/ir"
)

var sharedGPU = library{gpu: true}

// gpuSubGroups is the most sub-groups that a work-group of a GPU has.
const gpuSubGroups = 32

// LinkGPU is Link for a target that has every ir.Estimate. Unless exact is set, the program's own float
// divisions and square roots become estimates too.
func LinkGPU(m *ir.Module, exact bool) error {
	for _, f := range m.Funcs {
		if !exact && f.Defined() {
			f.Rewrite(loosen)
		}
	}
	return sharedGPU.link(m)
}

func loosen(b *ir.Builder, v ir.Value) ir.Value {
	f := b.F
	in, args := *f.Instr(v), f.Args(v)
	if in.Type.Kind != ir.KindF32 {
		return v
	}
	var rough ir.Estimate
	if in.Flags&ir.UnsafeMath != 0 {
		rough = ir.Rough
	}
	switch {
	case in.Op == ir.OpFDiv:
		return divide(b, rough, args[0], args[1])
	case in.Op == ir.OpSqrt, in.Op == ir.OpCall && callsSqrt(f.Callee(v)):
		return b.Emit(ir.OpEstimate, in.Type, uint64(ir.EstimateSqrt|rough), args[0])
	}
	return v
}

func callsSqrt(callee *ir.Func) bool {
	if callee.Linkage != ir.Builtin {
		return false
	}
	sig, err := clstd.Parse(callee.Name)
	return err == nil && sig.Name == "sqrt"
}

func divide(b *ir.Builder, rough ir.Estimate, x, y ir.Value) ir.Value {
	f := b.F
	t, divisor := f.Type(x), y
	if f.Op(y) == ir.OpSplat {
		divisor = f.Resolve(f.Arg(y, 0))
	}
	if bits, fixed := f.ConstBits(divisor); fixed {
		if c := ir.FloatValue(t, bits); f.Op(x) != ir.OpConst && math.Abs(c) >= 0x1p-126 && math.Abs(c) <= 0x1p126 {
			return b.Op(ir.OpFMul, x, f.ConstFloat(t, 1/c))
		}
		return b.Op(ir.OpFDiv, x, y)
	}
	return b.Emit(ir.OpEstimate, t, uint64(ir.EstimateQuotient|rough), x, y)
}

// estimatedEverywhere lists the built-ins that are estimates on a CPU too.
var estimatedEverywhere = []string{"half_rsqrt", "native_divide", "native_recip", "native_sqrt"}

// estimateOf writes out the built-ins that are one estimate. The half_ forms keep denormals.
func estimateOf(sig clstd.Signature) emitFunc {
	precision, name, _ := strings.Cut(sig.Name, "_")
	var rough ir.Estimate
	if precision == "native" {
		rough = ir.Rough
	} else if precision != "half" {
		return nil
	}
	if name == "recip" {
		return func(e *emitter) ir.Value { return divide(&e.Builder, rough, e.float(e.args[0], 1), e.args[0]) }
	}
	// These are in the order of the estimates. The last three are too coarse for the half_ forms.
	kind := slices.Index([]string{"divide", "sqrt", "rsqrt", "exp2", "log2", "sin", "cos"}, name)
	if kind < 0 || ir.Estimate(kind) > ir.EstimateExp2 && rough == 0 {
		return nil
	}
	return func(e *emitter) ir.Value {
		return e.Emit(ir.OpEstimate, sig.Result.IR(), uint64(ir.Estimate(kind)|rough), e.args...)
	}
}
