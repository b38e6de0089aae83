package spirvir

// This file removes the vectors whose lengths SPIR-V lacks. Promotion makes them to pun memory, as
// when it views a float3 as 12 bytes, so they are only ever cast, and their lanes moved.

import (
	"slices"

	"github.com/trefoil-cl/trefoil/internal/ir"
)

// SplitOddVectors keeps each lane of such a vector in a value of its own. It leaves dead code.
func SplitOddVectors(f *ir.Func) {
	isOdd := func(v ir.Value) bool { return !exportableLanes(f.Type(v)) }
	touchesOdd := func(v ir.Value) bool { return isOdd(v) || slices.ContainsFunc(f.Args(v), isOdd) }
	if !slices.ContainsFunc(f.Blocks, func(b ir.Block) bool { return slices.ContainsFunc(b.Values, touchesOdd) }) {
		return
	}
	f.SortBlocks()
	s := laneSplitter{split: map[ir.Value][]ir.Value{}}
	f.Rewrite(func(b *ir.Builder, v ir.Value) ir.Value {
		if !touchesOdd(v) {
			return v
		}
		s.Builder = b
		switch lanes := s.compute(v); {
		case lanes == nil:
		case isOdd(v):
			s.split[v] = lanes
		case len(lanes) == 1:
			return lanes[0]
		default:
			return b.Vector(lanes...)
		}
		return v
	})
}

type laneSplitter struct {
	*ir.Builder
	split map[ir.Value][]ir.Value
}

// lanes returns a new list of the lanes of v.
func (s *laneSplitter) lanes(v ir.Value) []ir.Value {
	if lanes := s.split[v]; lanes != nil {
		return slices.Clone(lanes)
	}
	in := *s.F.Instr(v)
	lanes := make([]ir.Value, in.Type.Lanes())
	for i := range lanes {
		if in.Op == ir.OpConst || in.Op == ir.OpUndef {
			lanes[i] = s.F.Const(in.Type.Elem(), in.Aux)
		} else {
			lanes[i] = s.Extract(v, i)
		}
	}
	return lanes
}

// compute returns the lanes of v from those of its operands, or nil if it cannot.
func (s *laneSplitter) compute(v ir.Value) (lanes []ir.Value) {
	in, args := *s.F.Instr(v), slices.Clone(s.F.Args(v))
	switch in.Op {
	case ir.OpVector:
		return args
	case ir.OpSplat:
		return slices.Repeat(args, in.Type.Lanes())
	case ir.OpExtract:
		return s.lanes(args[0])[in.Aux:][:1]
	case ir.OpInsert:
		lanes = s.lanes(args[0])
		lanes[in.Aux] = args[1]
	case ir.OpShuffle:
		both := append(s.lanes(args[0]), s.lanes(args[1])...)
		for _, i := range s.F.Indices(v) {
			lanes = append(lanes, both[i])
		}
	case ir.OpBitcast:
		return s.regroup(s.lanes(args[0]), in.Type.Elem())
	}
	return lanes
}

// regroup returns the bytes of some scalars as scalars of another type.
func (s *laneSplitter) regroup(from []ir.Value, to ir.Type) (lanes []ir.Value) {
	width := s.F.Type(from[0]).Bits()
	if width < to.Bits() {
		for group := range slices.Chunk(from, to.Bits()/width) {
			lanes = append(lanes, s.Convert(ir.OpBitcast, to, s.Vector(group...)))
		}
		return lanes
	}
	for _, x := range from {
		lanes = append(lanes, s.lanes(s.Convert(ir.OpBitcast, to.Vec(width/to.Bits()), x))...)
	}
	return lanes
}
