package x86

// A mask has a part for each register of the vectors that it governs: with AVX2 a vector of lanes
// that are all ones or all zeros, and with AVX-512 a mask register. It keeps the lane size of the
// comparison that made it until a use wants the other. It may be held inverted, since most uses can
// do with either sense.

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
	l := s.vectorLayout(f.Type(v).Lanes(), size)
	switch {
	case int(form.laneSize) == size:
		return s.parts[v], form.inverted
	case s.AVX512:
		return s.resizeOpmask(v, l), form.inverted
	case form.laneSize == 0 && f.Op(v) == ir.OpVector:
		return s.constantLanes(l, size, func(lane int) uint64 { return -f.Instr(f.Arg(v, lane)).Aux }), false
	case form.laneSize == 0:
		return s.repeated(l, -f.Instr(v).Aux), false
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
	l := s.vectorLayout(s.f.Type(v).Lanes(), size)
	if s.AVX512 {
		return s.each(l.count, func(i int) vreg { return s.invertOpmask(parts[i]) })
	}
	ones := s.repeated(l, ^uint64(0))[0]
	return s.each(l.count, func(i int) vreg { return s.once(opVpxor, l.size, 0, parts[i], ones) })
}

// maskLanes returns v as a vector, with lanes of all ones or zeros.
func (s *selector) maskLanes(v ir.Value, size int) []vreg {
	if l := s.vectorLayout(s.f.Type(v).Lanes(), size); s.AVX512 {
		return s.lanewise(byLane{opVpmovm2d, opVpmovm2q}.in(l), l, 0, s.plainMask(v, size))
	}
	return s.plainMask(v, size)
}

// maskOp selects an operation whose result is a mask.
func (s *selector) maskOp(v ir.Value) {
	f, op, args := s.f, s.f.Op(v), s.f.Args(v)
	size, inverted := s.commonLaneSize(args...), false
	l := s.vectorLayout(f.Type(v).Lanes(), size)
	var parts []vreg
	switch class := op.Info().Class; {
	case class == ir.ClassFloatCompare:
		size, parts = laneSize(f.Type(args[0])), s.compareFloats(v)
	case class == ir.ClassIntCompare && s.AVX512:
		size, parts = laneSize(f.Type(args[0])), s.compareToOpmask(v)
	case class == ir.ClassIntCompare:
		size = laneSize(f.Type(args[0]))
		parts, inverted = s.compareIntegers(op, args[0], args[1])
	case class == ir.ClassBitwise:
		parts, inverted = s.combineMasks(op, l, size, args[0], args[1])
	case op == ir.OpVector:
		return
	case op == ir.OpSplat && s.AVX512:
		all := s.vec(opKmovIn, 4, 0, s.spread(args[0], 4))
		parts = s.each(l.count, func(int) vreg { return all })
	case op == ir.OpSplat:
		parts = s.broadcast(l, s.vec(opVmovd, 4, 0, s.spread(args[0], 4)))
	case op == ir.OpSelect && s.AVX512:
		c := s.plainMask(args[0], size)
		parts = s.bitwise(opKor, l, s.bitwise(opKand, l, c, s.plainMask(args[1], size)), s.bitwise(opKandn, l, c, s.plainMask(args[2], size)))
	case op == ir.OpSelect:
		parts = s.lanewise(opVblendvps, l, 0, s.plainMask(args[2], size), s.plainMask(args[1], size), s.plainMask(args[0], size))
	case op == ir.OpShuffle:
		size, l = 4, s.layoutOf(f.Type(v))
		parts = s.shuffle(s.layoutOf(f.Type(args[0])), l, s.maskLanes(args[0], size), s.maskLanes(args[1], size), f.Indices(v))
		if s.AVX512 {
			parts = s.lanewise(opVpmovd2m, l, 0, parts)
		}
	default:
		panic(s.unexpected(v))
	}
	s.parts[v], s.masks[v] = parts, maskForm{uint8(size), inverted}
}

// bitwise applies an instruction for mask registers, or its like for vectors.
func (s *selector) bitwise(op opcode, l layout, x, y []vreg) []vreg {
	if s.AVX512 {
		return s.each(len(x), func(i int) vreg { return s.vec(op, 2, 0, x[i], y[i]) })
	}
	l.count = len(x)
	return s.lanewise([...]opcode{opKand: opVpand, opKandn: opVpandn, opKor: opVpor, opKxor: opVpxor}[op], l, 0, x, y)
}

