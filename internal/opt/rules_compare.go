package opt

// Rules for comparisons of integers and pointers. None relies on NoSignedWrap, so a test for
// overflow, such as x+1 < x, keeps working.

import "github.com/trefoil-cl/trefoil/internal/ir"

// proves reports whether the ranges of the operands show that c holds.
func (s *simplifier) proves(c comparison) bool {
	if c.x == c.y {
		return c.op != ir.OpNe && !c.strict()
	}
	x, y := s.fact(c.x), s.fact(c.y)
	switch c.op {
	case ir.OpEq:
		return false
	case ir.OpNe:
		return x.hi < y.lo || y.hi < x.lo || y.lo == y.hi && uint64(y.lo)&x.zeros != 0
	case ir.OpSLt:
		return x.hi < y.lo
	case ir.OpSLe:
		return x.hi <= y.lo
	}
	t := s.f.Type(c.x)
	_, xHi := x.unsigned(t)
	yLo, _ := y.unsigned(t)
	return xHi < yLo || c.op == ir.OpULe && xHi == yLo
}

// tested reports whether a branch taken has shown that c holds.
func (s *simplifier) tested(c comparison) bool {
	known := func(c comparison, truth int64) bool {
		twin := *s.numbers.entry(s.f, &ir.Instr{Op: c.op, Type: ir.Bool}, []ir.Value{c.x, c.y})
		return twin != ir.None && s.fact(twin).lo == truth && s.fact(twin).hi == truth
	}
	return len(s.undo) > 0 && (known(c, -1) || known(c.inverse(), 0))
}

// follows is proves, with the help of the branches taken: x < n gives x-1 < n and x <= n-1.
func (s *simplifier) follows(c comparison) bool {
	switch {
	case s.proves(c):
		return true
	case s.f.Op(c.x) == ir.OpConst || s.f.Op(c.y) == ir.OpConst:
		return false
	case !c.signed():
		return s.tested(c)
	}
	x, xOffset := s.splitExactAddend(c.x)
	y, yOffset := s.splitExactAddend(c.y)
	slack := yOffset - xOffset // c is x <= y + slack
	if c.strict() {
		slack--
	}
	if x == y {
		return slack >= 0
	}
	return slack >= -1 && s.tested(comparison{ir.OpSLt, x, y}) || slack >= 0 && s.tested(comparison{ir.OpSLe, x, y}) || s.tested(c)
}

// splitExactAddend reads v as base + constant, if the ranges show that the sum does not overflow.
func (s *simplifier) splitExactAddend(v ir.Value) (base ir.Value, offset int64) {
	if x, _, ok := s.withConst(v, ir.OpAdd); ok {
		c := s.fact(s.f.Arg(v, 1))
		if _, exact := exactRange(ir.OpAdd, s.f.Type(v), s.fact(x), c); exact && smallOffset(c.lo) {
			return x, c.lo
		}
	}
	return v, 0
}

func (s *simplifier) rewriteCompare(n node) ir.Value {
	f := s.f
	c, t := comparison{n.op, n.x, n.y}, f.Type(n.x)
	switch {
	case s.follows(c):
		return s.truth(n.t, true)
	case s.follows(c.inverse()):
		return s.truth(n.t, false)
	case t.IsPtr():
		return s.comparePointers(n)
	}
	if result := s.throughChoice(n); result != ir.None {
		return result
	}
	if result := s.narrowOperation(n); result != ir.None {
		return result
	}
	left, leftFixed := f.ConstBits(n.x)
	right, rightFixed := f.ConstBits(n.y)
	strict := ir.OpSLt
	if c.unsigned() {
		strict = ir.OpULt
	}
	switch {
	case n.op == ir.OpEq || n.op == ir.OpNe:
		return s.rewriteEquality(n)
	case s.level < levelCombine:
	case !c.strict() && rightFixed: // the extreme constants were proved above
		return s.imm(strict, n.x, right+1)
	case !c.strict() && leftFixed:
		return s.op(strict, f.Const(t, left-1), n.y)
	case n.op == ir.OpULt && rightFixed && right == 1:
		return s.imm(ir.OpEq, n.x, 0)
	case n.op == ir.OpULt && leftFixed && left == 0:
		return s.imm(ir.OpNe, n.y, 0)
	case c.unsigned() && s.fact(n.x).nonNegative() && s.fact(n.y).nonNegative():
		// Vector units compare signed numbers more cheaply.
		return s.op(n.op-ir.OpULt+ir.OpSLt, n.x, n.y)
	}
	return ir.None
}

func (s *simplifier) rewriteEquality(n node) ir.Value {
	f := s.f
	xBase, xOffset := s.splitAddend(n.x)
	yBase, yOffset := s.splitAddend(n.y)
	if xBase == yBase {
		return s.truth(n.t, (xOffset == yOffset) == (n.op == ir.OpEq))
	}
	if !f.IsConst(n.y, 0) || s.level < levelCombine {
		return ir.None
	}
	if x := s.node(n.x); x.op == ir.OpSub || x.op == ir.OpXor {
		return s.op(n.op, x.x, x.y)
	}
	if x, d, ok := s.withConst(n.x, ir.OpSRem); ok && d&(d-1) == 0 {
		return s.op(n.op, s.imm(ir.OpAnd, x, d-1), n.y) // the sign makes no difference to being even
	}
	return ir.None
}

// throughChoice folds an instruction that has one operand which is one of two constants, and no
// other that is not constant. It is how truth values that C has made into integers come back.
func (s *simplifier) throughChoice(n node) ir.Value {
	f := s.f
	choice, other := n.x, n.y
	if f.Op(choice) == ir.OpConst {
		choice, other = other, choice
	}
	c, from := s.node(choice), f.Type(choice)
	var ifTrue, ifFalse uint64
	switch {
	case other != ir.None && f.Op(other) != ir.OpConst:
		return ir.None
	case c.op == ir.OpZExt && f.Type(c.x).IsBool():
		ifTrue = 1
	case c.op == ir.OpSExt && f.Type(c.x).IsBool():
		ifTrue = from.Ones()
	case c.op == ir.OpSelect && f.Op(c.y) == ir.OpConst && f.Op(c.z) == ir.OpConst && f.Type(c.x).Lanes() == from.Lanes():
		ifTrue, ifFalse = f.Instr(c.y).Aux, f.Instr(c.z).Aux
	default:
		return ir.None
	}
	evaluate := func(bits uint64) uint64 {
		if choice == n.x {
			return ir.Eval(n.op, n.t, from, bits, f.Instr(other).Aux, 0)
		}
		return ir.Eval(n.op, n.t, from, f.Instr(other).Aux, bits, 0)
	}
	a, b := evaluate(ifTrue), evaluate(ifFalse)
	if c.op != ir.OpSelect && !n.t.IsBool() && !areFlags(n.t, a, b) {
		return ir.None // a select would cost more than the arithmetic
	}
	return s.choose(c.x, f.Const(n.t, a), f.Const(n.t, b))
}
