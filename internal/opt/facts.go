package opt

// What the simplifier knows of each integer: a signed range, and the bits that are zero. Arithmetic
// is taken to wrap, whatever its flags, so hashes that overflow an int behave as their authors
// expect. Only a loop's counter is trusted not to.

import (
	"math"
	"math/bits"

	"github.com/trefoil-cl/trefoil/internal/ir"
)

// fact holds of every lane of a value. A true bool is -1.
type fact struct {
	lo, hi int64
	zeros  uint64
	known  bool // the zero fact says nothing
}

func minOf(t ir.Type) int64 { return math.MinInt64 >> (64 - t.Bits()) }
func maxOf(t ir.Type) int64 { return math.MaxInt64 >> (64 - t.Bits()) }

func between(lo, hi int64) fact { return fact{lo: lo, hi: hi, known: true} }
func anything(t ir.Type) fact   { return between(minOf(t), maxOf(t)) }

func (k fact) nonNegative() bool   { return k.lo >= 0 }
func (k fact) fits(t ir.Type) bool { return k.lo >= minOf(t) && k.hi <= maxOf(t) }
func (k fact) lowZeros() int       { return bits.TrailingZeros64(^k.zeros) }

// fitsUnsigned is for a type narrower than the value's own.
func (k fact) fitsUnsigned(t ir.Type) bool { return k.lo >= 0 && uint64(k.hi) <= t.Ones() }

// unsigned returns the range of the value read as unsigned.
func (k fact) unsigned(t ir.Type) (lo, hi uint64) {
	if k.lo >= 0 || k.hi < 0 {
		return uint64(k.lo) & t.Ones(), uint64(k.hi) & t.Ones()
	}
	return 0, t.Ones() &^ k.zeros
}

func (k fact) union(o fact) fact {
	return fact{min(k.lo, o.lo), max(k.hi, o.hi), k.zeros & o.zeros, true}
}

// tightened lets the range and the bits each gain from the other. Where they contradict each
// other, as they may in code that never runs, it knows nothing.
func (k fact) tightened(t ir.Type) fact {
	ones := t.Ones()
	k.zeros &= ones
	if k.zeros>>(t.Bits()-1) != 0 {
		k.lo, k.hi = max(k.lo, 0), min(k.hi, int64(ones&^k.zeros))
	}
	if k.lo > k.hi {
		return anything(t)
	}
	if k.lo >= 0 {
		k.zeros |= ones &^ lowMask(bits.Len64(uint64(k.hi)))
	}
	return k
}

func lowMask(n int) uint64 { return 1<<n - 1 }

func (s *simplifier) fact(v ir.Value) fact {
	if int(v) < len(s.facts) && s.facts[v].known {
		return s.facts[v]
	}
	in := s.f.Instr(v)
	if in.Op == ir.OpConst {
		n := in.Type.Signed(in.Aux)
		return fact{n, n, in.Type.Ones() &^ in.Aux, true}
	}
	return anything(in.Type)
}

func (s *simplifier) record(v ir.Value, k fact) {
	if !k.known {
		return
	}
	for int(v) >= len(s.facts) {
		s.facts = append(s.facts, fact{})
	}
	s.facts[v] = k
}

// exactRange returns the range of an Add, Sub, Mul or Shl, if it cannot overflow.
func exactRange(op ir.Op, t ir.Type, x, y fact) (fact, bool) {
	var lo, hi int64
	var okLo, okHi bool
	switch op {
	case ir.OpAdd:
		lo, okLo = addExact(x.lo, y.lo)
		hi, okHi = addExact(x.hi, y.hi)
	case ir.OpSub:
		lo, okLo = addExact(x.lo, -y.hi)
		hi, okHi = addExact(x.hi, -y.lo)
		okHi = okHi && y.lo != math.MinInt64
	case ir.OpShl:
		if y.lo < 0 || y.hi >= int64(t.Bits()-1) {
			return fact{}, false
		}
		return exactRange(ir.OpMul, t, x, between(1<<y.lo, 1<<y.hi))
	default:
		if bits.Len64(magnitude(x))+bits.Len64(magnitude(y)) > 63 {
			return fact{}, false
		}
		a, b, c, d := x.lo*y.lo, x.lo*y.hi, x.hi*y.lo, x.hi*y.hi
		lo, hi, okLo, okHi = min(a, b, c, d), max(a, b, c, d), true, true
	}
	k := between(lo, hi)
	return k, okLo && okHi && k.fits(t)
}

func addExact(a, b int64) (int64, bool) {
	sum := a + b
	return sum, (sum > a) == (b > 0)
}

func magnitude(k fact) uint64 { return max(uint64(-min(k.lo, 0)), uint64(max(k.hi, 0))) }

