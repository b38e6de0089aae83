package opt

// Division and remainder. No vector unit divides integers, so a constant divisor becomes a
// multiplication by its reciprocal (Granlund and Montgomery, PLDI 1994).

import (
	"math/bits"

	"github.com/trefoil-cl/trefoil/internal/ir"
)

func (s *simplifier) rewriteDivide(n node) ir.Value {
	f := s.f
	signed := n.op == ir.OpSDiv || n.op == ir.OpSRem
	remainder := n.op == ir.OpSRem || n.op == ir.OpURem
	x, y := s.fact(n.x), s.fact(n.y)
	d, fixed := f.ConstBits(n.y)
	switch {
	case fixed && d <= 1 && remainder, f.IsConst(n.x, 0):
		return f.Const(n.t, 0)
	case fixed && d <= 1:
		return n.x
	case x.nonNegative() && x.hi < y.lo && remainder:
		return n.x
	case x.nonNegative() && x.hi < y.lo:
		return f.Const(n.t, 0)
	case s.level == levelCombine:
		if narrowed := s.narrowOperation(n); narrowed != ir.None {
			return narrowed
		}
	case !s.expands:
		return ir.None
	}
	powerOfTwo := bits.OnesCount64(d) == 1
	switch {
	case !fixed:
		return ir.None
	case signed && x.nonNegative() && y.nonNegative() && remainder:
		return s.op(ir.OpURem, n.x, n.y)
	case signed && x.nonNegative() && y.nonNegative():
		return s.op(ir.OpUDiv, n.x, n.y)
	case !signed && powerOfTwo && remainder:
		return s.imm(ir.OpAnd, n.x, d-1)
	case !signed && powerOfTwo:
		return s.imm(ir.OpLShr, n.x, log2(d))
	case n.op == ir.OpSDiv && powerOfTwo && y.nonNegative() && x.lowZeros() >= int(log2(d)):
		return s.imm(ir.OpAShr, n.x, log2(d))
	case !s.expands:
		return ir.None
	}
	quotient := s.divideByConst(n.x, d, signed)
	if remainder {
		return s.op(ir.OpSub, n.x, s.op(ir.OpMul, quotient, n.y))
	}
	return quotient
}

func (s *simplifier) divideByConst(x ir.Value, d uint64, signed bool) ir.Value {
	t := s.f.Type(x)
	wide := t.WithElem(ir.I32)
	switch {
	case t.Bits() < 32 && signed:
		return s.convert(ir.OpTrunc, t, s.imm(ir.OpSDiv, s.convert(ir.OpSExt, wide, x), uint64(t.Signed(d))))
	case t.Bits() < 32:
		return s.convert(ir.OpTrunc, t, s.imm(ir.OpUDiv, s.convert(ir.OpZExt, wide, x), d))
	case !signed:
		return s.divideUnsigned(x, d)
	case t.Signed(d) < 0:
		return s.negate(s.divideSigned(x, -d&t.Ones()))
	}
	return s.divideSigned(x, d)
}

// reciprocal returns the low 64 bits of 2^power/d + 1, which must be below 2^65.
func reciprocal(power int, d uint64) uint64 {
	if power < 64 {
		return 1<<power/d + 1
	}
	high := 1 << (power - 64) % d
	if power == 128 {
		high = -d % d
	}
	quotient, _ := bits.Div64(high, 0, d)
	return quotient + 1
}

// divideUnsigned divides by a constant that is no power of two.
func (s *simplifier) divideUnsigned(x ir.Value, d uint64) ir.Value {
	t := s.f.Type(x)
	width, length := t.Bits(), bits.Len64(d)
	_, largest := s.fact(x).unsigned(t)
	// x*m>>power is x/d wherever x times the error of m stays below 2^power.
	exact := func(power int, m uint64) bool {
		high, low := bits.Mul64(largest, m*d-1<<power)
		if power >= 64 {
			return high>>(power-64) == 0
		}
		return high == 0 && low>>power == 0
	}
	for power := length; power < width+length; power++ {
		m := reciprocal(power, d)
		if !exact(power, m) {
			continue
		}
		if high, low := bits.Mul64(largest, m); power < width && high == 0 && low <= t.Ones() {
			return s.imm(ir.OpLShr, s.imm(ir.OpMul, x, m), uint64(power))
		}
		if power >= width {
			return s.imm(ir.OpLShr, s.imm(ir.OpUMulHi, x, m), uint64(power-width))
		}
	}
	// The multiplier has one bit too many, which is added back without overflow.
	high := s.imm(ir.OpUMulHi, x, reciprocal(width+length, d))
	half := s.op(ir.OpAdd, s.imm(ir.OpLShr, s.op(ir.OpSub, x, high), 1), high)
	return s.imm(ir.OpLShr, half, uint64(length-1))
}

// divideSigned divides by the magnitude d, rounding toward zero.
func (s *simplifier) divideSigned(x ir.Value, d uint64) ir.Value {
	t := s.f.Type(x)
	width, length := t.Bits(), bits.Len64(d-1)
	if d == 1 {
		return x
	}
	sign := s.imm(ir.OpAShr, x, uint64(width-1))
	if bits.OnesCount64(d) == 1 {
		bias := s.imm(ir.OpLShr, sign, uint64(width-length))
		return s.imm(ir.OpAShr, s.op(ir.OpAdd, x, bias), uint64(length))
	}
	// The least power at which the error of m, times the largest magnitude, is within 2^power.
	power := width
	for reciprocal(power, d)*d-1<<power > 1<<(power-width+1) && power < width+length-1 {
		power++
	}
	m := reciprocal(power, d)
	high := s.imm(ir.OpSMulHi, x, m)
	if t.Signed(m) < 0 {
		high = s.op(ir.OpAdd, high, x)
	}
	return s.op(ir.OpSub, s.imm(ir.OpAShr, high, uint64(power-width)), sign)
}
