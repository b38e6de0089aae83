package x86

// Building vectors, taking them apart, and shuffling them.

import (
	"slices"

	"github.com/trefoil-cl/trefoil/internal/ir"
)

// Immediates of shuffles.
const (
	evenWords  = 0x88 // vshufps: lanes 0 and 2 of each source
	oddWords   = 0xdd
	swapMiddle = 0xd8 // vpermq: 0, 2, 1, 3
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
		return s.single(s.extract(f.Type(args[0]), s.regs(args[0]), int(in.Aux)))
	case ir.OpShuffle:
		return s.shuffle(s.layoutOf(f.Type(args[0])), l, s.regs(args[0]), s.regs(args[1]), f.Indices(v))
	case ir.OpPermute:
		if l.count == 1 && l.size >= 32 {
			return s.lanewise(opVpermd, l, 0, s.regs(args[1]), s.regs(args[0]))
		}
	}
	panic(s.unexpected(v))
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

// shuffle works on 32-bit words, a register of the result at a time.
func (s *selector) shuffle(from, l layout, x, y []vreg, indices []int16) []vreg {
	sources, size := slices.Concat(x, y), max(from.size, l.size)
	perSource, perPart := int(from.size)/4, int(l.size)/4
	words := make([]int, 0, l.count*perPart)
	want := func(word int) { words = append(words, word/perSource*int(size/4)+word%perSource) }
	for _, lane := range indices {
		if l.double {
			want(2 * int(lane))
			want(2*int(lane) + 1)
		} else {
			want(int(lane))
		}
	}
	return s.each(l.count, func(part int) (r vreg) {
		wanted := words[part*perPart:][:perPart]
		if from.size == l.size && (l.size == 16 || !s.AVX512) {
			r = s.zipOrUnzip(l, sources, wanted)
		}
		if r == 0 {
			r = s.pickWords(size, sources, wanted)
		}
		return r
	})
}

// zipOrUnzip selects the four shuffles that interleaved accesses are made of, or returns 0.
func (s *selector) zipOrUnzip(l layout, sources []vreg, wanted []int) vreg {
	n, unit := len(wanted), 1
	if l.double {
		unit = 2
	}
	// matches takes the lane of a, then b, that each lane should be.
	matches := func(a, b int, from func(lane int) int) bool {
		for i, word := range wanted {
			at := from(i/unit)*unit + i%unit
			if word != [2]int{a, b}[at/n]*n+at%n {
				return false
			}
		}
		return true
	}
	across := func(r vreg) vreg {
		if l.size == 16 {
			return r
		}
		return s.once(opVpermq, 32, swapMiddle, r)
	}
	lanes, a, b := n/unit, wanted[0]/n, wanted[n-1]/n
	for side := range 2 {
		unpack := [2]byLane{{opVpunpckldq, opVpunpcklqdq}, {opVpunpckhdq, opVpunpckhqdq}}[side].in(l)
		switch {
		case matches(a, b, func(lane int) int { return lane%2*lanes + (side*lanes+lane)/2 }):
			return s.vec(unpack, l.size, 0, across(sources[a]), across(sources[b]))
		case !matches(a, b, func(lane int) int { return 2*lane + side }):
		case l.double:
			return across(s.vec(unpack, l.size, 0, sources[a], sources[b]))
		default:
			return across(s.vec(opVshufps, l.size, [2]int64{evenWords, oddWords}[side], sources[a], sources[b]))
		}
	}
	return 0
}

// pickWords permutes each source that has a share in the result, with AVX-512 two at a time, and blends them.
func (s *selector) pickWords(size uint8, sources []vreg, wanted []int) (result vreg) {
	n := int(size) / 4
	var used []int
	for _, word := range wanted {
		if !slices.Contains(used, word/n) {
			used = append(used, word/n)
		}
	}
	atOnce := 1
	if s.AVX512 {
		atOnce = 2
	}
	for group := range slices.Chunk(used, atOnce) {
		var share, second, control int64
		var order [16]uint64
		moved := false
		for lane, word := range wanted {
			if which := slices.Index(group, word/n); which >= 0 {
				share, second = share|1<<lane, second|int64(which)<<lane
				control |= int64(word%n) << (2 * lane)
				order[lane], moved = uint64(which*n+word%n), moved || word%n != lane
			}
		}
		indices := func() vreg { return s.table(size, 4, func(lane int) uint64 { return order[lane] }) }
		picked := sources[group[0]]
		switch {
		case len(group) == 2 && moved:
			picked = s.vec(opVpermt2, size, 0, picked, sources[group[1]], indices())
		case len(group) == 2:
			picked = s.blendWords(size, second, picked, sources[group[1]])
		case moved && size == 16:
			picked = s.vec(opVpshufd, size, control, picked)
		case moved:
			picked = s.vec(opVpermd, size, 0, indices(), picked)
		}
		if result != 0 {
			picked = s.blendWords(size, share, result, picked)
		}
		result = picked
	}
	return result
}

// blendWords takes from y the 32-bit lanes that have a bit in share, and the rest from x.
func (s *selector) blendWords(size uint8, share int64, x, y vreg) vreg {
	if s.AVX512 {
		return s.def(vector, inst{op: opVpblendm, size: size, src: [numSources]vreg{x, y, srcMask: s.constantOpmask(uint16(share))}})
	}
	return s.vec(opVpblendd, size, share&0xff, x, y)
}
