package opt

// This file decides how a contracted product and sum of halves is rounded.

import (
	"slices"

	"github.com/trefoil-cl/trefoil/internal/ir"
)

// ContractHalvesInFloat fuses a product and sum of halves as floats, and then rounds. Without half
// arithmetic, rounding only once takes four times as long, and only fma itself promises that.
func ContractHalvesInFloat(f *ir.Func) {
	contracted := func(v ir.Value) bool {
		in := f.Instr(v)
		return in.Op == ir.OpFMA && in.Type.Kind == ir.KindF16 && in.Flags&ir.Contracted != 0
	}
	if !slices.ContainsFunc(f.Blocks, func(b ir.Block) bool { return slices.ContainsFunc(b.Values, contracted) }) {
		return
	}
	f.Rewrite(func(b *ir.Builder, v ir.Value) ir.Value {
		in := *f.Instr(v)
		if !contracted(v) {
			return v
		}
		var operands [3]ir.Value
		for i, arg := range f.Args(v) {
			operands[i] = b.Convert(ir.OpFExt, in.Type.WithElem(ir.F32), arg)
		}
		return b.Convert(ir.OpFTrunc, in.Type, b.Flag(b.Op(ir.OpFMA, operands[:]...), in.Flags))
	})
}
