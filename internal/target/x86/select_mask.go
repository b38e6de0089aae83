package x86

// A mask is a vector of lanes that are all ones or all zeros. It keeps the lane size of the
// comparison that made it until a use wants the other, and may be held inverted, since AVX2 has
// only half of the integer comparisons and most uses can do with either sense.

import "github.com/trefoil-cl/trefoil/internal/ir"

type maskForm struct {
	laneSize uint8 // 0 for a constant, which is made as each use wants it
	inverted bool
}

func isMask(t ir.Type) bool { return t.IsBool() && t.IsVector() }

// commonLaneSize is 8 if every mask that has a lane size has that, and otherwise 4.
func (s *selector) commonLaneSize(masks ...ir.Value) int {
	size := 4
	for _, v := range masks {
		switch s.masks[v].laneSize {
		case 4:
			return 4
		case 8:
			size = 8
		}
	}
	return size
}

// mask returns v with lanes of a size, in whichever sense it has.
func (s *selector) mask(v ir.Value, size int) (parts []vreg, inverted bool) {
	f, form := s.f, s.masks[v]
	l := vectorLayout(f.Type(v).Lanes(), size)
	switch {
	case form.laneSize == 0 && f.Op(v) == ir.OpVector:
		return s.constantLanes(l, size, func(lane int) uint64 { return -f.Instr(f.Arg(v, lane)).Aux }), false
	case form.laneSize == 0:
		return s.repeated(l, -f.Instr(v).Aux), false
	case int(form.laneSize) == size:
		return s.parts[v], form.inverted
	case size == 8:
		return s.doubleLanes(opVpmovsxdq, l, s.parts[v]), form.inverted
	}
	return s.lowWords(l, s.parts[v]), form.inverted
}

// plainMask returns v with ones in the lanes that are on.
func (s *selector) plainMask(v ir.Value, size int) []vreg {
	parts, inverted := s.mask(v, size)
	if !inverted {
		return parts
	}
	l := vectorLayout(s.f.Type(v).Lanes(), size)
	ones := s.repeated(l, ^uint64(0))[0]
	return s.each(l.count, func(i int) vreg { return s.once(opVpxor, l.size, 0, parts[i], ones) })
}

// maskOp selects an operation whose result is a mask.
func (s *selector) maskOp(v ir.Value) {
	f, op, args := s.f, s.f.Op(v), s.f.Args(v)
	size, inverted := s.commonLaneSize(args...), false
	l := vectorLayout(f.Type(v).Lanes(), size)
	var parts []vreg
	switch class := op.Info().Class; {
	case class == ir.ClassFloatCompare:
		size, parts = laneSize(f.Type(args[0])), s.compareFloats(v)
	case class == ir.ClassIntCompare:
		size = laneSize(f.Type(args[0]))
		parts, inverted = s.compareIntegers(op, args[0], args[1])
	case class == ir.ClassBitwise:
		parts, inverted = s.combineMasks(op, l, size, args[0], args[1])
	case op == ir.OpVector:
		return
	case op == ir.OpSplat:
		parts = s.broadcast(l, s.vec(opVmovd, 4, 0, s.spread(args[0], 4)))
	case op == ir.OpSelect:
		parts = s.lanewise(opVblendvps, l, 0, s.plainMask(args[2], size), s.plainMask(args[1], size), s.plainMask(args[0], size))
	case op == ir.OpShuffle:
		parts = s.shuffle(vectorLayout(f.Type(args[0]).Lanes(), size), l, s.plainMask(args[0], size), s.plainMask(args[1], size), f.Indices(v))
	default:
		panic(s.unexpected(v))
	}
	s.parts[v], s.masks[v] = parts, maskForm{uint8(size), inverted}
}

