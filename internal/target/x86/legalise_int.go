package x86

// This file rewrites the integer operations that x86-64 lacks.

import (
	"math/bits"

	"github.com/trefoil-cl/trefoil/internal/ir"
)

// integer expands integer arithmetic and comparisons.
func (l legaliser) integer(op ir.Op, args []ir.Value) ir.Value {
	f, x, y := l.F, args[0], args[len(args)-1]
	t := f.Type(x)
	count, constant := f.ConstBits(y)
	if op == ir.OpMul && constant && count > 1 && bits.OnesCount64(count) == 1 {
		return l.imm(ir.OpShl, x, int64(bits.TrailingZeros64(count)))
	}
	if t.Bits() < 32 {
		return l.narrow(op, args)
	}
	native := t.IsVector() && (t.Bits() == 32 || l.AVX512)
	switch op {
	case ir.OpShl, ir.OpLShr, ir.OpAShr:
		return l.shift(op, x, y)
	case ir.OpRotL:
		if hasRotation := t.IsVector() && l.AVX512; !hasRotation && (!constant || t.IsVector() && count%8 != 0) {
			return l.rotate(x, y)
		}
	case ir.OpSMin, ir.OpUMin, ir.OpSMax, ir.OpUMax:
		if !native {
			less := ir.OpSLt
			if op == ir.OpUMin || op == ir.OpUMax {
				less = ir.OpULt
			}
			if op == ir.OpSMax || op == ir.OpUMax {
				return l.Select(l.op(less, x, y), y, x)
			}
			return l.Select(l.op(less, x, y), x, y)
		}
	case ir.OpAbs:
		if !native {
			negated := l.op(ir.OpSub, f.Const(t, 0), x)
			return l.Select(l.imm(ir.OpSLt, x, 0), negated, x)
		}
	case ir.OpSDiv, ir.OpUDiv, ir.OpSRem, ir.OpURem:
		return l.divide(op, x, y)
	case ir.OpSMulHi, ir.OpUMulHi:
		if t.IsVector() && t.Bits() == 64 {
			return l.mulHigh64(op, x, y)
		}
	case ir.OpClz, ir.OpCtz, ir.OpPopcount:
		if t.IsVector() {
			return l.countBits(op, x)
		}
	}
	return ir.None
}

// narrow does in 32 bits the operations on 8 or 16 that would see the arbitrary bits above them.
func (l legaliser) narrow(op ir.Op, args []ir.Value) ir.Value {
	t, extend := l.F.Type(args[0]), ir.OpZExt
	width := int64(t.Bits())
	if narrowForm(l.F, op, args[len(args)-1]) != opNone {
		return ir.None
	}
	switch op {
	case ir.OpAdd, ir.OpSub, ir.OpMul:
		return ir.None
	case ir.OpRotL:
		return l.rotate(args[0], args[1])
	case ir.OpSDiv, ir.OpSRem, ir.OpSMulHi, ir.OpAShr, ir.OpSMin, ir.OpSMax, ir.OpAbs, ir.OpSLt, ir.OpSLe:
		extend = ir.OpSExt
	}
	words := make([]ir.Value, len(args))
	for i, arg := range args {
		words[i] = l.to(extend, ir.I32, arg)
	}
	var result ir.Value
	switch op {
	case ir.OpShl, ir.OpLShr, ir.OpAShr:
		result = l.op(op, words[0], l.modulo(words[1], width))
	case ir.OpSMulHi, ir.OpUMulHi:
		result = l.imm(ir.OpLShr, l.op(ir.OpMul, words...), width)
	case ir.OpClz:
		result = l.imm(ir.OpAdd, l.op(op, words...), width-32)
	case ir.OpCtz:
		result = l.op(op, l.imm(ir.OpOr, words[0], 1<<width))
	default:
		result = l.op(op, words...)
	}
	if l.F.Type(result).IsBool() {
		return result
	}
	return l.to(ir.OpTrunc, t.Elem(), result)
}

// modulo reduces a shift count.
func (l legaliser) modulo(count ir.Value, width int64) ir.Value {
	f := l.F
	if n, ok := f.ConstSigned(count); ok {
		return f.ConstInt(f.Type(count), n&(width-1))
	}
	if f.Op(count) == ir.OpAnd {
		if n, ok := f.ConstBits(f.Arg(count, 1)); ok && n < uint64(width) {
			return count
		}
	}
	return l.imm(ir.OpAnd, count, width-1)
}

