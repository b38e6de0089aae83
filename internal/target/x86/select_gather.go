package x86

// Gathers and scatters. AVX2 has no scatter, and its gather takes 25 cycles or more for 8 lanes on
// AMD's cores and on those of Intel's that have the microcode against Gather Data Sampling. A load
// for each lane takes about 10, so the instruction is kept for cold code, where its size counts.

import (
	"slices"

	"github.com/trefoil-cl/trefoil/internal/ir"
)

// The imm of opLaneLoop.
const (
	scattering = iota
	gathering
)

// asLanes is the integer type that has the register lanes of t.
func asLanes(t ir.Type) ir.Type { return t.WithElem(ir.Int(8 * laneSize(t))) }

func (s *selector) gather(t ir.Type, addr address, indices, mask ir.Value) []vreg {
	cold := s.blocks[s.current].cold
	switch {
	case s.f.IsConst(mask, 1) && (!cold || t.Bits() < 32):
		return s.loadLanes(t, addr, indices, s.regs(indices))
	case t.Bits() < 32:
		s.laneLoop(gathering, t, addr, indices, mask)
		return s.load(asLanes(t), address{area: areaScratch, disp: scratchValues}, false)
	case cold:
		return s.gatherInstructions(t, addr, indices, mask)
	}
	return s.loadLanes(t, addr, indices, s.harmlessIndices(indices, mask))
}

// harmlessIndices gives the lanes that are off the index of one that is on.
func (s *selector) harmlessIndices(indices, mask ir.Value) []vreg {
	t := s.f.Type(indices)
	l, size := layoutOf(t), uint8(t.ElemSize())
	first := address{area: areaScratch, index: s.gpr(opTzcnt, 4, 0, s.maskBits(mask)), scale: size}
	s.store(t, address{area: areaScratch}, s.regs(indices))
	safe := s.broadcast(l, s.toVectorRegister(s.load(t.Elem(), first, false)[0], size))
	return s.lanewise(opVblendvps, l, 0, safe, s.regs(indices), s.plainMask(mask, int(size)))
}

// loadLanes loads every lane by itself. parts holds the indices to use.
func (s *selector) loadLanes(t ir.Type, addr address, indices ir.Value, parts []vreg) []vreg {
	f, l, size := s.f, layoutOf(t), scalarSize(t)
	indexType := f.Type(indices)
	constant := parts[0] == s.reg(indices) && f.Op(indices) == ir.OpVector && !slices.ContainsFunc(f.Args(indices), func(v ir.Value) bool {
		n, ok := s.smallConstant(v)
		return !ok || max(n, -n)*int64(addr.scale) >= maxDisplacement
	})
	if !constant {
		s.store(indexType, address{area: areaScratch}, parts)
	}
	addressOf := func(lane int) address {
		at := addr
		if constant {
			index, _ := f.ConstSigned(f.Arg(indices, lane))
			return at.plus(int(index) * int(at.scale))
		}
		op := byLane{opMovsxd, opMov}.in(layoutOf(indexType))
		at.index = s.def(general, inst{op: op, size: 8, area: areaScratch, disp: int32(lane * indexType.ElemSize())})
		return at
	}
	if t.Bits() < 32 {
		return s.buildVector(l, size, func(lane int) vreg { return s.load(ir.Int(t.Bits()), addressOf(lane), false)[0] })
	}
	perPart, words := int(l.size/size), int64(size/4)
	return s.each(l.count, func(part int) (r vreg) {
		for i := range perPart {
			load := inst{op: byLane{opVpbroadcastd, opVpbroadcastq}.in(l), size: l.size}
			lane := s.def(vector, addressOf(part*perPart+i).apply(load))
			if i > 0 {
				lane = s.vec(opVpblendd, l.size, (1<<words-1)<<(int64(i)*words), r, lane)
			}
			r = lane
		}
		return r
	})
}

func (s *selector) gatherInstructions(t ir.Type, addr address, indices, mask ir.Value) []vreg {
	l, index, on := layoutOf(t), s.regs(indices), s.plainMask(mask, laneSize(t))
	gather := func(op opcode, size uint8, index, on vreg) vreg {
		addr.index = index
		return s.def(vector, addr.apply(inst{op: op, size: size, src: [numSources]vreg{srcB: on}}))
	}
	switch longIndices := layoutOf(s.f.Type(indices)).double; {
	case longIndices == l.double:
		return s.each(l.count, func(i int) vreg { return gather(byLane{opVgatherDD, opVgatherQQ}.in(l), l.size, index[i], on[i]) })
	case l.double:
		return s.each(l.count, func(i int) vreg { return gather(opVgatherDQ, 32, s.quad(index, i), on[i]) })
	}
	return s.joinQuads(l, func(i int) vreg { return gather(opVgatherQD, 32, index[i], s.quad(on, i)) })
}

func (s *selector) scatter(addr address, indices, values, mask ir.Value) {
	t := s.f.Type(values)
	s.store(asLanes(t), address{area: areaScratch, disp: scratchValues}, s.regs(values))
	s.laneLoop(scattering, t, addr, indices, mask)
}

// laneLoop moves the lanes that are on between memory and the values in the scratch area. The
// instruction's size is that of an element, and double says that the indices have 64 bits.
func (s *selector) laneLoop(direction int32, t ir.Type, addr address, indices, mask ir.Value) {
	s.store(s.f.Type(indices), address{area: areaScratch}, s.regs(indices))
	on := s.immediate(1<<t.Lanes() - 1)
	if !s.f.IsConst(mask, 1) {
		on = s.maskBits(mask)
	}
	s.do(addr.apply(inst{
		op: opLaneLoop, imm: direction, size: uint8(t.ElemSize()), double: s.f.Type(indices).Bits() == 64, src: [numSources]vreg{on},
	}))
}
