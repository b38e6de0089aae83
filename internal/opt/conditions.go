package opt

// Facts that come from control flow: the condition of a branch holds in the blocks that it guards,
// and a loop's counter stays between its first value and its bound.

import "github.com/trefoil-cl/trefoil/internal/ir"

// narrowing is an entry of the undo log.
type narrowing struct {
	value  ir.Value
	before fact
}

// maxConditionDepth bounds the nesting of ands and ors that a condition is read through.
const maxConditionDepth = 6

// narrow adds to what is known of v, until the walk leaves the blocks that the current one dominates.
func (s *simplifier) narrow(v ir.Value, k fact) {
	in, before := s.f.Instr(v), s.fact(v)
	k = fact{max(k.lo, before.lo), min(k.hi, before.hi), k.zeros | before.zeros, true}
	if k == before || k.lo > k.hi || in.Op == ir.OpUndef || in.Op == ir.OpConst {
		return
	}
	s.undo = append(s.undo, narrowing{v, before})
	s.record(v, k.tightened(in.Type))
	// A test of a converted value says as much of the original.
	if in.Op == ir.OpSExt || in.Op == ir.OpTrunc && s.fact(s.f.Arg(v, 0)).fits(in.Type) {
		if source := s.f.Arg(v, 0); s.f.Op(source) != ir.OpSExt {
			s.narrow(source, between(k.lo, k.hi))
		}
	}
}

func (s *simplifier) forget(mark int) {
	for len(s.undo) > mark {
		n := pop(&s.undo)
		s.facts[n.value] = n.before
	}
}

// assume learns that cond has that truth.
func (s *simplifier) assume(cond ir.Value, truth bool, depth int) {
	if truth {
		s.narrow(cond, between(-1, -1))
	} else {
		s.narrow(cond, between(0, 0))
	}
	n := s.node(cond)
	inner, inverted := s.inverted(cond)
	switch {
	case depth > maxConditionDepth:
	case inverted:
		s.assume(inner, !truth, depth+1)
	case n.op == ir.OpAnd && truth, n.op == ir.OpOr && !truth:
		s.assume(n.x, truth, depth+1)
		s.assume(n.y, truth, depth+1)
	case n.op.Info().Class == ir.ClassIntCompare && s.f.Type(n.x).IsInt():
		c := comparison{n.op, n.x, n.y}
		if !truth {
			c = c.inverse()
		}
		x, y := c.bounds(s.f.Type(n.x), s.fact(c.x), s.fact(c.y))
		s.narrow(c.x, x)
		s.narrow(c.y, y)
	}
}

// comparison is one of the six that take integers.
type comparison struct {
	op   ir.Op
	x, y ir.Value
}

func (c comparison) inverse() comparison {
	switch c.op {
	case ir.OpEq:
		return comparison{ir.OpNe, c.x, c.y}
	case ir.OpNe:
		return comparison{ir.OpEq, c.x, c.y}
	case ir.OpSLt:
		return comparison{ir.OpSLe, c.y, c.x}
	case ir.OpSLe:
		return comparison{ir.OpSLt, c.y, c.x}
	case ir.OpULt:
		return comparison{ir.OpULe, c.y, c.x}
	}
	return comparison{ir.OpULt, c.y, c.x}
}

func (c comparison) strict() bool   { return c.op == ir.OpSLt || c.op == ir.OpULt }
func (c comparison) signed() bool   { return c.op == ir.OpSLt || c.op == ir.OpSLe }
func (c comparison) unsigned() bool { return c.op == ir.OpULt || c.op == ir.OpULe }

// bounds returns the ranges that the operands have where the comparison holds.
func (c comparison) bounds(t ir.Type, x, y fact) (fact, fact) {
	switch {
	case c.op == ir.OpEq:
		return y, x
	case c.op == ir.OpNe:
		if y.lo == y.hi && x.lo == y.lo && x.lo < x.hi {
			x.lo++
		}
		return x, y
	case c.unsigned() && !y.nonNegative():
		return x, y
	case c.unsigned():
		x.lo = max(x.lo, 0)
	}
	var gap int64
	if c.strict() && x.lo < maxOf(t) && y.hi > minOf(t) {
		gap = 1
	}
	x.hi, y.lo = min(x.hi, y.hi-gap), max(y.lo, x.lo+gap)
	return x, y
}

// derivePhi joins the facts of a phi's operands.
func (s *simplifier) derivePhi(phi ir.Value) fact {
	f := s.f
	t := f.Type(phi)
	if !t.IsInt() {
		return fact{}
	}
	var k fact
	preds, latch := f.Blocks[s.block].Preds, -1
	for i, arg := range f.Args(phi) {
		switch {
		case s.swept[preds[i]] && k.known:
			k = k.union(s.fact(arg))
		case s.swept[preds[i]]:
			k = s.fact(arg)
		case latch < 0:
			latch = i
		default:
			return fact{}
		}
	}
	if latch < 0 {
		return k
	}
	return s.counterFact(phi, k, f.Arg(phi, latch), preds[latch]).tightened(t)
}

// counterFact bounds a phi that starts within first and is then next, which the sweep has yet to reach.
func (s *simplifier) counterFact(phi ir.Value, first fact, next ir.Value, latch ir.BlockID) fact {
	f := s.f
	t := f.Type(phi)
	n, k := s.node(next), anything(t)
	if len(f.Args(next)) != 2 || f.Resolve(n.x) != phi || n.op == ir.OpPhi {
		return k
	}
	step := s.fact(f.Resolve(n.y))
	switch n.op {
	case ir.OpLShr, ir.OpAShr, ir.OpUDiv, ir.OpSDiv:
		if first.nonNegative() && step.nonNegative() {
			return between(0, first.hi)
		}
		return k
	case ir.OpAdd:
	default:
		return k
	}
	k.zeros = lowMask(min(first.lowZeros(), step.lowZeros()))
	tested := s.testedFact(next, latch, s.block)
	highest := max(first.hi, tested.hi)
	// A rising counter cannot wrap if its test stops it well short of the top.
	_, safe := exactRange(ir.OpAdd, t, between(highest, highest), step)
	switch {
	case step.nonNegative() && (safe || n.flags&ir.NoSignedWrap != 0):
		k.lo, k.hi = first.lo, highest
	case step.hi < 0 && n.flags&ir.NoSignedWrap != 0:
		k.lo, k.hi = min(first.lo, tested.lo), first.hi
	}
	return k
}

// testedFact returns the range that the branch ending b gives v on the way to succ.
func (s *simplifier) testedFact(v ir.Value, b, succ ir.BlockID) fact {
	f := s.f
	t, succs := f.Type(v), f.Blocks[b].Succs
	if len(succs) != 2 {
		return anything(t)
	}
	n := s.node(f.Resolve(f.Arg(f.Terminator(b), 0)))
	if n.op.Info().Class != ir.ClassIntCompare {
		return anything(t)
	}
	c := comparison{n.op, f.Resolve(n.x), f.Resolve(n.y)}
	if succs[0] != succ {
		c = c.inverse()
	}
	switch v {
	case c.x:
		x, _ := c.bounds(t, anything(t), s.fact(c.y))
		return x
	case c.y:
		_, y := c.bounds(t, s.fact(c.x), anything(t))
		return y
	}
	return anything(t)
}
