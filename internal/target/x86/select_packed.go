package x86

// The instructions for narrow lanes that lie side by side (see pack.go), and the ways into that form and out.

import (
	"cmp"

	"github.com/trefoil-cl/trefoil/internal/ir"
)

func (s *selector) inParts(v ir.Value) []vreg {
	f, parts := s.f, s.f.Instr(v).Parts()
	x, y := f.Arg(v, 0), f.Arg(v, 1)
	op := cmp.Or(packedForms[parts.Op][parts.Bits/16], narrowForms[parts.Op][parts.Bits/16])
	count, _ := f.ConstSigned(y)
	if !op.has(imm8) {
		count = 0
	}
	return s.lanewise(op, s.layoutOf(f.Type(v)), count&15, s.regs(x), s.regs(y))
}

// toWords closes the gaps between narrow lanes.
func (s *selector) toWords(to ir.Type, x ir.Value) []vreg {
	from := s.f.Type(x)
	l, given := s.layoutOf(from), s.regs(x)
	pieces := s.each(l.count, func(i int) vreg { return s.pack(given[i], l.size, from.ElemSize()) })
	for size := uint8(from.Size() / l.count); size < s.layoutOf(to).size; size *= 2 {
		halves := pieces
		pieces = s.each(len(halves)/2, func(i int) vreg {
			if size == 8 {
				return s.vec(opVpunpcklqdq, 16, 0, halves[2*i], halves[2*i+1])
			}
			return s.join(2*size, halves[2*i], halves[2*i+1])
		})
	}
	return pieces
}

// fromWords gives each narrow lane 32 bits.
func (s *selector) fromWords(to ir.Type, x ir.Value) []vreg {
	l, given, words := s.layoutOf(to), s.layoutOf(s.f.Type(x)), s.regs(x)
	size := to.Size() / l.count
	return s.each(l.count, func(i int) vreg {
		piece, at := words[i*size/int(given.size)], i*size%int(given.size)
		switch {
		case at == 32 && size == 32:
			piece = s.once(opVextracti32x8, 64, 1, piece)
		case at >= 16:
			piece = s.once(opVextracti128, given.size, int64(at/16), piece)
		}
		if at%16 == 8 {
			piece = s.vec(opVpunpckhqdq, 16, 0, piece, piece)
		}
		return s.vec(zeroExtensions[to.ElemSize()], l.size, 0, piece)
	})
}