// derive works out the fact of a pure instruction, and marks arithmetic that cannot overflow.
func (s *simplifier) derive(v ir.Value) fact {
	in := s.f.Instr(v)
	t := in.Type
	if !t.IsInt() {
		return fact{}
	}
	args := s.f.Args(v)
	var k fact
	switch in.Op {
	case ir.OpAdd, ir.OpSub, ir.OpMul, ir.OpShl:
		x, y := s.fact(args[0]), s.fact(args[1])
		var exact bool
		if k, exact = exactRange(in.Op, t, x, y); exact {
			in.Flags |= ir.NoSignedWrap
		} else {
			k = anything(t)
		}
		k.zeros = arithmeticZeros(in.Op, t, x, y)
	case ir.OpTrunc, ir.OpZExt, ir.OpSExt:
		k = resizedFact(in.Op, t, s.f.Type(args[0]), s.fact(args[0]))
	case ir.OpSelect:
		k = s.fact(args[1]).union(s.fact(args[2]))
	case ir.OpSplat, ir.OpExtract:
		k = s.fact(args[0])
	case ir.OpVector, ir.OpInsert, ir.OpShuffle:
		k = s.fact(args[0])
		for _, arg := range args[1:] {
			k = k.union(s.fact(arg))
		}
	case ir.OpClz, ir.OpCtz, ir.OpPopcount:
		k = between(0, int64(t.Bits()))
	case ir.OpAbs:
		if x := s.fact(args[0]); x.lo > minOf(t) {
			k = between(0, int64(magnitude(x)))
		}
	case ir.OpQuery:
		k = queryFact(in.Query())
	default:
		if class := in.Op.Info().Class; class == ir.ClassInt || class == ir.ClassBitwise {
			k = binaryFact(in.Op, t, s.fact(args[0]), s.fact(args[1]))
		}
	}
	if !k.known {
		return k
	}
	return k.tightened(t)
}

func arithmeticZeros(op ir.Op, t ir.Type, x, y fact) uint64 {
	switch {
	case op == ir.OpMul:
		return lowMask(x.lowZeros() + y.lowZeros())
	case op == ir.OpShl && y.lo == y.hi:
		count := int(y.lo) & (t.Bits() - 1)
		return x.zeros<<count | lowMask(count)
	case op == ir.OpShl:
		return lowMask(x.lowZeros())
	case op == ir.OpAdd && x.zeros|y.zeros == t.Ones():
		return x.zeros & y.zeros // nothing carries
	}
	return lowMask(min(x.lowZeros(), y.lowZeros()))
}

func resizedFact(op ir.Op, to, from ir.Type, x fact) fact {
	switch {
	case op == ir.OpZExt:
		lo, hi := x.unsigned(from)
		x.lo, x.hi, x.zeros = int64(lo), int64(hi), x.zeros|^from.Ones()
	case op == ir.OpTrunc && !x.fits(to):
		x.lo, x.hi = minOf(to), maxOf(to)
	}
	return x
}

func queryFact(q ir.Query) fact {
	if q.Limit == 0 {
		return fact{}
	}
	switch q.Kind {
	case ir.QueryGlobalSize, ir.QueryNumGroups, ir.QueryLocalSize, ir.QueryEnqueuedLocalSize, ir.QueryWorkDim, ir.QuerySubGroupSize:
		return between(1, int64(q.Limit)-1)
	}
	return between(0, int64(q.Limit)-1)
}

func binaryFact(op ir.Op, t ir.Type, x, y fact) fact {
	k := anything(t)
	xLo, xHi := x.unsigned(t)
	yLo, yHi := y.unsigned(t)
	atMost := func(lo, hi uint64) {
		if hi <= uint64(k.hi) {
			k.lo, k.hi = int64(lo), int64(hi)
		}
	}
	count, fixed := int(y.lo)&(t.Bits()-1), y.lo == y.hi
	switch op {
	case ir.OpAnd:
		atMost(0, min(xHi, yHi))
		k.zeros = x.zeros | y.zeros
	case ir.OpOr, ir.OpXor:
		k.zeros = x.zeros & y.zeros
	case ir.OpLShr:
		if fixed {
			atMost(xLo>>count, xHi>>count)
			k.zeros = x.zeros >> count
		} else {
			atMost(0, xHi)
		}
	case ir.OpAShr:
		if fixed {
			return between(x.lo>>count, x.hi>>count)
		}
		return between(min(x.lo, 0), max(x.hi, 0))
	case ir.OpUDiv:
		atMost(xLo/max(yHi, 1), xHi/max(yLo, 1))
	case ir.OpURem:
		atMost(0, min(xHi, max(yHi, 1)-1))
	case ir.OpSDiv:
		if y.nonNegative() {
			return between(min(x.lo/max(y.lo, 1), 0), max(x.hi/max(y.lo, 1), 0))
		}
	case ir.OpSRem:
		bound := int64(max(magnitude(y), 1) - 1)
		return between(max(min(x.lo, 0), -bound), min(max(x.hi, 0), bound))
	case ir.OpSMin:
		return between(min(x.lo, y.lo), min(x.hi, y.hi))
	case ir.OpSMax:
		return between(max(x.lo, y.lo), max(x.hi, y.hi))
	case ir.OpUMin:
		atMost(min(xLo, yLo), min(xHi, yHi))
	case ir.OpUMax:
		atMost(max(xLo, yLo), max(xHi, yHi))
	}
	return k
}
