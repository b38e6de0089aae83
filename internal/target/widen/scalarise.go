package widen

// Short vectors are split into their lanes, since the lanes of a register will be work-items.
// Loads and stores are split too: interleave.go puts neighbours together again.

import (
	"math/bits"
	"slices"

	"github.com/trefoil-cl/trefoil/internal/ir"
)

// scalarise leaves no vector in m; or with keep, only those that fill registers, and only in the
// operations that treat all lanes alike. A vector parameter becomes one parameter for each lane,
// and a vector result is stored through a new last parameter.
func scalarise(m *ir.Module, keep bool) {
	for _, f := range m.Funcs {
		if hasVectors(f) {
			f.SortBlocks()
			s := scalariser{f: f, keep: keep}
			s.splitSignature()
			f.Rewrite(s.split)
			s.fillPhis()
		}
	}
}

func hasVectors(f *ir.Func) bool {
	for v := range ir.Value(f.NumValues() - 1) {
		if f.Type(v + 1).IsVector() {
			return true
		}
	}
	return f.Result.IsVector() || slices.ContainsFunc(f.Params, func(p ir.Param) bool { return p.Type.IsVector() })
}

type scalariser struct {
	f      *ir.Func
	b      *ir.Builder
	keep   bool
	parts  [][]ir.Value
	phis   [][]ir.Value // each vector phi, followed by its operands
	result ir.Value     // where a vector result goes
}

func (s *scalariser) splitSignature() {
	f := s.f
	old := make([]ir.Value, len(f.Params))
	for i := range old {
		old[i] = f.Param(i)
	}
	s.parts = make([][]ir.Value, f.NumValues())
	var params []ir.Param
	first := make([]int, len(old))
	for i, p := range f.Params {
		first[i] = len(params)
		lanes := p.Type.Lanes()
		p.Type = p.Type.Elem()
		params = append(params, slices.Repeat([]ir.Param{p}, lanes)...)
	}
	if f.Result.IsVector() {
		params = append(params, ir.Param{Name: "result", Type: ir.Ptr(ir.SpacePrivate), NoAlias: true})
	}
	f.Params = params
	// Retire every old leaf first: a new one may have the same index and type.
	for _, v := range old {
		f.Delete(v)
	}
	for i, v := range old {
		if t := f.Type(v); t.IsVector() {
			s.parts[v] = s.each(t, func(lane int) ir.Value { return f.Param(first[i] + lane) })
			if s.keeps(t) {
				whole := f.NewValue(ir.Instr{Op: ir.OpVector, Type: t}, s.parts[v]...)
				f.Blocks[0].Values = slices.Insert(f.Blocks[0].Values, 0, whole)
				f.Replace(v, whole)
			}
		} else {
			f.Replace(v, f.Param(first[i]))
		}
	}
	if f.Result.IsVector() {
		f.Result, s.result = ir.Void, f.Param(len(params)-1)
	}
}

func (s *scalariser) keeps(t ir.Type) bool { return s.keep && t.Lanes() >= minWidth }

// staysWhole reports whether v has no vector, or only vectors that are kept.
func (s *scalariser) staysWhole(v ir.Value) bool {
	widest := s.f.Type(v)
	if s.f.Op(v) == ir.OpShuffle {
		return s.keeps(widest) && s.keeps(s.f.Type(s.f.Arg(v, 0)))
	}
	for _, arg := range s.f.Args(v) {
		if t := s.f.Type(arg); t.IsVector() && !widest.IsVector() {
			widest = t
		}
	}
	switch op := s.f.Op(v); {
	case !widest.IsVector():
		return true
	case op == ir.OpBitcast:
		return s.keeps(widest) && s.f.Type(v).Lanes() == s.f.Type(s.f.Arg(v, 0)).Lanes()
	default:
		return s.keeps(widest) && op != ir.OpCall && op != ir.OpReturn
	}
}

func (s *scalariser) each(t ir.Type, lane func(int) ir.Value) []ir.Value {
	parts := make([]ir.Value, t.Lanes())
	for i := range parts {
		parts[i] = lane(i)
	}
	return parts
}

// lane returns one lane of v. A scalar serves as every lane.
func (s *scalariser) lane(v ir.Value, i int) ir.Value {
	in := *s.f.Instr(v)
	switch {
	case !in.Type.IsVector():
		return v
	case in.Op == ir.OpConst:
		return s.f.Const(in.Type.Elem(), in.Aux)
	case s.keeps(in.Type):
		return s.b.Extract(v, i)
	case s.parts[v] == nil:
		return s.f.Undef(in.Type.Elem())
	}
	return s.f.Resolve(s.parts[v][i])
}

func (s *scalariser) lanes(v ir.Value) []ir.Value {
	return s.each(s.f.Type(v), func(i int) ir.Value { return s.lane(v, i) })
}

