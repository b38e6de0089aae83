package opt

// Unsafe maths lets quotients and roots of floats be estimates, which some processors make several
// times as fast as their divider gives the exact result.

import (
	"github.com/trefoil-cl/trefoil/internal/ir"
)

// Loosen makes those estimates. An estimate is never folded, so it comes after the passes that find constants.
func Loosen(f *ir.Func) {
	loose := func(v ir.Value) bool {
		in := f.Instr(v)
		return (in.Op == ir.OpFDiv || in.Op == ir.OpSqrt) && in.Type.Kind == ir.KindF32 && in.Flags&ir.UnsafeMath != 0
	}
	if !f.AnyValue(loose) {
		return
	}
	f.SortBlocks()
	f.Rewrite(func(b *ir.Builder, v ir.Value) ir.Value {
		if !loose(v) {
			return v
		}
		in, x := *f.Instr(v), f.Resolve(f.Arg(v, 0))
		estimate := func(e ir.Estimate, args ...ir.Value) ir.Value {
			return b.Flag(b.Emit(ir.OpEstimate, in.Type, uint64(e|ir.Rough), args...), in.Flags)
		}
		if in.Op == ir.OpSqrt {
			return estimate(ir.EstimateSqrt, x)
		}
		switch y := f.Resolve(f.Arg(v, 1)); {
		case f.Op(y) == ir.OpEstimate && ir.Estimate(f.Instr(y).Aux).Function() == ir.EstimateSqrt:
			return b.Flag(b.Op(ir.OpFMul, x, estimate(ir.EstimateRsqrt, f.Arg(y, 0))), in.Flags)
		case in.Flags&ir.FiniteMath != 0: // otherwise the tests for infinity would eat the gain
			return estimate(ir.EstimateQuotient, x, y)
		}
		return v
	})
}