func (s *selector) combineMasks(op ir.Op, l layout, size int, a, b ir.Value) (parts []vreg, inverted bool) {
	x, notX := s.mask(a, size)
	if op == ir.OpXor && s.f.IsConst(b, 1) {
		return x, !notX
	}
	y, notY := s.mask(b, size)
	if op == ir.OpXor {
		return s.lanewise(opVpxor, l, 0, x, y), notX != notY
	}
	// x|y is the inverse of ~x & ~y.
	inverted = op == ir.OpOr
	switch notX, notY = notX != inverted, notY != inverted; {
	case notX && notY:
		return s.lanewise(opVpor, l, 0, x, y), !inverted
	case notX:
		return s.lanewise(opVpandn, l, 0, x, y), inverted
	case notY:
		return s.lanewise(opVpandn, l, 0, y, x), inverted
	}
	return s.lanewise(opVpand, l, 0, x, y), inverted
}

func (s *selector) compareIntegers(op ir.Op, a, b ir.Value) (parts []vreg, inverted bool) {
	t := s.f.Type(a)
	l, equal, greater := layoutOf(t), byLane{opVpcmpeqd, opVpcmpeqq}, byLane{opVpcmpgtd, opVpcmpgtq}
	if op == ir.OpEq || op == ir.OpNe {
		return s.lanewise(equal.in(l), l, 0, s.regs(a), s.regs(b)), op == ir.OpNe
	}
	if inverted = op == ir.OpSLe || op == ir.OpULe; inverted {
		a, b = b, a
	}
	// What is left to find is a < b.
	switch {
	case op == ir.OpSLt || op == ir.OpSLe:
		return s.lanewise(greater.in(l), l, 0, s.regs(b), s.regs(a)), inverted
	case !l.double:
		return s.lanewise(opVpcmpeqd, l, 0, s.lanewise(opVpmaxud, l, 0, s.regs(a), s.regs(b)), s.regs(a)), !inverted
	}
	signed := func(v ir.Value) []vreg {
		if bits, ok := s.f.ConstBits(v); ok {
			return s.repeated(l, bits^1<<63)
		}
		parts, sign := s.regs(v), s.repeated(l, 1<<63)[0]
		return s.each(l.count, func(i int) vreg { return s.once(opVpxor, l.size, 0, parts[i], sign) })
	}
	return s.lanewise(opVpcmpgtq, l, 0, signed(b), signed(a)), inverted
}

// signBits returns a bit for each lane of one register, and how many there are.
func (s *selector) signBits(part vreg, l layout) (vreg, int) {
	r := s.gpr(byLane{opVmovmskps, opVmovmskpd}.in(l), l.size, 0, part)
	s.vregs[r].zeroExtended = true
	if l.double {
		return r, int(l.size) / 8
	}
	return r, int(l.size) / 4
}

func (s *selector) maskBits(v ir.Value) vreg {
	size, lanes := s.commonLaneSize(v), s.f.Type(v).Lanes()
	parts, inverted := s.mask(v, size)
	var all vreg
	for i, part := range parts {
		r, count := s.signBits(part, vectorLayout(lanes, size))
		if i > 0 {
			r = s.gpr(opOr, 4, 0, all, s.gpr(opShlImm, 4, int64(i*count), r))
		}
		all = r
	}
	if inverted {
		return s.gpr(opXorImm, 4, 1<<lanes-1, all)
	}
	return all
}

// compareMask sets the flags as comparing a mask's bits with want would, if want is none or all.
func (s *selector) compareMask(v ir.Value, want uint32) bool {
	size, lanes := s.commonLaneSize(v), s.f.Type(v).Lanes()
	if want != 0 && uint64(want) != 1<<lanes-1 {
		return false
	}
	l := vectorLayout(lanes, size)
	parts, inverted := s.mask(v, size)
	wantOnes, merge := (want != 0) != inverted, opVpor
	if wantOnes {
		merge = opVpand
	}
	merged := parts[0]
	for _, part := range parts[1:] {
		merged = s.vec(merge, l.size, 0, merged, part)
	}
	r, count := s.signBits(merged, l)
	in := inst{op: opCmpImm, size: 4, src: [numSources]vreg{srcB: r}}
	if wantOnes {
		in.imm = 1<<count - 1
	}
	s.do(in)
	return true
}
