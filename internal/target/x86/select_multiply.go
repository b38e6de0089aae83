package x86

// Multiplying vectors of integers. The full instructions take two or three times as long as those
// for operands that are known to be short.

import (
	"math"
	"math/bits"

	"github.com/trefoil-cl/trefoil/internal/ir"
)

func (s *selector) multiply32(l layout, x, y ir.Value) []vreg {
	const depth = 3
	a, b := s.f.Span(x, depth), s.f.Span(y, depth)
	// vpmaddwd adds the product of the upper halves, so one of those must be zero.
	switch short := a.Within(math.MinInt16, math.MaxInt16) && b.Within(math.MinInt16, math.MaxInt16); {
	case short && s.f.Op(y) == ir.OpConst:
		return s.lanewise(opVpmaddwd, l, 0, s.regs(x), s.repeated(l, uint64(uint16(b.Low))))
	case short && (a.Low >= 0 || b.Low >= 0):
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
