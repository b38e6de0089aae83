package widen

// A vector starts at a multiple of its width, so the low bits of an id are known in every lane. An
// expression that works on those bits alone, as id/64, id^4 and id<128 do, then differs from lane
// to lane by constants. Often the pattern that they make is a stride, or nothing at all.

import (
	"math/bits"

	"github.com/trefoil-cl/trefoil/internal/ir"
	"github.com/trefoil-cl/trefoil/internal/target/abi"
)

// pattern holds what each lane adds to lane 0.
type pattern [abi.MaxWidth]int64

// lowBits is what is known of the end of a value in lane 0.
type lowBits struct {
	count uint8
	value uint16
}

// maxLowBits bounds how often a loop is analysed again as its phis lose one bit after another.
const maxLowBits = 12

func lowBitsOf(count int, value uint64) lowBits {
	count = min(max(count, 0), maxLowBits)
	return lowBits{uint8(count), uint16(value & (1<<count - 1))}
}

func (k lowBits) zeros() int { return min(int(k.count), bits.TrailingZeros16(k.value)) }

func (k lowBits) meet(other lowBits) lowBits {
	return lowBitsOf(min(int(k.count), int(other.count), bits.TrailingZeros16(k.value^other.value)), uint64(k.value))
}

func (a *analysis) low(v ir.Value) lowBits {
	switch in := a.f.Instr(v); {
	case in.Type.Bits() < 32 || !in.Type.IsInt():
	case in.Block != ir.NoBlock:
		return a.lows[v]
	case in.Op == ir.OpConst:
		return lowBitsOf(maxLowBits, in.Aux)
	case in.Op == ir.OpParam && int(in.Aux) < len(a.paramLows):
		return a.paramLows[in.Aux]
	}
	return lowBits{}
}

func (a *analysis) phiLow(phi ir.Value) lowBits {
	joined, found := lowBits{}, false
	for _, arg := range a.f.Args(phi) {
		switch {
		case a.shape(arg).kind == unknown || a.f.Op(arg) == ir.OpUndef:
		case found:
			joined = joined.meet(a.low(arg))
		default:
			joined, found = a.low(arg), true
		}
	}
	return joined
}

// deriveLow serves a value that is strided or patterned.
func (a *analysis) deriveLow(v ir.Value) lowBits {
	f, op, args := a.f, a.f.Op(v), a.f.Args(v)
	switch {
	case op == ir.OpPhi:
		return a.phiLow(v)
	case op == ir.OpSelect:
		return a.low(args[1]).meet(a.low(args[2]))
	case op == ir.OpTrunc || op == ir.OpSExt || op == ir.OpZExt:
		return a.low(args[0])
	case len(args) != 2 || !f.Type(v).IsInt():
		return lowBits{}
	}
	x, y := a.low(args[0]), a.low(args[1])
	n, constant := f.ConstBits(args[1])
	count, shift := int(min(x.count, y.count)), int(n)&(f.Type(v).Bits()-1)
	switch p, q := uint64(x.value), uint64(y.value); {
	case op == ir.OpAdd, op == ir.OpSub, op == ir.OpOr, op == ir.OpXor:
		return lowBitsOf(count, ir.Eval(op, ir.I64, ir.I64, p, q, 0))
	case op == ir.OpAnd:
		known, other := uint64(1)<<x.count-1, uint64(1)<<y.count-1
		return lowBitsOf(bits.TrailingZeros64(^(known&other | known&^p | other&^q)), p&q)
	case op == ir.OpMul:
		return lowBitsOf(min(int(x.count)+y.zeros(), int(y.count)+x.zeros()), p*q)
	case op == ir.OpShl && constant:
		return lowBitsOf(int(x.count)+shift, p<<shift)
	case op == ir.OpShl:
		return lowBitsOf(x.zeros(), 0)
	case (op == ir.OpLShr || op == ir.OpAShr) && constant:
		return lowBitsOf(int(x.count)-shift, p>>shift)
	case op == ir.OpURem && constant && n != 0:
		return lowBitsOf(min(int(x.count), bits.TrailingZeros64(n)), p)
	}
	return lowBits{}
}

// lanes returns the pattern of a value that is strided or patterned.
func (a *analysis) lanes(v ir.Value) (p pattern) {
	s := a.shape(v)
	if s.kind == patterned {
		return *a.patterns[v]
	}
	for lane := range a.width {
		p[lane] = int64(lane) * s.stride
	}
	return p
}

