package opt

// Rules for addresses and memory accesses. An address ends up as a chain of PtrAdds with at most
// one constant, outermost. Neighbouring accesses then share a base, which is what alias analysis
// compares and what a target folds into a displacement.

import (
	"sort"

	"github.com/trefoil-cl/trefoil/internal/ir"
)

// maxMovedOffset keeps an address that has lost its constant close to its object, so that its
// offset still fits 32 bits where the whole did.
const maxMovedOffset = 1 << 24

func smallOffset(n int64) bool { return -maxMovedOffset < n && n < maxMovedOffset }

func (s *simplifier) offset(ptr, bytes ir.Value) ir.Value { return s.op(ir.OpPtrAdd, ptr, bytes) }

// specific matches the cast of a pointer into the generic space.
func (s *simplifier) specific(v ir.Value) (ptr ir.Value, ok bool) {
	ptr, ok = s.operandOf(v, ir.OpSpaceCast)
	return ptr, ok && s.f.Type(v).Space == ir.SpaceGeneric
}

func (s *simplifier) rewritePtrAdd(n node) ir.Value {
	f := s.f
	c, fixed := f.ConstBits(n.y)
	if fixed && c == 0 {
		return n.x
	}
	if ptr, ok := s.specific(n.x); ok {
		return s.convert(ir.OpSpaceCast, n.t, s.offset(ptr, n.y))
	}
	base, inner, nested := s.withConst(n.x, ir.OpPtrAdd)
	switch t := f.Type(n.y); {
	case nested && fixed:
		return s.offset(base, f.Const(t, inner+c))
	case fixed || s.level < levelCombine:
	case nested && smallOffset(int64(inner)):
		return s.offset(s.offset(base, n.y), f.Const(t, inner))
	default:
		if rest, moved := s.splitOffset(n.y); moved != 0 {
			return s.offset(s.offset(n.x, rest), f.ConstInt(t, moved))
		}
	}
	return ir.None
}

func (s *simplifier) rewriteInSpace(n node) ir.Value {
	ptr, ok := s.specific(n.x)
	if !ok || s.f.Type(ptr).Space == ir.SpaceConstant {
		return ir.None
	}
	return s.truth(n.t, s.f.Type(ptr).Space == ir.Space(n.aux))
}

func (s *simplifier) comparePointers(n node) ir.Value {
	f := s.f
	x, xSpecific := s.specific(n.x)
	y, ySpecific := s.specific(n.y)
	switch {
	case xSpecific && ySpecific && f.Type(x) == f.Type(y):
		return s.op(n.op, x, y)
	case xSpecific && f.IsConst(n.y, 0):
		return s.op(n.op, x, f.Const(f.Type(x), 0))
	}
	x, xOffset := f.SplitOffset(n.x)
	y, yOffset := f.SplitOffset(n.y)
	if !smallOffset(xOffset) || !smallOffset(yOffset) {
		return ir.None
	}
	switch op := f.Op(x); {
	case x == y:
		// Addresses within an object do not wrap.
		return f.Const(n.t, ir.Eval(n.op, ir.Bool, ir.I64, uint64(maxMovedOffset+xOffset), uint64(maxMovedOffset+yOffset), 0))
	case (op == ir.OpSlot || op == ir.OpGlobal) && f.IsConst(n.y, 0) && (n.op == ir.OpEq || n.op == ir.OpNe):
		return s.truth(n.t, n.op == ir.OpNe)
	}
	return ir.None
}

func (s *simplifier) pointerDifference(x, y ir.Value) ir.Value {
	f := s.f
	if f.Op(x) == ir.OpPtrAdd && f.Arg(x, 0) == y && !f.Type(x).IsVector() {
		return f.Arg(x, 1)
	}
	t := f.Type(x).WithElem(ir.I64)
	x, xOffset := f.SplitOffset(x)
	y, yOffset := f.SplitOffset(y)
	if x != y {
		return ir.None
	}
	return f.ConstInt(t, xOffset-yOffset)
}

// rewriteAccess lets an access go straight to its space, and folds loads of constant tables.
func (s *simplifier) rewriteAccess(n node) ir.Value {
	f := s.f
	if ptr, ok := s.specific(n.x); ok {
		f.SetArg(n.v, 0, ptr)
		n.x = ptr
	}
	if ptr, ok := s.specific(n.y); ok && n.op == ir.OpCopy {
		f.SetArg(n.v, 1, ptr)
	}
	switch {
	case n.flags&ir.Volatile != 0:
	case n.op == ir.OpLoad:
		return s.loadFromTable(n)
	case n.op == ir.OpStore && f.Op(n.y) == ir.OpUndef, (n.op == ir.OpCopy || n.op == ir.OpFill) && f.IsConst(n.z, 0):
		return n.y // anything will do, since nothing uses a store
	}
	return ir.None
}

func (s *simplifier) loadFromTable(n node) ir.Value {
	f := s.f
	base, offset := f.SplitOffset(n.x)
	if f.Op(base) != ir.OpGlobal {
		return ir.None
	}
	g, end := f.Global(base), offset+int64(n.t.Size())
	if !g.ReadOnly || g.Imported || offset < 0 || offset > g.Size || end > g.Size {
		return ir.None
	}
	next := sort.Search(len(g.Relocs), func(i int) bool { return g.Relocs[i].Offset+8 > offset })
	if next == len(g.Relocs) || g.Relocs[next].Offset >= end {
		return s.constantFromBytes(n.t, g.Init[min(offset, int64(len(g.Init))):])
	}
	reloc := g.Relocs[next]
	if reloc.Offset != offset || n.t != ir.Ptr(reloc.Target.Space) && n.t != ir.Ptr(ir.SpaceGeneric) {
		return ir.None
	}
	return s.convert(ir.OpSpaceCast, n.t, s.offset(f.GlobalAddr(reloc.Target), f.ConstInt(ir.I64, reloc.Addend)))
}
