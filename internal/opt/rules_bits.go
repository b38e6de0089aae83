package opt

// Rules for and, or, xor, shifts and rotations.

import (
	"math/bits"

	"github.com/trefoil-cl/trefoil/internal/ir"
)

func (s *simplifier) rewriteBitwise(n node) ir.Value {
	f := s.f
	if c, ok := f.ConstBits(n.y); ok {
		return s.bitwiseWithConst(n, c)
	}
	if n.x == n.y {
		if n.op == ir.OpXor {
			return f.Const(n.t, 0)
		}
		return n.x
	}
	x, y := s.node(n.x), s.node(n.y)
	if result := s.absorb(n, x, y); result != ir.None {
		return result
	}
	if result := s.absorb(n, y, x); result != ir.None {
		return result
	}
	if isExtension(x.op) && x.op == y.op && f.Type(x.x) == f.Type(y.x) && s.level >= levelCombine {
		if from := f.Type(x.x); from.IsBool() || from.Bits() == 32 {
			return s.convert(x.op, n.t, s.op(n.op, x.x, y.x))
		}
	}
	if n.op == ir.OpAnd {
		return ir.None
	}
	return s.formRotate(n)
}

// absorb simplifies n where its operand y is made from its operand x.
func (s *simplifier) absorb(n, x, y node) ir.Value {
	if y.op.Info().Class != ir.ClassBitwise || y.x != x.v && y.y != x.v {
		return ir.None
	}
	other := y.x + y.y - x.v
	switch {
	case y.op == ir.OpXor && n.op == ir.OpXor:
		return other
	case y.op == ir.OpXor && s.f.IsConst(other, n.t.Ones()):
		if n.op == ir.OpAnd {
			return s.f.Const(n.t, 0)
		}
		return other
	case y.op == ir.OpXor || n.op == ir.OpXor:
		return ir.None
	case y.op == n.op:
		return y.v
	}
	return x.v
}

func (s *simplifier) bitwiseWithConst(n node, c uint64) ir.Value {
	ones := n.t.Ones()
	switch {
	case n.op == ir.OpAnd && c == 0, n.op == ir.OpOr && c == ones:
		return n.y
	case n.op == ir.OpAnd && c|s.fact(n.x).zeros == ones, c == 0:
		return n.x
	}
	if x, inner, ok := s.withConst(n.x, n.op); ok {
		return s.imm(n.op, x, ir.Eval(n.op, n.t, n.t, inner, c, 0))
	}
	x := s.node(n.x)
	switch {
	case n.op == ir.OpAnd:
		if simpler := s.demanded(n.x, c, 0); simpler != n.x {
			return s.op(ir.OpAnd, simpler, n.y)
		}
		if x.op == ir.OpSExt && c&^s.f.Type(x.x).Ones() == 0 && s.f.Type(x.x).Bits() < 32 {
			return s.op(ir.OpAnd, s.convert(ir.OpZExt, n.t, x.x), n.y)
		}
	case n.op == ir.OpXor && n.t.IsBool() && x.op.Info().Class == ir.ClassIntCompare && s.level >= levelCombine:
		inverse := comparison{x.op, x.x, x.y}.inverse()
		return s.op(inverse.op, inverse.x, inverse.y)
	case n.op == ir.OpXor && n.t == ir.Bool && x.op == ir.OpOr && s.level >= levelCombine && s.anyOfTests(n.x, maxTestDepth):
		return s.op(ir.OpAnd, s.not(x.x), s.not(x.y)) // the form in which widening finds guards
	}
	return s.throughChoice(n)
}

const maxTestDepth = 3

// anyOfTests reports whether v is comparisons of integers that are joined by or.
func (s *simplifier) anyOfTests(v ir.Value, depth int) bool {
	if s.f.Op(v) != ir.OpOr {
		return s.f.Op(v).Info().Class == ir.ClassIntCompare
	}
	n := s.node(v)
	return depth > 0 && s.anyOfTests(n.x, depth-1) && s.anyOfTests(n.y, depth-1)
}

// maxDemandDepth bounds the search of demanded, which may go down both operands.
const maxDemandDepth = 4

