package x86

// Gathers and scatters, by instruction or by lane. AVX2 has no scatter, and its gather takes 25 cycles
// or more for 8 lanes on AMD's cores and on those of Intel's that have the microcode against Gather
// Data Sampling, where a load for each lane takes about 10. The instructions of AVX-512 move 16 lanes
// in little more time. Those are the guesses; cold code takes the instruction, since its size counts.

import (
	"slices"

	"github.com/trefoil-cl/trefoil/internal/ir"
)

// The imm of opLaneLoop.
const (
	scattering = 0
	gathering  = 1
	longMask   = 2 // added to either
)

// asLanes is the integer type that has the register lanes of t.
func asLanes(t ir.Type) ir.Type { return t.WithElem(ir.Int(8 * laneSize(t))) }

// setAside stores a vector in the scratch area.
func (s *selector) setAside(t ir.Type, offset int32, parts []vreg) {
	s.storeInHalves(t, address{area: areaScratch, disp: offset}, parts)
}

// byInstruction decides how to gather or scatter a type, where there is an instruction.
func (s *selector) byInstruction(t ir.Type) bool {
	if t.Bits() < 32 || s.blocks[s.current].cold {
		return t.Bits() >= 32
	}
	return s.prefersGathers()
}

func (u *unit) prefersGathers() bool {
	u.leeway.Gathers = true
	return u.AVX512 != u.tuning.OtherGathers
}

func (s *selector) gather(t ir.Type, addr address, indices, mask ir.Value) []vreg {
	s.remarkHere(gathers)
	switch {
	case s.byInstruction(t):
		return s.gatherInstructions(t, addr, indices, mask)
	case s.f.IsConst(mask, 1):
		return s.loadLanes(t, addr, indices, s.regs(indices))
	case t.Bits() < 32 && (s.blocks[s.current].cold || !s.AVX512):
		s.laneLoop(gathering, t, addr, indices, mask)
		return s.load(asLanes(t), address{area: areaScratch, disp: scratchValues}, false)
	}
	return s.loadLanes(t, addr, indices, s.harmlessIndices(indices, mask))
}

// harmlessIndices gives the lanes that are off the index of one that is on.
func (s *selector) harmlessIndices(indices, mask ir.Value) []vreg {
	t := s.f.Type(indices)
	l, size := s.layoutOf(t), uint8(t.ElemSize())
	first := address{area: areaScratch, index: s.gpr(opTzcnt, s.maskBitsSize(mask), 0, s.maskBits(mask)), scale: size}
	s.setAside(t, 0, s.regs(indices))
	safe := s.broadcast(l, s.toVectorRegister(s.load(t.Elem(), first, false)[0], size))
	on, given := s.plainMask(mask, int(size)), s.regs(indices)
	if s.AVX512 {
		return s.each(l.count, func(i int) vreg { return s.blendByOpmask(l, on[i], given[i], safe[i]) })
	}
	return s.lanewise(opVblendvps, l, 0, safe, given, on)
}

// laneAddresses returns a function that gives the address of a lane. parts holds the indices to use.
func (s *selector) laneAddresses(addr address, indices ir.Value, parts []vreg) func(lane int) address {
	f, indexType := s.f, s.f.Type(indices)
	constant := parts[0] == s.reg(indices) && f.Op(indices) == ir.OpVector && !slices.ContainsFunc(f.Args(indices), func(v ir.Value) bool {
		n, ok := s.smallConstant(v)
		return !ok || max(n, -n)*int64(addr.scale) >= maxDisplacement
	})
	if !constant {
		s.setAside(indexType, 0, parts)
	}
	return func(lane int) address {
		at := addr
		if constant {
			index, _ := f.ConstSigned(f.Arg(indices, lane))
			return at.plus(int(index) * int(at.scale))
		}
		op := byLane{opMovsxd, opMov}.in(s.layoutOf(indexType))
		at.index = s.def(general, inst{op: op, size: 8, area: areaScratch, disp: int32(lane * indexType.ElemSize())})
		return at
	}
}

