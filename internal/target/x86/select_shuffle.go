package x86

// Shuffles. Those within each 128-bit quad, and those of whole quads, need no table of indices, and
// the second kind can often be part of a load or store.

import "slices"

// Immediates of shuffles.
const (
	evenWords  = 0x88 // vshufps: lanes 0 and 2 of each source
	oddWords   = 0xdd
	swapMiddle = 0xd8 // vpermq: 0, 2, 1, 3
)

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
		if r = s.moveQuads(from.size, l.size, sources, wanted); r == 0 && from.size == l.size {
			r = s.withinQuads(size, sources, wanted)
		}
		if r == 0 && from.size == l.size && size == 32 && !s.AVX512 {
			r = s.zipOrUnzip(l, sources, wanted)
		}
		if r == 0 {
			r = s.pickWords(size, sources, wanted)
		}
		return r
	})
}

// moveQuads selects a shuffle of whole quads, from registers of one size to one of another, or returns 0.
func (s *selector) moveQuads(from, to uint8, sources []vreg, wanted []int) vreg {
	perSource, count := int(max(from, to))/16, len(wanted)/4
	var source [4]vreg
	var quad [4]int64
	inOrder := true
	for i, word := range wanted {
		if word != wanted[i&^3]&^3+i&3 {
			return 0
		}
		source[i/4], quad[i/4] = sources[word/4/perSource], int64(word/4%perSource)
		inOrder = inOrder && word == wanted[0]+i
	}
	last := count - 1
	switch {
	case inOrder && quad[0] == 0:
		return source[0]
	case to == 16:
		return s.once(opVextracti128, from, quad[0], source[0])
	case inOrder && from == 64 && to == 32 && quad[0] == 2:
		return s.once(opVextracti32x8, from, 1, source[0])
	case count == 4 && (source[0] != source[1] || source[2] != source[3]):
	case quad == [4]int64{} && count == 2, quad == [4]int64{0, 1, 0, 1} && count == 4:
		return s.join(to, source[0], source[last])
	case count == 4 && from == to:
		return s.vec(opVshufi32x4, to, quad[0]|quad[1]<<2|quad[2]<<4|quad[3]<<6, source[0], source[last])
	case !s.AVX512 && quad != [4]int64{0, 1}: // that is a blend
		return s.vec(opVperm2i128, to, quad[0]|(2+quad[1])<<4, source[0], source[1])
	}
	return 0
}

// withinQuads selects a shuffle that treats every quad alike, or returns 0.
func (s *selector) withinQuads(size uint8, sources []vreg, wanted []int) vreg {
	n := len(wanted)
	for i, word := range wanted {
		if word != wanted[i%4]+i&^3 || wanted[i%4]%n >= 4 {
			return 0
		}
	}
	var from [4]vreg
	var control int64
	for i, word := range wanted[:4] {
		from[i], control = sources[word/n], control|int64(word%n)<<(2*i)
	}
	const unmoved, lowPairs, highPairs = 0xe4, 0x50, 0xfa
	switch a, b := from[0], from[3]; {
	case control == unmoved:
	case from == [4]vreg{a, a, a, a}:
		return s.vec(opVpshufd, size, control, a)
	case from == [4]vreg{a, a, b, b}:
		return s.vec(opVshufps, size, control, a, b)
	case from == [4]vreg{a, b, a, b} && control == lowPairs:
		return s.vec(opVpunpckldq, size, 0, a, b)
	case from == [4]vreg{a, b, a, b} && control == highPairs:
		return s.vec(opVpunpckhdq, size, 0, a, b)
	}
	return 0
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
	across := func(r vreg) vreg { return s.once(opVpermq, 32, swapMiddle, r) }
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
