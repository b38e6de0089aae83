package x86

// The mask registers of AVX-512. Bits beyond a part's lanes are arbitrary. A select, or a mask's
// "and", becomes the predicate of the instruction before it where that has no other use.

import (
	"encoding/binary"

	"github.com/trefoil-cl/trefoil/internal/ir"
)

// predicates gives the immediate of each comparison, and that with its operands exchanged.
var predicates = [ir.NumOps][2]int64{
	ir.OpEq: {0, 0}, ir.OpNe: {4, 4}, ir.OpSLt: {1, 6}, ir.OpULt: {1, 6}, ir.OpSLe: {2, 5}, ir.OpULe: {2, 5},
	ir.OpFEq: {0, 0}, ir.OpFNe: {4, 4}, ir.OpFLt: {1, 14}, ir.OpFLe: {2, 13}, ir.OpFUnordered: {3, 3},
}

// negatedPredicate is the bit of a predicate that negates it.
const negatedPredicate = 4

func (s *selector) compareToOpmask(v ir.Value) []vreg {
	f, op, x, y := s.f, s.f.Op(v), s.f.Arg(v, 0), s.f.Arg(v, 1)
	l, predicate := s.layoutOf(f.Type(x)), predicates[op][0]
	if f.Op(x) == ir.OpConst || s.isLocal(x, ir.OpLoad) && f.Op(y) != ir.OpConst { // only the second can be memory
		x, y, predicate = y, x, predicates[op][1]
	}
	instruction := opVpcmp
	switch {
	case f.Type(x).IsFloat():
		instruction = opVcmpMask
	case op == ir.OpULt || op == ir.OpULe:
		instruction = opVpcmpu
	case (op == ir.OpEq || op == ir.OpNe) && f.IsConst(y, 0):
		if y = x; s.isLocal(x, ir.OpAnd) && s.uses[x] == 1 {
			x, y = f.Arg(x, 0), f.Arg(x, 1)
		}
		if instruction, predicate = opVptestm, 0; op == ir.OpEq {
			instruction = opVptestnm
		}
	}
	return s.lanewise(instruction, l, predicate, s.regs(x), s.regs(y))
}

// comparisonBehind returns the comparison that makes a mask register, or its opposite, if it can be made again.
func (s *selector) comparisonBehind(k vreg, opposite bool) (in inst, ok bool) {
	if in, ok = s.maker(k); !ok || !in.op.has(toMask) || !in.op.has(perLane) {
		return in, false
	}
	switch {
	case !opposite:
	case in.op.has(imm8):
		in.imm ^= negatedPredicate
	default:
		in.op ^= opVptestm ^ opVptestnm
	}
	return in, true
}

func (s *selector) invertOpmask(k vreg) vreg {
	key := inst{op: opKnot, size: 2, src: [numSources]vreg{srcB: k}}
	if in, ok := s.comparisonBehind(k, true); ok && s.shared[key] == 0 && s.uses[in.origin] == 1 {
		s.shared[key] = s.def(opmask, in)
	}
	return s.once(opKnot, 2, 0, k)
}

// compareUnder selects the "and" of two masks as one comparison under the other, or returns nil.
func (s *selector) compareUnder(a, b ir.Value, size int) []vreg {
	for range 2 {
		parts, inverted := s.mask(b, size)
		in, ok := s.comparisonBehind(parts[0], inverted)
		if ok && s.uses[b] == 1 && s.uses[in.origin] == 1 && int(s.masks[b].laneSize) == size && !s.masks[a].inverted {
			under := s.plainMask(a, size)
			return s.each(len(parts), func(i int) vreg {
				in, _ := s.comparisonBehind(parts[i], inverted)
				in.src[srcMask] = under[i]
				return s.def(opmask, in)
			})
		}
		a, b = b, a
	}
	return nil
}

func (s *selector) constantOpmask(bits uint16) vreg {
	offset := s.pool.add(binary.LittleEndian.AppendUint32(nil, uint32(bits)))
	return s.constant(vregInfo{class: opmask, source: pooled, size: 8, bits: int64(offset)})
}

// resizeOpmask returns the parts of a constant mask, or of one with the other lane size, for a layout.
func (s *selector) resizeOpmask(v ir.Value, l layout) []vreg {
	f, parts := s.f, s.parts[v]
	return s.each(l.count, func(i int) vreg {
		switch {
		case s.masks[v].laneSize == 0 && f.Op(v) == ir.OpVector:
			var bits uint16
			for lane, arg := range f.Args(v)[i*l.lanes():][:l.lanes()] {
				bits |= uint16(f.Instr(arg).Aux&1) << lane
			}
			return s.constantOpmask(bits)
		case s.masks[v].laneSize == 0:
			return s.constantOpmask(-uint16(f.Instr(v).Aux & 1))
		case len(parts) > l.count:
			return s.once(opKunpckbw, 2, 0, parts[2*i+1], parts[2*i])
		case i%2 == 1:
			return s.once(opKshiftr, 2, 8, parts[i/2])
		}
		return parts[i/2]
	})
}

// orZero keeps the lanes of x that are on.
func (s *selector) orZero(l layout, k, x vreg) vreg {
	return s.def(vector, inst{op: opVpand, size: l.size, double: l.double, src: [numSources]vreg{x, x, srcMask: k}})
}

// chooseByOpmask gives part i of x where k is on, and of y elsewhere.
func (s *selector) chooseByOpmask(l layout, k vreg, x, y ir.Value, i int) vreg {
	on, off := s.regs(x)[i], s.regs(y)[i]
	if in, ok := s.predicated(l, x, i, y); ok {
		in.src[srcMask] = k
		return s.def(vector, in)
	}
	if opposite, ok := s.comparisonBehind(k, true); ok && s.uses[opposite.origin] == 1 {
		if in, ok := s.predicated(l, y, i, x); ok {
			in.src[srcMask] = s.invertOpmask(k)
			return s.def(vector, in)
		}
	}
	if s.f.IsConst(y, 0) {
		return s.orZero(l, k, on)
	}
	return s.blendByOpmask(l, k, on, off)
}

func (s *selector) blendByOpmask(l layout, k, on, off vreg) vreg {
	return s.def(vector, inst{op: opVpblendm, size: l.size, double: l.double, src: [numSources]vreg{off, on, srcMask: k}})
}

// predicated returns the instruction that makes part i of x, ready for a mask that leaves the lanes of rest.
func (s *selector) predicated(l layout, x ir.Value, i int, rest ir.Value) (in inst, ok bool) {
	in, ok = s.maker(s.regs(x)[i])
	if !ok || in.origin != x || s.uses[x] != 1 || !in.op.has(perLane) || in.size != l.size || int(in.op.laneBytes(in.double)) != l.laneBytes() {
		return in, false
	}
	if s.f.IsConst(rest, 0) {
		return in, true
	}
	kept := s.regs(rest)[i]
	in.merges = true
	switch encodings[in.op].form {
	case formFMA:
		if in.src[srcB] == kept {
			in.exchange(srcA, srcB)
		}
		if in.imm = srcA; in.src[srcC] == kept {
			in.imm = srcC
		}
		return in, in.src[in.imm] == kept
	case formTernary:
		for _, source := range [...]int{srcB, srcC} {
			if in.src[source] == kept {
				in.exchange(srcA, source)
			}
		}
		return in, in.src[srcA] == kept
	}
	in.src[srcC] = kept
	return in, true
}