// ends returns the last count bits of each lane, if the bits above them are the same in all.
func (a *analysis) ends(v ir.Value, count int) (p pattern, ok bool) {
	p, first := a.lanes(v), int64(a.low(v).value)&(1<<count-1)
	for lane := range a.width {
		if p[lane] += first; p[lane] < 0 || p[lane] >= 1<<count {
			return p, false
		}
	}
	return p, true
}

// exactShape serves an op whose operands are strided or patterned. It may find nothing.
func (a *analysis) exactShape(v ir.Value) (s shape, found bool) {
	p, ok := a.evaluateLanes(v)
	if !ok {
		return s, false
	}
	t, first := a.f.Type(v), p[0]
	for lane := range a.width {
		p[lane] = t.Signed(uint64(p[lane] - first))
	}
	s = stridedShape(p[1])
	for lane := range a.width {
		if p[lane] != t.Signed(uint64(int64(lane)*p[1])) {
			s = shape{kind: patterned}
		}
	}
	if t.IsBool() {
		return s, s.isUniform()
	}
	if s.kind == patterned {
		a.patterns[v] = &p
	}
	return s, true
}

// evaluateLanes computes v in each lane, but for a part that is the same in all.
func (a *analysis) evaluateLanes(v ir.Value) (p pattern, ok bool) {
	f, op, args := a.f, a.f.Op(v), a.f.Args(v)
	if from := f.Type(args[0]); !from.IsInt() || from.Bits() < 32 || len(args) > 2 {
		return p, false
	}
	x, y := args[0], args[len(args)-1]
	n, constant := f.ConstBits(y)
	count := int(min(a.low(x).count, a.low(y).count))
	var q pattern
	switch {
	case op == ir.OpTrunc:
		return a.lanes(x), true
	case op == ir.OpSExt, op == ir.OpZExt:
		return a.ends(x, count)
	case op == ir.OpAdd, op == ir.OpSub:
		p, q, ok = a.lanes(x), a.lanes(y), true
	case (op == ir.OpMul || op == ir.OpShl) && constant:
		factor, _ := linearFactor(op, f.Type(v), int64(n))
		p, q, op, ok = a.lanes(x), filled(factor), ir.OpMul, true
	case op == ir.OpAnd && constant && n < 1<<count: // carries out of the known bits do not matter
		p, q, ok = a.lanes(x), filled(int64(n)), true
		for lane := range a.width {
			p[lane] += int64(a.low(x).value)
		}
	case (op == ir.OpLShr || op == ir.OpAShr) && constant:
		q = filled(int64(n) & int64(f.Type(v).Bits()-1))
		p, ok = a.ends(x, count)
	case (op == ir.OpUDiv || op == ir.OpURem) && constant && n != 0:
		if p, ok = a.ends(x, min(count, bits.TrailingZeros64(n))); op == ir.OpUDiv {
			p = pattern{}
		}
		return p, ok
	case op.Info().Class == ir.ClassBitwise, op.Info().Class == ir.ClassIntCompare:
		// Where the upper bits differ, they decide a comparison for all lanes alike.
		if p, ok = a.ends(x, count); ok {
			q, ok = a.ends(y, count)
		}
	}
	if !ok {
		return p, false
	}
	for lane := range a.width {
		p[lane] = int64(ir.Eval(op, ir.I64, ir.I64, uint64(p[lane]), uint64(q[lane]), 0))
	}
	return p, true
}

func filled(n int64) (p pattern) {
	for lane := range p {
		p[lane] = n
	}
	return p
}

// laneOffsets returns each lane's distance in bytes from lane 0, if those are known and modest.
func (a *analysis) laneOffsets(addr *address) (offsets pattern, ok bool) {
	const maxDistance = 1 << 24 // within the margin of abi.SmallObjectLimit
	if a.shape(addr.root).kind != strided {
		return offsets, false
	}
	offsets = a.lanes(addr.root)
	for _, t := range addr.terms[:addr.count] {
		if a.shape(t.value).kind > patterned {
			return offsets, false
		}
		for lane, step := range a.lanes(t.value) {
			offsets[lane] += step * t.factor
		}
	}
	for _, offset := range offsets {
		if offset < -maxDistance || offset > maxDistance {
			return offsets, false
		}
	}
	return offsets, true
}
