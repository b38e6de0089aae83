package x86

// Multiplying vectors of integers. The full instructions take two or three times as long as those
// for operands that are known to be short.

import (
	"math"
	"math/bits"

	"github.com/trefoil-cl/trefoil/internal/ir"
)

// span bounds the lanes of an integer vector, read as signed.
type span struct{ low, high int64 }

func (r span) within(low, high int64) bool { return r.low >= low && r.high <= high }

// spanOf looks a few operations back from a vector of 32-bit lanes.
func spanOf(f *ir.Func, v ir.Value, depth int) span {
	whole := span{math.MinInt32, math.MaxInt32}
	if n, ok := f.ConstSigned(v); ok {
		return span{n, n}
	}
	if depth == 0 || f.Type(v).Bits() != 32 {
		return whole
	}
	arg := func(i int) span { return spanOf(f, f.Arg(v, i), depth-1) }
	r := whole
	switch f.Op(v) {
	case ir.OpSplat:
		r = arg(0)
	case ir.OpZExt:
		r = span{0, int64(f.Type(f.Arg(v, 0)).Ones())}
	case ir.OpSExt:
		half := int64(1) << (f.Type(f.Arg(v, 0)).Bits() - 1)
		r = span{-half, half - 1}
	case ir.OpAnd:
		if mask := arg(1); mask.low >= 0 {
			r = span{0, mask.high}
		}
	case ir.OpLShr, ir.OpAShr:
		if n := arg(1); n.low == n.high && n.within(1, 31) {
			if r = (span{0, math.MaxUint32 >> n.low}); f.Op(v) == ir.OpAShr {
				r = span{whole.low >> n.low, whole.high >> n.low}
			}
		}
	case ir.OpAdd:
		x, y := arg(0), arg(1)
		r = span{x.low + y.low, x.high + y.high}
	case ir.OpSub:
		x, y := arg(0), arg(1)
		r = span{x.low - y.high, x.high - y.low}
	}
	if !r.within(whole.low, whole.high) {
		return whole
	}
	return r
}

func (s *selector) multiply32(l layout, x, y ir.Value) []vreg {
	const depth = 3
	a, b := spanOf(s.f, x, depth), spanOf(s.f, y, depth)
	// vpmaddwd adds the product of the upper halves, so one of those must be zero.
	switch short := a.within(math.MinInt16, math.MaxInt16) && b.within(math.MinInt16, math.MaxInt16); {
	case short && s.f.Op(y) == ir.OpConst:
		return s.lanewise(opVpmaddwd, l, 0, s.regs(x), s.repeated(l, uint64(uint16(b.low))))
	case short && (a.low >= 0 || b.low >= 0):
		return s.lanewise(opVpmaddwd, l, 0, s.regs(x), s.regs(y))
	}
	if parts := s.shiftAndAdd(l, x, y); parts != nil {
		return parts
	}
	if s.AVX512 && s.upperHalves[[2]ir.Value{x, y}] == s.current+1 {
		return s.halfOfProducts(opVpmuludq, l, x, y, false)
	}
	return s.lanewise(opVpmulld, l, 0, s.regs(x), s.regs(y))
}

// shiftAndAdd multiplies by a constant that is next to a power of two, or returns nil.
func (s *selector) shiftAndAdd(l layout, x, y ir.Value) []vreg {
	n, constant := s.f.ConstSigned(y)
	for i, step := range [...]byLane{vectorForms[ir.OpAdd], vectorForms[ir.OpSub]} {
		if power := uint64(n + int64(2*i-1)); constant && n > 2 && bits.OnesCount64(power) == 1 {
			shifted := s.lanewise(constantShifts[ir.OpShl].in(l), l, int64(bits.TrailingZeros64(power)), s.regs(x))
			return s.lanewise(step.in(l), l, 0, shifted, s.regs(x))
		}
	}
	return nil
}

// fitsUint32 reports whether the upper half of every lane of an i64 vector is clear.
func fitsUint32(f *ir.Func, v ir.Value) bool {
	switch op := f.Op(v); op {
	case ir.OpConst:
		return f.Instr(v).Aux>>32 == 0
	case ir.OpAnd:
		return f.Op(f.Arg(v, 1)) == ir.OpConst && fitsUint32(f, f.Arg(v, 1))
	case ir.OpLShr:
		n, ok := f.ConstBits(f.Arg(v, 1))
		return ok && n&63 >= 32
	default:
		return op == ir.OpZExt
	}
}

func fitsSigned32(f *ir.Func, v ir.Value) bool {
	n, constant := f.ConstSigned(v)
	return f.Op(v) == ir.OpSExt || constant && fitsInt32(n)
}

func (s *selector) multiply64(l layout, x, y ir.Value) []vreg {
	if fitsSigned32(s.f, x) && fitsSigned32(s.f, y) {
		return s.lanewise(opVpmuldq, l, 0, s.regs(x), s.regs(y))
	}
	if parts := s.shiftAndAdd(l, x, y); parts != nil {
		return parts
	}
	if s.AVX512 && (!fitsUint32(s.f, x) || !fitsUint32(s.f, y)) {
		return s.lanewise(opVpmullq, l, 0, s.regs(x), s.regs(y))
	}
	var cross []vreg
	for range 2 {
		if !fitsUint32(s.f, x) {
			term := s.lanewise(opVpmuludq, l, 0, s.lanewise(opVpsrlq, l, 32, s.regs(x)), s.regs(y))
			if cross != nil {
				term = s.lanewise(opVpaddq, l, 0, cross, term)
			}
			cross = term
		}
		x, y = y, x
	}
	low := s.lanewise(opVpmuludq, l, 0, s.regs(x), s.regs(y))
	if cross == nil {
		return low
	}
	return s.lanewise(opVpaddq, l, 0, low, s.lanewise(opVpsllq, l, 32, cross))
}

// halfOfProducts multiplies the even lanes and the odd ones into 64 bits, and takes one half of each.
func (s *selector) halfOfProducts(multiply opcode, l layout, x, y ir.Value, upper bool) []vreg {
	const oddToEven, evenToOdd, oddLanes = 0xf5, 0xa0, 0xaaaa
	odds := func(v ir.Value, i int) vreg {
		if op := s.f.Op(v); op == ir.OpConst || op == ir.OpSplat {
			return s.regs(v)[i]
		}
		return s.once(opVpshufd, l.size, oddToEven, s.regs(v)[i])
	}
	return s.each(l.count, func(i int) vreg {
		even, odd := s.once(multiply, l.size, 0, s.regs(x)[i], s.regs(y)[i]), s.once(multiply, l.size, 0, odds(x, i), odds(y, i))
		move := inst{op: opVpshufd, size: l.size, merges: true}
		switch {
		case !s.AVX512:
			return s.blendWords(l.size, oddLanes, s.vec(opVpsrlq, l.size, 32, even), odd)
		case upper:
			move.imm, move.src = oddToEven, [numSources]vreg{srcB: even, srcC: odd, srcMask: s.constantOpmask(oddLanes >> 1)}
		default:
			move.imm, move.src = evenToOdd, [numSources]vreg{srcB: odd, srcC: even, srcMask: s.constantOpmask(oddLanes)}
		}
		return s.def(vector, move)
	})
}
