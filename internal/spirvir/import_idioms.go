package spirvir

// LLVM's optimiser spells the widening of an int with shifts and masks of a long, and 2*i+1 with an or.
// This file gives back the conversions and sums, in which widening can see that an index is regular.

import (
	"math/bits"

	"github.com/trefoil-cl/trefoil/internal/ir"
)

// idiomDepth is how many operations an idiom may span.
const idiomDepth = 4

// plainForm returns an operation with a constant as its author would have written it, or None.
func (im *importer) plainForm(op ir.Op, x, y ir.Value) ir.Value {
	n, known := im.F.ConstBits(y)
	switch t := im.F.Type(x); {
	case !known || !t.IsInt() || im.exact:
	case op == ir.OpOr && bits.Len64(n) <= im.zeroBits(x, idiomDepth):
		return im.Flag(im.Op(ir.OpAdd, x, y), ir.NoSignedWrap)
	case t != ir.I64:
	case op == ir.OpAnd && n>>31 == 1:
		return im.Convert(ir.OpZExt, ir.I64, im.OpImm(ir.OpAnd, im.Convert(ir.OpTrunc, ir.I32, x), int64(n)))
	case op == ir.OpAShr && n <= 32:
		if high := im.highHalf(x, idiomDepth); high != ir.None {
			return im.Flag(im.OpImm(ir.OpShl, im.Convert(ir.OpSExt, ir.I64, high), int64(32-n)), ir.NoSignedWrap)
		}
	}
	return ir.None
}

// comparedPointers undoes the casts by which SPIR-V orders two pointers. A private array whose address
// became an integer would have to stay in memory.
func (im *importer) comparedPointers(x, y ir.Value) (_, _ ir.Value) {
	f := im.F
	if f.Op(x) == ir.OpPtrToInt && f.Op(y) == ir.OpPtrToInt && f.Type(f.Arg(x, 0)) == f.Type(f.Arg(y, 0)) {
		return f.Arg(x, 0), f.Arg(y, 0)
	}
	return x, y
}

// highHalf returns the upper 32 bits of a value whose lower ones are plainly zero, or None.
func (im *importer) highHalf(v ir.Value, depth int) ir.Value {
	f := im.F
	if n, known := f.ConstBits(v); known && uint32(n) == 0 {
		return f.Const(ir.I32, n>>32)
	}
	if depth == 0 {
		return ir.None
	}
	switch op := f.Op(v); op {
	case ir.OpShl:
		if n, _ := f.ConstBits(f.Arg(v, 1)); n >= 32 && n < 64 {
			return im.OpImm(ir.OpShl, im.Convert(ir.OpTrunc, ir.I32, f.Arg(v, 0)), int64(n-32))
		}
	case ir.OpMul:
		for i := range 2 {
			if high := im.highHalf(f.Arg(v, i), depth-1); high != ir.None {
				return im.Op(op, high, im.Convert(ir.OpTrunc, ir.I32, f.Arg(v, 1-i)))
			}
		}
	case ir.OpAdd, ir.OpSub, ir.OpOr:
		if x, y := im.highHalf(f.Arg(v, 0), depth-1), im.highHalf(f.Arg(v, 1), depth-1); x != ir.None && y != ir.None {
			return im.Op(op, x, y)
		}
	}
	return ir.None
}

// zeroBits returns how many of an integer's lowest bits are plainly zero. It may exceed the width.
func (im *importer) zeroBits(v ir.Value, depth int) int {
	f := im.F
	if n, known := f.ConstBits(v); known {
		return bits.TrailingZeros64(n)
	}
	if depth == 0 {
		return 0
	}
	of := func(i int) int { return im.zeroBits(f.Arg(v, i), depth-1) }
	switch f.Op(v) {
	case ir.OpShl:
		n, _ := f.ConstBits(f.Arg(v, 1))
		return of(0) + int(n%uint64(f.Type(v).Bits()))
	case ir.OpMul:
		return of(0) + of(1)
	case ir.OpAnd:
		return max(of(0), of(1))
	case ir.OpAdd, ir.OpSub:
		return min(of(0), of(1))
	case ir.OpSExt, ir.OpZExt, ir.OpTrunc:
		return of(0)
	}
	return 0
}