func (s *scalariser) split(b *ir.Builder, v ir.Value) ir.Value {
	if s.staysWhole(v) {
		return v
	}
	s.b = b
	parts := s.splitOp(v)
	switch {
	case len(parts) == 0:
		return ir.None
	case len(parts) == 1:
		return parts[0]
	case s.keeps(s.f.Type(v)):
		return b.Vector(parts...)
	}
	s.parts[v] = parts
	return ir.None
}

func (s *scalariser) splitOp(v ir.Value) []ir.Value {
	f, b, in, args := s.f, s.b, *s.f.Instr(v), s.f.Args(v)
	t := in.Type
	switch in.Op {
	case ir.OpPhi:
		s.phis = append(s.phis, append([]ir.Value{v}, args...))
		return s.each(t, func(int) ir.Value { return b.Emit(ir.OpPhi, t.Elem(), 0) })
	case ir.OpVector:
		return slices.Clone(args)
	case ir.OpSplat:
		return slices.Repeat(args, t.Lanes())
	case ir.OpExtract:
		return []ir.Value{s.lane(args[0], int(in.Aux))}
	case ir.OpInsert:
		parts := s.lanes(args[0])
		parts[in.Aux] = args[1]
		return parts
	case ir.OpShuffle:
		both, indices := append(s.lanes(args[0]), s.lanes(args[1])...), f.Indices(v)
		return s.each(t, func(i int) ir.Value { return both[indices[i]] })
	case ir.OpBitcast:
		return s.bitcast(t, s.lanes(args[0]))
	case ir.OpLoad:
		return s.load(t, args[0], int(in.Aux), in.Flags)
	case ir.OpStore:
		s.store(args[0], args[1], int(in.Aux), in.Flags)
		return nil
	case ir.OpCall:
		return s.call(f.Callee(v), t, args)
	case ir.OpReturn:
		s.store(s.result, args[0], f.Type(args[0]).ElemSize(), 0)
		b.Return(ir.None)
		return nil
	}
	operands := make([]ir.Value, len(args))
	return s.each(t, func(lane int) ir.Value {
		for i, arg := range args {
			operands[i] = s.lane(arg, lane)
		}
		return b.Flag(b.Emit(in.Op, t.Elem(), in.Aux, operands...), in.Flags)
	})
}

// alignAt is the alignment that remains at an offset from an aligned address.
func alignAt(align int, offset int64) int {
	return 1 << bits.TrailingZeros64(uint64(align)|uint64(offset))
}

func (s *scalariser) load(t ir.Type, ptr ir.Value, align int, flags ir.Flags) []ir.Value {
	return s.each(t, func(i int) ir.Value {
		offset := int64(i * t.ElemSize())
		return s.b.Flag(s.b.Load(t.Elem(), s.b.Offset(ptr, offset), alignAt(align, offset)), flags)
	})
}

func (s *scalariser) store(ptr, v ir.Value, align int, flags ir.Flags) {
	for i, part := range s.lanes(v) {
		offset := int64(i * s.f.Type(part).Size())
		s.b.Flag(s.b.Store(s.b.Offset(ptr, offset), part, alignAt(align, offset)), flags)
	}
}

func (s *scalariser) call(callee *ir.Func, t ir.Type, args []ir.Value) []ir.Value {
	var flat []ir.Value
	for _, arg := range args {
		flat = append(flat, s.lanes(arg)...)
	}
	if !t.IsVector() {
		return []ir.Value{s.b.Call(callee, flat...)}
	}
	result := s.f.NewSlot(ir.Slot{Size: int64(t.Size()), Align: t.ElemSize()})
	s.b.Call(callee, append(flat, result)...)
	return s.load(t, result, t.ElemSize(), 0)
}

func (s *scalariser) bitcast(t ir.Type, from []ir.Value) []ir.Value {
	b, unit := s.b, ir.Int(t.Bits())
	fromBitCount := s.f.Type(from[0]).Bits()
	return s.each(t, func(lane int) ir.Value {
		start := lane * t.Bits()
		piece := toBits(b, from[start/fromBitCount])
		if shift := start % fromBitCount; shift != 0 {
			piece = b.OpImm(ir.OpLShr, piece, int64(shift))
		}
		piece = b.Resize(unit, piece, false)
		for shift := fromBitCount; shift < t.Bits(); shift += fromBitCount {
			next := b.Resize(unit, toBits(b, from[(start+shift)/fromBitCount]), false)
			piece = b.Op(ir.OpOr, piece, b.OpImm(ir.OpShl, next, int64(shift)))
		}
		return fromBits(b, t.Elem(), piece)
	})
}

func (s *scalariser) fillPhis() {
	for _, entry := range s.phis {
		operands := make([]ir.Value, len(entry)-1)
		for lane, phi := range s.parts[entry[0]] {
			for i, arg := range entry[1:] {
				operands[i] = s.lane(arg, lane)
			}
			s.f.SetArgs(phi, operands...)
		}
	}
}
