package x86

// Conversions, which often change how many registers a vector takes.

import "github.com/trefoil-cl/trefoil/internal/ir"

func (s *selector) convert(v ir.Value) []vreg {
	op, to, x := s.f.Op(v), s.f.Type(v), s.f.Arg(v, 0)
	from := s.f.Type(x)
	switch {
	case op == ir.OpPtrToInt || op == ir.OpIntToPtr || op == ir.OpSpaceCast:
		return s.regs(x)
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
		switch from.Kind {
		case ir.KindI8:
			return s.gpr(opMovzxB, 4, 0, r)
		case ir.KindI16:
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
		l := layoutOf(to)
		return s.vec(byLane{opVcvtsi2ss, opVcvtsi2sd}.in(l), scalarSize(from), 0, s.repeated(l, 0)[0], r)
	case ir.OpFToS:
		return s.gpr(byLane{opVcvttss2si, opVcvttsd2si}.in(layoutOf(from)), size, 0, r)
	}
	return r // Trunc
}

func (s *selector) convertVector(op ir.Op, to ir.Type, x ir.Value) []vreg {
	from, l := s.f.Type(x), layoutOf(to)
	if from.IsBool() {
		ones := s.plainMask(x, laneSize(to))
		if op == ir.OpSExt {
			return ones
		}
		return s.lanewise(opVpand, l, 0, ones, s.repeated(l, 1))
	}
	parts, given := s.regs(x), layoutOf(from)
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
		if s.isLocal(x, ir.OpFTrunc) {
			return s.lanewise(opVcvtph2ps, l, 0, s.toHalves(l, s.regs(s.f.Arg(x, 0))))
		}
		return s.each(l.count, func(i int) vreg { return s.once(opVcvtph2ps, l.size, 0, s.pack(parts[i], l.size, 2)) })
	case ir.OpFTrunc:
		if given.double {
			return s.halveLanes(opVcvtpd2ps, l, parts)
		}
		return s.lanewise(opVpmovzxwd, l, 0, s.toHalves(l, parts))
	case ir.OpSToF:
		if l.double {
			return s.doubleLanes(opVcvtdq2pd, l, parts)
		}
		return s.lanewise(opVcvtdq2ps, l, 0, parts)
	case ir.OpFToS:
		if given.double {
			return s.halveLanes(opVcvttpd2dq, l, parts)
		}
		return s.lanewise(opVcvttps2dq, l, 0, parts)
	}
	return parts
}

// toHalves rounds floats to halves, which it leaves packed.
func (s *selector) toHalves(l layout, parts []vreg) []vreg {
	return s.each(l.count, func(i int) vreg { return s.once(opVcvtps2ph, l.size, 0, parts[i]) })
}

// extendLanes fills the 32-bit lanes of a vector of narrower integers.
func (s *selector) extendLanes(op ir.Op, x ir.Value) []vreg {
	t := s.f.Type(x)
	l, parts, spare := layoutOf(t), s.regs(x), int64(32-t.Bits())
	switch {
	case spare == 0, op == ir.OpZExt && s.f.Op(x) == ir.OpLoad:
		return parts
	case op == ir.OpZExt:
		return s.lanewise(opVpand, l, 0, parts, s.repeated(l, t.Ones()))
	}
	return s.lanewise(opVpsrad, l, spare, s.lanewise(opVpslld, l, spare, parts))
}

// quad returns the i-th group of four 32-bit lanes, at the bottom of a register.
func (s *selector) quad(parts []vreg, i int) vreg {
	if i%2 == 0 {
		return parts[i/2]
	}
	return s.once(opVextracti128, 32, 1, parts[i/2])
}

// joinQuads makes the parts of a vector with 32-bit lanes from its groups of four.
func (s *selector) joinQuads(l layout, quad func(i int) vreg) []vreg {
	return s.each(l.count, func(i int) vreg {
		if l.size == 16 {
			return quad(0)
		}
		return s.vec(opVinserti128, 32, 1, quad(2*i), quad(2*i+1))
	})
}

// doubleLanes applies an instruction that makes 64-bit lanes from 32-bit ones.
func (s *selector) doubleLanes(op opcode, l layout, parts []vreg) []vreg {
	return s.each(l.count, func(i int) vreg { return s.once(op, 32, 0, s.quad(parts, i)) })
}

// halveLanes applies an instruction that makes 32-bit lanes from 64-bit ones.
func (s *selector) halveLanes(op opcode, l layout, parts []vreg) []vreg {
	return s.joinQuads(l, func(i int) vreg { return s.vec(op, 32, 0, parts[i]) })
}

// lowWords keeps the low half of each 64-bit lane.
func (s *selector) lowWords(l layout, parts []vreg) []vreg {
	return s.each(l.count, func(i int) vreg {
		if l.size == 16 {
			return s.once(opVshufps, 16, evenWords, parts[0], s.quad(parts, 1))
		}
		return s.once(opVpermq, 32, swapMiddle, s.once(opVshufps, 32, evenWords, parts[2*i], parts[2*i+1]))
	})
}

// pack moves the low 1 or 2 bytes of each 32-bit lane of a register to its bottom.
func (s *selector) pack(part vreg, size uint8, bytes int) vreg {
	order := s.table(1, func(i int) uint64 { return uint64((i%16/bytes*4 + i%bytes) % 16) })
	halves := s.once(opVpshufb, size, 0, part, order)
	switch {
	case size == 16:
		return halves
	case bytes == 2:
		return s.once(opVpermq, 32, swapMiddle, halves)
	}
	return s.vec(opVpunpckldq, 16, 0, halves, s.vec(opVextracti128, 32, 1, halves))
}
