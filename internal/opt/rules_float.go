package opt

// Rules for floats. A rule gives the same bits for every input, but for which NaN results, unless
// it names the flags that it needs. None makes or splits an FMA.

import (
	"math"

	"github.com/trefoil-cl/trefoil/internal/ir"
)

func (s *simplifier) floatConst(v ir.Value) (x float64, ok bool) {
	bits, ok := s.f.ConstBits(v)
	if !ok {
		return 0, false
	}
	return ir.FloatValue(s.f.Type(v), bits), true
}

func (s *simplifier) rewriteFloat(n node) ir.Value {
	f := s.f
	x, y := s.node(n.x), s.node(n.y)
	c, fixed := s.floatConst(n.y)
	allowed := n.flags
	if n.flags&ir.Settled != 0 {
		allowed = 0
	}
	has := func(flags ir.Flags) bool { return allowed&flags == flags }
	switch n.op {
	case ir.OpFAdd, ir.OpFSub:
		opposite := ir.OpFAdd + ir.OpFSub - n.op
		switch {
		case fixed && c == 0 && (math.Signbit(c) == (n.op == ir.OpFAdd) || has(ir.NoSignedZeros)):
			return n.x
		case y.op == ir.OpFNeg:
			return s.flagged(opposite, n.flags, n.x, y.x)
		case x.op == ir.OpFNeg && n.op == ir.OpFAdd:
			return s.flagged(ir.OpFSub, n.flags, n.y, x.x)
		case n.x == n.y && n.op == ir.OpFSub && has(ir.FiniteMath):
			return f.Const(n.t, 0)
		}
	case ir.OpFMul, ir.OpFDiv:
		switch {
		case fixed && c == 1:
			return n.x
		case fixed && c == -1:
			return s.flagged(ir.OpFNeg, n.flags, n.x)
		case fixed && c == 0 && n.op == ir.OpFMul && has(ir.FiniteMath|ir.NoSignedZeros):
			return n.y
		case fixed && n.op == ir.OpFDiv:
			return s.divideByFloat(n, c, has(ir.UnsafeMath))
		case x.op == ir.OpFNeg && (y.op == ir.OpFNeg || fixed):
			return s.flagged(n.op, n.flags, x.x, s.op(ir.OpFNeg, n.y))
		}
	case ir.OpFMA:
		if x.op == ir.OpFNeg && (y.op == ir.OpFNeg || fixed) {
			return s.flagged(n.op, n.flags, x.x, s.op(ir.OpFNeg, n.y), n.z)
		}
	case ir.OpFNeg:
		if x.op == ir.OpFNeg {
			return x.x
		}
	case ir.OpFAbs:
		if x.op == ir.OpFNeg || x.op == ir.OpFAbs {
			return s.flagged(ir.OpFAbs, n.flags, x.x)
		}
	case ir.OpFMin, ir.OpFMax:
		if n.x == n.y {
			return n.x
		}
	case ir.OpFloor, ir.OpCeil, ir.OpRoundZero, ir.OpRoundEven:
		if x.op >= ir.OpFloor && x.op <= ir.OpRoundEven || x.op == ir.OpSToF || x.op == ir.OpUToF {
			return n.x
		}
	case ir.OpFEq, ir.OpFNe, ir.OpFLt, ir.OpFLe, ir.OpFUnordered:
		if x.op == ir.OpFExt || y.op == ir.OpFExt {
			if a, b, ok := s.singleOperands(n); ok {
				return s.flagged(n.op, n.flags, a, b)
			}
		}
	}
	return ir.None
}

// divideByFloat multiplies by the reciprocal if that is exact, or under UnsafeMath.
func (s *simplifier) divideByFloat(n node, c float64, unsafe bool) ir.Value {
	inverse := ir.FloatValue(n.t, ir.FloatBits(n.t, 1/c))
	fraction, _ := math.Frexp(c)
	closeEnough := unsafe && math.Abs(float64(inverse*c)-1) < 0x1p-23 // the conversion keeps Go from fusing
	if math.Abs(fraction) == 0.5 && inverse*c == 1 || closeEnough {
		return s.flagged(ir.OpFMul, n.flags, n.x, s.f.ConstFloat(n.t, inverse))
	}
	return ir.None
}

// single returns the float that the double v was made from, or None.
func (s *simplifier) single(v ir.Value) ir.Value {
	t := s.f.Type(v).WithElem(ir.F32)
	if x, ok := s.operandOf(v, ir.OpFExt); ok && s.f.Type(x) == t {
		return x
	}
	if c, ok := s.floatConst(v); ok && float64(float32(c)) == c {
		return s.f.ConstFloat(t, c)
	}
	return ir.None
}

func (s *simplifier) singleOperands(n node) (x, y ir.Value, ok bool) {
	if s.f.Type(n.x).Kind != ir.KindF64 || s.level < levelCombine {
		return ir.None, ir.None, false
	}
	x, y = s.single(n.x), s.single(n.y)
	return x, y, x != ir.None && y != ir.None
}

// rewriteFloatTrunc undoes the promotion that a literal such as 0.5 causes. A double has over twice
// the digits of a float, so rounding one operation twice is rounding it once (Figueroa, 1995).
func (s *simplifier) rewriteFloatTrunc(n, x node) ir.Value {
	switch {
	case x.op == ir.OpFExt && s.f.Type(x.x) == n.t:
		return x.x
	case n.t.Kind != ir.KindF32:
	case x.op == ir.OpFAdd, x.op == ir.OpFSub, x.op == ir.OpFMul, x.op == ir.OpFDiv:
		if a, b, ok := s.singleOperands(x); ok {
			return s.flagged(x.op, x.flags, a, b)
		}
	case x.op == ir.OpSqrt, x.op == ir.OpFAbs, x.op == ir.OpFNeg:
		if a := s.single(x.x); a != ir.None {
			return s.flagged(x.op, x.flags, a)
		}
	}
	return ir.None
}
