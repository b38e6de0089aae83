package opt

// Rules for conversions.

import "github.com/trefoil-cl/trefoil/internal/ir"

func (s *simplifier) rewriteConvert(n node) ir.Value {
	f := s.f
	x := s.node(n.x)
	if x.t == n.t {
		return n.x
	}
	switch n.op {
	case ir.OpTrunc:
		return s.rewriteTrunc(n, x)
	case ir.OpZExt, ir.OpSExt:
		return s.rewriteExtend(n, x)
	case ir.OpSToF, ir.OpUToF:
		return s.rewriteIntToFloat(n, x)
	case ir.OpFExt:
		if x.op == ir.OpFExt {
			return s.convert(ir.OpFExt, n.t, x.x)
		}
	case ir.OpFTrunc:
		return s.rewriteFloatTrunc(n, x)
	case ir.OpBitcast, ir.OpSpaceCast:
		if x.op == n.op && (n.op == ir.OpBitcast || f.Type(x.x) == n.t) {
			return s.convert(n.op, n.t, x.x)
		}
	case ir.OpPtrToInt:
		if x.op == ir.OpIntToPtr {
			return x.x
		}
	case ir.OpIntToPtr:
		if x.op == ir.OpPtrToInt && f.Type(x.x) == n.t {
			return x.x
		}
	}
	return ir.None
}

func (s *simplifier) rewriteTrunc(n, x node) ir.Value {
	if isExtension(x.op) || x.op == ir.OpTrunc {
		return s.resize(x.op, n.t, x.x)
	}
	if simpler := s.demanded(n.x, n.t.Ones(), 0); simpler != n.x {
		return s.convert(ir.OpTrunc, n.t, simpler)
	}
	if word, count, ok := s.withConst(n.x, ir.OpLShr); ok {
		if simpler := s.demanded(word, n.t.Ones()<<count&x.t.Ones(), 0); simpler != word {
			return s.convert(ir.OpTrunc, n.t, s.op(ir.OpLShr, simpler, x.y))
		}
	}
	if s.level < levelCombine {
		return ir.None
	}
	return s.narrowTruncated(n.t, x)
}

func (s *simplifier) rewriteExtend(n, x node) ir.Value {
	switch {
	case x.op == ir.OpZExt, x.op == ir.OpSExt && n.op == ir.OpSExt:
		return s.convert(x.op, n.t, x.x)
	case x.op == ir.OpTrunc:
		k := s.fact(x.x)
		if n.op == ir.OpSExt && k.fits(x.t) || n.op == ir.OpZExt && k.fitsUnsigned(x.t) {
			// A 64-bit value that was computed, not just asked for, is better used in its 32 bits.
			if from := s.f.Type(x.x); from.Bits() <= 32 || s.f.Op(x.x) == ir.OpQuery {
				return s.resize(n.op, n.t, x.x)
			}
		} else if n.op == ir.OpZExt && s.f.Type(x.x) == n.t && n.t.Bits() <= 32 && s.level >= levelCombine {
			return s.imm(ir.OpAnd, x.x, x.t.Ones())
		}
	}
	// Gathers take signed indices, and one form lets equal addresses meet.
	if n.op == ir.OpZExt && x.t.Bits() == 32 && s.fact(n.x).nonNegative() && s.level >= levelCombine {
		return s.convert(ir.OpSExt, n.t, n.x)
	}
	return ir.None
}

// rewriteIntToFloat prefers the one conversion that every vector unit has: from signed 32 bits.
func (s *simplifier) rewriteIntToFloat(n, x node) ir.Value {
	k, word := s.fact(n.x), x.t.WithElem(ir.I32)
	switch {
	case s.level < levelCombine:
	case x.t.Bits() == 64 && k.fits(word) && (n.op == ir.OpSToF || k.nonNegative()):
		return s.convert(ir.OpSToF, n.t, s.convert(ir.OpTrunc, word, n.x))
	case x.t.Bits() == 64 && k.fitsUnsigned(word):
		return s.convert(ir.OpUToF, n.t, s.convert(ir.OpTrunc, word, n.x))
	case n.op == ir.OpUToF && k.nonNegative():
		return s.convert(ir.OpSToF, n.t, n.x)
	}
	return ir.None
}
