package opt

// Rules for integer arithmetic. A constant is the second operand. A rule that joins two
// instructions keeps NoSignedWrap only if both had it and the constants join without overflow.

import (
	"math/bits"

	"github.com/trefoil-cl/trefoil/internal/ir"
)

func (s *simplifier) rewriteInt(n node) ir.Value {
	switch n.op {
	case ir.OpAdd:
		return s.rewriteAdd(n)
	case ir.OpSub:
		return s.rewriteSub(n)
	case ir.OpMul:
		return s.rewriteMul(n)
	case ir.OpSDiv, ir.OpUDiv, ir.OpSRem, ir.OpURem:
		return s.rewriteDivide(n)
	case ir.OpShl, ir.OpLShr, ir.OpAShr, ir.OpRotL:
		return s.rewriteShift(n)
	case ir.OpSMin, ir.OpSMax, ir.OpUMin, ir.OpUMax:
		return s.rewriteMinMax(n)
	case ir.OpAbs:
		if s.fact(n.x).nonNegative() || s.f.Op(n.x) == ir.OpAbs {
			return n.x
		}
	}
	return ir.None
}

// joinedFlags returns the flags for x op (a op b), made from (x op a) op b.
func joinedFlags(op ir.Op, t ir.Type, flags ir.Flags, a, b uint64) ir.Flags {
	x, y := t.Signed(a), t.Signed(b)
	if _, exact := exactRange(op, t, between(x, x), between(y, y)); !exact {
		return 0
	}
	return flags & ir.NoSignedWrap
}

func (s *simplifier) rewriteAdd(n node) ir.Value {
	f := s.f
	if c, ok := f.ConstBits(n.y); ok {
		if c == 0 {
			return n.x
		}
		if x, inner, ok := s.withConst(n.x, ir.OpAdd); ok {
			return s.flagged(ir.OpAdd, joinedFlags(ir.OpAdd, n.t, n.flags&s.noWrap(n.x), inner, c), x, f.Const(n.t, inner+c))
		}
		if x := s.node(n.x); x.op == ir.OpSub && f.Op(x.x) == ir.OpConst {
			inner := f.Instr(x.x).Aux
			return s.flagged(ir.OpSub, joinedFlags(ir.OpAdd, n.t, n.flags&x.flags, inner, c), f.Const(n.t, inner+c), x.y)
		}
		return ir.None
	}
	for _, pair := range [2][2]ir.Value{{n.x, n.y}, {n.y, n.x}} {
		x, y := pair[0], pair[1]
		if f.Op(y) == ir.OpSub && f.Arg(y, 1) == x {
			return f.Arg(y, 0)
		}
		if inner, ok := s.negated(y); ok {
			return s.flagged(ir.OpSub, n.flags&s.noWrap(y), x, inner)
		}
	}
	return s.formRotate(n)
}

func (s *simplifier) rewriteSub(n node) ir.Value {
	f := s.f
	if c, ok := f.ConstBits(n.y); ok {
		return s.flagged(ir.OpAdd, joinedFlags(ir.OpSub, n.t, n.flags, 0, c), n.x, f.Const(n.t, -c))
	}
	xBase, xOffset := s.splitAddend(n.x)
	yBase, yOffset := s.splitAddend(n.y)
	if xBase == yBase {
		return f.Const(n.t, xOffset-yOffset)
	}
	x, y := s.node(n.x), s.node(n.y)
	switch {
	case x.op == ir.OpAdd && x.x == n.y:
		return x.y
	case x.op == ir.OpAdd && x.y == n.y:
		return x.x
	case y.op == ir.OpSub && y.x == n.x:
		return y.y
	case y.op == ir.OpSub && f.IsConst(y.x, 0):
		return s.flagged(ir.OpAdd, n.flags&y.flags, n.x, y.y)
	case x.op == ir.OpPtrToInt && y.op == ir.OpPtrToInt:
		return s.pointerDifference(x.x, y.x)
	case f.IsConst(n.x, 0) && isExtension(y.op) && f.Type(y.x).IsBool():
		return s.convert(ir.OpZExt+ir.OpSExt-y.op, n.t, y.x)
	}
	return ir.None
}

// splitAddend reads v as base + constant.
func (s *simplifier) splitAddend(v ir.Value) (base ir.Value, offset uint64) {
	if x, c, ok := s.withConst(v, ir.OpAdd); ok {
		return x, c
	}
	return v, 0
}

// scaled matches a product with a constant, written as Mul or Shl.
func scaled(f *ir.Func, v ir.Value) (x ir.Value, factor uint64, ok bool) {
	op := f.Op(v)
	if op != ir.OpMul && op != ir.OpShl {
		return ir.None, 0, false
	}
	factor, ok = f.ConstBits(f.Arg(v, 1))
	if op == ir.OpShl {
		factor, ok = 1<<factor, ok && factor < uint64(f.Type(v).Bits()-1)
	}
	return f.Arg(v, 0), factor, ok
}

// rescale joins a product with a constant to another that is its operand.
func (s *simplifier) rescale(n node, factor uint64) ir.Value {
	x, inner, ok := scaled(s.f, n.x)
	if !ok {
		return ir.None
	}
	return s.flagged(ir.OpMul, joinedFlags(ir.OpMul, n.t, n.flags&s.noWrap(n.x), inner, factor), x, s.f.Const(n.t, inner*factor))
}

func (s *simplifier) rewriteMul(n node) ir.Value {
	c, ok := s.f.ConstBits(n.y)
	switch {
	case !ok:
		return ir.None
	case c == 0:
		return n.y
	case c == n.t.Ones():
		return s.flagged(ir.OpSub, n.flags, s.f.Const(n.t, 0), n.x)
	case bits.OnesCount64(c) == 1:
		if n.t.Signed(c) < 0 {
			n.flags = 0
		}
		return s.flagged(ir.OpShl, n.flags, n.x, s.f.Const(n.t, uint64(bits.TrailingZeros64(c))))
	}
	return s.rescale(n, c)
}

func (s *simplifier) rewriteMinMax(n node) ir.Value {
	order, low, high := ir.OpSLe, n.x, n.y
	if n.op == ir.OpUMin || n.op == ir.OpUMax {
		order = ir.OpULe
	}
	if n.op == ir.OpSMax || n.op == ir.OpUMax {
		low, high = high, low
	}
	if s.follows(comparison{order, low, high}) {
		return n.x
	}
	if s.follows(comparison{order, high, low}) {
		return n.y
	}
	if x := s.node(n.x); x.op == n.op {
		if x.x == n.y || x.y == n.y {
			return n.x
		}
		if s.f.Op(x.y) == ir.OpConst && s.f.Op(n.y) == ir.OpConst {
			return s.op(n.op, x.x, s.op(n.op, x.y, n.y))
		}
	}
	return s.narrowOperation(n)
}
