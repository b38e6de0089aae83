package opt

// Rules for select, and the idioms that programs write with it.

import "github.com/trefoil-cl/trefoil/internal/ir"

func (s *simplifier) rewriteSelect(n node) ir.Value {
	f := s.f
	cond, yes, no := s.node(n.x), s.node(n.y), s.node(n.z)
	switch {
	case cond.op == ir.OpConst && cond.aux != 0, n.y == n.z, no.op == ir.OpUndef:
		return n.y
	case cond.op == ir.OpConst, cond.op == ir.OpUndef, yes.op == ir.OpUndef:
		return n.z
	case yes.op == ir.OpSelect && yes.x == n.x:
		return s.choose(n.x, yes.y, n.z)
	case no.op == ir.OpSelect && no.x == n.x:
		return s.choose(n.x, n.y, no.z)
	case cond.op == ir.OpEq && !n.t.IsPtr() && (cond.x == n.y && cond.y == n.z || cond.x == n.z && cond.y == n.y):
		return n.z
	case yes.op == ir.OpSpaceCast && no.op == ir.OpSpaceCast && f.Type(yes.x) == f.Type(no.x):
		return s.convert(ir.OpSpaceCast, n.t, s.choose(n.x, yes.x, no.x))
	}
	if inner, ok := s.inverted(n.x); ok {
		return s.choose(inner, n.z, n.y)
	}
	if cond.t.Lanes() != n.t.Lanes() {
		return ir.None
	}
	switch {
	case n.t.IsBool():
		return s.selectOfBools(n)
	case s.level < levelCombine:
		return ir.None
	case s.isConstant(n.x):
		return s.shuffle(n.t, n.y, n.z, func(lane int) int { return lane + int(1-s.laneBits(n.x, lane))*n.t.Lanes() })
	case yes.op == ir.OpSelect && yes.z == n.z && f.Type(yes.x) == cond.t:
		return s.choose(s.op(ir.OpAnd, n.x, yes.x), yes.y, n.z)
	case !n.t.IsInt():
		return ir.None
	case yes.op == ir.OpConst && no.op == ir.OpConst:
		if flag := s.selectOfFlags(n, yes.aux, no.aux); flag != ir.None {
			return flag
		}
	}
	if x, step, ok := s.withConst(n.y, ir.OpAdd); ok && x == n.z && step == 1 && s.expands {
		return s.op(ir.OpSub, x, s.convert(ir.OpSExt, n.t, n.x)) // a mask is -1 already
	}
	if a, b := s.flagOf(n.y), s.flagOf(n.z); a != ir.None && b != ir.None {
		return s.convert(ir.OpZExt, n.t, s.choose(n.x, a, b))
	}
	if n.t.Kind == ir.KindI64 && (yes.op == ir.OpSExt || no.op == ir.OpSExt) {
		word := n.t.WithElem(ir.I32)
		if s.truncatesFreely(word, n.y, maxNarrowDepth) && s.truncatesFreely(word, n.z, maxNarrowDepth) && s.fact(n.y).union(s.fact(n.z)).fits(word) {
			return s.convert(ir.OpSExt, n.t, s.choose(n.x, s.convert(ir.OpTrunc, word, n.y), s.convert(ir.OpTrunc, word, n.z)))
		}
	}
	if c := (comparison{cond.op, cond.x, cond.y}); (c.signed() || c.unsigned()) && f.Type(c.x) == n.t {
		if abs := s.formAbs(c, n.y, n.z); abs != ir.None {
			return abs
		}
		return s.formMinMax(c, n.y, n.z)
	}
	return ir.None
}

func (s *simplifier) selectOfBools(n node) ir.Value {
	switch f := s.f; {
	case f.IsConst(n.y, 1), n.y == n.x:
		return s.op(ir.OpOr, n.x, n.z)
	case f.IsConst(n.z, 0), n.z == n.x:
		return s.op(ir.OpAnd, n.x, n.y)
	case f.IsConst(n.y, 0):
		return s.op(ir.OpAnd, s.not(n.x), n.z)
	case f.IsConst(n.z, 1):
		return s.op(ir.OpOr, s.not(n.x), n.y)
	}
	return ir.None
}

// flagOf returns the bool that the integer v is 1 or 0 for, or None.
func (s *simplifier) flagOf(v ir.Value) ir.Value {
	switch n := s.node(v); {
	case n.op == ir.OpZExt && s.f.Type(n.x).IsBool():
		return n.x
	case n.op == ir.OpConst && n.aux <= 1:
		return s.f.Const(n.t.WithElem(ir.Bool), n.aux)
	}
	return ir.None
}

// areFlags reports whether two constants are the integers 0 and 1, or 0 and -1, in either order.
func areFlags(t ir.Type, a, b uint64) bool {
	return t.IsInt() && min(a, b) == 0 && (a|b == 1 || a|b == t.Ones())
}

// selectOfFlags turns a choice between flags into an extension.
func (s *simplifier) selectOfFlags(n node, yes, no uint64) ir.Value {
	if !areFlags(n.t, yes, no) {
		return ir.None
	}
	cond := n.x
	if yes == 0 {
		cond = s.not(cond)
	}
	if yes|no == 1 {
		return s.convert(ir.OpZExt, n.t, cond)
	}
	return s.convert(ir.OpSExt, n.t, cond)
}

// formMinMax finds x<y ? x : y and its kin.
func (s *simplifier) formMinMax(c comparison, yes, no ir.Value) ir.Value {
	least, greatest := ir.OpSMin, ir.OpSMax
	if c.unsigned() {
		least, greatest = ir.OpUMin, ir.OpUMax
	}
	// x <= 7 ? x : 7 has become x < 8 ? x : 7. The bound is not the least number, or c had folded.
	standsFor := func(bound, v ir.Value, step uint64) bool {
		bits, fixed := s.f.ConstBits(bound)
		return bound == v || fixed && c.strict() && s.f.IsConst(v, bits+step)
	}
	const up, down = 1, ^uint64(0)
	switch {
	case c.x == yes && standsFor(c.y, no, down), c.y == no && standsFor(c.x, yes, up):
		return s.op(least, yes, no)
	case c.x == no && standsFor(c.y, yes, down), c.y == yes && standsFor(c.x, no, up):
		return s.op(greatest, yes, no)
	}
	return ir.None
}

// formAbs finds x<0 ? -x : x and its kin.
func (s *simplifier) formAbs(c comparison, yes, no ir.Value) ir.Value {
	f := s.f
	if c.op != ir.OpSLt {
		return ir.None
	}
	if x, ok := s.negated(yes); ok && x == no && c.x == x && (f.IsConst(c.y, 0) || f.IsConst(c.y, 1)) {
		return s.op(ir.OpAbs, x)
	}
	if x, ok := s.negated(no); ok && x == yes && c.y == x && (f.IsConst(c.x, 0) || f.IsConst(c.x, ^uint64(0))) {
		return s.op(ir.OpAbs, x)
	}
	return ir.None
}
