package x86

// This file rewrites the floating-point operations and conversions that x86-64 lacks.

import (
	"math"

	"github.com/trefoil-cl/trefoil/internal/ir"
)

// float expands floating-point arithmetic and comparisons.
func (l legaliser) float(op ir.Op, args []ir.Value) ir.Value {
	t := l.F.Type(args[0])
	if t.Kind == ir.KindF16 {
		return l.half(op, args)
	}
	if op != ir.OpFMin && op != ir.OpFMax {
		return ir.None
	}
	x, y := args[0], args[1]
	var first ir.Value
	if op == ir.OpFMin {
		first = l.op(ir.OpFLt, x, y)
	} else {
		first = l.op(ir.OpFLt, y, x)
	}
	chosen := l.Select(first, x, y)
	if bits, ok := l.F.ConstBits(y); ok && !math.IsNaN(ir.FloatValue(t, bits)) {
		return chosen
	}
	return l.Select(l.op(ir.OpFUnordered, y, y), x, chosen)
}

func (l legaliser) conversion(op ir.Op, t ir.Type, x ir.Value) ir.Value {
	from := l.F.Type(x)
	switch op {
	case ir.OpFExt:
		if from.Kind == ir.KindF16 && t.Kind == ir.KindF64 {
			return l.to(op, ir.F64, l.to(op, ir.F32, x))
		}
	case ir.OpFTrunc:
		if from.Kind == ir.KindF64 && t.Kind == ir.KindF16 {
			return l.to(op, ir.F16, l.roundToOdd(x))
		}
	case ir.OpSToF, ir.OpUToF:
		return l.intToFloat(op, t, x)
	case ir.OpFToS, ir.OpFToU:
		return l.floatToInt(op, t, x)
	}
	return ir.None
}

// roundToOdd narrows a double to a float that rounds to the same half as it does.
func (l legaliser) roundToOdd(x ir.Value) ir.Value {
	nearest := l.to(ir.OpFTrunc, ir.F32, x)
	back := l.to(ir.OpFExt, ir.F64, nearest)
	return l.toOdd(nearest, l.op(ir.OpFLt, l.op(ir.OpFAbs, x), l.op(ir.OpFAbs, back)), l.op(ir.OpFNe, x, back))
}

// toOdd turns a float that was rounded to nearest into the odd one of the two around the exact value.
func (l legaliser) toOdd(nearest, grew, inexact ir.Value) ir.Value {
	bits := l.op(ir.OpAdd, l.to(ir.OpBitcast, ir.I32, nearest), l.to(ir.OpSExt, ir.I32, grew))
	return l.to(ir.OpBitcast, ir.F32, l.op(ir.OpOr, bits, l.to(ir.OpZExt, ir.I32, inexact)))
}

func (l legaliser) intToFloat(op ir.Op, t ir.Type, x ir.Value) ir.Value {
	f, from, elem := l.F, l.F.Type(x), t.Elem()
	// join is upper×2^shift + lower, rounded once.
	join := func(upper, lower ir.Value, shift int) ir.Value {
		return l.op(ir.OpFMA, upper, f.ConstFloat(t, math.Ldexp(1, shift)), lower)
	}
	switch {
	case elem == ir.F16: // what a float cannot hold exactly overflows anyway
		return l.to(ir.OpFTrunc, elem, l.to(op, ir.F32, x))
	case from.Bits() < 32 && op == ir.OpSToF:
		return l.to(ir.OpSToF, elem, l.to(ir.OpSExt, ir.I32, x))
	case from.Bits() < 32:
		return l.to(ir.OpSToF, elem, l.to(ir.OpZExt, ir.I32, x))
	case t.IsVector() && l.AVX512:
		return ir.None
	case from.Bits() == 64 && t.IsVector() && elem == ir.F64:
		upper, lower := l.to(ir.OpTrunc, ir.I32, l.imm(ir.OpLShr, x, 32)), l.to(ir.OpTrunc, ir.I32, x)
		return join(l.to(op, elem, upper), l.to(ir.OpUToF, elem, lower), 32)
	case from.Bits() == 64 && t.IsVector():
		return l.laneByLane(op, t, x)
	case op == ir.OpSToF:
		return ir.None
	case isNonNegative(f, x):
		return l.to(ir.OpSToF, elem, x)
	case from.Bits() == 64:
		// Halve a number too large for the signed conversion, and keep its last bit for the rounding.
		large := l.imm(ir.OpSLt, x, 0)
		halved := l.op(ir.OpOr, l.imm(ir.OpLShr, x, 1), l.imm(ir.OpAnd, x, 1))
		converted := l.to(ir.OpSToF, elem, l.Select(large, halved, x))
		return l.Select(large, l.op(ir.OpFAdd, converted, converted), converted)
	case !t.IsVector():
		return l.to(ir.OpSToF, elem, l.to(ir.OpZExt, ir.I64, x))
	case elem == ir.F64:
		return l.op(ir.OpFAdd, l.to(ir.OpSToF, elem, l.imm(ir.OpXor, x, 1<<31)), f.ConstFloat(t, 1<<31))
	}
	return join(l.to(ir.OpSToF, elem, l.imm(ir.OpLShr, x, 16)), l.to(ir.OpSToF, elem, l.imm(ir.OpAnd, x, 0xffff)), 16)
}

func isNonNegative(f *ir.Func, x ir.Value) bool {
	switch op := f.Op(x); op {
	case ir.OpAnd:
		n, ok := f.ConstSigned(f.Arg(x, 1))
		return ok && n >= 0
	case ir.OpLShr:
		n, ok := f.ConstBits(f.Arg(x, 1))
		return ok && n%uint64(f.Type(x).Bits()) != 0
	default:
		return op == ir.OpZExt
	}
}

// floatToInt treats scalars as it does vectors, so that the result out of range is the same at every width.
func (l legaliser) floatToInt(op ir.Op, t ir.Type, x ir.Value) ir.Value {
	from, elem := l.F.Type(x), t.Elem()
	switch {
	case from.Kind == ir.KindF16:
		return l.to(op, elem, l.to(ir.OpFExt, ir.F32, x))
	case t.Bits() < 32:
		return l.to(ir.OpTrunc, elem, l.to(ir.OpFToS, ir.I32, x))
	case l.AVX512:
		return ir.None
	case op == ir.OpFToS && t.Bits() == 64 && t.IsVector():
		return l.laneByLane(op, t, x)
	case op == ir.OpFToS:
		return ir.None
	}
	// Bring the upper half of the range within that of the signed conversion.
	middle := l.F.ConstFloat(from, math.Ldexp(1, t.Bits()-1))
	large := l.op(ir.OpFLe, middle, x)
	converted := l.to(ir.OpFToS, elem, l.Select(large, l.op(ir.OpFSub, x, middle), x))
	return l.op(ir.OpXor, converted, l.Select(large, l.F.Const(t, 1<<(t.Bits()-1)), l.F.Const(t, 0)))
}