func (s *selector) combineMasks(op ir.Op, l layout, size int, a, b ir.Value) (parts []vreg, inverted bool) {
	x, notX := s.mask(a, size)
	if op == ir.OpXor && s.f.IsConst(b, 1) {
		return x, !notX
	}
	if op == ir.OpAnd && s.AVX512 {
		if parts = s.compareUnder(a, b, size); parts != nil {
			return parts, false
		}
	}
	y, notY := s.mask(b, size)
	if op == ir.OpXor {
		return s.bitwise(opKxor, l, x, y), notX != notY
	}
	if op == ir.OpOr && !notX && !notY {
		return s.bitwise(opKor, l, x, y), false
	}
	// x|y is the inverse of ~x & ~y.
	inverted = op == ir.OpOr
	switch notX, notY = notX != inverted, notY != inverted; {
	case notX && notY:
		return s.bitwise(opKor, l, x, y), !inverted
	case notX:
		return s.bitwise(opKandn, l, x, y), inverted
	case notY:
		return s.bitwise(opKandn, l, y, x), inverted
	}
	return s.bitwise(opKand, l, x, y), inverted
}

// compareFloats gives a mask, for scalars too.
func (s *selector) compareFloats(v ir.Value) []vreg {
	if s.AVX512 {
		return s.compareToOpmask(v)
	}
	x, y := s.f.Arg(v, 0), s.f.Arg(v, 1)
	return s.lanewise(opVcmp, s.layoutOf(s.f.Type(x)), predicates[s.f.Op(v)][0], s.regs(x), s.regs(y))
}

func (s *selector) compareIntegers(op ir.Op, a, b ir.Value) (parts []vreg, inverted bool) {
	t := s.f.Type(a)
	l, equal, greater := s.layoutOf(t), byLane{opVpcmpeqd, opVpcmpeqq}, byLane{opVpcmpgtd, opVpcmpgtq}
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

// laneBits returns a bit for each lane of one part of a mask.
func (s *selector) laneBits(part vreg, l layout) (r vreg) {
	switch {
	case !s.AVX512:
		r = s.gpr(byLane{opVmovmskps, opVmovmskpd}.in(l), l.size, 0, part)
	case l.lanes() == 16:
		r = s.gpr(opKmovOut, 4, 0, part)
	case l.lanes() == 8:
		r = s.gpr(opKmovOutByte, 4, 0, part)
	default:
		r = s.gpr(opAndImm, 4, 1<<l.lanes()-1, s.gpr(opKmovOut, 4, 0, part))
	}
	s.vregs[r].zeroExtended = true
	return r
}

func (s *selector) maskBitsSize(mask ir.Value) uint8 { return scalarSize(s.f.Type(mask).MaskBits()) }

func (s *selector) maskBits(v ir.Value) vreg {
	size, lanes := s.commonLaneSize(v), s.f.Type(v).Lanes()
	parts, inverted := s.mask(v, size)
	l := s.vectorLayout(lanes, size)
	all, word := vreg(0), s.maskBitsSize(v)
	for i, part := range parts {
		r := s.laneBits(part, l)
		if i > 0 {
			r = s.gpr(opOr, word, 0, all, s.gpr(opShlImm, word, int64(i*l.lanes()), r))
		}
		all = r
	}
	if inverted {
		return s.gpr(opXorImm, word, 1<<lanes-1, all)
	}
	return all
}

// testMask sets the flags, and returns the condition under which all lanes of a mask are on, or none.
func (s *selector) testMask(v ir.Value, all bool) cond {
	size := s.commonLaneSize(v)
	l := s.vectorLayout(s.f.Type(v).Lanes(), size)
	parts, inverted := s.mask(v, size)
	wantOnes, merge := all != inverted, opKor
	if wantOnes {
		merge = opKand
	}
	kortest := s.AVX512 && l.lanes() >= 8
	for len(parts) > 2 || len(parts) == 2 && (wantOnes || !kortest) {
		parts = s.bitwise(merge, l, parts[:len(parts)/2], parts[len(parts)/2:])
	}
	if kortest {
		op := opKortest
		if l.lanes() == 8 {
			op = opKortestByte
		}
		s.do(inst{op: op, size: 2, src: [numSources]vreg{parts[0], parts[len(parts)-1]}})
		if wantOnes {
			return condB
		}
		return condE
	}
	in := inst{op: opCmpImm, size: 4, src: [numSources]vreg{srcB: s.laneBits(parts[0], l)}}
	if wantOnes {
		in.imm = 1<<l.lanes() - 1
	}
	s.do(in)
	return condE
}
