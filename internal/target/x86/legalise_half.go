package x86

// Halves are computed as floats.

import (
	"slices"

	"github.com/trefoil-cl/trefoil/internal/ir"
)

// carryAsFloats turns a phi of halves that is only ever read as floats into a phi of those, which
// saves packing and unpacking it on each round of a loop.
func carryAsFloats(f *ir.Func) {
	readers := map[ir.Value][]ir.Value{}
	var phis []ir.Value
	for b := range ir.BlockID(len(f.Blocks)) {
		for _, v := range f.Phis(b) {
			if f.Type(v).Kind == ir.KindF16 {
				phis, readers[v] = append(phis, v), nil
			}
		}
	}
	for b := 0; b < len(f.Blocks) && len(phis) > 0; b++ {
		for _, v := range f.Blocks[b].Values {
			for _, arg := range f.Args(v) {
				if list, ok := readers[arg]; ok {
					readers[arg] = append(list, v)
				}
			}
		}
	}
	for _, phi := range phis {
		if len(readers[phi]) == 0 || slices.ContainsFunc(readers[phi], func(v ir.Value) bool { return f.Op(v) != ir.OpFExt }) {
			continue
		}
		home, t := f.Instr(phi).Block, f.Type(phi).WithElem(ir.F32)
		var floats []ir.Value
		for i, pred := range f.Blocks[home].Preds {
			extension := f.NewValue(ir.Instr{Op: ir.OpFExt, Type: t, Block: pred}, f.Arg(phi, i))
			values := &f.Blocks[pred].Values
			*values, floats = slices.Insert(*values, len(*values)-1, extension), append(floats, extension)
		}
		carried := f.NewPhi(home, t, floats...)
		for _, v := range readers[phi] {
			f.Replace(v, carried)
		}
	}
	if len(phis) > 0 {
		f.ResolveAliases()
	}
}

// half computes in a type so much wider that rounding twice gives what rounding once would.
func (l legaliser) half(op ir.Op, args []ir.Value) ir.Value {
	switch op {
	case ir.OpFNeg:
		return l.to(ir.OpBitcast, ir.F16, l.imm(ir.OpXor, l.to(ir.OpBitcast, ir.I16, args[0]), 0x8000))
	case ir.OpFAbs:
		return l.to(ir.OpBitcast, ir.F16, l.imm(ir.OpAnd, l.to(ir.OpBitcast, ir.I16, args[0]), 0x7fff))
	}
	operands := make([]ir.Value, len(args))
	for i, arg := range args {
		operands[i] = l.to(ir.OpFExt, ir.F32, arg)
	}
	if op == ir.OpFMA {
		// The product is exact. Knuth's two-sum gives what the sum then loses.
		product, addend := l.op(ir.OpFMul, operands[0], operands[1]), operands[2]
		sum := l.op(ir.OpFAdd, product, addend)
		share := l.op(ir.OpFSub, sum, product)
		lost := l.op(ir.OpFAdd, l.op(ir.OpFSub, product, l.op(ir.OpFSub, sum, share)), l.op(ir.OpFSub, addend, share))
		zero, side := l.F.Const(l.F.Type(sum), 0), l.op(ir.OpFMul, lost, sum)
		return l.to(ir.OpFTrunc, ir.F16, l.toOdd(sum, l.op(ir.OpFLt, side, zero), l.op(ir.OpFLt, zero, l.op(ir.OpFAbs, lost))))
	}
	result := l.op(op, operands...)
	if l.F.Type(result).IsBool() {
		return result
	}
	return l.to(ir.OpFTrunc, ir.F16, result)
}
