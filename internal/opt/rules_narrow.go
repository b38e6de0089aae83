package opt

// Narrowing. C promotes small integers to int, and work-item ids are 64 bits wide, while a vector
// holds twice the lanes, and has twice the instructions, at 32 bits. Narrowing starts from the
// consumers: truncations, and operations whose operands are known to be small. Address arithmetic
// has neither, and keeps its shape.

import "github.com/trefoil-cl/trefoil/internal/ir"

// maxNarrowDepth bounds the expression that is searched for one narrowing.
const maxNarrowDepth = 4

// narrowOperation does a 64-bit comparison, division, minimum or maximum in 32 bits.
func (s *simplifier) narrowOperation(n node) ir.Value {
	t := s.f.Type(n.x)
	if t.Kind != ir.KindI64 || s.level < levelCombine {
		return ir.None
	}
	word, op, ext := t.WithElem(ir.I32), n.op, ir.OpSExt
	x, y := s.fact(n.x), s.fact(n.y)
	switch divides := op == ir.OpSDiv || op == ir.OpSRem || op == ir.OpUDiv || op == ir.OpURem; {
	case x.fits(word) && y.fits(word) && !divides: // sign extension keeps both orders
	case x.fits(word) && y.fits(word) && (op == ir.OpSDiv || op == ir.OpSRem) && (x.lo > minOf(word) || y.nonNegative()):
	case x.fitsUnsigned(word) && y.fitsUnsigned(word):
		op, ext = unsignedForm(op), ir.OpZExt
	default:
		return ir.None
	}
	result := s.op(op, s.convert(ir.OpTrunc, word, n.x), s.convert(ir.OpTrunc, word, n.y))
	return s.convert(ext, n.t, result)
}

func unsignedForm(op ir.Op) ir.Op {
	switch op {
	case ir.OpSLt:
		return ir.OpULt
	case ir.OpSLe:
		return ir.OpULe
	case ir.OpSDiv:
		return ir.OpUDiv
	case ir.OpSRem:
		return ir.OpURem
	case ir.OpSMin:
		return ir.OpUMin
	case ir.OpSMax:
		return ir.OpUMax
	}
	return op
}

// narrowTruncated moves a truncation to t from the result of x to its operands.
func (s *simplifier) narrowTruncated(t ir.Type, x node) ir.Value {
	if !s.truncatesThrough(t, x) {
		return ir.None
	}
	a, b := x.x, x.y
	if x.op == ir.OpSelect {
		a, b = x.y, x.z
	}
	freeA, freeB := s.truncatesFreely(t, a, 0), s.truncatesFreely(t, b, 0)
	// One truncation that remains is no worse than the one that goes: from 64 bits to 32, or where an extension goes too.
	either := t.Bits() == 32 && (freeA || freeB) || freeA && isExtension(s.f.Op(a)) || freeB && isExtension(s.f.Op(b))
	if gains := freeA && freeB || either; !gains {
		return ir.None
	}
	a, b = s.convert(ir.OpTrunc, t, a), s.convert(ir.OpTrunc, t, b)
	if x.op == ir.OpSelect {
		return s.choose(x.x, a, b)
	}
	return s.op(x.op, a, b)
}

// truncatesThrough reports whether the low bits of x follow from the low bits of its operands.
func (s *simplifier) truncatesThrough(t ir.Type, x node) bool {
	smallCount := func() bool {
		count := s.fact(x.y)
		return count.nonNegative() && count.hi < int64(t.Bits())
	}
	switch x.op {
	case ir.OpAdd, ir.OpSub, ir.OpMul, ir.OpAnd, ir.OpOr, ir.OpXor, ir.OpSelect:
		return true
	case ir.OpShl:
		return smallCount()
	case ir.OpLShr:
		return smallCount() && s.fact(x.x).fitsUnsigned(t)
	case ir.OpAShr:
		return smallCount() && s.fact(x.x).fits(t)
	}
	return false
}

// truncatesFreely reports whether v can be had at type t with no truncation left.
func (s *simplifier) truncatesFreely(t ir.Type, v ir.Value, depth int) bool {
	x := s.node(v)
	switch {
	case s.isConstant(v):
		return true
	case x.op == ir.OpQuery:
		return t.Bits() == 32
	case isExtension(x.op):
		return s.f.Type(x.x).Bits() <= t.Bits()
	case depth == maxNarrowDepth || !s.truncatesThrough(t, x):
		return false
	case x.op == ir.OpSelect:
		x.x = x.z
	}
	return s.truncatesFreely(t, x.x, depth+1) && s.truncatesFreely(t, x.y, depth+1)
}