// shift reduces the count of a vector shift, which the instructions saturate instead.
func (l legaliser) shift(op ir.Op, x, count ir.Value) ir.Value {
	t := l.F.Type(x)
	if !t.IsVector() {
		return ir.None
	}
	reduced := l.modulo(count, int64(t.Bits()))
	if op == ir.OpAShr && t.Bits() == 64 && !l.AVX512 {
		negative := l.to(ir.OpSExt, ir.I64, l.imm(ir.OpSLt, x, 0))
		return l.op(ir.OpXor, l.op(ir.OpLShr, l.op(ir.OpXor, x, negative), reduced), negative)
	}
	if reduced == count {
		return ir.None
	}
	return l.Op(op, x, reduced)
}

func (l legaliser) rotate(x, count ir.Value) ir.Value {
	t := l.F.Type(x)
	var back ir.Value
	if n, ok := l.F.ConstSigned(count); ok {
		back = l.F.ConstInt(t, -n)
	} else {
		back = l.op(ir.OpSub, l.F.Const(t, 0), count)
	}
	return l.op(ir.OpOr, l.op(ir.OpShl, x, count), l.op(ir.OpLShr, x, back))
}

// mulHigh64 multiplies the 32-bit halves.
func (l legaliser) mulHigh64(op ir.Op, x, y ir.Value) ir.Value {
	low := func(v ir.Value) ir.Value { return l.imm(ir.OpAnd, v, 1<<32-1) }
	upper := func(v ir.Value) ir.Value { return l.imm(ir.OpLShr, v, 32) }
	x0, x1, y0, y1 := low(x), upper(x), low(y), upper(y)
	first := l.op(ir.OpAdd, l.op(ir.OpMul, x1, y0), upper(l.op(ir.OpMul, x0, y0)))
	second := l.op(ir.OpAdd, l.op(ir.OpMul, x0, y1), low(first))
	product := l.op(ir.OpAdd, l.op(ir.OpMul, x1, y1), l.op(ir.OpAdd, upper(first), upper(second)))
	if op == ir.OpSMulHi {
		// Read as unsigned, a negative factor is 2^64 too large.
		zero := l.F.Const(l.F.Type(x), 0)
		product = l.op(ir.OpSub, product, l.Select(l.op(ir.OpSLt, x, zero), y, zero))
		product = l.op(ir.OpSub, product, l.Select(l.op(ir.OpSLt, y, zero), x, zero))
	}
	return product
}

// countBits turns the zeros to be counted into the only ones, and adds those up in ever wider fields.
func (l legaliser) countBits(op ir.Op, x ir.Value) ir.Value {
	width := int64(l.F.Type(x).Bits())
	switch {
	case op == ir.OpClz && l.AVX512, op == ir.OpPopcount && l.VectorPopcount:
		return ir.None
	case op == ir.OpCtz:
		if x = l.op(ir.OpAnd, l.Not(x), l.imm(ir.OpAdd, x, -1)); l.AVX512 {
			return l.op(ir.OpSub, l.F.ConstInt(l.F.Type(x), width), l.op(ir.OpClz, x))
		}
	case op == ir.OpClz:
		for shift := int64(1); shift < width; shift *= 2 {
			x = l.op(ir.OpOr, x, l.imm(ir.OpLShr, x, shift))
		}
		x = l.Not(x)
	}
	const pairs, nibbles, bytes = 0x5555555555555555, 0x3333333333333333, 0x0f0f0f0f0f0f0f0f
	x = l.op(ir.OpSub, x, l.imm(ir.OpAnd, l.imm(ir.OpLShr, x, 1), pairs))
	x = l.op(ir.OpAdd, l.imm(ir.OpAnd, x, nibbles), l.imm(ir.OpAnd, l.imm(ir.OpLShr, x, 2), nibbles))
	x = l.imm(ir.OpAnd, l.op(ir.OpAdd, x, l.imm(ir.OpLShr, x, 4)), bytes)
	for shift := int64(8); shift < width; shift *= 2 {
		x = l.op(ir.OpAdd, x, l.imm(ir.OpLShr, x, shift))
	}
	return l.imm(ir.OpAnd, x, 0x7f)
}
