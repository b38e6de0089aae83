package x86

// Building vectors, and taking them apart.

import (
	"github.com/trefoil-cl/trefoil/internal/ir"
	"github.com/trefoil-cl/trefoil/internal/target/abi"
)

func (s *selector) moveLanes(v ir.Value) []vreg {
	f, in, args := s.f, s.f.Instr(v), s.f.Args(v)
	l := s.layoutOf(in.Type)
	switch in.Op {
	case ir.OpSplat:
		r := s.reg(args[0])
		if s.vregs[r].class == general && s.AVX512 && !s.isLocal(args[0], ir.OpLoad) {
			all := s.def(vector, inst{op: opVpbroadcastGPR, size: l.size, double: l.double, src: [numSources]vreg{srcB: r}})
			return s.each(l.count, func(int) vreg { return all })
		}
		if s.vregs[r].class == general {
			r = s.toVectorRegister(r, scalarSize(in.Type))
		}
		return s.broadcast(l, r)
	case ir.OpVector:
		if allConstant(f, args) {
			return s.constantLanes(l, laneSize(in.Type), func(lane int) uint64 { return f.Instr(args[lane]).Aux })
		}
		return s.buildVector(l, scalarSize(in.Type), func(lane int) vreg { return s.reg(args[lane]) })
	case ir.OpExtract:
		if copied, ok := s.openAt[args[0]]; ok {
			lane := in.Type
			if lane.Bits() < 32 {
				lane = ir.I32
			}
			return s.load(lane, copied.plus(int(in.Aux)*lane.Size()), false)
		}
		return s.single(s.extract(f.Type(args[0]), s.regs(args[0]), int(in.Aux)))
	case ir.OpShuffle:
		return s.shuffle(s.layoutOf(f.Type(args[0])), l, s.regs(args[0]), s.regs(args[1]), f.Indices(v))
	case ir.OpPermute:
		return s.permute(l, args[0], s.regs(args[1]))
	}
	panic(s.unexpected(v))
}

// permute works at the size of the table, where that is the larger, and leaves rubbish above the lanes.
func (s *selector) permute(l layout, from ir.Value, indices []vreg) []vreg {
	table, own := s.regs(from), s.layoutOf(s.f.Type(from))
	size := max(l.size, own.size, 32)
	return s.each(l.count, func(i int) vreg {
		index := indices[i]
		if own.size < size {
			index = s.vec(opVpand, l.size, 0, index, s.repeated(l, uint64(own.count*own.lanes()-1))[0])
		}
		if own.count == 2 {
			return s.vec(opVpermt2, size, 0, table[0], table[1], index)
		}
		return s.vec(opVpermd, size, 0, index, table[0])
	})
}

// layOpen copies to the frame a vector that is about to be taken apart. Loading its lanes leaves the
// vector units free, where extracting each takes them up to three times.
func (s *selector) layOpen(v ir.Value) {
	const manyLanes = 6
	if s.extracts[v] < manyLanes {
		return
	}
	t := asLanes(s.f.Type(v))
	at := abi.AlignUp(s.slots, 64)
	s.slots, s.openAt[v] = at+t.Size(), address{area: areaSlots, disp: int32(at)}
	s.storeInHalves(t, s.openAt[v], s.regs(v))
}

func (s *selector) broadcast(l layout, r vreg) []vreg {
	all := s.vec(byLane{opVpbroadcastd, opVpbroadcastq}.in(l), l.size, 0, r)
	return s.each(l.count, func(int) vreg { return all })
}

func (s *selector) constantLanes(l layout, laneSize int, lane func(i int) uint64) []vreg {
	perPart := int(l.size) / laneSize
	return s.each(l.count, func(part int) vreg {
		return s.table(l.size, laneSize, func(i int) uint64 { return lane(part*perPart + i%perPart) })
	})
}

// buildVector puts scalars of a size into the lanes.
func (s *selector) buildVector(l layout, size uint8, scalar func(lane int) vreg) []vreg {
	var build func(first int, bytes uint8) vreg
	build = func(first int, bytes uint8) (r vreg) {
		if bytes > 16 {
			return s.join(bytes, build(first, bytes/2), build(first+int(bytes/2/size), bytes/2))
		}
		for i := range 16 / int(size) {
			lane := scalar(first + i)
			if s.vregs[lane].class == vector {
				lane = s.toGeneralRegister(lane, size)
			}
			if i == 0 {
				r = s.toVectorRegister(lane, size)
			} else {
				r = s.vec(byLane{opVpinsrd, opVpinsrq}.in(l), 16, int64(i), r, lane)
			}
		}
		return r
	}
	return s.each(l.count, func(part int) vreg { return build(part*l.lanes(), l.size) })
}

func (s *selector) extract(from ir.Type, parts []vreg, lane int) vreg {
	t, l := from.Elem(), s.layoutOf(from)
	size := scalarSize(t)
	perQuad := 16 / int(size)
	half, i := parts[lane/l.lanes()], int64(lane%perQuad)
	if quad := lane % l.lanes() / perQuad; quad > 0 {
		half = s.once(opVextracti128, l.size, int64(quad), half)
	}
	switch {
	case i == 0 && classOf(t) == vector:
		return half
	case i == 0:
		return s.toGeneralRegister(half, size)
	case classOf(t) == general:
		return s.gpr(byLane{opVpextrd, opVpextrq}.in(s.layoutOf(t)), size, i, half)
	case size == 8:
		return s.vec(opVpunpckhqdq, 16, 0, half, half)
	}
	return s.vec(opVpshufd, 16, i, half)
}
