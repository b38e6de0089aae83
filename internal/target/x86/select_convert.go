package x86

// Conversions, which often change how many registers a vector takes.

import "github.com/trefoil-cl/trefoil/internal/ir"

func (s *selector) convert(v ir.Value) []vreg {
	op, to, x := s.f.Op(v), s.f.Type(v), s.f.Arg(v, 0)
	from := s.f.Type(x)
	switch {
	case op == ir.OpPtrToInt || op == ir.OpIntToPtr || op == ir.OpSpaceCast:
		return s.regs(x)
	case op == ir.OpBitcast && from.Lanes() > to.Lanes() && to.Elem() == ir.I32 && to.IsVector():
		return s.toWords(to, x)
	case op == ir.OpBitcast && from.Lanes() < to.Lanes() && from.Elem() == ir.I32 && from.IsVector():
		return s.fromWords(to, x)
	case op == ir.OpBitcast && from.Lanes() != to.Lanes():
		panic(s.unexpected(v))
	case op == ir.OpBitcast && classOf(from) == classOf(to):
		return s.regs(x)
	case to.IsVector():
		return s.convertVector(op, to, x)
	}
	return s.single(s.convertScalar(op, to, from, x))
}

func (s *selector) zeroExtend32(r vreg) vreg {
	if s.vregs[r].zeroExtended {
		return r
	}
	return s.gpr(opMov, 4, 0, r)
}

func (s *selector) toVectorRegister(r vreg, size uint8) vreg {
	if size == 8 {
		return s.vec(opVmovq, size, 0, r)
	}
	return s.vec(opVmovd, size, 0, r)
}

func (s *selector) toGeneralRegister(r vreg, size uint8) vreg {
	if size == 8 {
		return s.gpr(opVmovqOut, size, 0, r)
	}
	return s.gpr(opVmovdOut, size, 0, r)
}

func (s *selector) convertScalar(op ir.Op, to, from ir.Type, x ir.Value) vreg {
	r, size := s.reg(x), scalarSize(to)
	switch op {
	case ir.OpBitcast:
		if to.IsFloat() {
			return s.toVectorRegister(r, size)
		}
		return s.toGeneralRegister(r, size)
	case ir.OpZExt:
		switch {
		case s.f.Op(x) == ir.OpLoad:
		case from == ir.I8:
			return s.gpr(opMovzxB, 4, 0, r)
		case from == ir.I16:
			return s.gpr(opMovzxW, 4, 0, r)
		}
		return s.zeroExtend32(r)
	case ir.OpSExt:
		if from.IsBool() {
			return s.spread(x, size)
		}
		return s.gpr([...]opcode{1: opMovsxB, 2: opMovsxW, 4: opMovsxd}[from.Size()], size, 0, r)
	case ir.OpFExt:
		if from == ir.F16 {
			return s.vec(opVcvtph2ps, 16, 0, s.vec(opVmovd, 4, 0, r))
		}
		return s.vec(opVcvtps2pd, 16, 0, r)
	case ir.OpFTrunc:
		if to == ir.F16 {
			return s.gpr(opVmovdOut, 4, 0, s.vec(opVcvtps2ph, 16, 0, r))
		}
		return s.vec(opVcvtpd2ps, 16, 0, r)
	case ir.OpSToF:
		// The upper lanes come from a zero, so that nothing waits for the register's last writer.
		l := s.layoutOf(to)
		return s.vec(byLane{opVcvtsi2ss, opVcvtsi2sd}.in(l), scalarSize(from), 0, s.repeated(l, 0)[0], r)
	case ir.OpFToS:
		return s.gpr(byLane{opVcvttss2si, opVcvttsd2si}.in(s.layoutOf(from)), size, 0, r)
	case ir.OpFToU:
		instruction := numberConversions[op][laneSize(from)/8].in(s.layoutOf(to))
		return s.toGeneralRegister(s.vec(instruction, 16, 0, r), size)
	}
	return r // Trunc
}

