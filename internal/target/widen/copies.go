package widen

// Copies and fills become loads and stores, which widen like any others.

import "github.com/trefoil-cl/trefoil/internal/ir"

// maxUnrolledCopy is the most loads that one copy becomes without a loop.
const maxUnrolledCopy = 32

func expandCopies(m *ir.Module) {
	for _, f := range m.Funcs {
		isCopy := func(v ir.Value) bool { return f.Op(v) == ir.OpCopy || f.Op(v) == ir.OpFill }
		if !f.AnyValue(isCopy) {
			continue
		}
		f.SortBlocks()
		use := findSlotUse(f)
		f.Rewrite(func(b *ir.Builder, v ir.Value) ir.Value {
			if !isCopy(v) {
				return v
			}
			expandCopy(b, v, copyUnit(f, v, use))
			return ir.None
		})
	}
}

// copyUnit prefers the size at which a private variable is accessed anyway, and then 32-bit lanes.
func copyUnit(f *ir.Func, v ir.Value, use slotUse) int64 {
	size, known := f.ConstSigned(f.Arg(v, 2))
	if !known {
		return 1
	}
	unit := int64(4)
	if own := max(use.unitOf(f.Arg(v, 0)), use.unitOf(f.Arg(v, 1))); own > 0 {
		unit = int64(alignAt(8, own))
	}
	return int64(alignAt(int(unit), size))
}

func expandCopy(b *ir.Builder, v ir.Value, unit int64) {
	f, in := b.F, *b.F.Instr(v)
	to, from, size := f.Arg(v, 0), f.Arg(v, 1), f.Arg(v, 2)
	t, align := ir.Int(8*int(unit)), alignAt(int(in.Aux), unit)
	var pattern ir.Value
	if in.Op == ir.OpFill {
		pattern = b.OpImm(ir.OpMul, b.Resize(t, from, false), 0x0101010101010101)
	}
	fetch := func(offset ir.Value) ir.Value {
		if in.Op == ir.OpFill {
			return pattern
		}
		return b.Flag(b.Load(t, b.Op(ir.OpPtrAdd, from, offset), align), in.Flags)
	}
	put := func(offset, x ir.Value) { b.Flag(b.Store(b.Op(ir.OpPtrAdd, to, offset), x, align), in.Flags) }

	bytes, known := f.ConstSigned(size)
	if known && bytes <= maxUnrolledCopy*unit {
		// All loads come first, so that each side can be taken as a group.
		var units [maxUnrolledCopy]ir.Value
		for i := range bytes / unit {
			units[i] = fetch(f.ConstInt(ir.I64, i*unit))
		}
		for i := range bytes / unit {
			put(f.ConstInt(ir.I64, i*unit), units[i])
		}
		return
	}
	loop, done := newBlockLike(b), newBlockLike(b)
	b.Branch(b.OpImm(ir.OpNe, size, 0), loop, done)
	b.Block = loop
	countedLoop(b, size, unit, func(offset ir.Value) { put(offset, fetch(offset)) })
	b.Jump(done)
	b.Block = done
}