// loadLanes loads every lane by itself.
func (s *selector) loadLanes(t ir.Type, addr address, indices ir.Value, parts []vreg) []vreg {
	l, size, addressOf := s.layoutOf(t), scalarSize(t), s.laneAddresses(addr, indices, parts)
	if t.Bits() < 32 || s.AVX512 {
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

// pieces divides an access by index into instructions, each for a register of the indices or the
// values, whichever have the wider lanes.
type pieces struct {
	layout
	form        opcode // how far its instruction is from that for 32-bit indices and values
	indices, on []vreg
}

func (s *selector) piecesOf(t ir.Type, indices, mask ir.Value) pieces {
	valueSize, indexSize := laneSize(t), laneSize(s.f.Type(indices))
	p := pieces{layout: s.vectorLayout(t.Lanes(), max(valueSize, indexSize)), form: opcode(indexSize/8*2 + valueSize/8)}
	p.indices = s.byPiece(p, s.regs(indices), indexSize)
	if s.AVX512 {
		p.on = s.plainMask(mask, p.laneBytes())
	} else {
		p.on = s.byPiece(p, s.plainMask(mask, valueSize), valueSize)
	}
	return p
}

func (s *selector) byPiece(p pieces, parts []vreg, laneSize int) []vreg {
	if laneSize == p.laneBytes() {
		return parts
	}
	return s.each(p.count, func(i int) vreg { return s.half(parts, i) })
}

func (s *selector) gatherInstructions(t ir.Type, addr address, indices, mask ir.Value) []vreg {
	p, l := s.piecesOf(t, indices, mask), s.layoutOf(t)
	in, place := inst{op: opVgatherDD + p.form, size: p.size}, srcB
	if s.AVX512 {
		in.op, place = opMaskedGatherDD+p.form, srcMask
	}
	gather := func(i int) vreg {
		addr.index, in.src[place] = p.indices[i], p.on[i]
		return s.def(vector, addr.apply(in))
	}
	if l.double == p.double {
		return s.each(l.count, gather)
	}
	return s.joinHalves(l, p.count, gather)
}

func (s *selector) scatterInstructions(addr address, indices, values, mask ir.Value) {
	t := s.f.Type(values)
	p := s.piecesOf(t, indices, mask)
	for i, part := range s.byPiece(p, s.regs(values), laneSize(t)) {
		addr.index = p.indices[i]
		s.do(addr.apply(inst{op: opScatterDD + p.form, size: p.size, src: [numSources]vreg{srcA: part, srcMask: p.on[i]}}))
	}
}

func (s *selector) scatter(addr address, indices, values, mask ir.Value) {
	t := s.f.Type(values)
	s.remarkHere(scatters)
	if s.AVX512 && s.byInstruction(t) {
		s.scatterInstructions(addr, indices, values, mask)
		return
	}
	s.setAside(asLanes(t), scratchValues, s.regs(values))
	if !s.f.IsConst(mask, 1) || s.blocks[s.current].cold {
		s.laneLoop(scattering, t, addr, indices, mask)
		return
	}
	addressOf, word := s.laneAddresses(addr, indices, s.regs(indices)), asLanes(t).Elem()
	// Several indices come first: a processor may hold each load until it knows where earlier stores go.
	var to [8]address
	for lane := range t.Lanes() {
		for i := 0; lane%len(to) == 0 && i < min(len(to), t.Lanes()); i++ {
			to[i] = addressOf(lane + i)
		}
		value := s.load(word, address{area: areaScratch, disp: int32(scratchValues + lane*word.Size())}, false)
		s.store(ir.Int(t.Bits()), to[lane%len(to)], value)
	}
}

// laneLoop moves the lanes that are on between memory and the values in the scratch area. The
// instruction's size is that of an element, and double says that the indices have 64 bits.
func (s *selector) laneLoop(direction int32, t ir.Type, addr address, indices, mask ir.Value) {
	s.setAside(s.f.Type(indices), 0, s.regs(indices))
	on := s.immediate(1<<t.Lanes() - 1)
	if !s.f.IsConst(mask, 1) {
		on = s.maskBits(mask)
	}
	if s.maskBitsSize(mask) == 8 {
		direction |= longMask
	}
	s.do(addr.apply(inst{
		op: opLaneLoop, imm: direction, size: uint8(t.ElemSize()), double: s.f.Type(indices).Bits() == 64, src: [numSources]vreg{on},
	}))
}