// numberConversions gives the instruction by the size of the operand's lanes, then of the result's.
var numberConversions = [ir.NumOps][2]byLane{
	ir.OpSToF: {{opVcvtdq2ps, opVcvtdq2pd}, {opVcvtqq2ps, opVcvtqq2pd}},
	ir.OpUToF: {{opVcvtudq2ps, opVcvtudq2pd}, {opVcvtuqq2ps, opVcvtuqq2pd}},
	ir.OpFToS: {{opVcvttps2dq, opVcvttps2qq}, {opVcvttpd2dq, opVcvttpd2qq}},
	ir.OpFToU: {{opVcvttps2udq, opVcvttps2uqq}, {opVcvttpd2udq, opVcvttpd2uqq}},
}

func (s *selector) convertVector(op ir.Op, to ir.Type, x ir.Value) []vreg {
	from, l := s.f.Type(x), s.layoutOf(to)
	switch {
	case from.IsBool() && op == ir.OpSExt:
		return s.maskLanes(x, laneSize(to))
	case from.IsBool() && s.AVX512:
		on, one := s.plainMask(x, laneSize(to)), s.repeated(l, 1)
		return s.each(l.count, func(i int) vreg { return s.orZero(l, on[i], one[i]) })
	case from.IsBool():
		return s.lanewise(opVpand, l, 0, s.plainMask(x, laneSize(to)), s.repeated(l, 1))
	}
	parts, given := s.regs(x), s.layoutOf(from)
	switch op {
	case ir.OpZExt, ir.OpSExt:
		widen := opVpmovzxdq
		if op == ir.OpSExt {
			widen = opVpmovsxdq
		}
		if parts = s.extendLanes(op, x); l.double {
			return s.doubleLanes(widen, l, parts)
		}
	case ir.OpTrunc:
		if given.double {
			return s.lowWords(l, parts)
		}
	case ir.OpFExt:
		if l.double {
			return s.doubleLanes(opVcvtps2pd, l, parts)
		}
		return s.each(l.count, func(i int) vreg { return s.once(opVcvtph2ps, l.size, 0, s.pack(parts[i], l.size, 2)) })
	case ir.OpFTrunc:
		if given.double {
			return s.halveLanes(opVcvtpd2ps, l, parts)
		}
		return s.lanewise(opVpmovzxwd, l, 0, s.lanewise(opVcvtps2ph, l, 0, parts))
	case ir.OpSToF, ir.OpUToF, ir.OpFToS, ir.OpFToU:
		switch instruction := numberConversions[op][given.laneBytes()/8].in(l); {
		case l.double == given.double:
			return s.lanewise(instruction, l, 0, parts)
		case l.double:
			return s.doubleLanes(instruction, l, parts)
		default:
			return s.halveLanes(instruction, l, parts)
		}
	}
	return parts
}

// unextended returns the packed lanes, of 1 or 2 bytes, that a register was made from in this block, or 0.
func (s *selector) unextended(part vreg, bytes int) vreg {
	if in, ok := s.maker(part); ok && in.op == zeroExtensions[bytes] {
		return in.src[srcB]
	}
	return 0
}

// extendLanes fills the 32-bit lanes of a vector of narrower integers.
func (s *selector) extendLanes(op ir.Op, x ir.Value) []vreg {
	t := s.f.Type(x)
	l, parts, spare := s.layoutOf(t), s.regs(x), int64(32-t.Bits())
	switch made := s.f.Op(x); {
	case spare == 0, op == ir.OpZExt && (made == ir.OpLoad || made == ir.OpMaskedLoad || made == ir.OpGather && s.f.IsConst(s.f.Arg(x, 2), 1)):
		return parts
	case op == ir.OpZExt:
		return s.lanewise(opVpand, l, 0, parts, s.repeated(l, t.Ones()))
	}
	return s.each(l.count, func(i int) vreg {
		if packed := s.unextended(parts[i], t.ElemSize()); packed != 0 {
			return s.vec([...]opcode{1: opVpmovsxbd, 2: opVpmovsxwd}[t.ElemSize()], l.size, 0, packed)
		}
		return s.vec(opVpsrad, l.size, spare, s.vec(opVpslld, l.size, spare, parts[i]))
	})
}

