package opt

// Rules for building vectors and taking them apart.

import (
	"slices"

	"github.com/trefoil-cl/trefoil/internal/ir"
)

// vector emits the vector whose lanes the function gives.
func (s *simplifier) vector(t ir.Type, lane func(int) ir.Value) ir.Value {
	var small [16]ir.Value
	lanes := small[:0]
	for i := range t.Lanes() {
		lanes = append(lanes, lane(i))
	}
	return s.emit(ir.OpVector, t, 0, 0, lanes...)
}

func (s *simplifier) shuffle(t ir.Type, x, y ir.Value, index func(int) int) ir.Value {
	indices := make([]int16, t.Lanes())
	for i := range indices {
		indices[i] = int16(index(i))
	}
	return s.emit(ir.OpShuffle, t, s.f.IndicesAux(indices), 0, x, y)
}

func (s *simplifier) extract(x ir.Value, lane int) ir.Value {
	if !s.f.Type(x).IsVector() {
		return x
	}
	return s.emit(ir.OpExtract, s.f.Type(x).Elem(), uint64(lane), 0, x)
}

func (s *simplifier) splat(t ir.Type, x ir.Value) ir.Value {
	switch in := *s.f.Instr(x); {
	case in.Type == t:
		return x
	case in.Op == ir.OpConst:
		return s.f.Const(t, in.Aux)
	case in.Op == ir.OpUndef:
		return s.f.Undef(t)
	}
	return s.emit(ir.OpSplat, t, 0, 0, x)
}

// listsLanes reports whether each lane of v can be had without an instruction.
func (s *simplifier) listsLanes(v ir.Value) bool {
	op := s.f.Op(v)
	return op == ir.OpVector || op == ir.OpSplat || op == ir.OpConst || op == ir.OpUndef
}

// listedLane returns a lane of a value that listsLanes.
func (s *simplifier) listedLane(v ir.Value, lane int) ir.Value {
	switch n := s.node(v); n.op {
	case ir.OpVector:
		return s.f.Arg(v, lane)
	case ir.OpSplat:
		return n.x
	case ir.OpConst:
		return s.f.Const(n.t.Elem(), n.aux)
	default:
		return s.f.Undef(n.t.Elem())
	}
}

func (s *simplifier) rewriteVector(n node) ir.Value {
	f := s.f
	switch n.op {
	case ir.OpVector:
		return s.rewriteLaneList(n)
	case ir.OpSplat:
		if s.isConstant(n.x) {
			return s.splat(n.t, n.x)
		}
	case ir.OpExtract:
		return s.rewriteExtract(n)
	case ir.OpInsert:
		return s.rewriteInsert(n)
	case ir.OpShuffle:
		return s.rewriteShuffle(n)
	case ir.OpMaskBits:
		if s.isConstant(n.x) {
			var bits uint64
			for lane := range f.Type(n.x).Lanes() {
				bits |= s.laneBits(n.x, lane) << lane
			}
			return f.Const(n.t, bits)
		}
	}
	return ir.None
}

func (s *simplifier) rewriteLaneList(n node) ir.Value {
	f := s.f
	common, source := ir.None, ir.None
	same, extracted, inPlace, defined := true, true, true, 0
	for i, lane := range f.Args(n.v) {
		l := s.node(lane)
		if l.op == ir.OpUndef {
			continue
		}
		if defined++; defined == 1 {
			common, source = lane, l.x
		}
		same = same && lane == common
		extracted = extracted && l.op == ir.OpExtract && l.x == source
		inPlace = inPlace && int(l.aux) == i
	}
	switch {
	case defined == 0:
		return f.Undef(n.t)
	case extracted && inPlace && f.Type(source) == n.t:
		return source
	case same && defined == n.t.Lanes():
		return s.splat(n.t, common)
	case extracted && defined == n.t.Lanes() && s.level >= levelCombine:
		return s.shuffle(n.t, source, source, func(i int) int { return int(f.Instr(f.Arg(n.v, i)).Aux) })
	}
	return ir.None
}

func (s *simplifier) rewriteExtract(n node) ir.Value {
	f := s.f
	x, lane := s.node(n.x), int(n.aux)
	if s.listsLanes(n.x) {
		return s.listedLane(n.x, lane)
	}
	switch x.op {
	case ir.OpInsert:
		if x.aux == n.aux {
			return x.y
		}
		return s.extract(x.x, lane)
	case ir.OpShuffle:
		index, lanes := int(f.Indices(n.x)[lane]), f.Type(x.x).Lanes()
		return s.extract(f.Arg(n.x, index/lanes), index%lanes)
	case ir.OpBitcast:
		if from := f.Type(x.x); from.Lanes() == x.t.Lanes() && (s.listsLanes(x.x) || f.Op(x.x) == ir.OpInsert) {
			return s.convert(ir.OpBitcast, n.t, s.extract(x.x, lane))
		}
	}
	return ir.None
}

func (s *simplifier) rewriteInsert(n node) ir.Value {
	x, y := s.node(n.x), s.node(n.y)
	switch {
	case y.op == ir.OpUndef, y.op == ir.OpExtract && y.x == n.x && y.aux == n.aux:
		return n.x
	case x.op == ir.OpInsert && x.aux == n.aux:
		return s.emit(ir.OpInsert, n.t, n.aux, 0, x.x, n.y)
	case n.t.Lanes() > maxSourceLanes || s.level < levelCombine && (!s.isConstant(n.x) || !s.isConstant(n.y)):
		return ir.None
	}
	// A chain of inserts that starts from listed lanes, or sets them all, is a list of lanes.
	var lanes [maxSourceLanes]ir.Value
	base, missing := n, n.t.Lanes()
	for steps := 0; base.op == ir.OpInsert && steps < 2*maxSourceLanes; steps++ {
		if lanes[base.aux] == ir.None {
			lanes[base.aux] = base.y
			missing--
		}
		base = s.node(base.x)
	}
	if missing > 0 && !s.listsLanes(base.v) {
		return ir.None
	}
	return s.vector(n.t, func(i int) ir.Value {
		if lanes[i] == ir.None {
			return s.listedLane(base.v, i)
		}
		return lanes[i]
	})
}

// maxSourceLanes is the widest vector of the language. Wider ones come from widening.
const maxSourceLanes = 16

func (s *simplifier) rewriteShuffle(n node) ir.Value {
	f := s.f
	indices, from := f.Indices(n.v), f.Type(n.x)
	lanes := from.Lanes()
	source := func(i int) (ir.Value, int) { return f.Arg(n.v, int(indices[i])/lanes), int(indices[i]) % lanes }

	var room [2]ir.Value // for the operands that supply defined lanes
	used, inPlace, listed := room[:0], from == n.t, true
	for i := range indices {
		if v, lane := source(i); f.Op(v) != ir.OpUndef {
			if !slices.Contains(used, v) {
				used = append(used, v)
			}
			inPlace = inPlace && lane == i
			listed = listed && (s.isConstant(v) || s.listsLanes(v) && s.level >= levelCombine)
		}
	}
	switch {
	case len(used) == 1 && inPlace:
		return used[0]
	case listed:
		return s.vector(n.t, func(i int) ir.Value {
			v, lane := source(i)
			return s.listedLane(v, lane)
		})
	case len(used) == 1 && f.Op(used[0]) == ir.OpShuffle && s.level >= levelCombine:
		inner, innerIndices := s.node(used[0]), f.Indices(used[0])
		return s.shuffle(n.t, inner.x, inner.y, func(i int) int { return int(innerIndices[int(indices[i])%lanes]) })
	}
	return ir.None
}
