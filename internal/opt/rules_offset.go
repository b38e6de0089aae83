package opt

// Taking the constant out of an offset such as sext(i+1)*4 + j. The whole expression is planned
// before anything is emitted, since emitting can change the facts that the plan rests on.

import "github.com/trefoil-cl/trefoil/internal/ir"

const maxSplitDepth = 5

// term is a part of an offset: the sum of a constant and a rest.
type term struct {
	v        ir.Value
	constant int64
	rest     fact     // its range, under a sign extension
	operands [2]int32 // the terms that the rest is made of; the second is 0 if that operand stays
}

// splitOffset returns v as rest + constant, or a constant of 0.
func (s *simplifier) splitOffset(v ir.Value) (rest ir.Value, constant int64) {
	s.terms = append(s.terms[:0], term{})
	whole := s.planTerm(v, false, 0)
	if c := s.terms[whole].constant; c != 0 && smallOffset(c) {
		return s.emitRest(whole), c
	}
	return v, 0
}

// planTerm adds a term for v. At 64 bits arithmetic wraps as addresses do. Under a sign extension,
// nothing may overflow: neither the expression as it is, nor what is left of it.
func (s *simplifier) planTerm(v ir.Value, extended bool, depth int) int32 {
	n := s.node(v)
	t := term{v: v, rest: s.fact(v)}
	_, factor, isScaled := scaled(s.f, v)
	switch {
	case n.op == ir.OpConst:
		t.constant, t.rest = t.rest.lo, between(0, 0)
	case depth == maxSplitDepth:
	case n.op == ir.OpSExt && !extended:
		t.operands[0] = s.planTerm(n.x, true, depth+1)
		t.constant = s.terms[t.operands[0]].constant
	case (n.op == ir.OpAdd || n.op == ir.OpSub || isScaled) && (!extended || s.neverWraps(n)):
		t.operands[0] = s.planTerm(n.x, extended, depth+1)
		x, y := s.terms[t.operands[0]], term{rest: s.fact(n.y)}
		if isScaled {
			t.constant = x.constant * n.t.Signed(factor)
		} else {
			t.operands[1] = s.planTerm(n.y, extended, depth+1)
			y = s.terms[t.operands[1]]
			if t.constant = x.constant + y.constant; n.op == ir.OpSub {
				t.constant = x.constant - y.constant
			}
		}
		if !extended || t.constant == 0 {
			break
		}
		if rest, exact := exactRange(n.op, n.t, x.rest, y.rest); exact && smallOffset(t.constant) {
			t.rest = rest
		} else {
			t.constant = 0
		}
	}
	s.terms = append(s.terms, t)
	return int32(len(s.terms) - 1)
}

func (s *simplifier) neverWraps(n node) bool {
	_, exact := exactRange(n.op, n.t, s.fact(n.x), s.fact(n.y))
	return exact || n.flags&ir.NoSignedWrap != 0
}

func (s *simplifier) emitRest(index int32) ir.Value {
	t := s.terms[index]
	switch n := s.node(t.v); {
	case t.constant == 0:
		return t.v
	case n.op == ir.OpConst:
		return s.f.Const(n.t, 0)
	case n.op == ir.OpSExt:
		return s.convert(ir.OpSExt, n.t, s.emitRest(t.operands[0]))
	case t.operands[1] == 0:
		return s.op(n.op, s.emitRest(t.operands[0]), n.y)
	default:
		return s.op(n.op, s.emitRest(t.operands[0]), s.emitRest(t.operands[1]))
	}
}