// demanded returns a value from within v's expression that has the same bits under mask, or v.
// It is how a field that was put into a word comes out again.
func (s *simplifier) demanded(v ir.Value, mask uint64, depth int) ir.Value {
	if op := s.f.Op(v); op != ir.OpAnd && op != ir.OpOr && op != ir.OpXor || depth > maxDemandDepth {
		return v
	}
	n := s.node(v)
	switch {
	case n.op == ir.OpAnd:
		if c, ok := s.f.ConstBits(n.y); ok && mask&^c == 0 {
			return s.demanded(n.x, mask, depth+1)
		}
	case mask&^s.fact(n.y).zeros == 0:
		return s.demanded(n.x, mask, depth+1)
	case mask&^s.fact(n.x).zeros == 0:
		return s.demanded(n.y, mask, depth+1)
	}
	return v
}

func (s *simplifier) rewriteShift(n node) ir.Value {
	f := s.f
	width, ones := uint64(n.t.Bits()), n.t.Ones()
	if f.IsConst(n.x, 0) {
		return n.x
	}
	if n.op == ir.OpAShr && s.level >= levelCombine && s.fact(n.x).nonNegative() {
		return s.op(ir.OpLShr, n.x, n.y)
	}
	count, ok := f.ConstBits(n.y)
	switch {
	case !ok:
		if inner, c, ok := s.withConst(n.y, ir.OpAnd); ok && c == width-1 && s.level >= levelCombine {
			return s.flagged(n.op, n.flags, n.x, inner)
		}
		return ir.None
	case count == 0:
		return n.x
	case count >= width:
		return s.imm(n.op, n.x, count%width)
	}
	if n.op == ir.OpShl && count < width-1 {
		if joined := s.rescale(n, 1<<count); joined != ir.None {
			return joined
		}
	}
	if x, inner, ok := s.withConst(n.x, n.op); ok {
		switch total := inner%width + count; {
		case total < width || n.op == ir.OpRotL:
			return s.imm(n.op, x, total)
		case n.op == ir.OpAShr:
			return s.imm(n.op, x, width-1)
		}
		return f.Const(n.t, 0)
	}
	x := s.node(n.x)
	undone := x.y == n.y
	switch n.op {
	case ir.OpShl:
		if undone && (x.op == ir.OpLShr || x.op == ir.OpAShr) && s.fact(x.x).lowZeros() >= int(count) {
			return x.x
		}
	case ir.OpLShr:
		if undone && x.op == ir.OpShl {
			return s.imm(ir.OpAnd, x.x, ones>>count)
		}
		if count == width-1 && x.op == ir.OpAShr {
			return s.op(ir.OpLShr, x.x, n.y)
		}
		if simpler := s.demanded(n.x, ones<<count&ones, 0); simpler != n.x {
			return s.op(ir.OpLShr, simpler, n.y)
		}
	case ir.OpAShr:
		// Programs sign-extend with this pair of shifts, so NoSignedWrap is not taken on trust.
		if undone && x.op == ir.OpShl {
			if _, exact := exactRange(ir.OpShl, n.t, s.fact(x.x), s.fact(n.y)); exact {
				return x.x
			}
		}
		if x.op == ir.OpSExt && f.Type(x.x).IsBool() {
			return n.x
		}
	}
	return ir.None
}

// formRotate finds x<<n | x>>(width-n). With constant counts the halves may also be added or xored.
func (s *simplifier) formRotate(n node) ir.Value {
	f := s.f
	left, right := n.x, n.y
	if f.Op(left) != ir.OpShl {
		left, right = right, left
	}
	if s.level < levelCombine || f.Op(left) != ir.OpShl || f.Op(right) != ir.OpLShr || f.Arg(left, 0) != f.Arg(right, 0) {
		return ir.None
	}
	up, down, width := f.Arg(left, 1), f.Arg(right, 1), uint64(n.t.Bits())
	a, upFixed := f.ConstBits(up)
	b, downFixed := f.ConstBits(down)
	complements := func(x, y ir.Value) bool {
		sub := s.node(x)
		return sub.op == ir.OpSub && sub.y == y && (f.IsConst(sub.x, 0) || f.IsConst(sub.x, width))
	}
	if upFixed && downFixed && a+b == width && a > 0 && a < width || n.op == ir.OpOr && (complements(up, down) || complements(down, up)) {
		return s.op(ir.OpRotL, f.Arg(left, 0), up)
	}
	return ir.None
}

func log2(powerOfTwo uint64) uint64 { return uint64(bits.TrailingZeros64(powerOfTwo)) }
