package ptx

// This file takes the constant out of an index such as row*n + i + 1, so that neighbouring accesses share
// one address. The optimiser does so only where the rest cannot overflow. But a valid index into a small
// object is far from the ends of 32 bits, and so is the rest, however its terms wrap.

import "github.com/trefoil-cl/trefoil/internal/ir"

const (
	maxIndexDepth = 5
	maxMovedBytes = 1 << 22
)

// SplitIndices needs Facts.SmallObjects to do anything.
func SplitIndices(m *ir.Module, facts Facts) {
	if !facts.SmallObjects {
		return
	}
	for _, f := range m.Funcs {
		f.SortBlocks()
		origins := findOrigins(f)
		f.Rewrite(func(b *ir.Builder, v ir.Value) ir.Value {
			if origins[v] == ir.None { // one that was an integer may lie far from its object
				return v
			}
			return splitIndex(b, v)
		})
	}
}

// scaled returns v as x times a constant, which may be 1.
func scaled(f *ir.Func, v ir.Value) (x ir.Value, factor int64) {
	if op := f.Op(v); op == ir.OpMul || op == ir.OpShl {
		if n, fixed := f.ConstSigned(f.Arg(v, 1)); fixed && op == ir.OpMul {
			return f.Arg(v, 0), n
		} else if fixed && uint64(n) < 31 {
			return f.Arg(v, 0), 1 << n
		}
	}
	return v, 1
}

func splitIndex(b *ir.Builder, v ir.Value) ir.Value {
	f := b.F
	if f.Op(v) != ir.OpPtrAdd {
		return v
	}
	extended, size := scaled(f, f.Arg(v, 1))
	if op := f.Op(extended); op != ir.OpSExt && op != ir.OpZExt || f.Type(f.Arg(extended, 0)) != ir.I32 || size <= 0 || size > maxMovedBytes {
		return v
	}
	index := f.Arg(extended, 0)
	moved := int64(constantPart(f, index, 0)) * size
	if moved <= -maxMovedBytes || moved >= maxMovedBytes {
		return v
	}
	// Every index gets the same extension, or two with one rest would still differ.
	rest := b.Convert(ir.OpSExt, ir.I64, withoutConstant(b, index, 0))
	return b.Offset(b.Op(ir.OpPtrAdd, f.Arg(v, 0), b.OpImm(ir.OpMul, rest, size)), moved)
}

func constantPart(f *ir.Func, v ir.Value, depth int) int32 {
	x, factor := scaled(f, v)
	switch op := f.Op(v); {
	case op == ir.OpConst:
		return int32(f.Instr(v).Aux)
	case depth == maxIndexDepth:
	case op == ir.OpAdd:
		return constantPart(f, f.Arg(v, 0), depth+1) + constantPart(f, f.Arg(v, 1), depth+1)
	case op == ir.OpSub:
		return constantPart(f, f.Arg(v, 0), depth+1) - constantPart(f, f.Arg(v, 1), depth+1)
	case x != v:
		return constantPart(f, x, depth+1) * int32(factor)
	}
	return 0
}

func withoutConstant(b *ir.Builder, v ir.Value, depth int) ir.Value {
	f := b.F
	switch op := f.Op(v); {
	case constantPart(f, v, depth) == 0:
		return v
	case op == ir.OpConst:
		return f.Const(ir.I32, 0)
	case op == ir.OpAdd || op == ir.OpSub:
		return b.Op(op, withoutConstant(b, f.Arg(v, 0), depth+1), withoutConstant(b, f.Arg(v, 1), depth+1))
	default:
		return b.Op(op, withoutConstant(b, f.Arg(v, 0), depth+1), f.Arg(v, 1))
	}
}