// half returns the 32-bit lanes that go with part i of a vector of 64-bit lanes, at the bottom of a register.
func (s *selector) half(parts []vreg, i int) vreg {
	switch {
	case i%2 == 0:
		return parts[i/2]
	case s.AVX512:
		return s.once(opVextracti32x8, 64, 1, parts[i/2])
	}
	return s.once(opVextracti128, 32, 1, parts[i/2])
}

// join makes a register of a size from its halves.
func (s *selector) join(size uint8, low, upper vreg) vreg {
	if size == 64 {
		return s.vec(opVinserti32x8, size, 1, low, upper)
	}
	return s.vec(opVinserti128, size, 1, low, upper)
}

// joinHalves makes a vector of 32-bit lanes from what goes with each of count parts of 64-bit ones.
func (s *selector) joinHalves(l layout, count int, half func(i int) vreg) []vreg {
	return s.each(l.count, func(i int) vreg {
		if count == 1 {
			return half(0)
		}
		return s.join(l.size, half(2*i), half(2*i+1))
	})
}

// doubledSize is the size of the parts of a vector that has 64-bit lanes in place of l's.
func (s *selector) doubledSize(l layout) uint8 { return min(2*l.size, uint8(s.RegisterBytes())) }

// doubleLanes applies an instruction that makes 64-bit lanes from 32-bit ones.
func (s *selector) doubleLanes(op opcode, l layout, parts []vreg) []vreg {
	return s.each(l.count, func(i int) vreg { return s.once(op, l.size, 0, s.half(parts, i)) })
}

// halveLanes applies an instruction that makes 32-bit lanes from 64-bit ones.
func (s *selector) halveLanes(op opcode, l layout, parts []vreg) []vreg {
	return s.joinHalves(l, len(parts), func(i int) vreg { return s.vec(op, s.doubledSize(l), 0, parts[i]) })
}

// lowWords keeps the low half of each 64-bit lane.
func (s *selector) lowWords(l layout, parts []vreg) []vreg {
	return s.each(l.count, func(i int) vreg {
		switch {
		case s.AVX512 && len(parts) == 1:
			return s.once(opVpmovqd, 2*l.size, 0, parts[0])
		case s.AVX512:
			return s.once(opVpermt2, 64, 0, parts[2*i], parts[2*i+1], s.table(64, 4, func(lane int) uint64 { return uint64(2 * lane) }))
		case l.size == 16:
			return s.once(opVshufps, 16, evenWords, parts[0], s.half(parts, 1))
		}
		return s.once(opVpermq, 32, swapMiddle, s.once(opVshufps, 32, evenWords, parts[2*i], parts[2*i+1]))
	})
}

// pack moves the low 1 or 2 bytes of each 32-bit lane of a register to its bottom.
func (s *selector) pack(part vreg, size uint8, bytes int) vreg {
	if packed := s.unextended(part, bytes); packed != 0 {
		return packed
	}
	if s.AVX512 && size > 16 {
		return s.once([...]opcode{1: opVpmovdb, 2: opVpmovdw}[bytes], size, 0, part)
	}
	order := s.table(size, 1, func(i int) uint64 { return uint64((i%16/bytes*4 + i%bytes) % 16) })
	halves := s.once(opVpshufb, size, 0, part, order)
	switch {
	case size == 16:
		return halves
	case bytes == 2:
		return s.once(opVpermq, 32, swapMiddle, halves)
	}
	return s.vec(opVpunpckldq, 16, 0, halves, s.vec(opVextracti128, 32, 1, halves))
}
